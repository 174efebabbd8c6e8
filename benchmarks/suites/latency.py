"""Whole processes against a server that takes 50 ms a page. The ideal rate is concurrency ÷ latency; the
server's limit is the share of it that a bare HTTP client gets. The second site is a chain of 100 listings of
5 posts, in which 4 posts take 3 s, crawled at `-c 16`: the best time of any order is its longest chain."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from harness import race, report, sites, tools
from harness.options import Options
from harness.server import Server, serve

LATENCY = 0.05
IDEAL_SECONDS = 10
LISTINGS, POSTS = 100, 5
SLOW_LISTINGS, SLOW_SECONDS = [10, 20, 30, 40], 3
BLOG_CONCURRENCY = 16  # enough for every page to start as soon as it is known


def run(options: Options) -> Iterator[str]:
    rows = []
    for concurrency in [1, 2, 10, 64]:
        pages = round(IDEAL_SECONDS * concurrency / LATENCY)
        with serve(sites.generated(f"tree({pages}, {LATENCY})")) as server:
            limit = report.percent(LATENCY, _bare_latency(server, concurrency))
            for cells in _rows(server, concurrency, pages, IDEAL_SECONDS, options):
                rows.append([str(concurrency), *cells, limit])
    yield report.table(["concurrency", "tool", "pages", "time", "of the ideal", "server's limit"], rows)

    slow = ", ".join(f"[{listing}] = true" for listing in SLOW_LISTINGS)
    best = max((LISTINGS + 1) * LATENCY, max(SLOW_LISTINGS) * LATENCY + SLOW_SECONDS)
    with serve(
        sites.generated(f"blog({LISTINGS}, {POSTS}, {LATENCY}, {{{slow}}}, {SLOW_SECONDS})")
    ) as server:
        rows = list(_rows(server, BLOG_CONCURRENCY, LISTINGS * (POSTS + 1), best, options))
    yield report.table(["tool", "pages", "time", f"of the best speed ({best:.2f} s)"], rows)


def _rows(
    server: Server, concurrency: int, pages: int, ideal: float, options: Options
) -> Iterator[list[str]]:
    commands = {"sitewalk": tools.crawl(server.url, concurrency)}
    # spider-rs cannot be held to a concurrency.
    for peer in options.peers_among([peer for peer in tools.CRAWLERS if peer != "spider-rs"], []):
        commands[peer] = tools.CRAWLERS[peer](server.url, concurrency)
    for tool, result in race.race(server, commands, options.runs or 1).items():
        reached = f"{pages:,}" if result.pages == pages else f"**{result.pages:,} of {pages:,}**"
        share = report.percent(ideal, result.seconds) if result.pages == pages else "not comparable"
        yield [tool, reached, report.seconds(result.seconds), share]


def _bare_latency(server: Server, concurrency: int, requests: int = 20) -> float:
    """Mean seconds a page, for clients that only ask and read."""

    def client(_: int) -> float:
        with server.connect() as connection:
            start = time.perf_counter()
            for _ in range(requests):
                connection.request("GET", "/")
                connection.getresponse().read()
            return (time.perf_counter() - start) / requests

    with ThreadPoolExecutor(concurrency) as pool:
        return sum(pool.map(client, range(concurrency))) / concurrency
