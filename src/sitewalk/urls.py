"""URL rules: how a reference becomes a URL, and how to take such a URL apart.

A "URL" here is always the output of the WHATWG parser without fragment or credentials, so plain string
operations on it are exact.
"""

import re
from collections.abc import Container
from functools import lru_cache
from urllib.parse import quote, unquote

from ada_url import join_url

WEB = ("http://", "https://")
PLACEHOLDER_ORIGIN = "https://site.invalid"  # of a folder that was given no address
_ROOTED = ("/", *WEB)
_TRACKING = re.compile(r"(?:utm_[^=]*|gclid|fbclid|msclkid)(?:=|$)")
_PRINTABLE_ASCII = bytes(range(0x20, 0x7F))
_INDEX_FILE = re.compile(r"/(?:index\.html)?$")
_CACHED = 1 << 15
_LONGEST_CACHED = 500


def is_web(url: str) -> bool:
    return url.startswith(WEB)


def resolve(base: str, reference: str, *, keep_tracking: bool = False) -> str | None:
    """The URL that a browser would go to, or None if the reference is invalid."""
    try:
        url = join_url(base, reference).partition("#")[0]
    except ValueError:
        return None
    if not url.startswith(WEB):
        return url
    if "@" in url:
        scheme, _, authority, rest = url.split("/", 3)
        url = f"{scheme}//{authority.rpartition('@')[2]}/{rest}"
    if "?" in url and not keep_tracking:
        # Edited as text: a query parser would also rewrite the parameters that stay.
        path, _, query = url.partition("?")
        kept = [part for part in query.split("&") if not _TRACKING.match(part)]
        url = f"{path}?{'&'.join(kept)}" if kept else path
    return url


def resolve_location(base: str, location: bytes) -> str | None:
    return resolve(base, quote(location, safe=_PRINTABLE_ASCII), keep_tracking=True)


def absolute(text: str) -> str | None:
    """A full http(s) address as a URL, or None."""
    url = resolve("about:blank", text)
    return url if url and is_web(url) else None


def with_scheme(text: str) -> str:
    """An address as typed into a browser's bar, where the scheme is optional."""
    text = text.strip()
    has_scheme = re.match(r"(?i)[a-z][a-z0-9+.-]*:/|(https?|mailto|tel|javascript|data):", text)
    return text if has_scheme else "https://" + text.removeprefix("//")


_resolve_cached = lru_cache(_CACHED)(resolve)
_by_folder: dict[tuple[str, str], dict[str, str | None]] = {}
_cached_by_folder = 0


def resolve_all(addresses: list[str], base: str, encoding: str) -> dict[str, str | None]:
    """`resolve` for each distinct address of one document, in order, cached across a folder's documents."""
    global _cached_by_folder
    if _cached_by_folder > 4 * _CACHED:
        _by_folder.clear()
        _cached_by_folder = 0
    base_folder = folder(base) if is_web(base) and len(base) < _LONGEST_CACHED else ""
    known = _by_folder.setdefault((base_folder, encoding), {})
    resolved = dict(zip(addresses, map(known.get, addresses), strict=True))
    for written in [written for written, url in resolved.items() if url is None]:
        legacy_query = "?" in written and not written.isascii() and not encoding.startswith("utf")
        address = _encode_query(written, encoding) if legacy_query else written
        # An empty or query-only address, even behind white space or "http:", needs the whole base.
        plain = address > "!" and address[0] != "?" and (":" not in address or address.startswith(WEB))
        if plain and base_folder and len(address) < _LONGEST_CACHED:
            resolved[written] = known[written] = _resolve_in_folder(base_folder, address)
            _cached_by_folder += 1
        else:
            # The empty address is the base as it stands, even with tracking parameters from a redirect.
            resolved[written] = resolve(base, address) if address else base
    _cached_by_folder += 1
    return resolved


def _resolve_in_folder(folder: str, address: str) -> str | None:
    """Cached under the highest folder that matters, which other folders share."""
    if not address.startswith("../"):
        return _resolve_cached(origin(folder) if address.startswith(_ROOTED) else folder, address)
    root = folder.index("/", 8)
    while address.startswith("../"):
        address = address[3:]
        folder = folder[: max(folder.rfind("/", 0, -1), root) + 1]
    return _resolve_cached(folder, "./" + address)


def _encode_query(address: str, encoding: str) -> str:
    """Browsers send a query in the page's encoding, and what that lacks as an escaped &#number;."""

    def escape(match: re.Match[str]) -> str:
        return quote(match[0].encode(encoding, "xmlcharrefreplace"), safe="@[\\]^`{|}")

    path, _, query = address.partition("?")
    return path + "?" + re.sub(r"[^\0-\x7f]", escape, query)


def fragment(href: str) -> str | None:
    _, mark, rest = href.partition("#")
    return rest.rstrip(" \t\n\f\r") if mark else None


def origin(url: str) -> str:
    return url[: url.index("/", 8)]


def authority(url: str) -> str:
    """The host, with its port if it is not the scheme's own."""
    return url.split("/", 3)[2]


def hostname(url: str) -> str:
    return re.sub(r":\d+$", "", authority(url))


def site_name(url: str) -> str:
    """What a host has in common with its www twin."""
    return authority(url).removeprefix("www.")


def path_and_query(url: str) -> str:
    return url[url.index("/", 8) :]


def without_host(url: str, site_names: Container[str]) -> str:
    """Only the path and query of a URL on one of these hosts. Any other stays whole."""
    return path_and_query(url) if is_web(url) and site_name(url) in site_names else url


def path(url: str) -> str:
    return path_and_query(url).partition("?")[0]


def folder(url: str) -> str:
    address = url.partition("?")[0]
    return address[: address.rindex("/") + 1]


def spelling(url: str) -> str:
    """Equal for URLs that differ only in the ways that two spellings of one page may."""
    return site_name(url) + _INDEX_FILE.sub("", unquote(path(url)).lower())


def loose(address: str) -> str:
    """A path or URL without the ending by which the name of one page can vary from crawl to crawl."""
    return re.sub(r"(/(index(\.html?)?)?|\.html)(?=\?|$)", "", address, count=1)
