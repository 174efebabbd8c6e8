"""Crawl URL through sitewalk's library, time each public call, and write the seconds to OUT as JSON."""

import json
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

url, concurrency, out = sys.argv[1:]
seconds: dict[str, float] = {}


@contextmanager
def timed(name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[name] = time.perf_counter() - start


with timed("import sitewalk"):
    import sitewalk
with timed("sitewalk.crawl()"):
    sitewalk.crawl(url, concurrency=int(concurrency), output="crawl.db")
with timed("sitewalk.open()"):
    crawl = sitewalk.open("crawl.db")
for method in ["link_counts", "pages", "urls", "links", "findings"]:
    with timed(f"crawl.{method}()"):
        deque(getattr(crawl, method)(), maxlen=0)
Path(out).write_text(json.dumps(seconds))
