"""The words of the first screen: is the site healthy, what to fix first, and what was not looked at."""

from collections.abc import Iterator
from typing import NamedTuple

from sitewalk.audit.catalogue import CHECKS
from sitewalk.audit.check import Check
from sitewalk.messages import Rule
from sitewalk.output.report.problems import Problem
from sitewalk.output.report.site import Site
from sitewalk.output.terminal import counted

_FIRST = 5
_NOT_REQUESTED = {
    Rule.OUTSIDE: "on other sites (a crawl with --external checks them)",
    Rule.ROBOTS: "that the site's robots.txt forbids",
    Rule.SCOPE: "outside the part of the site that was asked for",
    Rule.ACTION: "that would do something, such as add to a cart",
}


class Verdict(NamedTuple):
    tone: str
    headline: str
    sentence: str


def verdict(site: Site) -> Verdict:
    errors, warnings = site.causes["error"], site.causes["warning"]
    pages = counted(site.pages, "page")
    if errors:
        hit = site.pages_with_errors
        where = f"all {pages}" if hit == site.pages > 1 else f"{hit:,} of {pages}"
        found = f"{counted(errors, 'thing')} {'is' if errors == 1 else 'are'} broken"
        found += f", affecting {where}." if hit else "."
    else:
        found = f"Nothing is broken on the {pages} checked."
    if warnings:
        found += f" {counted(warnings, 'other thing' if errors else 'thing')} could be better."
    if site.crawl.partial:
        found = f"So far: {found[0].lower()}{found[1:]}" if site.pages or errors else "No page was read."
        return Verdict("partial", "Only part of this site was checked", f"{found} The rest is unknown.")
    if errors:
        return Verdict("error", "This site needs repairs", found)
    if warnings:
        return Verdict("warning", "This site works, with room to improve", found)
    return Verdict("good", "This site is healthy", found)


def to_fix_first(causes: list[Problem]) -> list[tuple[Check, list[Problem]]]:
    """The worst few. Those of one check go together, so that its advice is given once."""
    by_check: dict[str, list[Problem]] = {}
    for cause in causes[:_FIRST]:
        if cause.severity != "notice":
            by_check.setdefault(cause.check, []).append(cause)
    return [(CHECKS[check], group) for check, group in by_check.items()]


def unchecked(site: Site) -> Iterator[str]:
    """What the verdict says nothing about, even for a complete crawl."""
    counts = dict(site.db.execute("SELECT rule, count(*) FROM site_url WHERE rule IS NOT NULL GROUP BY rule"))
    for rule, why in _NOT_REQUESTED.items():
        if count := counts.get(rule):
            yield f"{count:,} address{'es' * (count > 1)} {why}"
    rules = site.crawl.rules
    if rules.ignore or "off" in rules.severity.values():
        yield "findings that the settings file ignores or turns off"
