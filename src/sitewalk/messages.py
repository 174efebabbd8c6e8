"""What passes between the stages of a crawl: a job goes out, a result comes back, an outcome is stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import Final, NamedTuple, Protocol


class Purpose(IntEnum):
    """Why a URL is requested, which decides how much of its answer is read."""

    PAGE = 0
    ASSET = 1
    OUTSIDE = 2
    SITEMAP = 3
    ROBOTS = 4
    RESOURCE = 5  # for a browser, which needs all of any answer


class Reach(IntEnum):
    """How far into private networks an address lies, or a request may go."""

    PUBLIC = 0
    PRIVATE = 1
    LINK_LOCAL = 2


class Role:
    """What a document wants of a URL that it names: one character per URL, the strongest that applies."""

    ANCHOR: Final = "a"
    NOFOLLOW: Final = "n"  # only anchors with rel=nofollow
    EMBED: Final = "e"  # a frame or a meta refresh
    RELATED: Final = "r"  # canonical, alternate, next, prev, or a sitemap's entry
    ASSET: Final = "s"
    ACTION: Final = "x"  # a form's action or a pingback
    SITEMAP: Final = "m"  # an entry of a sitemap index

    BY_STRENGTH: Final = "anersxm"
    CLICKS: Final = "ane"
    PAGES: Final = "aner"


class Failure(StrEnum):
    """Why a request has no usable answer. The value opens the URL's reason."""

    DNS = "DNS lookup failed"
    REFUSED = "connection refused"
    TLS = "TLS failed"
    TIMEOUT = "timeout"
    CONNECTION = "connection failed"
    PROXY = "proxy failed"
    TOO_LARGE = "too large"
    MALFORMED = "malformed answer"
    BOT_WALL = "bot wall"
    GAVE_UP = "rate limited"
    PRIVATE = "private address"
    OUTSIDE_FOLDER = "outside the folder"
    RENDER = "rendering failed"
    CRASH = "unreadable"
    # These two are never stored: the job is simply run again.
    LOST = "worker lost"
    NEEDS_GET = "HEAD was not enough"


class Plan(NamedTuple):
    """Where a crawl begins."""

    start: str
    listed: list[str]  # from --urls
    folder: str | None = None
    start_may_fail: bool = False  # it is merely the first of a list, or a folder's index


class Fence(Protocol):
    """The crawl's rules, for the requests that a page makes in a browser."""

    def permits(self, url: str) -> bool: ...

    def trusts(self, url: str) -> bool: ...


# With these a URL was not read, but nothing says that a visitor would be let down.
OUR_OWN_LIMITS = (Failure.TOO_LARGE, Failure.CRASH, Failure.RENDER, Failure.PROXY)


class Job(NamedTuple):
    id: int
    url: str
    purpose: Purpose
    trusted: bool = False  # whether credentials and the site's cookies may go along
    reach: Reach = Reach.PUBLIC
    etag: str | None = None
    modified: str | None = None
    again: bool = False  # it has been tried before, so HEAD will not do
    # Only with --render. A page's own requests use the page's slot, this many seconds apart.
    gap: float = 0
    fence: Fence | None = None
    headers: tuple[tuple[str, str], ...] = ()  # that a page set on a request of its own


@dataclass(slots=True)
class Visit:
    """What one request got, without its body."""

    status: int | None = None
    failure: Failure | None = None
    detail: str = ""
    content_type: str | None = None
    size: int | None = None
    seconds: float = 0
    location: str | None = None  # resolved; it may have any scheme
    location_has_fragment: bool = False
    etag: str | None = None
    modified: str | None = None
    robots_header: str | None = None
    sets_cookie: bool = False
    reach: Reach = Reach.PUBLIC
    file: str | None = None
    retry_after: float | None = None

    def verdict(self, purpose: Purpose) -> tuple[str, str | None]:
        """The URL's outcome and its reason, once there are no more tries."""
        if self.failure:
            reason = f"{self.failure}: {self.detail}" if self.detail else str(self.failure)
            return _OUTCOMES.get(self.failure, "broken"), reason
        if self.location:
            return "redirect", None
        if self.status and 200 <= self.status < 400:
            return "ok", None
        if self.status == 429:
            return "unverified", "HTTP 429: rate limited"
        if purpose == Purpose.OUTSIDE and self.status in (401, 403, 999):
            return "unverified", f"HTTP {self.status}: closed to crawlers"
        return "broken", f"HTTP {self.status} {self.detail}".rstrip()


_OUTCOMES = {
    Failure.BOT_WALL: "unverified",
    Failure.GAVE_UP: "unverified",
    Failure.PRIVATE: "skipped",
    Failure.OUTSIDE_FOLDER: "skipped",
}


class PageFacts(NamedTuple):
    """The columns of the `page` table."""

    title: str
    heading: str
    first_paragraph: str
    description: str
    lang: str
    robots: str
    h1_count: int
    has_viewport: bool
    scripted: bool  # scripts seem to build the page, so its HTML is not what a reader sees
    identity: int  # equal for pages that show the same thing
    gist: int  # equal for pages that say the same; see `extract.gist`
    extracted: str | None  # JSON


class Document(NamedTuple):
    """A parsed body. Bulky parts are ready to store, so that the coordinator never looks inside."""

    kind: str  # page, css, sitemap or robots
    targets: bytes  # the distinct http(s) URLs that it names, in document order, one a line
    roles: str  # a `Role` per target
    counts: bytes  # JSON: how many anchors lead to each target
    links: bytes  # JSON: see `LinkRow`
    link_count: int
    invalid_count: int
    problem: str | None = None
    facts: PageFacts | None = None
    anchors: bytes | None = None  # JSON: the ids and names that a fragment can point to
    text: bytes | None = None  # UTF-8, packed
    html: bytes | None = None  # likewise


class LinkRow:
    """Positions in one row of `Document.links`. A plain <a href> without rel stops after LINE."""

    TARGET: Final = 0  # an index into `targets`, a URL of another scheme, or None if invalid
    HREF: Final = 1
    TEXT: Final = 2
    LINE: Final = 3
    KIND: Final = 4
    REL: Final = 5
    MARKUP: Final = 6  # where it stands, such as "img src"


class Result(NamedTuple):
    job: Job
    visit: Visit
    document: Document | None = None
    robots: str | None = None  # the text of a robots.txt


class Outcome(NamedTuple):
    """A stored result, with its URLs as ids: all that is needed to decide what to request next."""

    purpose: Purpose
    visit: Visit
    redirect: int | None = None
    kind: str | None = None  # of its document
    targets: Sequence[int] = ()
    roles: str = ""
    gist: int = 0
    robots: str | None = None


class Rule(StrEnum):
    """What can keep a URL from being requested."""

    OUTSIDE = "outside"
    SCOPE = "scope"
    ROBOTS = "robots"
    ACTION = "action"
    REDIRECTS = "max-redirects"
    LENGTH = "max-url-length"
    DEPTH = "max-depth"
    PAGES = "max-pages"
    TRAP = "trap"


# These leave out pages that the user did not ask to leave out, so they make a crawl partial.
LIMITS = (Rule.PAGES, Rule.DEPTH, Rule.TRAP, Rule.LENGTH)


class Refusal(NamedTuple):
    rule: Rule
    reason: str
