"""Extracts fields again, from the HTML that a crawl kept."""

import contextlib
import sqlite3
from functools import lru_cache, partial
from typing import Any

import orjson

from sitewalk.errors import CrawlError, UsageError
from sitewalk.extract.fields import Fields
from sitewalk.extract.page import parse
from sitewalk.packing import unpack
from sitewalk.result import Crawl
from sitewalk.store import file
from sitewalk.workers.pool import spread

Written = tuple[tuple[str, str], ...]


def require_html(path: str, meta: dict[str, Any]) -> None:
    if not meta["settings"]["keep_html"]:
        raise UsageError(f"{path} does not hold its pages' HTML. Crawl again with --keep-html.")


def extract_again(path: str, written: Written) -> tuple[dict[str, int], int]:
    """Add or replace these fields, all or nothing. Returns how many pages have each, and of how many."""
    Fields(written)
    with (
        contextlib.closing(file.connect(path, writable=True)) as db,
        file.locked(path),
        file.damage_explained(path),
    ):
        try:
            with db:
                db.execute("BEGIN IMMEDIATE")
                meta = file.read_meta(db)
                require_html(path, meta)
                _update_pages(db, written)
                fields = dict(meta["settings"]["extract"]) | dict(written)
                file.write_meta(db, settings=meta["settings"] | {"extract": list(fields.items())})
        except sqlite3.OperationalError as error:
            if file.is_storage_error(error):
                raise CrawlError(f"Cannot write {path}: {error}. It is unchanged.") from None
            raise
    return _matches(path, [name for name, _ in written])


def _update_pages(db: sqlite3.Connection, written: Written) -> None:
    # Every stored page, not only `site_page`: a resumed crawl, or --since, may yet use the others.
    rows = db.execute(
        "SELECT id, extracted, coalesce(html, x'') FROM page CROSS JOIN content USING (id) ORDER BY id"
    )
    with contextlib.closing(spread(partial(_extracted, written), rows)) as results:
        db.executemany("UPDATE page SET extracted = ? WHERE id = ?", results)


_fields = lru_cache(1)(Fields)  # compiled selectors cannot be pickled, so each process makes its own


def _extracted(written: Written, page_id: int, old: str | None, html: bytes) -> tuple[str, int]:
    new = _fields(written).values(parse(unpack(html).decode()))
    return orjson.dumps(orjson.loads(old or "{}") | new).decode(), page_id


def _matches(path: str, names: list[str]) -> tuple[dict[str, int], int]:
    counts, pages = dict.fromkeys(names, 0), 0
    with Crawl(path) as crawl, crawl.reading():
        for (extracted,) in crawl.db.execute("SELECT extracted FROM site_page"):
            values = orjson.loads(extracted or "{}")
            pages += 1
            for name in names:
                counts[name] += bool(values.get(name))
    return counts, pages
