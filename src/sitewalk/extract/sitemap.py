"""Sitemaps: XML lists and indexes, feeds and plain text, gzipped or not."""

import re
import zlib
from collections.abc import Iterator
from typing import Any

from lxml import etree
from w3lib.encoding import html_to_unicode

from sitewalk import urls
from sitewalk.extract.links import LinkTable, Reference, References
from sitewalk.messages import Document

_MOST_BYTES = 50 * 1024 * 1024
_CHUNK = 1 << 16
_ROOT = re.compile(r"<((?:\w{1,30}:)?(?:urlset|sitemapindex|rss|feed))[\s/>]")
# The element that holds an address, under its parent. An image's or a video's <loc> is no entry.
_ENTRIES = {
    ("url", "loc"): "entry",
    ("sitemap", "loc"): "sitemap",
    ("item", "link"): "entry",
    ("entry", "link"): "entry",
}
_CDATA_OR_BARE_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\w+);)", re.DOTALL
)
_PROLOGUE = re.compile(r"<\?[^>]*+>?|<!--.*?(?:-->|\Z)|<!DOCTYPE[^>]*+>?", re.DOTALL)
_CONTROLS = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f]")


def read_sitemap(url: str, content_type: str | None, body: bytes) -> Document:
    """Whatever can be read of it. What is wrong with it is the document's `problem`."""
    rows: list[Reference] = []
    problem = None
    try:
        text = html_to_unicode(content_type, _inflated(body))[1]
        if root := _ROOT.search(text):
            text, problem = _mended(text, root)
            rows.extend(_xml_entries(text))  # which keeps those that come before an error
        elif text.lstrip().startswith("<"):
            problem = "it holds neither <urlset> nor <sitemapindex>"
        else:
            rows.extend(_text_entries(text))
    except (etree.XMLSyntaxError, zlib.error, ValueError) as error:
        problem = str(error).partition(" (<")[0]
    return LinkTable(References(rows), url, url).document("sitemap", problem=problem)


def _inflated(body: bytes) -> bytes:
    if not body.startswith(b"\x1f\x8b"):
        return body
    inflated = zlib.decompressobj(wbits=31).decompress(body, _MOST_BYTES + 1)
    if len(inflated) > _MOST_BYTES:
        raise ValueError("it is larger than the 50 MB that sitemaps may be")
    return inflated


def _mended(text: str, root: re.Match[str]) -> tuple[str, str | None]:
    """Undo the common slips, and name one. A recovering parser would corrupt the URLs that follow them."""
    before, (body, closing, after) = text[: root.start()], text[root.start() :].rpartition(f"</{root[1]}>")
    body, after = (body + closing, after) if closing else (after, "")
    mended = _CDATA_OR_BARE_AMPERSAND.sub(lambda match: match[1] or "&amp;", _CONTROLS.sub("", body))
    problem = None
    if mended != body:
        problem = "it has a control character, or an & that is not written as &amp;"
    elif _PROLOGUE.sub("", before + after).strip("\ufeff \t\r\n"):
        problem = "it has other text around its XML"
    return "\n" * before.count("\n") + mended, problem


def _events(text: str) -> Iterator[tuple[str, Any]]:
    parser = etree.XMLPullParser(("start", "end"), resolve_entities=False, no_network=True)
    try:
        for start in range(0, len(text), _CHUNK):
            parser.feed(text[start : start + _CHUNK].encode())
            yield from parser.read_events()
        parser.close()
    except etree.XMLSyntaxError:
        yield from parser.read_events()
        raise


def _xml_entries(text: str) -> Iterator[Reference]:
    names: list[str] = []
    for event, element in _events(text):
        if event == "start":
            names.append(str(element.tag).rpartition("}")[2])
            continue
        kind = _ENTRIES.get((names[-2], names[-1])) if len(names) > 1 else None
        href = (element.get("href") or element.text or "").strip()
        if kind and href and element.get("rel", "alternate") == "alternate":
            yield Reference(href, element.sourceline, kind, "sitemap")
        names.pop()
        element.clear()


def _text_entries(text: str) -> Iterator[Reference]:
    found = False
    for number, line in enumerate(text.splitlines(), 1):
        if urls.is_web(line.strip().lower()):
            found = True
            yield Reference(line.strip(), number, "entry", "sitemap")
    if not found:
        raise ValueError("it is neither XML nor a list of URLs")
