"""Crawl URL with Scrapy at CONCURRENCY, its throttles lifted, writing each page's data as JSON Lines."""

import sys
from collections.abc import Iterator

from scrapy import Request, Spider
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse, Response

url, concurrency = sys.argv[1], int(sys.argv[2])


class Site(Spider):
    name = "site"
    allowed_domains = ("127.0.0.1",)
    start_urls = (url,)

    def parse(self, response: Response) -> Iterator[Request | dict[str, object]]:
        if not isinstance(response, HtmlResponse):
            return
        links = [
            response.urljoin(href.strip()) for href in response.xpath("//a/@href | //area/@href").getall()
        ]
        yield {"url": response.url, "title": response.css("title::text").get(), "links": links}
        for link in dict.fromkeys(link.partition("#")[0] for link in links if link.startswith(url)):
            yield Request(link)


process = CrawlerProcess(
    {
        "CONCURRENT_REQUESTS": concurrency,
        "CONCURRENT_REQUESTS_PER_DOMAIN": concurrency,
        "DOWNLOAD_DELAY": 0,
        "AUTOTHROTTLE_ENABLED": False,
        "COOKIES_ENABLED": False,
        "ROBOTSTXT_OBEY": True,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "LOG_LEVEL": "ERROR",
        "FEEDS": {"pages.jsonl": {"format": "jsonlines"}},
    }
)
process.crawl(Site)
process.start()
