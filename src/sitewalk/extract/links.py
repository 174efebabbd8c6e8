"""Resolves the references of one document and packs them for the store.

A large site has millions of links, so they are kept and worked on as columns, not as an object each.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import orjson

from sitewalk import urls
from sitewalk.messages import Document, Role

_ROLES = {
    "anchor": Role.ANCHOR,
    "frame": Role.EMBED,
    "refresh": Role.EMBED,
    "canonical": Role.RELATED,
    "alternate": Role.RELATED,
    "next": Role.RELATED,
    "prev": Role.RELATED,
    "related": Role.RELATED,
    "entry": Role.RELATED,
    "form": Role.ACTION,
    "pingback": Role.ACTION,
    "sitemap": Role.SITEMAP,
}
_STRENGTH = Role.BY_STRENGTH.index
_LONGEST_DATA_URL = 200


class Reference(NamedTuple):
    href: str
    line: int | None
    kind: str
    markup: str
    text: str | None = ""  # None if it ought to have some
    rel: str = ""


class References:
    """In document order. Most are plain anchors, which need nothing beyond the three columns."""

    def __init__(self, references: Iterable[Reference] = ()) -> None:
        self.hrefs: list[str] = []
        self.texts: list[str | None] = []
        self.lines: list[int | None] = []
        self.marks: dict[int, tuple[str, str, str]] = {}  # kind, rel and markup, by position
        self.extend(references)

    def extend(self, references: Iterable[Reference]) -> None:
        for href, line, kind, markup, text, rel in references:
            self.marks[len(self.hrefs)] = kind, rel, markup
            self.hrefs.append(href[:_LONGEST_DATA_URL] if href.startswith("data:") else href)
            self.texts.append(text)
            self.lines.append(line)


class LinkTable:
    def __init__(self, references: References, url: str, base: str, encoding: str = "utf-8") -> None:
        hrefs, marks = references.hrefs, references.marks
        addresses = [href.partition("#")[0] for href in hrefs]
        resolved = urls.resolve_all(addresses, base, encoding)
        if " \0" in "\0".join([*resolved, ""]):  # a space before "#" belongs to the path, if the mark stays
            addresses = ["".join(href.partition("#")[: 1 + (" #" in href)]) for href in hrefs]
            resolved = urls.resolve_all(addresses, base, encoding)
        self._targets = [
            target for target in dict.fromkeys(resolved.values()) if target and target.startswith(urls.WEB)
        ]
        slot_of_url = dict(zip(self._targets, range(len(self._targets)), strict=True))
        slot_of = dict(zip(resolved, map(slot_of_url.get, resolved.values(), resolved.values()), strict=True))  # type: ignore[arg-type]
        slots = list(map(slot_of.__getitem__, addresses))
        self._rows: list[tuple[Any, ...]] = list(
            zip(slots, hrefs, references.texts, references.lines, strict=True)
        )

        anchors = Counter(slots)
        self._invalid = anchors[None]
        self._roles = roles = [Role.ANCHOR] * len(self._targets)
        for position, mark in marks.items():
            self._rows[position] += mark
            anchors[slots[position]] -= 1
        weaker = {slots[position]: Role.SITEMAP for position in marks if not anchors[slots[position]]}
        for position, (kind, rel, _) in marks.items():
            slot = slots[position]
            anchors[slot] += kind == "anchor"
            if slot in weaker:
                role = (
                    Role.NOFOLLOW
                    if kind == "anchor" and "nofollow" in rel.split()
                    else _ROLES.get(kind, Role.ASSET)
                )
                if _STRENGTH(role) < _STRENGTH(weaker[slot]):
                    weaker[slot] = role
            if kind not in ("anchor", "image"):
                addresses[position] = ""
        for slot, role in weaker.items():
            if type(slot) is int:
                roles[slot] = role
        if (own := slot_of_url.get(url)) is not None:  # a jump inside the page is no inlink
            anchors[own] = sum(
                "#" not in row[1] and row[4:5] in ((), ("anchor",)) for row in self._rows if row[0] == own
            )
        self._counts = list(map(anchors.__getitem__, range(len(self._targets))))
        # The addresses of anchors and images as written: part of what makes two pages the same.
        self.shown = "\0".join(filter(None, addresses))

    def document(self, kind: str, **parts: Any) -> Document:
        targets, counts, rows = (
            "\n".join(self._targets).encode(),
            orjson.dumps(self._counts),
            orjson.dumps(self._rows),
        )
        return Document(
            kind, targets, "".join(self._roles), counts, rows, len(self._rows), self._invalid, **parts
        )
