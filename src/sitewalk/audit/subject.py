"""The crawl under audit, with the look-ups that several checks share."""

import re
import sqlite3
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import orjson

from sitewalk.messages import OUR_OWN_LIMITS, Rule
from sitewalk.rules import Thresholds
from sitewalk.store import file
from sitewalk.store.rows import Rows

if TYPE_CHECKING:
    from sitewalk.graph.similarity import Texts

_LOCAL = re.compile(r"https?://(([^/]*\.)?localhost|127\.[\d.]+|\[::1\]|0\.0\.0\.0)[:/]")


def is_local(url: str) -> bool:
    return _LOCAL.match(url) is not None


class Redirect(NamedTuple):
    hops: int
    end: int | None  # None if it never ends
    sets_fragment: bool


class Subject:
    # Set by `audit.scores` before the page checks run.
    page_ids: list[int]
    texts: "Texts"

    def __init__(self, db: sqlite3.Connection, thresholds: Thresholds) -> None:
        self.db, self.thresholds = db, thresholds
        self.rows = Rows(db)
        self.urls = self.rows.texts
        self.meta = file.read_meta(db)
        self.anchors = lru_cache(20_000)(self._anchors)

    @cached_property
    def is_whole(self) -> bool:
        """Whether every page that could hold a link was read."""
        gaps = self.db.execute(
            "SELECT 1 FROM site_url WHERE internal AND (outcome = 'unverified' OR rule NOT IN (?, ?, ?))",
            (Rule.ACTION, Rule.ROBOTS, Rule.REDIRECTS),
        )
        return self.meta["state"] == file.FINISHED and gaps.fetchone() is None

    @cached_property
    def redirects(self) -> dict[int, Redirect]:
        query = "SELECT id, redirect_id, leads_to, location_has_fragment FROM standing JOIN visit USING (id)"
        hops = {row[0]: row[1:] for row in self.db.execute(f"{query} WHERE redirect_id IS NOT NULL")}
        cut_off = {
            url_id for (url_id,) in self.db.execute("SELECT id FROM url WHERE rule = ?", (Rule.REDIRECTS,))
        }
        found = {}
        for url_id, (_, end, _) in hops.items():
            count, sets_fragment, at = 0, False, url_id
            while end and at != end:
                count, sets_fragment, at = count + 1, sets_fragment or bool(hops[at][2]), hops[at][0]
            found[url_id] = Redirect(count, None if end in cut_off else end, sets_fragment)
        return found

    @cached_property
    def _failures(self) -> list[tuple[int, bool, str]]:
        query = "SELECT id, outcome, failure, reason FROM site_url WHERE outcome IN ('broken', 'unverified')"
        return [
            (url_id, outcome == "broken" and failure not in OUR_OWN_LIMITS, reason)
            for url_id, outcome, failure, reason in self.db.execute(query)
        ]

    @cached_property
    def broken(self) -> dict[int, str]:
        """Why each URL is broken, at once or after redirects."""
        return self.with_redirects({url_id: reason for url_id, certain, reason in self._failures if certain})

    @cached_property
    def unverified(self) -> dict[int, str]:
        return self.with_redirects(
            {url_id: reason for url_id, certain, reason in self._failures if not certain}
        )

    @cached_property
    def statuses(self) -> dict[int, int | None]:
        """Of the broken URLs, after any redirects."""
        own = dict(self.db.execute("SELECT id, status FROM site_url WHERE outcome = 'broken'"))
        return own | {url_id: own[end] for url_id, (_, end, _) in self.redirects.items() if end in own}

    @cached_property
    def local(self) -> dict[int, str]:
        """URLs outside the site that lead to localhost."""
        outside = self.db.execute("SELECT id, url FROM site_url WHERE NOT internal")
        return {url_id: "it leads to the reader's own computer" for url_id, url in outside if is_local(url)}

    @cached_property
    def unreachable(self) -> dict[int, str]:
        """What a search engine cannot open. On a development server, localhost may well mean the site."""
        return ({} if is_local(self.meta["home"]) else self.local) | self.broken | self.loops

    @cached_property
    def loops(self) -> dict[int, str]:
        return {
            url_id: "its redirects never end" for url_id, (_, end, _) in self.redirects.items() if end is None
        }

    def with_redirects(self, reasons: dict[int, str]) -> dict[int, str]:
        return reasons | {
            url_id: f"redirects to {self.urls[end]}: {reasons[end]}"
            for url_id, (_, end, _) in self.redirects.items()
            if end is not None and end in reasons
        }

    @cached_property
    def moved(self) -> dict[int, Redirect]:
        """The redirects that end well."""
        return {
            url_id: redirect
            for url_id, redirect in self.redirects.items()
            if redirect.end and url_id not in self.broken
        }

    def _anchors(self, url_id: int) -> frozenset[str] | None:
        """None unless the URL is a page that was read."""
        row = self.db.execute(
            "SELECT anchors FROM content JOIN url USING (id) WHERE id = ? AND rule IS NULL", (url_id,)
        ).fetchone()
        return frozenset(orjson.loads(row[0])) if row and row[0] else None

    def sitemap_ids(self) -> Iterator[int]:
        query = (
            "SELECT DISTINCT answer_id, url FROM sitemap JOIN document d ON d.id = answer_id "
            "JOIN url u ON u.id = answer_id WHERE kind = 'sitemap' ORDER BY url"
        )
        return (url_id for url_id, _ in self.db.execute(query))
