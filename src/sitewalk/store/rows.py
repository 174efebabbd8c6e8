"""Reads the stored tables as records, a page at a time.

The SQL views give the same rows. These readers unpack the link lists in Python, which is many times quicker.
"""

import sqlite3
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import orjson

from sitewalk import urls
from sitewalk.messages import LinkRow
from sitewalk.records import Cause, Finding, Link, Page, Url

_TEXTS_KEPT = 100_000
_PAGE_COLUMNS = ", ".join(Page._fields[:-3])


class UrlTexts(dict[int, str]):
    """URLs by id, read as they are needed."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def __missing__(self, url_id: int) -> str:
        if len(self) > _TEXTS_KEPT:
            self.clear()
        row = self._db.execute("SELECT url FROM url WHERE id = ?", (url_id,)).fetchone()
        if row is None:
            raise sqlite3.DatabaseError("a URL is missing from it")
        url: str = row[0]
        self[url_id] = url
        return url


class Source:
    """A page or a style sheet. Its link rows are read only if someone asks for them."""

    COLUMNS = "id, kind, same_as, invalid_count, targets, roles, counts"

    def __init__(self, db: sqlite3.Connection, texts: UrlTexts, row: tuple[Any, ...]) -> None:
        self._db, self._texts = db, texts
        self.id: int = row[0]
        self.is_page: bool = row[1] == "page"
        self.same_as: int | None = row[2]
        self.invalid_count: int = row[3]
        self.targets: list[int] = orjson.loads(row[4])
        self.roles: str = row[5]
        self._counts: str = row[6]

    @property
    def url(self) -> str:
        return self._texts[self.id]

    @property
    def counts(self) -> list[int]:
        return orjson.loads(self._counts)  # type: ignore[no-any-return]

    @cached_property
    def packed_rows(self) -> bytes:
        row = self._db.execute("SELECT CAST(links AS BLOB) FROM content WHERE id = ?", (self.id,)).fetchone()
        return row[0] if row else b""

    @cached_property
    def rows(self) -> list[list[Any]]:
        """See `LinkRow`."""
        return orjson.loads(self.packed_rows)  # type: ignore[no-any-return]

    @cached_property
    def marked_rows(self) -> list[list[Any]]:
        """The few rows that are more than a plain anchor."""
        return [row for row in self.rows if len(row) > LinkRow.KIND]

    def target_urls(self) -> list[str]:
        return list(map(self._texts.__getitem__, self.targets))

    def target_of(self, row: list[Any]) -> str | None:
        slot: int | str | None = row[LinkRow.TARGET]
        return self._texts[self.targets[slot]] if isinstance(slot, int) else slot

    def link_columns(self) -> list[list[Any]]:
        """One list for each field of `Link`."""
        rows, targets = self.rows, self.target_urls()
        return [
            [self.url] * len(rows),
            [targets[slot] if type(slot := row[0]) is int else slot for row in rows],
            hrefs := [row[1] for row in rows],
            [urls.fragment(href) if "#" in href else None for href in hrefs],
            [row[4] if len(row) > 4 else "anchor" for row in rows],
            [row[2] or "" for row in rows],
            [row[3] for row in rows],
            [row[5] if len(row) > 4 else "" for row in rows],
        ]

    def links(self) -> Iterator[Link]:
        return map(Link._make, zip(*self.link_columns(), strict=True))


def kind_of(row: list[Any]) -> str:
    return row[LinkRow.KIND] if len(row) > LinkRow.KIND else "anchor"


class Rows:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.texts = UrlTexts(db)

    def sources(self, where: str = "same_as IS NULL", *values: object) -> Iterator[Source]:
        query = f"SELECT {Source.COLUMNS} FROM source WHERE {where} ORDER BY position"
        return (Source(self.db, self.texts, row) for row in self.db.execute(query, values))

    def source(self, url_id: int) -> Source:
        """Any stored document, be it a sitemap."""
        columns = Source.COLUMNS.replace("same_as", "NULL")
        row = self.db.execute(f"SELECT {columns} FROM document WHERE id = ?", (url_id,)).fetchone()
        if row is None:
            raise sqlite3.DatabaseError("a document is missing from it")
        return Source(self.db, self.texts, row)

    def references_to(self, ids: list[int]) -> Iterator[tuple[Source, list[Any]]]:
        """Every link row that names one of these URLs, but for jumps inside a page."""
        # Searching the lists as text is quick, and only lets through a few too many.
        mentions = " OR ".join(f"instr(targets, '{url_id}')" for url_id in ids) if len(ids) < 100 else "1"
        wanted = set(ids)
        for source in self.sources(f"same_as IS NULL AND ({mentions})"):
            slots = {slot for slot, target in enumerate(source.targets) if target in wanted}
            for row in source.rows if slots else ():
                if row[0] in slots and not (source.targets[row[0]] == source.id and "#" in row[LinkRow.HREF]):
                    yield source, row

    def pages(self, where: str = "1", *values: object) -> Iterator[Page]:
        query = f"SELECT id, extracted, {_PAGE_COLUMNS} FROM site_page WHERE {where} ORDER BY position"
        for url_id, extracted, *facts, indexable, words, size in self.db.execute(query, values):
            source = self.source(url_id)
            targets = source.target_urls()
            anchors = [
                targets[row[0]]
                for row in source.rows
                if type(row[0]) is int and (len(row) == 4 or row[4] == "anchor")
            ]
            images = [
                targets[row[0]]
                for row in source.marked_rows
                if type(row[0]) is int and row[LinkRow.MARKUP] == "img src"
            ]
            flag = None if indexable is None else bool(indexable)
            yield Page._make((*facts, flag, words, size, anchors, images, orjson.loads(extracted or "{}")))

    def urls(self, where: str = "1", *values: object) -> Iterator[Url]:
        query = f"SELECT {', '.join(Url._fields)} FROM site_url WHERE {where} ORDER BY position"
        return (Url(url, bool(internal), *rest) for url, internal, *rest in self.db.execute(query, values))

    def findings(self, where: str = "1", *values: object, limit: int = -1) -> Iterator[Finding]:
        """Worst cause first. `where` may use `cause_id`, `url_id` and `severity`."""
        query = (
            'SELECT "check", severity, url, target, line, f.detail, href, text, f.suggestion, file, summary '
            "FROM finding f CROSS JOIN cause c ON c.id = cause_id CROSS JOIN url u ON u.id = url_id "
            f"LEFT JOIN visit v ON v.id = url_id WHERE {where} ORDER BY f.rowid LIMIT {limit}"
        )
        return map(Finding._make, self.db.execute(query, values))

    def causes(self, limit: int = -1) -> Iterator[Cause]:
        return map(Cause._make, self.db.execute(f"SELECT * FROM cause ORDER BY id LIMIT {limit}"))
