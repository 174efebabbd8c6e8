"""Which markup refers to a URL, and as what."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from operator import attrgetter

from turbohtml import Element, Node, parse_fragment

from sitewalk.extract.css import css_references
from sitewalk.extract.links import Reference, References
from sitewalk.extract.text import link_texts

_ATTRIBUTES = {
    "img": {"src": "image", "srcset": "image"},
    "script": {"src": "script"},
    "iframe": {"src": "frame"},
    "frame": {"src": "frame"},
    "source": {"src": "media", "srcset": "image"},
    "video": {"src": "media", "poster": "image"},
    "audio": {"src": "media"},
    "track": {"src": "media"},
    "embed": {"src": "media"},
    "object": {"data": "media"},
    "form": {"action": "form"},
    "image": {"href": "image", "xlink:href": "image"},  # SVG
    "use": {"href": "image", "xlink:href": "image"},
}
_TAGS = (*_ATTRIBUTES, "a", "area", "link", "meta", "input", "style", "noscript")
_MAY_REFER = re.compile(r"(?i)href|src|url|action|data|poster|import|refresh")
_STYLED = '[style*="url(" i]'
_RELATED = ["amphtml", "author", "contents", "copyright", "first", "help", "home", "index", "last", "license"]
_RELATED += ["prefetch", "prerender", "search", "shortlink", "start", "top", "up"]
_LINK_KINDS = {
    "stylesheet": "style",
    "canonical": "canonical",
    "pingback": "pingback",
    "edituri": "pingback",
    "webmention": "pingback",
    "icon": "image",
    "apple-touch-icon": "image",
    "modulepreload": "script",
    "alternate": "alternate",
    "next": "next",
    "prev": "prev",
    **dict.fromkeys(_RELATED, "related"),
}
_PRELOADED = ("font", "image", "script", "style")
# These name an origin or a vocabulary, and nothing that a browser would fetch.
_NOT_FETCHED = re.compile(r"(?:^| )(?:preconnect|dns-prefetch|profile|schema\.\S*)(?: |$)")
# From "parse a srcset attribute": a URL runs to white space, and may hold commas.
_SRCSET = re.compile(r"[\t\n\f\r ,]*+([^\t\n\f\r ]++)(?:(?<=,)|(?:[^,(]|\([^)]*+\)?)*+)")
_REFRESH = re.compile(r"(?is)\s*+[\d.]++(?=[\s;,])\s*+[;,]?+\s*+(?:url\s*+=\s*+)?+(.+)")
_LINK_HEADER = re.compile(r"<([^<>]*+)>((?:[^,\"<\n]|\"[^\"]*+\")*+)")
_PARAMETER = re.compile(r";\s*+([\w-]++)\s*+=\s*+(?:\"([^\"]*+)\"|([^;\s]*+))")


def html_references(root: Node) -> References:
    """Every reference below `root`, in document order."""
    found = References()
    styled = set(root.select(_STYLED))
    # Looking at tag names alone is much the quicker walk, and is enough for most pages.
    elements = root.select(",".join((*_TAGS, _STYLED))) if styled else root.iter_elements(_TAGS)
    for tag, group in groupby(elements, attrgetter("tag")):
        run = list(group)
        if tag == "a" and (not styled or styled.isdisjoint(run)):
            _add_anchors(found, run)
            continue
        if tag == "meta" and not styled:
            run = [meta for meta in run if meta.attr("http-equiv")]
        for element in run:
            found.extend(_references_of(element))
            if styled and element in styled:
                style = element.attr("style") or ""
                found.extend(css_references(style, element.source_line or 1, "style attribute"))
    return found


def _add_anchors(found: References, anchors: list[Element]) -> None:
    """Nearly all references are anchors that follow each other, so these go in a column at a time."""
    hrefs = [anchor.attr("href") for anchor in anchors]
    if None in hrefs:
        hrefs = [anchor.attr("href", anchor.attr("xlink:href")) for anchor in anchors]
        anchors = [anchor for anchor, href in zip(anchors, hrefs, strict=True) if href is not None]
    rels = [anchor.attr("rel") for anchor in anchors]
    if any(rels):
        first = len(found.hrefs)
        found.marks |= {at: ("anchor", _rel(rel), "a href") for at, rel in enumerate(rels, first) if rel}
    found.hrefs += [href for href in hrefs if href is not None]
    found.texts += link_texts(anchors)
    found.lines += [anchor.source_line for anchor in anchors]


def _references_of(element: Element) -> Iterator[Reference]:
    tag, line = element.tag, element.source_line
    if tag in _ATTRIBUTES:
        text = _alt(element) if tag == "img" else ""
        for name, kind in _ATTRIBUTES[tag].items():
            if not (value := element.attr(name)):
                continue
            if name == "srcset":
                for candidate in _SRCSET.findall(value):
                    yield Reference(candidate.rstrip(","), line, kind, f"{tag} srcset", text or "")
            elif value.strip() and not (tag == "use" and value.startswith("#")):
                yield Reference(value, line, kind, f"{tag} {name}", text)
    elif tag in ("a", "area"):
        if (href := element.attr("href", element.attr("xlink:href"))) is not None:
            text = link_texts([element])[0]
            yield Reference(href, line, "anchor", f"{tag} href", text, _rel(element.attr("rel")))
    elif (
        tag == "link"
        and (preloaded := element.attr("as") or "") in _PRELOADED
        and (href := element.attr("href"))
    ):
        yield Reference(href, line, preloaded, "link href", "", _rel(element.attr("rel")))
    elif tag == "link":
        yield from _link(
            element.attr("href"), element.attr("rel"), element.attr("hreflang"), line, "link href"
        )
    elif tag == "meta" and (element.attr("http-equiv") or "").lower() == "refresh":
        yield from _refresh(element.attr("content") or "", line, "meta refresh")
    elif tag == "input" and (element.attr("type") or "").lower() == "image" and (src := element.attr("src")):
        yield Reference(src, line, "image", "input src", _alt(element) or "")
    elif tag == "style":
        yield from css_references(element.text, line or 1, "style element")
    elif tag == "noscript" and _MAY_REFER.search(element.text):
        # Text to a browser that runs scripts, but its links work for everyone else.
        for inner in parse_fragment(element.text).iter_elements(set(_TAGS) - {"noscript"}):
            for found in _references_of(inner):
                yield found._replace(line=(found.line or 1) + (line or 1) - 1)


def header_references(headers: dict[str, str]) -> Iterator[Reference]:
    if "refresh" in headers:
        yield from _refresh(headers["refresh"], None, "Refresh header")
    for href, written in _LINK_HEADER.findall(headers.get("link", "")):
        given = {name.lower(): quoted or bare for name, quoted, bare in _PARAMETER.findall(written)}
        if _rel(given.get("rel")) == "canonical" or "hreflang" in given:
            yield from _link(href, given.get("rel"), given.get("hreflang"), None, "Link header")


def _link(
    href: str | None, rel: str | None, lang: str | None, line: int | None, markup: str
) -> Iterator[Reference]:
    rel = _rel(rel)
    if href and href.strip() and (kind := _link_kind(rel)):
        yield Reference(href, line, kind, markup, (lang or "").strip() if kind == "alternate" else "", rel)


@lru_cache(256)
def _link_kind(rel: str) -> str | None:
    kinds = (kind for word, kind in _LINK_KINDS.items() if word in rel.split())
    return next(kinds, None if _NOT_FETCHED.search(rel) else "link")


def _refresh(content: str, line: int | None, markup: str) -> Iterator[Reference]:
    if match := _REFRESH.match(content):
        href = match[1]
        if href[0] in "'\"":
            href = href[1:].partition(href[0])[0]
        if href.strip():
            yield Reference(href, line, "refresh", markup)


def _rel(written: str | None) -> str:
    return " ".join((written or "").lower().split())


def _alt(image: Element) -> str | None:
    """None if nobody said what the image shows, or that it is decoration."""
    for name in ("alt", "aria-label"):
        if (value := image.attr(name)) is not None:
            return " ".join(value.split())
    excused = image.attr("role") in ("presentation", "none") or image.attr("aria-hidden") == "true"
    is_tracker = image.attr("width") in ("0", "1") and image.attr("height") in ("0", "1")
    return "" if excused or is_tracker or image.attr("aria-labelledby") else None
