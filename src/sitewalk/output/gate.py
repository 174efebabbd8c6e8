"""The result of `check`, for people and for CI systems."""

from collections.abc import Callable, Iterable
from typing import Any, BinaryIO, NamedTuple
from urllib.parse import quote

import orjson

from sitewalk.audit.catalogue import CHECKS
from sitewalk.output.causes import described, extent, file_of, place, print_causes, totals
from sitewalk.output.summary import print_partial, print_unchecked
from sitewalk.output.terminal import Terminal, counted, printable, quoted, shortened
from sitewalk.output.xml import DECLARATION, xml_text
from sitewalk.records import Finding
from sitewalk.result import Crawl
from sitewalk.version import __version__

MOST_LINES = 80
_FIXED_SHOWN = 5
_JUNIT_OCCURRENCES = 100
_ANNOTATIONS_PER_CAUSE, _ANNOTATIONS = 3, 200


class Verdict(NamedTuple):
    crawl: Crawl
    failing: tuple[str, ...]  # the severities that fail it
    blocked_as_partial: bool
    accepted: int = 0  # findings that the baseline holds
    fixed: tuple[str, ...] = ()  # lines of the baseline that no longer occur
    kept_file: bool = True

    @property
    def has_problems(self) -> bool:
        found = totals(self.crawl)
        return any(found[severity] for severity in self.failing)

    @property
    def passed(self) -> bool:
        return not self.has_problems and not self.blocked_as_partial

    @property
    def sentence(self) -> str:
        found = ", ".join(counted(count, severity) for severity, count in totals(self.crawl).items())
        (pages,) = self.crawl.db.execute("SELECT count(*) FROM score").fetchone()
        word = "Passed" if self.passed else "Incomplete" if self.blocked_as_partial else "Failed"
        accepted = f", besides {self.accepted:,} in the baseline" if self.accepted else ""
        return f"{word}: {found} in {counted(pages, 'page')}{accepted}."


def print_text(verdict: Verdict, terminal: Terminal) -> None:
    crawl = verdict.crawl
    reserved = 10 + 7 * bool(crawl.partial) + (_FIXED_SHOWN + 2) * bool(verdict.fixed)
    print_causes(terminal, crawl, MOST_LINES - reserved)
    if verdict.fixed:
        terminal.heading(f"{len(verdict.fixed):,} fixed since the baseline (--write-baseline drops them)")
        for key in verdict.fixed[:_FIXED_SHOWN]:
            terminal.line((f"  {shortened(key)}", "good"))
    if terminal.lines:
        terminal.line()
    print_unchecked(terminal, crawl)
    print_partial(terminal, crawl)
    if verdict.blocked_as_partial:
        terminal.line("  A partial crawl cannot pass. To judge what it did reach, add --allow-partial.")
    terminal.line((verdict.sentence, "good" if verdict.passed else "error"))
    if any(totals(crawl).values()):
        command = (
            f"sitewalk export {quoted(crawl.path)} findings" if verdict.kept_file else "add --format json"
        )
        terminal.line((f"Every occurrence: {command}", "dim"))


def _stream_into(out: BinaryIO, document: object, items: Iterable[object]) -> None:
    """Write a JSON document whose last empty list stands for `items`, of which there may be millions."""
    head, _, tail = orjson.dumps(document).rpartition(b"[]")
    out.write(head + b"[")
    for number, item in enumerate(items):
        out.write((b",\n" if number else b"\n") + orjson.dumps(item))
    out.write(b"\n]" + tail + b"\n")


def write_json(verdict: Verdict, out: BinaryIO) -> None:
    crawl = verdict.crawl
    document = {
        "passed": verdict.passed,
        "partial": crawl.partial,
        "totals": totals(crawl),
        "accepted": verdict.accepted,
        "fixed": verdict.fixed,
        "causes": [cause._asdict() for cause in crawl.causes()],
        "findings": [],
    }
    _stream_into(
        out, document, (finding._asdict() | {"file": file_of(crawl, finding)} for finding in crawl.findings())
    )


def _message(finding: Finding) -> str:
    better = f". Write instead: {finding.suggestion}" if finding.suggestion else ""
    return f"{CHECKS[finding.check].title}:{''.join(described(finding))}{better}"


