"""A fetcher that renders the pages which another one fetches.

Playwright needs an event loop, which gets a thread of its own. The inner fetcher stays on the caller's thread.
"""

import asyncio
import contextlib
import re
import select
import socket
import threading
from collections import deque
from concurrent.futures import Future
from itertools import count

from w3lib.encoding import html_to_unicode

from sitewalk import urls
from sitewalk.errors import UsageError
from sitewalk.fetch.response import Fetcher, Response, is_html
from sitewalk.messages import Job, Purpose
from sitewalk.settings import Settings

_HAS_SCRIPTS = re.compile(r"(?i)<script|\bon(?:load|pageshow)\s*=")
_GLANCE_SECONDS = 0.01


class BrowserFetcher:
    def __init__(self, settings: Settings, inner: Fetcher) -> None:
        """Starts the browser, so that a missing one is known before the first request."""
        try:
            from sitewalk.fetch.browser.renderer import Renderer
        except ModuleNotFoundError:
            raise UsageError(
                "--render needs Playwright. Install sitewalk with its render extra: "
                "`pip install '.[render]'` in its source folder, or `pip install playwright`."
            ) from None
        self._inner = inner
        self._in_flight = 0
        self._ids = count()
        self._awaited: dict[int, asyncio.Future[Response]] = {}
        # From the browser's thread, which rings the bell after adding to either.
        self._asked: deque[tuple[Job, asyncio.Future[Response]]] = deque()
        self._rendered: deque[Future[Response]] = deque()
        self._bell, self._clapper = socket.socketpair()
        self._bell.setblocking(False)
        self._clapper.setblocking(False)
        self._renderer = Renderer(settings, self._fetch)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="sitewalk-browser", daemon=True)
        self._thread.start()
        try:
            asyncio.run_coroutine_threadsafe(self._renderer.chromium.running(), self._loop).result()
        except BaseException:
            self.close()
            raise

    def start(self, job: Job) -> None:
        self._in_flight += 1
        self._inner.start(job)

    def finished(self) -> list[Response]:
        with contextlib.suppress(BlockingIOError):
            self._bell.recv(4096)
        while self._asked:
            job, answer = self._asked.popleft()
            job = job._replace(id=next(self._ids))
            self._awaited[job.id] = answer
            self.start(job)
        done = []
        for response in self._inner.finished():
            self._in_flight -= 1
            if response.job.purpose == Purpose.RESOURCE:
                self._loop.call_soon_threadsafe(self._awaited.pop(response.job.id).set_result, response)
            elif not self._start_rendering(response):
                done.append(response)
        while self._rendered:
            done.append(self._rendered.popleft().result())
        return done

    def _start_rendering(self, response: Response) -> bool:
        if response.body is None or not _is_page(response, response.body):
            return False
        encoding, html = html_to_unicode(response.content_type, response.body)
        if not _HAS_SCRIPTS.search(html):
            return False
        rendering = self._renderer.render(response, encoding == "utf-8")
        asyncio.run_coroutine_threadsafe(rendering, self._loop).add_done_callback(self._hand_over)
        return True

    def _hand_over(self, rendering: Future[Response]) -> None:
        self._rendered.append(rendering)
        self._ring()

    async def _fetch(self, job: Job) -> Response:
        answer: asyncio.Future[Response] = self._loop.create_future()
        self._asked.append((job, answer))
        self._ring()
        return await asyncio.shield(answer)

    def _ring(self) -> None:
        with contextlib.suppress(OSError):  # it is ringing already, or closed
            self._clapper.send(b".")

    def wait(self, wake: socket.socket | None) -> None:
        if self._in_flight:
            # The inner fetcher listens to only one socket, so the caller gets to look at its own in a moment.
            self._loop.call_soon_threadsafe(self._loop.call_later, _GLANCE_SECONDS, self._ring)
            self._inner.wait(self._bell)
        else:
            select.select([self._bell, wake] if wake else [self._bell], [], [], 1)

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._shut_down(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._bell.close()
        self._clapper.close()
        self._inner.close()

    async def _shut_down(self) -> None:
        await self._renderer.close()
        for _ in range(2):  # a cancelled task may wait once more on its way out
            if tasks := asyncio.all_tasks() - {asyncio.current_task()}:
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks, timeout=0.1)


def _is_page(response: Response, body: bytes) -> bool:
    job, visit = response.job, response.visit
    if visit.status != 200 or visit.failure or not is_html(visit.content_type, body):
        return False
    if job.purpose in (Purpose.ROBOTS, Purpose.SITEMAP):
        # A missing one may redirect to a real page. An app that answers every path with its shell is not one.
        return job.trusted and not urls.path(job.url).endswith((".txt", ".xml"))
    return True
