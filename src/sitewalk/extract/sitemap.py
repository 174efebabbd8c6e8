"""Sitemaps: XML lists and indexes, feeds and plain text, gzipped or not."""

import io
import re
import zlib
from collections.abc import Iterator

from lxml import etree
from w3lib.encoding import html_to_unicode

from sitewalk import urls
from sitewalk.extract.links import LinkTable, Reference, References
from sitewalk.messages import Document

_MOST_BYTES = 50 * 1024 * 1024
_ROOTS = ("urlset", "sitemapindex", "rss", "feed")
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
_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")


def read_sitemap(url: str, content_type: str | None, body: bytes) -> Document:
    """Whatever can be read of it. What is wrong with it is the document's `problem`."""
    rows: list[Reference] = []
    problem = None
    try:
        text = html_to_unicode(content_type, _inflated(body))[1]
        if text.lstrip().startswith("<"):
            # The two common slips. A recovering parser would corrupt the URLs that follow them.
            text = _DECLARATION.sub(lambda match: "\n" * match[0].count("\n"), text)
            text, repairs = _escape_ampersands(text)
            problem = "it has an & that is not written as &amp;" if repairs else None
            rows.extend(_xml_entries(text))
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


def _escape_ampersands(text: str) -> tuple[str, bool]:
    escaped = _CDATA_OR_BARE_AMPERSAND.sub(lambda match: match[1] or "&amp;", text)
    return escaped, len(escaped) != len(text)


def _xml_entries(text: str) -> Iterator[Reference]:
    events = etree.iterparse(
        io.BytesIO(text.encode()), events=("start", "end"), resolve_entities=False, no_network=True
    )
    names: list[str] = []
    for event, element in events:
        if event == "start":
            names.append(str(element.tag).rpartition("}")[2])
            if names[0] not in _ROOTS:
                raise ValueError(f"it holds <{names[0]}>, not <urlset> or <sitemapindex>")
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
