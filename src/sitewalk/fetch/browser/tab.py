"""One tab, which shows page after page: opening a tab costs several times as much as rendering in one."""

import asyncio
import contextlib
from collections.abc import Callable
from importlib.resources import files
from typing import Any, NamedTuple, Self

from playwright.async_api import Browser, BrowserContext, CDPSession

from sitewalk import urls
from sitewalk.fetch.browser.resources import Lane
from sitewalk.fetch.browser.traffic import Event, Traffic
from sitewalk.fetch.response import Response
from sitewalk.settings import Settings

_WATCH = files(__package__).joinpath("watch.js").read_text(encoding="utf-8")
_RESTLESS_SECONDS = 3  # a page that has fetched nothing new for this long and still changes is a ticker
_LOOK_MILLISECONDS = 250
_GRACE_SECONDS = 2  # after --timeout, for a page that still answers to be read as it is
_ARRIVAL_SECONDS = 5
_POLL_SECONDS = 0.005
_STORAGE = "cookies,local_storage,indexeddb,cache_storage,file_systems"


class Snapshot(NamedTuple):
    html: str | None  # None if it is over --max-body
    destination: str | None  # where a script tried to go


class PageFailed(Exception):
    """The page's own doing. The text is the reason."""


class TabFailed(Exception):
    """The tab or the browser broke, maybe for no fault of this page."""


class Tab:
    def __init__(self, context: BrowserContext, session: CDPSession, settings: Settings) -> None:
        self._context, self._session, self._settings = context, session, settings
        self._traffic: Traffic | None = None
        self._origin: str | None = None  # of the last page
        self._arrived = False
        self._broken: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()
        self.pages = 0

    @classmethod
    async def open(cls, browser: Browser, settings: Settings) -> Self:
        # A context of its own, so that pages which render at the same time share no storage.
        context = await browser.new_context(user_agent=settings.user_agent, accept_downloads=False)
        await context.add_init_script(_WATCH)
        page = await context.new_page()
        # Playwright's own routing would turn the tab's cache off, and not show us redirects.
        session = await context.new_cdp_session(page)
        tab = cls(context, session, settings)
        page.on("crash", lambda _: tab._break(PageFailed("it crashed its tab")))
        page.on("close", lambda _: tab._break(TabFailed("the browser closed")))
        session.on("Fetch.requestPaused", tab._relay(Traffic.intercepted))
        session.on("Network.requestWillBeSent", tab._relay(Traffic.began))
        session.on("Network.loadingFinished", tab._relay(Traffic.ended))
        session.on("Network.loadingFailed", tab._relay(Traffic.ended))
        await session.send("Network.enable", {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0})
        await session.send("Fetch.enable")
        return tab

    def _relay(self, handle: Callable[[Traffic, Event], None]) -> Callable[[Event], None]:
        return lambda event: handle(self._traffic, event) if self._traffic else None

    def _break(self, why: Exception) -> None:
        if not self._broken.done():
            self._broken.set_result(why)

    @property
    def is_broken(self) -> bool:
        return self._broken.done()

    async def render(self, page: Response, is_utf8: bool, lane: Lane) -> Snapshot | None:
        """None if the lane has a fault. Raises PageFailed or TabFailed, after which the tab is of no use."""
        self._arrived = False
        started, timeout = lane.clock(), self._settings.timeout
        work = asyncio.create_task(self._show(page, is_utf8, lane, started + timeout))
        either: list[asyncio.Future[Any]] = [work, self._broken]
        try:
            while not (work.done() or self.is_broken):
                await asyncio.wait(either, timeout=0.25, return_when=asyncio.FIRST_COMPLETED)
                spent = lane.clock() - started
                if self.pages and not self._arrived and spent > min(timeout, _ARRIVAL_SECONDS):
                    self._break(TabFailed("the tab is stuck on an earlier page"))
                elif spent > timeout + _GRACE_SECONDS:
                    self._break(PageFailed(f"its scripts still ran after --timeout {timeout:g}"))
            if work.done() and not work.exception():
                return work.result()
            if not self.is_broken:
                if isinstance(error := work.exception(), PageFailed):
                    raise error
                await asyncio.wait([self._broken], timeout=1)  # the news of a crash follows its effects
                self._break(TabFailed("the browser lost the page"))
            why = self._broken.result()
            raise why if self._arrived or not self.pages else TabFailed(str(why))
        finally:
            work.cancel()
            self._traffic = None
            self.pages += 1

    async def _show(self, page: Response, is_utf8: bool, lane: Lane, deadline: float) -> Snapshot | None:
        send, url = self._session.send, page.job.url
        if self._origin:
            await send("Storage.clearDataForOrigin", {"origin": self._origin, "storageTypes": _STORAGE})
        self._origin = urls.origin(url)
        self._traffic = traffic = Traffic(send, page, is_utf8, lane)
        if problem := (await send("Page.navigate", {"url": url})).get("errorText"):
            raise (TabFailed if self.pages else PageFailed)(problem)
        self._arrived = True
        while lane.clock() < deadline and not lane.fault:
            if traffic.busy and traffic.seconds_without_news < _RESTLESS_SECONDS:
                await asyncio.sleep(_POLL_SECONDS)
                continue
            events = traffic.events
            restless = traffic.seconds_without_news >= _RESTLESS_SECONDS
            rests = await self._call(f"rests({_LOOK_MILLISECONDS})")
            if rests and traffic.events == events and not traffic.busy:
                break
            # Judged before and after the look, since a long script may have been all that held the page up.
            if restless and traffic.seconds_without_news >= _RESTLESS_SECONDS:
                break
        found: Event = await self._call(f"read({self._settings.max_body * 1e6})")
        if lane.fault:
            return None
        if not found["parsed"] and not found["destination"]:
            raise PageFailed("it never finished loading")
        return Snapshot(found["html"], found["destination"])

    async def _call(self, call: str) -> Any:
        answer = await self._session.send(
            "Runtime.evaluate",
            {"expression": f"__sitewalk.{call}", "awaitPromise": True, "returnByValue": True},
        )
        if "exceptionDetails" in answer:
            raise PageFailed("its scripts keep it from being read")
        return answer["result"].get("value")

    async def close(self) -> None:
        with contextlib.suppress(Exception):  # the browser may be gone
            await asyncio.wait_for(self._context.close(), _ARRIVAL_SECONDS)
