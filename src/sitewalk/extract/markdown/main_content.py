"""Finds a page's main content by taking away what is known not to be it.

Scoring blocks and keeping the best, as reader modes do, can lose half of a page. Here a block goes only on
evidence: its markup says that it is navigation, or it lies at the page's edge and the site repeats it.
"""

import re
from collections import Counter
from collections.abc import Iterable

from turbohtml import Document, Element, Node, Text

from sitewalk.extract.page import parse

HEADINGS = "h1,h2,h3,h4,h5,h6"
_MAIN = "main,[role=main]"
# Tabs and folded sections are hidden only until a reader asks for them.
_UNSEEN = (
    "script,style,noscript,svg,iframe,select,textarea,dialog:not([open]),"
    "[hidden]:not([role=tabpanel],[hidden=until-found],body)"
)
_NAVIGATION = "nav,search,[role=navigation],[role=search],[role=menubar]"
_LANDMARKS = "header,footer,aside,[role=banner],[role=contentinfo],[role=complementary]"
_NAVIGATION_NAME = re.compile(
    r"(?i)(?<![a-z])(?:(?:top|side|sub|main|site)?(?:nav(?:bar|igation|header|footer)?|menu)"
    r"|sidebar|breadcrumbs?|footer|masthead|pagination|pager|skip)(?![a-z])"
)
_PROSE = {"p", "pre", "table", "ul", "ol", "dl", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"}
_FEWEST_PAGES = 3
_LABEL_CHARACTERS = 300  # room for the titles of the pages before, after and above
_DEEPEST = 12


def repeated_texts(pages: Iterable[str]) -> frozenset[str]:
    """The pieces of text that at least half of these pages have."""
    counts: Counter[str] = Counter()
    total = 0
    for html in pages:
        counts.update(set(parse(html).remove("head").remove(_UNSEEN).stripped_strings))
        total += 1
    return frozenset(text for text, count in counts.items() if count >= max(total / 2, _FEWEST_PAGES))


def main_content(tree: Document, repeated: frozenset[str]) -> Element:
    """The tree is changed."""
    body = tree.select_one("body") or Element("body")
    body.remove(_UNSEEN)
    for navigation in body.select(_NAVIGATION):
        if not navigation.select_one(_MAIN):  # an unclosed <nav> swallows the page
            navigation.extract()
    mains = [main for main in body.select(f":is({_MAIN}):not(:is({_MAIN}) *)") if main.text.strip()]
    if mains:
        content = mains[0]
        content.extend(mains[1:])
        heading = _own_heading(body, f"h1:not({_MAIN},:has({_MAIN}))", repeated)
        if heading and not content.select_one("h1"):
            content.insert(0, heading)
    else:
        content = body
        for landmark in body.select(_LANDMARKS):
            if not landmark.closest("article,section") and not _own_heading(landmark, "h1", repeated):
                landmark.extract()
    _trim(content, repeated, marked=bool(mains))
    return content


def _own_heading(element: Element, selector: str, repeated: frozenset[str]) -> Element | None:
    return next((heading for heading in element.select(selector) if _own_length(heading, repeated)), None)


def _own_length(node: Node, repeated: frozenset[str]) -> int:
    """How much of its text is not the site's repeated text."""
    return sum(len(text) for text in node.stripped_strings if text not in repeated)


def _trim(container: Element, repeated: frozenset[str], *, marked: bool) -> None:
    """Take navigation off both ends, then do the same inside the wrapper that holds most of the rest."""
    inside = marked  # of the content, where a repeated label without links belongs to what follows it
    for _ in range(_DEEPEST):
        blocks = [
            node for node in container.children if isinstance(node, Element | Text) and node.text.strip()
        ]
        for end in (0, -1):
            # What ends a <main> is content even if it is repeated, as a class's inherited methods are.
            evidence = frozenset() if marked and end else repeated
            while len(blocks) > 1 and _is_navigation(blocks[end], evidence, inside):
                if not any(_own_length(other, repeated) for other in blocks if other is not blocks[end]):
                    break
                blocks.pop(end).extract()
        if not blocks:
            return
        lengths = [len(block.text) for block in blocks]
        widest = blocks[lengths.index(max(lengths))]
        if not isinstance(widest, Element) or widest.tag in _PROSE or max(lengths) * 2 < sum(lengths):
            return
        if any(isinstance(block, Element) and block.matches(HEADINGS) for block in blocks):
            return  # this is the text itself, and no wrapper
        before = blocks[: blocks.index(widest)]
        inside = inside or any(block.select_one(HEADINGS) for block in before if isinstance(block, Element))
        container = widest


def _is_navigation(block: Node, repeated: frozenset[str], inside: bool) -> bool:
    if not isinstance(block, Element):
        return block.text.strip() in repeated and not any(map(str.isalnum, block.text))  # between links
    if block.matches(f"pre,{HEADINGS}") or block.select_one("pre") or _own_heading(block, "h1,h2", repeated):
        return False
    links = [block] if block.matches("a[href]") else block.select("a[href]")
    own = _own_length(block, repeated)
    if not own:
        return bool(links) or not (inside or block.tag in _PROSE)
    if not links or own - sum(_own_length(link, repeated) for link in links) > _LABEL_CHARACTERS:
        return False
    if _NAVIGATION_NAME.search(f"{block.attr('id')} {block.attr('class')}"):
        return True
    if block.tag == "p" or _own_heading(block, f"p:not(:has(a)),{HEADINGS}", repeated):
        return False
    usual = [link for link in links if link.text.strip() and not _own_length(link, repeated)]
    return len(usual) >= max(2, len(links) / 2)
