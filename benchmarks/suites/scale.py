"""Generated sites with 10 to 15 links and about 100 words a page, crawled at `-c 32`, then audited,
exported to a discarded standard output, shown, reported and compared. Memory is the peak of the resident
sizes of all the command's processes added up, sampled every 50 ms."""

from collections import defaultdict
from collections.abc import Iterator

from harness import process, report, sites, tools
from harness.options import Options
from harness.process import Run, median
from harness.server import serve


def run(options: Options) -> Iterator[str]:
    steps, crawls = [], []
    first: dict[str, float] = {}
    sizes = options.pages or [100_000, 1_000_000]
    for size in sizes:
        runs: dict[str, list[Run]] = defaultdict(list)
        for _ in range(options.runs or 1):
            measured, facts = _measure(size)
            crawls.append(facts)
            for step, result in measured.items():
                runs[step].append(result)
        for step, results in runs.items():
            seconds = median(result.seconds for result in results)
            memory = report.megabytes(median(result.megabytes for result in results))
            growth = report.ratio(seconds, first.setdefault(step, seconds))
            steps.append([f"{size:,}", step, report.seconds(seconds), growth, memory])
    yield report.table(["pages", "step", "time", f"÷ time at {sizes[0]:,}", "peak memory"], steps)
    yield report.table(["pages reached", "requests", "crawl file", "server's CPU time"], crawls)


def _measure(size: int) -> tuple[dict[str, Run], list[str]]:
    with process.scratch() as folder, serve(sites.generated(f"tree({size}, 0)")) as server:
        file = folder / "crawl.db"
        runs = {"crawl": process.run(tools.crawl(server.url, 32, file), memory=True)}
        traffic = server.traffic()
        facts = [
            f"{size:,}" if len(traffic.pages) == size else f"**{len(traffic.pages):,} of {size:,}**",
            f"{traffic.requests:,}",
            report.megabytes(sum(part.stat().st_size for part in folder.iterdir()) / 1e6),
            report.seconds(server.cpu_seconds()),
        ]
        runs["audit (first check)"] = process.run(tools.sitewalk("check", file), ok=(0, 1), memory=True)
        for table in ["pages", "urls", "links", "findings"]:
            export = tools.sitewalk("export", file, table, "--format", "csv")
            runs[f"export {table} as CSV"] = process.run(export, memory=True)
        commands: dict[str, process.Command] = {
            "show": ["show", file],
            "show URL": ["show", file, server.url],
            "report": ["report", file],
            "diff with itself": ["diff", file, file],
        }
        runs |= {name: process.run(tools.sitewalk(*words), memory=True) for name, words in commands.items()}
    return runs, facts
