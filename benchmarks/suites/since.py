"""A fresh crawl, then `--since` on the unchanged site, once each. Bytes are those that the server sent,
headers included, without compression."""

from collections.abc import Iterator

from harness import process, report, sites, tools
from harness.options import Options
from harness.server import serve


def run(options: Options) -> Iterator[str]:
    rows = []
    for site in options.sites or ["postgresql", "python", "openjdk"]:
        with serve(sites.static(site)) as server, process.scratch() as folder:
            old = folder / "old.db"
            crawls = {
                "fresh": tools.crawl(server.url, 32, old),
                "`--since`": [*tools.crawl(server.url, 32), "--since", old],
            }
            sent = []
            for name, command in crawls.items():
                seconds = process.run(command).seconds
                traffic = server.traffic()
                sent.append(traffic.bytes_sent)
                counts = [f"{count:,}" for count in (traffic.requests, traffic.unchanged, traffic.bytes_sent)]
                rows.append([site, name, report.seconds(seconds), *counts, report.percent(sent[-1], sent[0])])
    yield report.table(["site", "crawl", "time", "requests", "answered 304", "bytes", "of fresh"], rows)
