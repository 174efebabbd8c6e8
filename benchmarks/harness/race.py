"""Run several tools in turn on one site, and compare their times and the pages that they reached."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from harness import process, report, tools
from harness.process import Command
from harness.server import Server

COLUMNS = ["tool", "pages", "time", "time ÷ sitewalk's", "against sitewalk's pages"]


@dataclass
class Result:
    times: list[float] = field(default_factory=list)
    reached: list[frozenset[str]] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return process.median(self.times)

    @property
    def pages(self) -> int:
        return min(map(len, self.reached))

    def compare(self, pages: frozenset[str]) -> str:
        """How the run that strayed most differs from `pages`."""
        worst = max(self.reached, key=lambda reached: len(reached ^ pages))
        differences = [(len(pages - worst), "missed"), (len(worst - pages), "more")]
        words = ", ".join(f"{count:,} {word}" for count, word in differences if count)
        return f"**{words}**" if words else "same"


def race(server: Server, commands: dict[str, Command], runs: int) -> dict[str, Result]:
    """Take turns, so that a change in the machine's load falls on all alike. Slow peers run once."""
    results = {tool: Result() for tool in commands}
    server.traffic()
    for turn in range(runs):
        for tool, command in commands.items():
            if turn == 0 or tool not in tools.SLOW:
                results[tool].times.append(process.run(command, ok=tools.STATUSES.get(tool, (0,))).seconds)
                results[tool].reached.append(server.traffic().pages)
    return results


def rows(results: dict[str, Result]) -> Iterator[list[str]]:
    """Cells for COLUMNS. The first result is sitewalk's."""
    ours = next(iter(results.values()))
    for tool, result in results.items():
        # A tool that stopped early did other work, so its time says nothing.
        comparable = min(result.pages, ours.pages) >= 0.9 * max(result.pages, ours.pages)
        ratio = report.ratio(result.seconds, ours.seconds) if comparable else "not comparable"
        yield [
            tool,
            f"{result.pages:,}",
            report.seconds(result.seconds),
            ratio,
            result.compare(ours.reached[0]),
        ]
