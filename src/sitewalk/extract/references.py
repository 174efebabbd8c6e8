"""Which markup refers to a URL, and as what."""

import re
from collections.abc import Iterator

from turbohtml import Element, Node, parse_fragment

from sitewalk.extract.css import css_references
from sitewalk.extract.links import Row, reference
from sitewalk.extract.text import accessible_name, visible_text
from sitewalk.messages import LinkRow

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
_STYLED = '[style*="url(" i]'
_LINK_KINDS = {
    "stylesheet": "style",
    "canonical": "canonical",
    "pingback": "pingback",
    "edituri": "pingback",
    "icon": "image",
    "apple-touch-icon": "image",
    "modulepreload": "script",
    "alternate": "alternate",
    "next": "next",
    "prev": "prev",
}
# These name an origin or a vocabulary, and nothing that a browser would fetch.
_NOT_FETCHED = re.compile(r"(?:^| )(?:preconnect|dns-prefetch|profile|schema\.\S*)(?: |$)")
# From "parse a srcset attribute": a URL runs to white space, and may hold commas.
_SRCSET = re.compile(r"[\t\n\f\r ,]*+([^\t\n\f\r ]++)(?:(?<=,)|(?:[^,(]|\([^)]*+\)?)*+)")
_REFRESH = re.compile(r"(?is)\s*+[\d.]++(?=[\s;,])\s*+[;,]?+\s*+(?:url\s*+=\s*+)?+(.+)")
_LINK_HEADER = re.compile(r"<([^<>]*+)>((?:[^,\"<\n]|\"[^\"]*+\")*+)")
_PARAMETER = re.compile(r";\s*+([\w-]++)\s*+=\s*+(?:\"([^\"]*+)\"|([^;\s]*+))")


def html_references(root: Node, *, in_noscript: bool = False) -> list[Row]:
    """Every reference below `root`, in document order."""
    rows: list[Row] = []
    styled = set(root.select(_STYLED))
    # Looking at tag names alone is much the quicker walk, and is enough for most pages.
    for element in root.select(",".join((*_TAGS, _STYLED))) if styled else root.iter_elements(_TAGS):
        if element.tag == "a" and (href := element.attr("href")) is not None and not element.attr("rel"):
            text = " ".join(element.to_text().split()) or accessible_name(element)
            rows.append([None, href, text, element.source_line])
        elif not (in_noscript and element.tag == "noscript"):
            rows.extend(_references_of(element))
        if styled and element in styled:
            rows += css_references(element.attr("style") or "", element.source_line or 1, "style attribute")
    return rows


def _references_of(element: Element) -> Iterator[Row]:
    tag, line = element.tag, element.source_line
    if tag in _ATTRIBUTES:
        text = _alt(element) if tag == "img" else ""
        for name, kind in _ATTRIBUTES[tag].items():
            value = element.attr(name) or ""
            if name == "srcset":
                for candidate in _SRCSET.findall(value):
                    yield reference(candidate.rstrip(","), line, kind, f"{tag} srcset", text or "")
            elif value.strip() and not (tag == "use" and value.startswith("#")):
                yield reference(value, line, kind, f"{tag} {name}", text)
    elif tag in ("a", "area"):
        if (href := element.attr("href", element.attr("xlink:href"))) is not None:
            text = visible_text(element) or accessible_name(element)
            yield reference(href, line, "anchor", f"{tag} href", text, _rel(element.attr("rel")))
    elif tag == "link":
        yield from _link(
            element.attr("href"), element.attr("rel"), element.attr("hreflang"), line, "link href"
        )
    elif tag == "meta" and (element.attr("http-equiv") or "").lower() == "refresh":
        yield from _refresh(element.attr("content") or "", line, "meta refresh")
    elif tag == "input" and (element.attr("type") or "").lower() == "image" and (src := element.attr("src")):
        yield reference(src, line, "image", "input src", _alt(element) or "")
    elif tag == "style":
        yield from css_references(element.text, line or 1, "style element")
    elif tag == "noscript":
        # Text to a browser that runs scripts, but its links work for everyone else.
        for row in html_references(parse_fragment(element.text), in_noscript=True):
            row[LinkRow.LINE] = (row[LinkRow.LINE] or 1) + (line or 1) - 1
            yield row


def header_references(headers: dict[str, str]) -> Iterator[Row]:
    if "refresh" in headers:
        yield from _refresh(headers["refresh"], None, "Refresh header")
    for href, written in _LINK_HEADER.findall(headers.get("link", "")):
        given = {name.lower(): quoted or bare for name, quoted, bare in _PARAMETER.findall(written)}
        if _rel(given.get("rel")) == "canonical" or "hreflang" in given:
            yield from _link(href, given.get("rel"), given.get("hreflang"), None, "Link header")


def _link(
    href: str | None, rel: str | None, lang: str | None, line: int | None, markup: str
) -> Iterator[Row]:
    rel = _rel(rel)
    if href and href.strip() and not _NOT_FETCHED.search(rel):
        words = rel.split()
        kind = next((kind for word, kind in _LINK_KINDS.items() if word in words), "link")
        yield reference(href, line, kind, markup, (lang or "").strip() if kind == "alternate" else "", rel)


def _refresh(content: str, line: int | None, markup: str) -> Iterator[Row]:
    if match := _REFRESH.match(content):
        href = match[1]
        if href[0] in "'\"":
            href = href[1:].partition(href[0])[0]
        if href.strip():
            yield reference(href, line, "refresh", markup)


def _rel(written: str | None) -> str:
    return " ".join((written or "").lower().split())


def _alt(image: Element) -> str | None:
    """None if nobody said what the image shows, or that it is decoration."""
    for name in ("alt", "aria-label"):
        if (value := image.attr(name)) is not None:
            return " ".join(value.split())
    excused = image.attr("role") in ("presentation", "none") or image.attr("aria-hidden") == "true"
    return "" if excused or image.attr("aria-labelledby") else None
