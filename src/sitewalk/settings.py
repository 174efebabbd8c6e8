"""Every crawl option and its default. The CLI, the API and the settings file all read this list."""

import re
from dataclasses import dataclass
from typing import Any

from sitewalk.errors import UsageError
from sitewalk.options import build, declared, flag, option
from sitewalk.version import __version__

PRODUCT = "sitewalk"
DEPTH_BACKSTOP = 10_000
PAGE_BACKSTOP = 10_000_000

Pairs = tuple[tuple[str, str], ...]
FILE, SCOPE, PACE, ACCESS = "the crawl file", "what to crawl", "pace", "access"
CONTENT, LIMITS, MACHINES = "content", "limits", "machines"


# fmt: off
@dataclass(frozen=True, repr=False)  # no repr, since it holds secrets
class Settings:
    output: str | None = option(
        None, "path", "the crawl file (default: named after the host and the time; check keeps none)",
        FILE, "FILE", flags=("-o", "--output"), on_resume="forget")
    resume: bool = option(
        False, "switch", "go on with the unfinished crawl in the file", FILE, on_resume="forget")
    overwrite: bool = option(
        False, "switch", "replace the file if it exists", FILE, on_resume="forget")
    since: str | None = option(
        None, "path", "download only what changed since this earlier crawl",
        FILE, "OLD_FILE", on_resume="free")

    scope: str = option(
        "host", "text", "crawl the host, only the start URL's folder, or the domain with its subdomains",
        SCOPE, choices=("host", "path", "domain"))
    include: tuple[str, ...] = option(
        (), "texts", "follow only links whose URL matches", SCOPE, "REGEX")
    exclude: tuple[str, ...] = option(
        (), "texts", "never request a URL that matches", SCOPE, "REGEX")
    max_pages: int | None = option(
        None, "integer", f"request at most N pages (default: {PAGE_BACKSTOP:,})",
        SCOPE, "N", minimum=1, on_resume="raise")
    max_depth: int | None = option(
        None, "integer", f"go at most N clicks from the start page (default: {DEPTH_BACKSTOP:,})",
        SCOPE, "N", on_resume="raise")
    external: bool = option(
        False, "switch", "check each link to another site once", SCOPE)
    no_sitemaps: bool = option(
        False, "switch", "do not read sitemaps", SCOPE)
    urls: str | None = option(
        None, "path", "also start from the URLs in this text or CSV file, or an old crawl's pages",
        SCOPE, "LIST_FILE", on_resume="forget")
    base_url: str | None = option(
        None, "text", "the address at which a folder will be published", SCOPE, "URL")
    ignore_robots: bool = option(
        False, "switch", "disregard robots.txt; for sites that you own", SCOPE)
    follow_actions: bool = option(
        False, "switch", "request links that act, such as add to cart, edit and log out", SCOPE)

    concurrency: int = option(
        8, "integer", "requests in flight per host", PACE, "N",
        flags=("-c", "--concurrency"), minimum=1, maximum=256, on_resume="free")
    rate: float | None = option(
        None, "number", "at most N requests a second per host", PACE, "N", minimum=0.001, on_resume="free")
    retries: int = option(
        2, "integer", "further tries after a passing fault", PACE, "N", maximum=10, on_resume="free")
    max_wait: float = option(
        300, "number", "the longest Retry-After to wait for", PACE, "SECONDS", on_resume="free")

    headers: Pairs = option(
        (), "pairs", "send this header to the site, and to no other host", ACCESS, "'Name: value'",
        flags=("-H", "--header"), separator=":", on_resume="secret")
    auth: str | None = option(
        None, "text", "log in with HTTP basic authentication", ACCESS, "USER:PASSWORD", on_resume="secret")
    cookies: str | None = option(
        None, "path", "send the cookies in this Netscape cookies.txt file",
        ACCESS, "FILE", on_resume="secret")
    user_agent: str = option(
        f"Mozilla/5.0 (compatible; {PRODUCT}/{__version__})", "text", "the User-Agent header",
        ACCESS, "TEXT", on_resume="free")
    proxy: str | None = option(
        None, "text", "an HTTP or SOCKS proxy (default: from http_proxy, https_proxy and all_proxy)",
        ACCESS, "URL", on_resume="secret")
    cacert: str | None = option(
        None, "path", "trust the certificate authorities in this PEM file", ACCESS, "FILE", on_resume="free")
    insecure: bool = option(
        False, "switch", "do not verify TLS certificates", ACCESS, on_resume="free")
    allow_private: bool = option(
        False, "switch", "let a public site lead to private, loopback and link-local addresses", ACCESS)

    extract: Pairs = option(
        (), "pairs", "keep a field of each page: CSS with an optional ::attr(x), xpath:, jsonld: or og:",
        CONTENT, "NAME=SELECTOR")
    keep_html: bool = option(
        False, "switch", "store each page's HTML, for the markdown and extract commands", CONTENT)
    render: bool = option(
        False, "switch", "read pages in Chromium, as their scripts leave them", CONTENT)
    browser: str | None = option(
        None, "path", "the Chromium for --render (default: from PATH, else Playwright's)",
        CONTENT, "PROGRAM", on_resume="free")

    timeout: float = option(
        30, "number", "time for one whole request", LIMITS, "SECONDS",
        minimum=0.01, maximum=86_400, on_resume="free")
    max_body: float = option(
        32, "number", "size of one page after decompression", LIMITS, "MEGABYTES",
        minimum=0.001, maximum=500, on_resume="free")
    max_redirects: int = option(
        20, "integer", "redirects in a row", LIMITS, "N", on_resume="raise")
    max_url_length: int = option(
        4096, "integer", "characters in a URL", LIMITS, "N", minimum=1, on_resume="raise")
    trap_limit: int = option(
        2000, "integer", "URLs to try in one endless-looking pattern", LIMITS, "N", on_resume="raise")

    workers: int | None = option(
        None, "integer", "most worker processes (default: one per core, up to 8)", MACHINES, "N",
        minimum=1, maximum=60, on_resume="forget")
    scheduler: str | None = option(
        None, "text", "fetch and parse on this Dask cluster", MACHINES, "ADDRESS", on_resume="forget")
    # fmt: on

    def __post_init__(self) -> None:
        for name in ("include", "exclude"):
            for pattern in getattr(self, name):
                check_regex(flag(name), pattern)
        for name, value in (*self.headers, ("User-Agent", self.user_agent)):
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) or re.search(r"[\0\r\n]", value):
                raise UsageError("A header must be one line of the form 'Name: value'.")
        if self.auth is not None and ":" not in self.auth:
            raise UsageError("--auth takes USER:PASSWORD.")
        if self.resume and self.overwrite:
            raise UsageError("--resume keeps the file and --overwrite replaces it. Give only one of them.")

    @property
    def has_credentials(self) -> bool:
        return bool(self.headers or self.auth or self.cookies)

    def storable(self) -> dict[str, Any]:
        """What the crawl file remembers. Of a secret, that is only that it was given."""
        kept: dict[str, Any] = {}
        for name, spec in declared(Settings).items():
            if spec.on_resume == "secret":
                kept[name] = bool(getattr(self, name))
            elif spec.on_resume != "forget":
                kept[name] = getattr(self, name)
        return kept


