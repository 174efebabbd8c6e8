"""A diff of two crawls, as text or as JSON."""

from collections import Counter
from typing import Any, BinaryIO

import orjson

from sitewalk.compare import Diff
from sitewalk.output.terminal import Terminal, counted, quoted, shortened
from sitewalk.records import Finding

_LISTED = 20


def write_json(diff: Diff, out: BinaryIO) -> None:
    out.write(
        orjson.dumps(diff, default=Finding._asdict, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    )


def changes_in_words(entry: dict[str, Any]) -> str:
    def shown(value: object) -> str:
        return (
            "none"
            if value is None
            else f'"{shortened(value, 80)}"'
            if isinstance(value, str)
            else str(value).lower()
        )

    return "; ".join(
        name if name == "text" else f"{name} {shown(change['old'])} -> {shown(change['new'])}"
        for name, change in entry["changes"].items()
    )


def print_text(diff: Diff, terminal: Terminal, old_path: str) -> None:
    def section(title: str, count: int, lines: list[tuple[str, str]]) -> None:
        if lines:
            if terminal.lines:
                terminal.line()
            terminal.line((f"{title} ({count:,})", "bold"))
        for name, remark in lines[:_LISTED]:
            terminal.line(f"  {shortened(name)}", (f"  {remark}" if remark else "", "dim"))
        if len(lines) > _LISTED:
            terminal.line((f"  and {len(lines) - _LISTED:,} more (--format json has all)", "dim"))

    for note in diff.notes:
        terminal.paragraph(note, "warning")
    before = terminal.lines
    for title, entries in (
        ("Added pages", diff.added),
        ("Removed pages", diff.removed),
        ("Changed", diff.changed),
        ("Large moves in inlinks or depth", diff.moved),
        ("Old URLs that neither answer nor redirect", diff.lost),
    ):
        remarks = [
            changes_in_words(entry) if "changes" in entry else entry.get("now") or entry.get("title")
            for entry in entries
        ]
        section(
            title,
            len(entries),
            [(entry["url"], remark or "") for entry, remark in zip(entries, remarks, strict=True)],
        )
    for title, findings in (("New findings", diff.new_findings), ("Fixed findings", diff.fixed_findings)):
        causes = Counter(f"{finding.severity}: {finding.cause}" for finding in findings)
        section(title, len(findings), [(cause, counted(count, "time")) for cause, count in causes.items()])
    if terminal.lines == before:
        terminal.line("No changes.")
    if diff.unchecked:
        terminal.line()
        terminal.paragraph(
            f"The new crawl did not request {counted(len(diff.unchecked), 'old page')}. To see which still answer "
            f"or redirect, crawl the new site with --urls {quoted(old_path)}."
        )
