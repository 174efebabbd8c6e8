"""Crawl the shop at URL with Crawlee's PlaywrightCrawler at CONCURRENCY, in the Chromium at PROGRAM.

It has no throttles, no fingerprints and no images, and a selector tells it the moment at which a page is ready.
"""

import asyncio
import sys

from crawlee import ConcurrencySettings
from crawlee.crawlers import PlaywrightCrawler, PlaywrightCrawlingContext
from crawlee.storage_clients import MemoryStorageClient

FLAGS = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--blink-settings=imagesEnabled=false"]


async def handle(context: PlaywrightCrawlingContext) -> None:
    await context.page.wait_for_selector("main h1", state="attached")
    await context.push_data({"url": context.request.url, "html": await context.page.content()})
    await context.enqueue_links(strategy="same-origin")


async def main(url: str, concurrency: int, program: str) -> None:
    crawler = PlaywrightCrawler(
        request_handler=handle,
        browser_launch_options={"executable_path": program, "args": FLAGS, "chromium_sandbox": False},
        fingerprint_generator=None,
        concurrency_settings=ConcurrencySettings(
            min_concurrency=concurrency, desired_concurrency=concurrency, max_concurrency=concurrency
        ),
        storage_client=MemoryStorageClient(),
        max_request_retries=0,
        use_session_pool=False,
        configure_logging=False,
    )
    await crawler.run([url])


asyncio.run(main(sys.argv[1], int(sys.argv[2]), sys.argv[3]))
