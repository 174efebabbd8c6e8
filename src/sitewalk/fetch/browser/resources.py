"""What pages ask for while they render: fetched within the page's own slot, and kept for other pages."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import replace

from sitewalk import urls
from sitewalk.fetch.response import Response
from sitewalk.messages import Failure, Job, Purpose, Visit
from sitewalk.settings import Pairs

Fetch = Callable[[Job], Awaitable[Response]]

_CACHE_BYTES = 64 << 20
_ENTRY_BYTES = 2048  # so that empty answers count too
_FIRST_WAIT = 0.5
_SLOW_DOWN = (429, 503)
_NO_ANSWER = (Failure.DNS, Failure.REFUSED, Failure.CONNECTION, Failure.PROXY, Failure.TIMEOUT)


def _may_pass(visit: Visit) -> bool:
    return visit.failure in _NO_ANSWER or visit.status in (408, 429) or (visit.status or 0) >= 500


class Cache:
    """The answers that were used most recently, and the requests that are under way."""

    def __init__(self) -> None:
        self._answers: OrderedDict[str, Response] = OrderedDict()
        self._bytes = 0
        self.under_way: dict[str, asyncio.Event] = {}

    def get(self, key: str) -> Response | None:
        if key in self._answers:
            self._answers.move_to_end(key)
        return self._answers.get(key)

    def put(self, key: str, response: Response) -> None:
        self._answers[key] = response
        self._bytes += len(response.body or b"") + _ENTRY_BYTES
        while self._bytes > _CACHE_BYTES:
            self._bytes -= len(self._answers.popitem(last=False)[1].body or b"") + _ENTRY_BYTES


class Lane:
    """The requests of one page. They go out one at a time, so the page never takes more than its one slot."""

    def __init__(self, page: Job, fetch: Fetch, cache: Cache, retries: int) -> None:
        self._page, self._fetch, self._cache, self._retries = page, fetch, cache, retries
        self._turn = asyncio.Lock()
        self._closed = asyncio.Event()
        self._last_answer = time.monotonic()
        self._paused = 0.0
        self._paused_since: float | None = None
        self.fault: Visit | None = None  # what makes the whole page worth another try

    def clock(self) -> float:
        """Seconds, not counting those spent on keeping the pace, which are not the page's fault."""
        return (self._paused_since or time.monotonic()) - self._paused

    async def get(self, address: str, headers: Pairs, is_script: bool) -> Response | None:
        """One hop, or None if the crawl's rules forbid it or the page is over."""
        page, cache = self._page, self._cache
        url = urls.resolve(page.url, address, keep_tracking=True)
        if not (url and urls.is_web(url) and page.fence and page.fence.permits(url)):
            return None
        job = Job(page.id, url, Purpose.RESOURCE, page.fence.trusts(url), page.reach, headers=headers)
        key = repr(job[1:])
        if response := cache.get(key):
            return response
        async with self._turn:
            while other := cache.under_way.get(key):
                await other.wait()
            if response := cache.get(key):
                return response
            cache.under_way[key] = asyncio.Event()
            try:
                response = await self._request(job)
            finally:
                cache.under_way.pop(key).set()
            if response and self._is_lasting(response, is_script):
                cache.put(key, response)
            return response

    async def _request(self, job: Job) -> Response | None:
        response = None
        for tries in range(self._retries + 1):
            await self._pause(max(self._page.gap, _FIRST_WAIT * 2 ** (tries - 1) if tries else 0))
            if self._closed.is_set() or self.fault:
                return None
            response = await self._fetch(job)
            self._last_answer = time.monotonic()
            visit = response.visit
            if not _may_pass(visit) or visit.status in _SLOW_DOWN or visit.failure == Failure.TIMEOUT:
                break
        return response

    async def _pause(self, gap: float) -> None:
        now = time.monotonic()
        if (seconds := self._last_answer + gap - now) > 0:
            self._paused_since = now
            try:
                await asyncio.wait_for(self._closed.wait(), seconds)
            except TimeoutError:
                pass
            finally:
                self._paused += time.monotonic() - now
                self._paused_since = None

    def _is_lasting(self, response: Response, is_script: bool) -> bool:
        """Whether other pages may be given this answer. Notes a fault that the engine has to deal with."""
        job, visit = response.job, response.visit
        of_the_site = job.trusted or urls.site_name(job.url) == urls.site_name(self._page.url)
        if not (of_the_site and _may_pass(visit)) or visit.failure == Failure.BOT_WALL:
            return True
        if visit.status in _SLOW_DOWN or (is_script and visit.failure):
            self.fault = replace(visit, detail=f"for {job.url}")
        return False

    async def close(self) -> None:
        """Start nothing more, and wait for the request in flight, which still fills the page's slot."""
        self._closed.set()
        async with self._turn:
            pass
