"""The size of the HTML report, and the time from opening it in a fresh headless Chromium until a view is ready."""

from collections.abc import Iterator

from harness import PROGRAMS, install, process, report, sites, tools
from harness.options import Options
from harness.server import serve


def run(options: Options) -> Iterator[str]:
    install.apt("chromium")
    opener = [install.sitewalk("render") / "python", PROGRAMS / "open_report.py"]
    rows = []
    for site in options.sites or ["python", "openjdk"]:
        with serve(sites.static(site)) as server, process.scratch() as folder:
            crawl, html = folder / "crawl.db", folder / "crawl.html"
            process.run(tools.crawl(server.url, 32, crawl))
            process.run(tools.sitewalk("report", crawl))
            times = [
                process.median(
                    float(install.shell(*opener, html.as_uri() + view, "/usr/bin/chromium"))
                    for _ in range(options.runs or 3)
                )
                for view in ("#/", "#/pages", "#/page?url=/")
            ]
            rows.append([site, f"{html.stat().st_size / 1e6:.1f} MB", *map(report.seconds, times)])
    yield report.table(["site", "size", "overview", "table of pages", "one page"], rows)
