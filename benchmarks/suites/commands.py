"""Every command as a whole process, then every library call timed inside its process and read to the end.
Times are medians. A "first" command gets a copy of the file as the crawl left it; the others get a file that
has been audited. `markdown` reads a crawl made with `--keep-html`."""

import json
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from harness import PROGRAMS, install, process, report, sites, tools
from harness.options import Options
from harness.server import Server, serve

CONCURRENCY = 32
Times = Iterator[tuple[str, float]]


def run(options: Options) -> Iterator[str]:
    commands: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    calls: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for site in options.sites or ["small", "openjdk"]:
        with serve(sites.static(site)) as server, process.scratch() as folder:
            with_html = folder / "with-html.db"
            process.run([*tools.crawl(server.url, CONCURRENCY, with_html), "--keep-html"])
            for _ in range(options.runs or 3):
                for name, seconds in _commands(server, with_html):
                    commands[site][name].append(seconds)
                for name, seconds in _calls(server):
                    calls[site][name].append(seconds)
    yield _table("command", commands, "`crawl`")
    if calls:
        yield _table("call", calls, "`sitewalk.crawl()`")


def _commands(server: Server, with_html: Path) -> Times:
    def timed(*args: str | Path) -> float:
        return process.run(tools.sitewalk(*args), ok=(0, 1) if args[0] == "check" else (0,)).seconds

    with process.scratch() as folder:
        crawled = folder / "crawled"
        crawled.mkdir()
        server.traffic()
        yield "`crawl`", process.run(tools.crawl(server.url, CONCURRENCY, crawled / "crawl.db")).seconds
        paths = sorted(server.traffic().pages) or ["/"]
        page = server.url + paths[len(paths) // 2][1:]

        def copy(name: str) -> Path:
            return shutil.copytree(crawled, folder / name) / "crawl.db"

        yield "`show FILE`, first", timed("show", copy("summary"))
        yield "`show FILE URL`, first", timed("show", copy("page"), page)
        file = copy("audited")
        yield "`check FILE`, first (the audit)", timed("check", file)
        yield "`check FILE`", timed("check", file)
        yield "`show FILE`", timed("show", file)
        yield "`show FILE URL`", timed("show", file, page)
        for table in ["pages", "urls", "links", "findings"]:
            for form in ["csv", "jsonl"]:
                yield f"`export` {table}, {form}", timed("export", file, table, "--format", form, "-o", "out")
        yield "`report`", timed("report", file, "-o", "report.html")
        yield "`diff`", timed("diff", file, shutil.copytree(file.parent, folder / "twin") / file.name)
        yield "`markdown`", timed("markdown", with_html, "-o", "pages")
        yield "`--help`", timed("--help")
        yield "`--version`", timed("--version")


def _calls(server: Server) -> Times:
    with process.scratch() as folder:
        out = folder / "seconds.json"
        process.run(
            [install.sitewalk() / "python", PROGRAMS / "api_calls.py", server.url, str(CONCURRENCY), out]
        )
        if out.exists():
            yield from ((f"`{name}`", seconds) for name, seconds in json.loads(out.read_text()).items())


def _table(heading: str, times: dict[str, dict[str, list[float]]], crawl: str) -> str:
    """A row per name: its time on each site, then the last site's against its crawl and the first site's."""
    first, last = next(iter(times)), next(reversed(times))
    rows = []
    for name in times[first]:
        medians = [process.median(on_site[name]) for on_site in times.values()]
        ratios = [
            report.ratio(medians[-1], base) for base in (process.median(times[last][crawl]), medians[0])
        ]
        rows.append([name, *map(report.seconds, medians), *ratios])
    return report.table([heading, *times, f"{last} ÷ its crawl", f"{last} ÷ {first}"], rows)
