"""Findings grouped by cause, as text."""

import os
from collections import Counter

from sitewalk import urls
from sitewalk.output.terminal import Terminal, counted, shortened
from sitewalk.records import Cause, Finding
from sitewalk.result import Crawl
from sitewalk.rules import SEVERITIES

_LINES_PER_CAUSE = 6
_CAUSES_PER_LESSER_CHECK = 2


def file_of(crawl: Crawl, finding: Finding) -> str | None:
    """The file to edit, from the current folder if it is below that."""
    if not finding.file:
        return None
    path, here = os.path.join(crawl.meta["folder"], finding.file), os.path.join(os.getcwd(), "")
    return path.removeprefix(here).replace(os.sep, "/")


def place(crawl: Crawl, finding: Finding) -> str:
    if file := file_of(crawl, finding):
        return f"{file}:{finding.line}" if finding.line else file
    page = shortened(urls.without_host(finding.url, crawl.own_hosts))
    return f"{page} line {finding.line}" if finding.line else page


def without_origin(crawl: Crawl, text: str) -> str:
    return text.replace(urls.origin(crawl.meta["home"]) + "/", "/")


def described(finding: Finding) -> list[str]:
    """What was written, and what is wrong with it, in parts that each begin with a space."""
    if finding.href is None:
        return [f" {finding.detail}"]
    text = f' "{shortened(finding.text, 60)}"' if finding.text else ""
    return [f" {shortened(finding.href) or '(empty href)'}{text}:", f" {finding.detail}"]


def extent(cause: Cause) -> str:
    pages = counted(cause.pages, "page")
    return pages if cause.occurrences == cause.pages else f"{cause.occurrences:,} times on {pages}"


def print_cause(terminal: Terminal, crawl: Crawl, cause: Cause) -> None:
    summary = shortened(without_origin(crawl, cause.summary))
    label = (f"{cause.severity:<8}", cause.severity)
    terminal.fitted(8, label, (summary, "bold"), (f"  [{cause.check}, {extent(cause)}]", "dim"))
    for finding in crawl.rows.findings("cause_id = ?", cause.id, limit=1):
        parts = (shortened(without_origin(crawl, part), 300) for part in described(finding))
        terminal.fitted(10, f"        {place(crawl, finding)}:", *parts)
    if cause.suggestion:
        terminal.line(
            (f"        write instead: {shortened(without_origin(crawl, cause.suggestion))}", "good")
        )


def print_causes(terminal: Terminal, crawl: Crawl, lines: int) -> None:
    """The worst that fit in this many lines, then a count of the rest."""
    last = terminal.lines + lines - _LINES_PER_CAUSE - 8
    shown: Counter[str] = Counter()
    rest: Counter[str] = Counter()
    for cause in crawl.rows.causes():
        crowded = cause.severity != "error" and shown[cause.check] >= _CAUSES_PER_LESSER_CHECK
        if terminal.lines > last or crowded:
            rest[cause.check] += 1
        else:
            shown[cause.check] += 1
            print_cause(
                terminal,
                crawl,
                cause,
            )
    if rest:
        listed = [f"{count:,} {check}" for check, count in rest.items()]
        more = ", ".join(listed[:16] + ["and others"] * (len(listed) > 16))
        terminal.line()
        terminal.paragraph(f"{counted(rest.total(), 'more cause')}: {more}.")


def totals(crawl: Crawl) -> dict[str, int]:
    """Findings by severity."""
    found = dict(crawl.db.execute("SELECT severity, sum(occurrences) FROM cause GROUP BY severity"))
    return {severity: found.get(severity, 0) for severity in SEVERITIES}
