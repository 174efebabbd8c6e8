"""What changed since an earlier crawl: the lists of `sitewalk diff`, cut to size."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from sitewalk.compare import compare
from sitewalk.output.report.limits import LeftOut, Limits
from sitewalk.output.report.site import Site, crawled_on
from sitewalk.output.terminal import shortened
from sitewalk.records import Finding
from sitewalk.result import Crawl


class Changes:
    def __init__(self, site: Site, old: Crawl, limits: Limits) -> None:
        self._site = site
        diff = compare(old, site.crawl)
        self.date, self.notes = crawled_on(old), diff.notes
        self.new_by_cause = Counter((finding.severity, finding.cause) for finding in diff.new_findings)
        self.lists: dict[str, dict[str, Any]] = {}
        for name, findings in (("new", diff.new_findings), ("fixed", diff.fixed_findings)):
            rows = [self._finding(finding) for finding in findings[: limits.changes]]
            self.lists[name] = {"total": len(findings), "rows": rows}
        for name in ("lost", "added", "removed", "changed", "moved", "unchecked"):
            entries = getattr(diff, name)
            self.lists[name] = {
                "total": len(entries),
                "rows": list(map(self._entry, entries[: limits.changes])),
            }

    def _finding(self, finding: Finding) -> dict[str, Any]:
        site = self._site
        return {
            "address": site.short(finding.url),
            "severity": finding.severity,
            "cause": site.text(finding.cause),
            "detail": site.text(finding.detail),
        }

    def _entry(self, entry: dict[str, Any]) -> dict[str, Any]:
        def cut(value: object) -> object:
            return shortened(value, 300) if isinstance(value, str) else value

        return {
            "address": self._site.short(entry["url"]),
            "title": cut(entry.get("title")),
            "now": cut(entry.get("now")),
            "changes": [
                (name, cut(change["old"]), cut(change["new"]))
                for name, change in entry.get("changes", {}).items()
            ],
        }

    def left_out(self) -> Iterator[LeftOut]:
        listed = sum(len(kind["rows"]) for kind in self.lists.values())
        total = sum(kind["total"] for kind in self.lists.values())
        if listed < total:
            yield LeftOut(listed, total, "changes", "sitewalk diff OLD FILE --format json")
