"""`sitewalk URL -c 32 -o FILE` and its peers, as whole processes, in turn. Times are medians; Scrapy and
Crawlee run once. Pages are counted from the server's log. wget2 keeps nothing: it runs with
`-O /dev/null`, and as wget2-spider with `--spider`. scrapy hands every link to Scrapy's duplicate filter;
scrapy-tuned first drops each page's fragments and repeats."""

from collections.abc import Iterator

from harness import race, report, sites, tools
from harness.options import Options
from harness.server import serve

CONCURRENCY = 32


def run(options: Options) -> Iterator[str]:
    rows = []
    for site in options.sites or sites.NAMES:
        usual = [peer for peer in tools.CRAWLERS if site != "openjdk" or peer not in tools.SLOW]
        with serve(sites.static(site)) as server:
            commands = {"sitewalk": tools.crawl(server.url, CONCURRENCY)}
            for peer in options.peers_among(list(tools.CRAWLERS), usual):
                commands[peer] = tools.CRAWLERS[peer](server.url, CONCURRENCY)
            rows += [[site, *row] for row in race.rows(race.race(server, commands, options.runs or 3))]
    yield report.table(["site", *race.COLUMNS], rows)
