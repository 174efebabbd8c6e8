"""The causes that the report lists, each with its occurrences."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sitewalk.audit.catalogue import CHECKS
from sitewalk.output.report.limits import LeftOut, Limits, fair_share, left_out
from sitewalk.output.report.listing import Listing
from sitewalk.output.report.site import Site
from sitewalk.output.terminal import counted, shortened
from sitewalk.records import Cause


@dataclass
class Problem:
    id: int
    check: str
    severity: str
    subject: str  # what sets it apart from the check's other causes
    suggestion: str
    occurrences: int
    pages: int
    extent: str
    everywhere: bool
    new: int  # occurrences that the earlier crawl did not have


class Problems:
    def __init__(
        self, site: Site, listing: Listing, limits: Limits, new: Mapping[tuple[str, str], int]
    ) -> None:
        self._site, self._listing = site, listing
        self._counts: Counter[tuple[str, str]] = Counter()
        self._findings = 0
        self.causes: list[Problem] = []
        # The limit is per check, so that a flood of one kind cannot push another out.
        for cause in site.crawl.causes():
            self._counts[cause.check, cause.severity] += 1
            self._findings += cause.occurrences
            if self._counts[cause.check, cause.severity] <= limits.causes_per_check:
                self.causes.append(self._problem(cause, new.get((cause.severity, cause.summary), 0)))
        self._share = fair_share((cause.occurrences for cause in self.causes), limits.findings)

    def _problem(self, cause: Cause, new: int) -> Problem:
        site = self._site
        pages = counted(cause.pages, "page")
        pages = f"all {pages}" if cause.pages == site.pages > 1 else pages
        return Problem(
            cause.id,
            cause.check,
            cause.severity,
            site.text(cause.summary.removeprefix(CHECKS[cause.check].title).removeprefix(": ")),
            site.text(cause.suggestion, 2000),
            cause.occurrences,
            cause.pages,
            f"on {pages}" if cause.occurrences == cause.pages else f"{cause.occurrences:,} times on {pages}",
            cause.pages >= site.site_wide,
            new,
        )

    def facts(self) -> dict[str, Any]:
        checks = [CHECKS[name] for name, _ in self._counts]
        return {
            "checks": {
                check.id: {"title": check.title, "why": check.why, "fix": check.fix} for check in checks
            },
            "groups": [(*group, count) for group, count in self._counts.items()],
            "causes": self.causes,
        }

    def occurrences(self) -> Iterator[list[tuple[Any, ...]]]:
        """A list for each cause. A URL is given by its place in the listing, if it has one."""
        site, places = self._site, self._listing.places
        query = (
            "SELECT url_id, target, line, detail, href, text, suggestion FROM finding "
            "WHERE cause_id = ? ORDER BY rowid LIMIT ?"
        )
        for cause in self.causes:
            yield [
                (
                    places[url_id] if url_id in places else site.short(site.crawl.rows.texts[url_id]),
                    target and shortened(site.short(target), 2000),
                    line,
                    site.text(detail),
                    href and shortened(href, 300),
                    shortened(text or "", 80),
                    site.text(suggestion, 2000),
                )
                for url_id, target, line, detail, href, text, suggestion in site.db.execute(
                    query, (cause.id, self._share)
                )
            ]

    def left_out(self) -> Iterator[LeftOut]:
        listed = sum(min(cause.occurrences, self._share) for cause in self.causes)
        yield from left_out(
            len(self.causes), self._counts.total(), "problems, the worst of each kind", "findings"
        )
        yield from left_out(listed, self._findings, "occurrences of problems", "findings")
