"""A page's main content as Markdown. turbohtml converts it, once the tree has shapes that Markdown can hold."""

import re
from itertools import groupby, islice

from turbohtml import Element, Markdown, Text

from sitewalk.extract.markdown.links import Place, mark_anchors, rewrite_links, with_anchors
from sitewalk.extract.markdown.main_content import HEADINGS, main_content
from sitewalk.extract.markdown.tables import reshape_tables
from sitewalk.extract.page import base_url, parse
from sitewalk.extract.text import is_permalink, link_texts

_STYLE = Markdown(
    converters={
        "sup": lambda _, text: f"<sup>{text}</sup>" if text else "",
        "sub": lambda _, text: f"<sub>{text}</sub>" if text else "",
    }
)
_CONTROLS = f"[role=tablist],button:not(:is({HEADINGS},dt,summary,th) *,[aria-expanded])"
_LINE_NUMBERS = "pre :is(.linenos,.lineno,.ln),td.linenos,td.gutter"
_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush:\s*|sourceCode )([\w+#.-]+)")
_NO_LANGUAGE = {"default", "none", "rouge"}


def page_markdown(html: str, place: Place, repeated: frozenset[str]) -> str:
    tree = parse(html)
    base = base_url(tree, place.url)
    content = main_content(tree, repeated)
    content.remove(_CONTROLS).remove(_LINE_NUMBERS)
    _drop_marks(content)
    _unlink_headings(content)
    jumps = rewrite_links(content, place, base)
    for block in content.select("pre"):
        _name_language(block)
    _plain_spaces(content)
    reshape_tables(content)
    anchors = mark_anchors(content, place.fragments | jumps)
    content.strip_tags("a:not([href]),span:empty")  # each would leave an empty paragraph
    _free_headings(content)
    for code in content.select(":is(code,kbd,samp,tt):has(a[href]):not(:is(pre,code,kbd,samp,tt) *)"):
        _free_links(code)
    return with_anchors(content.to_markdown(_STYLE), anchors)


def _drop_marks(content: Element) -> None:
    """Permalink marks go, and so do links with nothing to show. Their ids stay, for links to point to."""
    for link in content.select("a[href]"):
        text = link.text.strip()
        if (len(text) > 3 and not link.attr("class")) or (not text and link.select_one("img")):
            continue
        # An index has entries such as "#", which lead to other pages.
        beside = (link.attr("href") or "").startswith("#") or link.closest(f"{HEADINGS},dt")
        if beside and is_permalink(link):
            link.clear()
            del link.attrs["href"]
        elif not text and (name := link_texts([link])[0]):
            link.set_text(name)
        elif not text:
            del link.attrs["href"]


def _unlink_headings(content: Element) -> None:
    """A heading's own words may be its permalink, or lead back to a table of contents."""
    for heading in content.select(f':is({HEADINGS}):has(a[href^="#"])'):
        own = {f"#{node.attr('id')}" for node in (heading, heading.parent) if isinstance(node, Element)}
        for link in heading.select('a[href^="#"]'):
            if link.attr("href") in own or link.text.strip() == heading.text.strip():
                del link.attrs["href"]


def _plain_spaces(content: Element) -> None:
    """The converter would write each no-break space as &#160;, which hinders reading and searching."""
    for parent in content.xpath_iter(".//text()[contains(., '\xa0')][not(ancestor::pre)]/.."):
        for text in parent.children if isinstance(parent, Element) else ():
            if isinstance(text, Text):
                text.data = text.data.replace("\xa0", " ")


def _name_language(block: Element) -> None:
    """Highlighters name it on the <code>, the <pre> or a wrapper. The converter looks only at the first."""
    code = block.select_one("code")
    for element in (code, block, *islice(block.ancestors, 3)):
        if not isinstance(element, Element):
            continue
        named = element.attr("data-language") or element.attr("data-lang")
        if match := _LANGUAGE.search(f"language-{named}" if named else element.attr("class") or ""):
            if match[1] not in _NO_LANGUAGE:
                block.wrap_children(Element("code", {"class": f"language-{match[1]}"}))
            return


def _free_headings(content: Element) -> None:
    """A Markdown link holds no blocks, and a list of whole sections is only layout."""
    for link in content.select(f"a[href]:has({HEADINGS},pre,table)"):
        href = link.attrs.pop("href")
        link.tag = "div"
        label = link.select_one(HEADINGS) or link.select_one("p")
        if label:
            label.wrap_children(Element("a", {"href": href}))
        else:
            link.append(Element("a", {"href": href}, [Text(str(href))]))
    for sections in content.select(f"ul:has({HEADINGS})"):
        for element in (sections, *sections.children):
            if isinstance(element, Element) and element.tag in ("ul", "li"):
                element.tag = "div"


def _free_links(code: Element) -> None:
    """A code span holds no links either, so each link gets a code span of its own."""
    texts = [node for node in code.descendants if isinstance(node, Text)]
    pieces = []
    for href, run in groupby(texts, _href_around):
        text = "".join(node.data for node in run)
        words = Element("code", None, [Text(text.strip())])
        if text[:1].isspace():
            pieces.append(Element("span", None, [Text(" ")]))
        if text.strip():
            pieces.append(Element("a", {"href": href}, [words]) if href else words)
            if text[-1].isspace():
                pieces.append(Element("span", None, [Text(" ")]))
    code.replace_with(Element("span", None, pieces))


def _href_around(text: Text) -> str | None:
    link = text.parent.closest("a[href]") if text.parent else None
    return link.attr("href") if link else None