def write_junit(verdict: Verdict, out: BinaryIO) -> None:
    """A test case for each cause, and a passing one for each check that found nothing."""
    crawl = verdict.crawl
    causes = list(crawl.causes())
    cases = []
    for cause in causes:
        findings = crawl.rows.findings("cause_id = ?", cause.id, limit=_JUNIT_OCCURRENCES)
        lines = xml_text("\n".join(f"{place(crawl, finding)}: {_message(finding)}" for finding in findings))
        if cause.severity in verdict.failing:
            body = f'<failure type="{cause.severity}" message="{xml_text(extent(cause))}">{lines}</failure>'
        else:
            body = f"<system-out>{cause.severity}, {extent(cause)}\n{lines}</system-out>"
        cases.append(
            f'<testcase classname="{cause.check}" name="{xml_text(cause.summary)}">{body}</testcase>'
        )
    fired = {cause.check for cause in causes}
    cases += [
        f'<testcase classname="{name}" name="{xml_text(check.title)}">'
        f"{'<skipped/>' * (crawl.rules.severity.get(name) == 'off')}</testcase>"
        for name, check in CHECKS.items()
        if name not in fired
    ]
    if crawl.partial:
        tag = "failure" if verdict.blocked_as_partial else "skipped"
        reasons = xml_text("; ".join(crawl.partial))
        cases.append(
            f'<testcase classname="crawl" name="The crawl is complete"><{tag} message="{reasons}"/></testcase>'
        )
    failures = sum(cause.severity in verdict.failing for cause in causes) + verdict.blocked_as_partial
    counts = f'name="sitewalk" tests="{len(cases)}" failures="{failures}" errors="0"'
    lines = "\n".join(cases)
    out.write(
        f"{DECLARATION}<testsuites {counts}>\n<testsuite {counts}>\n{lines}\n</testsuite>\n</testsuites>\n".encode()
    )


def write_sarif(verdict: Verdict, out: BinaryIO) -> None:
    crawl = verdict.crawl
    levels = {"error": "error", "warning": "warning", "notice": "note"}
    rules = [
        {
            "id": check.id,
            "shortDescription": {"text": check.title},
            "fullDescription": {"text": check.why},
            "help": {"text": check.fix},
            "defaultConfiguration": {"level": levels[check.severity]},
        }
        for check in CHECKS.values()
    ]

    def result(finding: Finding) -> dict[str, Any]:
        file = file_of(crawl, finding)
        uri = quote(file) if file else quote(finding.url, safe="%/:?@!$&'()*+,;=")
        where: dict[str, Any] = {"artifactLocation": {"uri": f"file://{uri}" if uri.startswith("/") else uri}}
        if finding.line:
            where["region"] = {"startLine": finding.line}
        # In a SARIF message, brackets make a link.
        text = _message(finding).replace("[", "\\[").replace("]", "\\]")
        return {
            "ruleId": finding.check,
            "level": levels[finding.severity],
            "message": {"text": text},
            "locations": [{"physicalLocation": where}],
        }

    invocation = {
        "executionSuccessful": not verdict.blocked_as_partial,
        "toolExecutionNotifications": [
            {"level": "warning", "message": {"text": f"The crawl is partial: {why}"}} for why in crawl.partial
        ],
    }
    run = {
        "tool": {"driver": {"name": "sitewalk", "version": __version__, "rules": rules}},
        "invocations": [invocation],
        "results": [],
    }
    document = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    _stream_into(out, document, map(result, crawl.findings()))


def write_github(verdict: Verdict, out: BinaryIO) -> None:
    """A few annotations for each cause: GitHub shows only the first handful of a step anyway."""
    crawl = verdict.crawl

    def annotate(level: str, message: str, **properties: object) -> None:
        def escaped(text: object) -> str:
            return printable(str(text)).replace("%", "%25")

        pairs = (
            f"{name}={escaped(value).replace(':', '%3A').replace(',', '%2C')}"
            for name, value in properties.items()
            if value
        )
        out.write(f"::{level} {','.join(pairs)}::{escaped(message)}\n".encode())

    for why in crawl.partial:
        annotate("error" if verdict.blocked_as_partial else "warning", why, title="The crawl is partial")
    for cause in crawl.rows.causes(_ANNOTATIONS):
        for finding in crawl.rows.findings("cause_id = ?", cause.id, limit=_ANNOTATIONS_PER_CAUSE):
            file = file_of(crawl, finding)
            message = _message(finding) if file else f"{place(crawl, finding)}: {_message(finding)}"
            title = f"{cause.check} ({extent(cause)})"
            annotate(finding.severity, message, file=file, line=file and finding.line, title=title)
    for key in verdict.fixed[:_FIXED_SHOWN]:
        annotate("notice", key, title="Fixed since the baseline")
    out.write(f"{verdict.sentence}\n".encode())


WRITERS: dict[str, Callable[[Verdict, BinaryIO], None]] = {
    "json": write_json,
    "junit": write_junit,
    "sarif": write_sarif,
    "github": write_github,
}
