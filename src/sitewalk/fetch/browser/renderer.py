"""Turns a fetched page into a rendered one, in whichever tab is free."""

import asyncio
import time
from dataclasses import replace
from typing import Any

from sitewalk.errors import SitewalkError
from sitewalk.fetch.browser.chromium import Chromium
from sitewalk.fetch.browser.resources import Cache, Fetch, Lane
from sitewalk.fetch.browser.tab import PageFailed, Snapshot, Tab
from sitewalk.fetch.response import Response
from sitewalk.messages import Failure
from sitewalk.settings import Settings

_MOST_TABS = 16
_PAGES_PER_TAB = 200  # a tab's process only ever grows
_OPEN_SECONDS = 60
_TRIES = 3


class Renderer:
    def __init__(self, settings: Settings, fetch: Fetch) -> None:
        self._settings, self._fetch = settings, fetch
        self.chromium = Chromium(settings.browser)
        self._cache = Cache()
        self._room = asyncio.Semaphore(_MOST_TABS)
        self._idle: list[Tab] = []
        self._renderings: set[asyncio.Task[Any]] = set()

    async def render(self, page: Response, is_utf8: bool) -> Response:
        job, visit = page.job, page.visit
        if task := asyncio.current_task():
            self._renderings.add(task)
            task.add_done_callback(self._renderings.discard)
        started, problem = time.monotonic(), ""
        async with self._room:
            for tries in range(_TRIES):
                lane = Lane(job, self._fetch, self._cache, self._settings.retries)
                try:
                    snapshot = await self._in_a_tab(page, is_utf8, lane, fresh=tries > 0)
                except PageFailed as error:
                    problem = str(error)
                    break
                except SitewalkError:
                    raise
                except Exception:  # Playwright has no one type for a browser or a driver that died
                    problem = "the browser failed each time that it showed this page"
                    continue
                finally:
                    await lane.close()
                if snapshot and not lane.fault:
                    return self._rendered(page, snapshot)
                assert lane.fault
                return Response(job, replace(lane.fault, seconds=time.monotonic() - started))
        visit.failure, visit.detail = Failure.RENDER, problem
        return page

    async def _in_a_tab(self, page: Response, is_utf8: bool, lane: Lane, fresh: bool) -> Snapshot | None:
        self._idle = [tab for tab in self._idle if not tab.is_broken]
        if self._idle and not fresh:
            tab = self._idle.pop()
        else:
            browser = await self.chromium.running()
            try:
                tab = await asyncio.wait_for(Tab.open(browser, self._settings), _OPEN_SECONDS)
            except Exception:
                await self.chromium.give_up(browser)
                raise
        try:
            snapshot = await tab.render(page, is_utf8, lane)
        except Exception:
            await tab.close()
            raise
        if tab.pages < _PAGES_PER_TAB and len(self._idle) < _MOST_TABS:
            self._idle.append(tab)
        else:
            await tab.close()
        return snapshot

    def _rendered(self, page: Response, snapshot: Snapshot) -> Response:
        headers = page.headers
        if snapshot.html is None:
            page.visit.failure = Failure.TOO_LARGE
            page.visit.detail = f"over {self._settings.max_body:g} MB once rendered (--max-body)"
        if snapshot.destination and snapshot.destination.partition("#")[0] != page.job.url:
            # To a reader it is the same as a meta refresh, so it becomes the same kind of link.
            headers = headers | {"refresh": f"0; url={snapshot.destination}"}
        return Response(page.job, page.visit, headers, page.body, snapshot.html)

    async def close(self) -> None:
        for task in self._renderings:  # first, or they would start the browser again
            task.cancel()
        await self.chromium.close()
