"""`sitewalk check FOLDER` against `lychee --offline --include-fragments` on the folder's HTML files, then
`sitewalk check URL -c 32` against linkinator, which skips other hosts and checks no anchors. Whole processes,
in turn. Times are medians; linkinator runs once."""

from collections.abc import Iterator

from harness import race, report, sites, tools
from harness.options import Options
from harness.server import serve

CONCURRENCY = 32


def run(options: Options) -> Iterator[str]:
    folders, urls = [], []
    runs = options.runs or 3
    for site in options.sites or ["small", "postgresql", "python"]:
        folder = sites.folder(site)
        with serve(sites.static(site)) as server:
            commands = {"sitewalk check": tools.sitewalk("check", folder)}
            if options.peers_among(["lychee"], ["lychee"]):
                commands["lychee"] = tools.lychee(folder)
            results = race.race(server, commands, runs)
            files = f"{len(list(folder.rglob('*.html'))):,}"
            for tool, result in results.items():
                ratio = report.ratio(result.seconds, results["sitewalk check"].seconds)
                folders.append([site, tool, files, report.seconds(result.seconds), ratio])

            commands = {"sitewalk check": tools.sitewalk("check", server.url, "-c", str(CONCURRENCY))}
            if options.peers_among(["linkinator"], ["linkinator"]):
                commands["linkinator"] = tools.linkinator(server.url, CONCURRENCY)
            urls += [[site, *row] for row in race.rows(race.race(server, commands, runs))]
    yield report.table(["folder", "tool", "HTML files", "time", "time ÷ sitewalk's"], folders)
    yield report.table(["site", *race.COLUMNS], urls)
