"""Makes a page's links work from where its Markdown file lies."""

import posixpath
import re
from collections.abc import Mapping
from functools import lru_cache
from html import escape
from typing import NamedTuple
from urllib.parse import quote, unquote

from turbohtml import Element, Text

from sitewalk import urls
from sitewalk.extract.markdown.main_content import HEADINGS

# Markdown has no anchors. Each goes through the converter as a number between two noncharacters.
_MARK = re.compile("\ufdd0([0-9]{1,9})\ufdd1")
_HOLDS_NO_MARK = f"a[href],code,kbd,samp,tt,pre,{HEADINGS}"
_NOT_FOLLOWED = ("javascript:", "vbscript:", "data:", "blob:", "about:")
_URL_PUNCTUATION = "%/:?#@!$&'*+,;=~[]"


class Place(NamedTuple):
    url: str
    file: str
    files: Mapping[str, str]  # by URL, for every page of the site
    fragments: set[str]  # what other pages point to in this one


def rewrite_links(content: Element, place: Place, base: str) -> set[str]:
    """Pages become relative paths and the rest absolute URLs. Returns the fragments of in-page jumps."""
    folder, jumps = posixpath.dirname(place.file), set()
    for image in content.select("img"):
        written = (image.attr("data-src") or image.attr("src") or "").strip()
        if (source := written and urls.resolve(base, written)) and urls.is_web(source):
            image.attrs["src"] = source
        else:
            image.replace_with(Text(image.attr("alt") or ""))

    links = content.select("a[href]")
    hrefs = [(link.attr("href") or "").strip() for link in links]
    targets = urls.resolve_all([href.partition("#")[0] for href in hrefs], base, "utf-8")

    def destination(href: str) -> str | None:
        address, _, fragment = href.partition("#")
        target = targets[address]
        if target is None or target.startswith(_NOT_FOLLOWED):
            return None
        ending = f"#{quote(fragment, _URL_PUNCTUATION)}" if fragment else ""
        file = place.files.get(target)
        if file == place.file and fragment:
            jumps.add(fragment)
            return ending
        return (_relative(file, folder) if file else target) + ending

    destinations = {href: destination(href) for href in set(hrefs)}
    for link, written in zip(links, hrefs, strict=True):
        attributes = link.attrs
        attributes.pop("title", None)  # tooltips can double the size of a page
        if href := destinations[written]:
            attributes["href"] = href
        else:
            del attributes["href"]
    return jumps


@lru_cache(1 << 15)
def _relative(file: str, folder: str) -> str:
    return quote(posixpath.relpath("/" + file, "/" + folder))


def mark_anchors(content: Element, fragments: set[str]) -> list[str]:
    """Put a mark where each of these fragments points. Returns their names, for `with_anchors`."""
    wanted = fragments | set(map(unquote, fragments))
    names: list[str] = []
    for element in [content, *content.select("[id],a[name]")] if wanted else ():
        for name in (element.attr("id"), element.tag == "a" and element.attr("name")):
            if name and name in wanted:
                wanted.remove(name)
                _place_mark(content, element, Text(f"\ufdd0{len(names)}\ufdd1"))
                names.append(name)
    return names


def _place_mark(content: Element, element: Element, mark: Text) -> None:
    outermost = None
    inner: Element | None = element
    while inner and (holder := inner.closest(_HOLDS_NO_MARK)):
        outermost, inner = holder, holder.parent if isinstance(holder.parent, Element) else None
    if element.tag in ("thead", "tbody", "tfoot", "tr"):
        element = element.select_one("td,th") or element
    if outermost:
        outermost.insert_before(mark)
    elif element == content or element.tag in ("p", "li", "dt", "dd", "td", "th", "caption"):
        element.insert(0, mark)
    else:
        element.insert_before(mark)


def with_anchors(markdown: str, names: list[str]) -> str:
    def anchor(mark: re.Match[str]) -> str:
        if (number := int(mark[1])) >= len(names):
            return ""
        name = re.sub(r"[|\r\n]", lambda match: f"&#{ord(match[0])};", escape(names[number]))
        return f'<a id="{name}"></a>'

    return _MARK.sub(anchor, markdown) if names else markdown
