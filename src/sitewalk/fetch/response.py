"""A response, the interface of whatever fetches one, and which bodies are worth reading."""

import re
import socket
import time
from dataclasses import dataclass, field
from typing import Literal, Protocol

from sitewalk import urls
from sitewalk.messages import Failure, Job, Purpose, Visit

Content = Literal["html", "css", "sitemap", "robots", "resource", "unknown"]

REDIRECTS = (301, 302, 303, 307, 308)
SNIFF_BYTES = 1445  # the "resource header" of WHATWG MIME Sniffing
_NO_TYPE = (None, "unknown/unknown", "application/unknown", "*/*")
_HTML_START = re.compile(
    rb"(?i)(\xef\xbb\xbf)?[\t\n\f\r ]*<(!doctype html|html|head|script|iframe|h1|div|font|table|a|style"
    rb"|title|b|body|br|p|!--)[ >]"
)
_MEDIA_TYPE = re.compile(r"(?:^|,)\s*([\w!#$%&'*+.^`|~-]+/[\w!#$%&'*+.^`|~-]+)")
_WALL_HEADERS = ("cf-mitigated", "x-datadome", "x-amzn-waf-action", "x-vercel-mitigated", "x-sucuri-block")
_WALL_TEXT = re.compile(
    rb"(?i)<title>\s*(just a moment|attention required|checking your browser|are you a robot)"
    rb"|_cf_chl_|captcha-delivery\.com|px-captcha|_Incapsula_Resource|errors(\.|&#46;)edgesuite"
)


@dataclass(slots=True)
class Response:
    job: Job
    visit: Visit
    # Lower-case names. Values are Latin-1, and those of a repeated header are joined by line feeds.
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes | None = None  # None if it was not read
    rendered: str | None = None  # the HTML that a browser made of it

    @property
    def content_type(self) -> str:
        """With its charset."""
        return self.headers.get("content-type", "").rpartition("\n")[2]


class Fetcher(Protocol):
    def start(self, job: Job) -> None: ...

    def finished(self) -> list[Response]:
        """Move every request along without blocking, and hand over those that ended."""

    def wait(self, wake: socket.socket | None) -> None:
        """Sleep until a request can move along, or until `wake` has something to read."""

    def close(self) -> None: ...


def media_type(headers: dict[str, str]) -> str | None:
    found = _MEDIA_TYPE.findall(headers.get("content-type", "").replace("\n", ","))
    return found[-1].lower() if found else None


def is_html(content_type: str | None, start: bytes) -> bool:
    if content_type in _NO_TYPE:
        return _HTML_START.match(start) is not None
    return content_type in ("text/html", "application/xhtml+xml")


def content_to_read(purpose: Purpose, status: int | None, content_type: str | None) -> Content | None:
    """What the body will be parsed as, judging by the headers, or None if nothing needs it."""
    if purpose == Purpose.RESOURCE:
        return "resource"
    if purpose == Purpose.ROBOTS and status and 200 <= status < 300:
        return "robots"
    if status != 200 or purpose == Purpose.OUTSIDE:
        return None
    if purpose == Purpose.SITEMAP:
        return "sitemap"
    if content_type in _NO_TYPE:
        return "unknown"
    if content_type == "text/css":
        return "css"
    return "html" if is_html(content_type, b"") else None


def describe(url: str, status: int, headers: dict[str, str], error_page: bytes = b"") -> Visit:
    """What the status line and the headers say."""
    visit = Visit(
        status,
        content_type=media_type(headers),
        etag=_first(headers, "etag"),
        modified=_first(headers, "last-modified"),
        robots_header=headers.get("x-robots-tag"),
        sets_cookie="set-cookie" in headers,
    )
    if re.fullmatch(r"[0-9]{1,18}", length := headers.get("content-length", "")):
        visit.size = int(length)
    if status in REDIRECTS:
        location = _first(headers, "location")
        if location is not None:
            visit.location = urls.resolve_location(url, location.encode("latin-1"))
            visit.location_has_fragment = "#" in location
        if visit.location is None:
            visit.failure, visit.detail = Failure.MALFORMED, f"HTTP {status} without a valid Location"
    elif status in (202, 401, 403, 405, 429, 503):
        if any(name in headers for name in _WALL_HEADERS) or _WALL_TEXT.search(error_page):
            visit.failure, visit.detail = Failure.BOT_WALL, f"HTTP {status} with a challenge for browsers"
        visit.retry_after = _retry_after(headers)
    return visit


def _first(headers: dict[str, str], name: str) -> str | None:
    return headers[name].partition("\n")[0] if name in headers else None


def _retry_after(headers: dict[str, str]) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    value = _first(headers, "retry-after") or ""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return float(value)
    until, now = parsedate_tz(value), parsedate_tz(headers.get("date", ""))
    try:
        # By the server's own clock, which may differ from ours.
        return until and max(0, mktime_tz(until) - (mktime_tz(now) if now else time.time()))
    except (OverflowError, ValueError):
        return None
