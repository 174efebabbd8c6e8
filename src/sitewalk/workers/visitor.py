"""A worker's whole job: fetch, then parse what needs parsing."""

import socket
import time
from collections import deque

from w3lib.encoding import html_to_unicode

from sitewalk.extract.css import read_css
from sitewalk.extract.fields import Fields
from sitewalk.extract.page import read_page
from sitewalk.fetch.cookies import Cookie
from sitewalk.fetch.http import HttpFetcher
from sitewalk.fetch.response import Fetcher, Response, is_html
from sitewalk.messages import Document, Failure, Job, Purpose, Result
from sitewalk.workers.interface import Brief

# Parsing stops this often, to hand over results and keep the connections busy.
# While the server is the limit, a freed slot matters more than the cost of another message.
_TURN_SECONDS, _EAGER_TURN_SECONDS = 0.004, 0.0005
_IDLE_SECONDS, _EAGER_SECONDS = 0.002, 0.05  # a wait this long makes a worker eager for that long


def _is_whole_page(body: bytes) -> bool:
    return is_html(None, body) and b"<urlset" not in body[:4096] and b"<sitemapindex" not in body[:4096]


class Visitor:
    def __init__(self, brief: Brief) -> None:
        self._settings = settings = brief.settings
        self._fields = Fields(settings.extract)
        self._http = HttpFetcher(settings)
        self._fetcher: Fetcher = self._http
        if brief.folder:
            from sitewalk.fetch.folder import FolderFetcher

            self._fetcher = FolderFetcher(brief.folder, brief.start, int(settings.max_body * 1e6), self._http)
        if settings.render:
            from sitewalk.fetch.browser.fetcher import BrowserFetcher

            self._fetcher = BrowserFetcher(settings, self._fetcher)
        self._unread: deque[Response] = deque()
        self._eager_until = 0.0

    def start(self, jobs: list[Job], cookies: list[Cookie]) -> None:
        self._http.load_cookies(cookies)
        for job in jobs:
            self._fetcher.start(job)

    def turn(self) -> tuple[list[Result], list[Cookie]]:
        """Do a few milliseconds of work. Returns what got done, and the cookies that the site changed."""
        self._unread += self._fetcher.finished()
        results: list[Result] = []
        now = time.perf_counter()
        deadline = now + (_EAGER_TURN_SECONDS if now < self._eager_until else _TURN_SECONDS)
        while self._unread and (not results or time.perf_counter() < deadline):
            results.append(self._read(self._unread.popleft()))
        return results, self._http.changed_cookies()

    def wait(self, wake: socket.socket | None) -> None:
        if not self._unread:
            started = time.perf_counter()
            self._fetcher.wait(wake)
            if (now := time.perf_counter()) - started > _IDLE_SECONDS:
                self._eager_until = now + _EAGER_SECONDS

    def close(self) -> None:
        self._fetcher.close()

    def _read(self, response: Response) -> Result:
        job, visit, body = response.job, response.visit, response.body
        if job.fence:
            job = job._replace(fence=None)  # it holds every robots.txt, and need not travel back
        if body is None or visit.failure:
            return Result(job, visit)
        robots = body.decode("utf-8-sig", "replace") if job.purpose == Purpose.ROBOTS else None
        try:
            return Result(job, visit, self._document(response, body), robots)
        except (ValueError, RecursionError, MemoryError) as error:
            visit.failure, visit.detail = Failure.CRASH, f"{type(error).__name__} while parsing it"
            return Result(job, visit)

    def _document(self, response: Response, body: bytes) -> Document | None:
        job, visit, headers = response.job, response.visit, response.headers
        content_type = response.content_type
        looks_like_html = is_html(visit.content_type, body)
        # Sitemaps made by scripts are often labelled as HTML, and missing ones often redirect to a page.
        if job.purpose == Purpose.SITEMAP and not (looks_like_html and _is_whole_page(body)):
            from sitewalk.extract.sitemap import read_sitemap

            return read_sitemap(job.url, content_type, body)
        if looks_like_html and visit.status == 200:
            encoding, html = html_to_unicode(content_type, body)
            html = response.rendered or html
            page = read_page(job.url, html, encoding, headers, self._fields, self._settings.keep_html)
            if self._settings.render and page.facts:
                page = page._replace(facts=page.facts._replace(scripted=False))
            return page
        if visit.content_type == "text/css":
            return read_css(job.url, html_to_unicode(content_type, body)[1])
        return None
