"""Crawl URL with Crawlee at CONCURRENCY, its throttles lifted, keeping each page's data in memory."""

import asyncio
import sys

from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler, ParselCrawlingContext
from crawlee.storage_clients import MemoryStorageClient


async def handle(context: ParselCrawlingContext) -> None:
    if context.selector.type != "html":
        return
    title = context.selector.css("title::text").get()
    links = context.selector.css("a::attr(href)").getall()
    await context.push_data({"url": context.request.url, "title": title, "links": links})
    await context.enqueue_links(selector="a, area", strategy="same-origin")


async def main(url: str, concurrency: int) -> None:
    crawler = ParselCrawler(
        request_handler=handle,
        concurrency_settings=ConcurrencySettings(
            min_concurrency=concurrency, desired_concurrency=concurrency, max_concurrency=concurrency
        ),
        storage_client=MemoryStorageClient(),
        max_request_retries=0,
        use_session_pool=False,
        configure_logging=False,
    )
    await crawler.run([url])


asyncio.run(main(sys.argv[1], int(sys.argv[2])))
