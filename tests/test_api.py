import asyncio
import gc
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support import Reply, links

import sitewalk


@pytest.fixture
def site(serve):
    return serve({"/": "<h1>Home</h1>" + links("a", "a/", "b", "gone"), "/a": "a", "/a/": "a", "/b": "b"})


def test_without_output_no_file_is_left(site):
    crawl = sitewalk.crawl(site.url)
    path, pages = crawl.path, crawl.pages()
    del crawl
    gc.collect()
    assert next(pages).heading == "Home"
    del pages
    gc.collect()
    assert not os.path.exists(os.path.dirname(path)) and os.listdir() == []
    assert not any("sitewalk" in " ".join(child.cmdline()) for child in psutil.Process().children())


def test_on_page_gets_each_page_once_while_the_crawl_runs(site):
    seen = []
    crawl = sitewalk.crawl(
        site.url, on_page=lambda page: seen.append((page.url, page.outgoing_links, len(site.paths)))
    )
    assert [entry[:2] for entry in seen] == [(page.url, page.outgoing_links) for page in crawl.pages()]
    assert seen[0][2] == 1


def test_an_error_in_on_page_stops_the_crawl_and_keeps_it(site):
    with pytest.raises(ZeroDivisionError):
        sitewalk.crawl(site.url, output="c.db", on_page=lambda page: 1 / (not page.url.endswith("b")))
    assert len(sitewalk.crawl(output=Path("c.db"), resume=True).link_counts()) == 3


def test_inside_a_running_loop(site):
    async def main():
        seen = []

        async def on_page(page):
            seen.append(page.url)

        blocking, waiting = sitewalk.crawl(site.url), await sitewalk.acrawl(site.url, on_page=on_page)
        assert blocking.link_counts() == waiting.link_counts() and len(seen) == 3

    asyncio.run(main())


def test_cancelling_keeps_the_work(serve):
    site = serve({"/": links(*range(200))}, Reply("page", delay=0.05))

    async def main():
        task = asyncio.create_task(sitewalk.acrawl(site.url, output="c.db"))
        while len(site.log) < 20:
            await asyncio.sleep(0.01)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(main())
    assert os.listdir() == ["c.db"] and not sitewalk.open("c.db").finished


def test_a_script_needs_no_main_guard(site):
    Path("script.py").write_text(
        f"import sitewalk\nprint('ran')\nprint(len(sitewalk.crawl({site.url!r}).link_counts()))"
    )
    assert subprocess.run([sys.executable, "script.py"], capture_output=True, text=True).stdout == "ran\n3\n"


def test_errors(site):
    with pytest.raises(sitewalk.UsageError, match="'max_pages'"):
        sitewalk.crawl(site.url, max_page=1)
    with pytest.raises(sitewalk.CrawlError, match="404"):
        sitewalk.crawl(site.url + "gone")