def check_regex(where: str, pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise UsageError(f"{where} {pattern!r} is not a regular expression: {error}.") from None


def resumed(stored: dict[str, Any], given: dict[str, Any]) -> tuple[Settings, bool]:
    """The settings of a stored crawl under newly given options, and whether those raise a limit."""
    specs = declared(Settings)
    kept = {name: value for name, value in stored.items() if specs[name].on_resume != "secret"}
    before, after = build(Settings, kept), build(Settings, kept | given)
    raised = False
    for name, spec in specs.items():
        old, new = getattr(before, name), getattr(after, name)
        if old == new or spec.on_resume not in ("fixed", "raise"):
            continue
        if spec.on_resume == "fixed" or old is None or new < old:
            raise UsageError(
                f"{flag(name, spec)} differs from the crawl in the file, and --resume can only raise limits. "
                "Leave it out, or start a new crawl."
            )
        raised = True
    return after, raised


def require_secrets(stored: dict[str, Any], settings: Settings) -> None:
    missing = [
        flag(name, spec)
        for name, spec in declared(Settings).items()
        if spec.on_resume == "secret" and stored[name] and not getattr(settings, name)
    ]
    if missing:
        raise UsageError(
            f"This crawl was started with {' and '.join(missing)}, which the file does not store. "
            "Give the same again with --resume."
        )
