"""Custom fields: the selectors of --extract, checked once and then applied to each page."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import Any

import orjson
import turbohtml
from turbohtml import Document, Element, Node, Text

from sitewalk.errors import UsageError
from sitewalk.extract.text import visible_text

Selector = Callable[[Document], Iterable[Any]]
_CSS_SUFFIX = re.compile(r"::(?:attr\(\s*([^\s()]+)\s*\)|text)\s*$")

_XPATH_STRING = re.compile(r"'[^']*'|\"[^\"]*\"")
_XPATH_CALL = re.compile(r"([A-Za-z][\w-]*(?::[\w-]+)?)\s*\(")


class Fields:
    def __init__(self, written: Iterable[tuple[str, str]] = ()) -> None:
        self._selectors: dict[str, Selector] = {}
        sample = turbohtml.parse("<p>")
        for name, text in written:
            if name in self._selectors:
                raise UsageError(f"--extract names {name!r} twice.")
            try:
                self._selectors[name] = selector = _selector(text)
                list(selector(sample))  # some mistakes show only when it runs
            except (ValueError, TypeError, RecursionError, re.error) as error:
                raise UsageError(f"--extract {name}: {text!r} is not a valid selector: {error}.") from None

    def values(self, tree: Document) -> dict[str, list[Any]]:
        return {name: list(select(tree)) for name, select in self._selectors.items()}

    def as_json(self, tree: Document) -> str | None:
        return orjson.dumps(self.values(tree)).decode() if self._selectors else None


def _selector(text: str) -> Selector:
    form, _, rest = text.partition(":")
    if form == "xpath":
        expression = turbohtml.XPath(rest)
        _try_calls(rest)
        return lambda tree: _xpath_matches(expression(tree))
    if form == "jsonld":
        steps = [step for step in rest.strip().split(".") if step]
        return lambda tree: _json_ld(tree, steps)
    if form == "og":
        return lambda tree: _open_graph(tree, rest.strip())
    suffix = _CSS_SUFFIX.search(text)
    css = text[: suffix.start()] if suffix else text
    if suffix and (attribute := suffix[1]):
        name = attribute.strip("'\"")
        return lambda tree: (value for match in tree.select(css) if (value := match.attr(name)) is not None)
    return lambda tree: map(_text, tree.select(css))


def _try_calls(xpath: str) -> None:
    """A mistake inside a predicate shows only on a page that reaches it, so each call is run by itself."""
    bare = _XPATH_STRING.sub(lambda string: " " * len(string[0]), xpath)
    if "$" in bare:
        raise ValueError("there are no variables")
    sample = turbohtml.parse("<p>")
    for call in _XPATH_CALL.finditer(bare):
        depths = accumulate((mark == "(") - (mark == ")") for mark in bare[call.end() - 1 :])
        end = call.end() + list(depths).index(0)
        if call[1] not in ("and", "or", "div", "mod"):
            sample.xpath(f"/*[{xpath[call.start() : end]}]")


def _text(match: Node | str) -> str:
    if isinstance(match, str):
        return " ".join(match.split())
    # Whoever selects a script or the title wants the content that a reader is not shown.
    unseen = isinstance(match, Text) or (isinstance(match, Element) and match.closest("head,script,style"))
    return " ".join(match.text.split()) if unseen else visible_text(match)


def _xpath_matches(value: list[Node | str] | float | bool | str) -> list[str]:
    if isinstance(value, list):
        return [_text(match) for match in value]
    if isinstance(value, str):
        return [_text(value)] if value else []
    return [str(value).lower().removesuffix(".0")]


def _json_ld(tree: Document, steps: list[str]) -> list[Any]:
    """Follow property names. A first step in upper case, as in Product.offers.price, picks a @type."""
    values: list[Any] = []
    for script in tree.select('script[type="application/ld+json" i]'):
        try:
            block = orjson.loads(script.text)
            orjson.dumps([[block]])  # it reads deeper nesting than it writes
        except (orjson.JSONDecodeError, orjson.JSONEncodeError):
            continue
        for item in _each(block):
            values += _each(item.get("@graph", item)) if isinstance(item, dict) else []
    if steps and steps[0][0].isupper():
        values = [item for item in _objects(values) if steps[0] in _each(item.get("@type"))]
        steps = steps[1:]
    for step in steps:
        values = [found for item in values if isinstance(item, dict) for found in _each(item.get(step))]
    return values


def _each(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _objects(values: Iterable[Any]) -> Iterator[dict[str, Any]]:
    for value in values:
        if isinstance(value, dict):
            yield value
            yield from _objects(value.values())
        elif isinstance(value, list):
            yield from _objects(value)


def _open_graph(tree: Document, name: str) -> list[Any]:
    tags = [
        (key[3:], content)
        for meta in tree.select("meta")
        if (key := meta.attr("property") or meta.attr("name") or "").startswith("og:")
        and (content := meta.attr("content")) is not None
    ]
    if name:
        return [content for key, content in tags if key == name]
    return [dict(tags)] if tags else []
