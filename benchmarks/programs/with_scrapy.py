"""Crawl URL with Scrapy at CONCURRENCY, its throttles lifted, writing each page's data as JSON Lines.

STYLE `plain` hands every link to Scrapy and leaves repeats to its duplicate filter. `tuned` drops fragments
and repeats first, which saves building most of the requests.
"""

import sys
from collections.abc import Iterable, Iterator

from scrapy import Request, Spider
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse, Response

url, concurrency, style = sys.argv[1], int(sys.argv[2]), sys.argv[3]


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
        internal: Iterable[str] = (link for link in links if link.startswith(url))
        if style == "tuned":
            internal = dict.fromkeys(link.partition("#")[0] for link in internal)
        yield from map(Request, internal)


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
