"""Resolves the references of one document and packs them for the store."""

from typing import Any

import orjson

from sitewalk import urls
from sitewalk.messages import Document, LinkRow, Role

# [target, href, text, line] or [target, href, text, line, kind, rel, markup]: see `LinkRow`.
Row = list[Any]

_ROLES = {
    "anchor": Role.ANCHOR,
    "frame": Role.EMBED,
    "refresh": Role.EMBED,
    "canonical": Role.RELATED,
    "alternate": Role.RELATED,
    "next": Role.RELATED,
    "prev": Role.RELATED,
    "entry": Role.RELATED,
    "form": Role.ACTION,
    "pingback": Role.ACTION,
    "sitemap": Role.SITEMAP,
}
_LONGEST_DATA_URL = 200


def reference(
    href: str, line: int | None, kind: str, markup: str, text: str | None = "", rel: str = ""
) -> Row:
    return [None, href, text, line, kind, rel, markup]


class LinkTable:
    """Fills in each row's target. This loop runs once per link of the site, so it is written for speed."""

    def __init__(self, rows: list[Row], url: str, base: str, encoding: str) -> None:
        self._rows = rows
        self._url, self._base = url, base
        self._resolve = urls.resolver(base, encoding)
        self._slots: dict[str, int] = {}
        self._counts: list[int] = []
        self._roles: list[str] = []
        self._invalid = 0
        # The distinct addresses of anchors and images, as written: part of what makes two pages the same.
        self.shown: dict[str, int | str | None] = {}

        shown, slots, counts, roles = self.shown, self._slots, self._counts, self._roles
        for row in rows:
            address, mark, _ = row[1].partition("#")
            if len(row) > LinkRow.KIND:
                self._add_other(row, address, mark)
                continue
            if (slot := shown.get(address)) is None:
                slot = shown[address] = self._target(address, mark)
            row[0] = slot
            if type(slot) is int:
                roles[slot] = "a"  # Role.ANCHOR
                if not mark or slot != slots.get(url):
                    counts[slot] += 1
            elif slot is None:
                self._invalid += 1

    def _target(self, address: str, mark: str) -> int | str | None:
        if address:
            # White space before "#" belongs to the path, and only stays if the mark does.
            target = self._resolve(address + mark if address[-1] <= " " else address)
        else:
            target = self._url if self._base == self._url else self._resolve("#")
        if target is None:
            return None
        if (slot := self._slots.get(target)) is None:
            if not urls.is_web(target):
                return target[:_LONGEST_DATA_URL] if target.startswith("data:") else target
            slot = self._slots[target] = len(self._counts)
            self._counts.append(0)
            self._roles.append(Role.SITEMAP)  # the weakest
        return slot

    def _add_other(self, row: Row, address: str, mark: str) -> None:
        kind = row[LinkRow.KIND]
        slot = row[LinkRow.TARGET] = self._target(address, mark)
        if kind in ("anchor", "image"):
            self.shown[address] = slot
        if slot is None:
            self._invalid += 1
        elif isinstance(slot, int):
            role = _ROLES.get(kind, Role.ASSET)
            if kind == "anchor":
                self._counts[slot] += not mark or slot != self._slots.get(self._url)
                role = Role.NOFOLLOW if "nofollow" in row[LinkRow.REL].split() else role
            self._roles[slot] = min(role, self._roles[slot], key=Role.BY_STRENGTH.index)
        elif slot.startswith("data:"):
            row[LinkRow.HREF] = row[LinkRow.HREF][:_LONGEST_DATA_URL]

    def document(self, kind: str, **parts: Any) -> Document:
        return Document(
            kind,
            list(self._slots),
            "".join(self._roles),
            orjson.dumps(self._counts),
            orjson.dumps(self._rows),
            len(self._rows),
            self._invalid,
            **parts,
        )
