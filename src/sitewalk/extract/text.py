"""Text as a reader sees it."""

from itertools import chain

from turbohtml import Element, Node, PlainText

_LAYOUT = PlainText(bullet="", layout="strict", table_cell_separator=" ")
_PERMALINK_CLASSES = {"headerlink", "hash-link", "header-anchor", "anchorjs-link", "heading-anchor"}
_PERMALINK_MARKS = " ¶§#🔗⚓∞\u200b\ufe0e\ufe0f"


def text_lines(node: Node) -> str:
    """One line or more per block."""
    return node.to_text(_LAYOUT)


def visible_text(node: Node) -> str:
    return " ".join(text_lines(node).split())


def is_permalink(anchor: Element) -> bool:
    """Whether this is a mark beside a heading, as opposed to a heading that is itself a link."""
    if "#" not in (anchor.attr("href") or ""):
        return False
    if not visible_text(anchor).strip(_PERMALINK_MARKS):
        return True
    # Icon fonts and screen-reader labels leave words in the mark, so those go by their class.
    named = not _PERMALINK_CLASSES.isdisjoint((anchor.attr("class") or "").split())
    beside = chain(anchor.previous_siblings, anchor.next_siblings)
    return named and any(node.text.strip() for node in beside)


def without_permalinks(element: Element) -> str:
    """The element's text. Its permalink marks are taken out of the tree."""
    for anchor in list(element.iter_elements("a")):
        if is_permalink(anchor):
            anchor.extract()
    return visible_text(element)


def link_texts(anchors: list[Element]) -> list[str | None]:
    """The visible text of each, or else what stands for it."""
    texts = list(map(Element.to_text, anchors))
    # Printable text has no white space but single spaces, which saves looking at each.
    if "" in texts or "  " in (joined := " ".join(texts)) or not joined.isprintable():
        return [
            text
            if text and text.isprintable() and "  " not in text
            else visible_text(anchor) or _accessible_name(anchor)
            for text, anchor in zip(texts, anchors, strict=True)
        ]
    return texts  # type: ignore[return-value]


def _accessible_name(anchor: Element) -> str | None:
    """What stands for a link that has no text, or None if nothing does."""
    for element in anchor.iter_elements(None, True):
        for name in ("aria-label", "alt", "title"):
            if value := " ".join((element.attr(name) or "").split()):
                return value
    hidden = anchor.attr("aria-hidden") == "true" or anchor.attr("hidden") is not None
    return "" if hidden or anchor.attr("aria-labelledby") else None
