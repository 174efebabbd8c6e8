"""Answers every request of one page in a tab, and knows whether any is still open."""

import asyncio
import contextlib
import re
from base64 import b64encode
from collections.abc import Awaitable, Callable
from typing import Any

from sitewalk.fetch.browser.resources import Lane
from sitewalk.fetch.response import Response

Event = dict[str, Any]
Send = Callable[[str, Event], Awaitable[Event]]

_WANTED = ("Script", "Stylesheet", "XHR", "Fetch", "Other")  # a worker's script is "Other"
# libcurl has undone the first three. The others would have Chromium act by itself.
_DROPPED_HEADERS = frozenset(
    {"content-encoding", "content-length", "transfer-encoding", "link", "refresh", "clear-site-data"}
)
# These are libcurl's business, or would keep pages from sharing an answer.
_NOT_PASSED_ON = re.compile(r"sec-|if-|(user-agent|cookie|host|referer|accept-encoding|connection)$")
_MOST_REQUESTS = 2000
# Chromium reports no end for some requests, such as one whose body no script reads.
_UNREPORTED_SECONDS = 1.0
_TIMESTAMP = re.compile(r"\d{9,}")


class Traffic:
    def __init__(self, send: Send, page: Response, is_utf8: bool, lane: Lane) -> None:
        self._send, self._page, self._is_utf8, self._lane = send, page, is_utf8, lane
        self._served = False
        self._answering: set[asyncio.Task[None]] = set()
        self._open: set[str] = set()
        self._seen: set[str] = set()
        self._requests = 0
        self._new_requests = 0  # in flight
        self._last_event = self._last_news = lane.clock()
        self.events = 0

    @property
    def seconds_without_news(self) -> float:
        """Since the page got something that it had not asked for before. Polling does not count."""
        return 0 if self._new_requests else self._lane.clock() - self._last_news

    @property
    def busy(self) -> bool:
        recent = self._lane.clock() - self._last_event < _UNREPORTED_SECONDS
        return bool(self._answering or (self._open and recent))

    # The page's own process reports these two, in order with the answers of scripts that are run in it.
    # Interception alone would miss a request that has been made and has not yet reached us.
    def began(self, event: Event) -> None:
        self._open.add(event["requestId"])
        self._note()

    def ended(self, event: Event) -> None:
        self._open.discard(event["requestId"])
        self._note()

    def _note(self) -> None:
        self.events += 1
        self._last_event = self._lane.clock()

    def intercepted(self, event: Event) -> None:
        task = asyncio.create_task(self._answer(event))
        self._answering.add(task)
        task.add_done_callback(self._answering.discard)

    async def _answer(self, event: Event) -> None:
        reply = await self._reply(event["request"], event["resourceType"])
        self._last_event = self._lane.clock()
        method = "Fetch.fulfillRequest" if reply else "Fetch.failRequest"
        with contextlib.suppress(Exception):  # the page gave the request up, or its tab is gone
            await self._send(
                method, {"requestId": event["requestId"], **(reply or {"errorReason": "Aborted"})}
            )

    async def _reply(self, request: Event, kind: str) -> Event | None:
        headers = {name.lower(): value for name, value in request["headers"].items()}
        if kind == "Document":  # frames and navigations are links, for the engine to follow
            served, self._served = self._served, True
            return None if served else self._document()
        if request["method"] == "OPTIONS" and "access-control-request-method" in headers:
            return _preflight(headers)
        if kind == "Other" and headers.get("accept", "").startswith("image/"):
            return _fulfilment(404, {}, b"")  # the tab's icon; only this stops it asking on every page
        self._requests += 1
        if (
            kind not in _WANTED
            or request["method"] not in ("GET", "HEAD")
            or "prefetch" in headers.get("sec-purpose", headers.get("purpose", ""))
            or headers.get("accept") == "text/event-stream"
            or self._requests > _MOST_REQUESTS
        ):
            return None
        address = _TIMESTAMP.sub("", request["url"])
        is_new = address not in self._seen
        self._seen.add(address)
        self._new_requests += is_new
        passed_on = tuple(sorted(item for item in headers.items() if not _NOT_PASSED_ON.match(item[0])))
        response = await self._lane.get(request["url"], passed_on, kind == "Script")
        if is_new:
            self._new_requests -= 1
            self._last_news = self._lane.clock()
        if response is None or response.visit.failure or not response.visit.status:
            return None
        kept = {name: value for name, value in response.headers.items() if name not in _DROPPED_HEADERS}
        if kind in ("XHR", "Fetch") and "link" in response.headers:
            kept["link"] = response.headers["link"]  # an API's next page
        if response.visit.location:
            kept["location"] = response.visit.location
        elif kind in ("Script", "Stylesheet") and response.visit.status == 200:
            kept["cache-control"] = "max-age=86400"  # the tab then keeps it, compiled, for its next page
        body = response.body if request["method"] == "GET" else None
        return _fulfilment(response.visit.status, kept, body or b"")

    def _document(self) -> Event:
        given = self._page.headers
        parameters = given.get("content-type", "").rpartition("\n")[2].partition(";")[2]
        # Left to itself, Chromium takes an unlabelled page for Latin-1, unlike the rest of the crawl.
        headers = {"content-type": f"text/html;{'charset=utf-8' if self._is_utf8 else parameters}"}
        if "set-cookie" in given:
            headers["set-cookie"] = given["set-cookie"]
        return _fulfilment(200, headers, self._page.body or b"")


def _preflight(headers: dict[str, str]) -> Event:
    """Always yes: only GET and HEAD go out anyway, and the real answer still has to allow the page's origin."""
    allowed = {
        "access-control-allow-origin": headers.get("origin", "*"),
        "access-control-allow-headers": headers.get("access-control-request-headers", "*"),
        "access-control-allow-credentials": "true",
    }
    return _fulfilment(204, allowed, b"")


def _fulfilment(status: int, headers: dict[str, str], body: bytes) -> Event:
    lines = [
        f"{name}: {value}"
        for name, values in headers.items()
        for value in values.split("\n")
        if re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) and not re.search(r"[\0\r]", value)
    ]
    return {
        "responseCode": status,
        "responsePhrase": "OK" if status == 200 else "Status",  # Chromium knows none for unusual codes
        "binaryResponseHeaders": b64encode("\0".join(lines).encode("latin-1", "replace")).decode(),
        "body": b64encode(body).decode(),
    }
