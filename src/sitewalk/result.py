"""A stored crawl, as the library and every command read it."""

import contextlib
import gc
import os
import sqlite3
import weakref
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Self, TypeVar

import orjson

from sitewalk import urls
from sitewalk.errors import UsageError
from sitewalk.graph.standing import click_path, derive_standing
from sitewalk.messages import LIMITS, OUR_OWN_LIMITS, Rule
from sitewalk.records import Cause, Finding, Link, Page, Url
from sitewalk.rules import Rules, checked_rules
from sitewalk.store import file
from sitewalk.store.rows import Rows

T = TypeVar("T")


class Crawl:
    """One crawl file. Its tables are streamed, in an order that is the same for every run."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        rules: Rules | None = None,
        *,
        cleanup: Callable[[], object] | None = None,
    ) -> None:
        self.path = os.fspath(path)
        self.rules = checked_rules(rules)
        self.db = db = file.connect(self.path, writable=True)
        self._close = weakref.finalize(self, _close, db, cleanup)
        self.rows = Rows(db)
        self._shadowed = False
        with self.reading():
            db.execute("BEGIN")
            self.meta: dict[str, Any] = file.read_meta(db)
            self.start_url: str = self.meta["start"]
            self.finished: bool = self.meta["state"] == file.FINISHED
            if self.finished:
                db.execute("COMMIT")
            else:  # The transaction stays open, as a snapshot of a crawl that may be going on.
                self._shadow()
                derive_standing(db, self.meta.get("start_id"))

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Crawl of {self.start_url} in {self.path}>"

    def reading(self) -> contextlib.AbstractContextManager[None]:
        """Within this, a damaged file raises a `UsageError` that says so."""
        return file.damage_explained(self.path)

    def _streamed(self, rows: Callable[[], Iterator[T]]) -> Iterator[T]:
        with self.reading():  # which also keeps `self`, and so the file, alive
            yield from rows()

    def pages(self) -> Iterator[Page]:
        self.audit()
        return self._streamed(self.rows.pages)

    def urls(self) -> Iterator[Url]:
        return self._streamed(self.rows.urls)

    def links(self) -> Iterator[Link]:
        return self._streamed(lambda: (link for source in self.rows.sources() for link in source.links()))

    def findings(self, cause: Cause | None = None) -> Iterator[Finding]:
        """All of them, worst cause first, or those of one cause."""
        self.audit()
        return self._streamed(
            lambda: self.rows.findings("cause_id = ?", cause.id) if cause else self.rows.findings()
        )

    def causes(self) -> Iterator[Cause]:
        self.audit()
        return self._streamed(self.rows.causes)

    def link_counts(self, limit: int | None = None) -> dict[str, int]:
        """Each page's inlinks, highest first."""
        query = "SELECT url, inlinks FROM site_page ORDER BY inlinks DESC, position LIMIT ?"
        with self.reading():
            return dict(self.db.execute(query, (-1 if limit is None else limit,)))

    def click_path(self, url: str) -> list[str]:
        """The fewest clicks from the start page to this URL, both included. Empty if no link leads there."""
        with self.reading():
            return click_path(self.db, self.url_id(url))

    def url_id(self, url: str) -> int:
        """The id of a URL, which may be given without its scheme or relative to the start page."""
        spellings = [urls.resolve(self.meta["home"], url, keep_tracking=keep) for keep in (True, False)]
        spellings += [urls.absolute(f"{scheme}://{url}") for scheme in ("https", "http")]
        for spelling in spellings:
            if row := self.db.execute("SELECT id FROM site_url WHERE url = ?", (spelling,)).fetchone():
                return int(row[0])
        raise UsageError(
            f"The crawl in {self.path} never met {url}. `sitewalk export {self.path} urls` lists what it did."
        )

    @cached_property
    def own_hosts(self) -> set[str]:
        """The names of the start URL's host and of the one that it led to, without "www."."""
        return {urls.site_name(self.start_url), urls.site_name(self.meta["home"])}

    @cached_property
    def partial(self) -> list[str]:
        """Why pages may be missing from this crawl. Empty if it reached the whole site."""
        reasons = []
        if not self.finished:
            reasons.append(
                f"the crawl is unfinished: {self.meta.get('stopped') or 'it is still running, or was killed'}"
            )
        with self.reading():
            left_out = self.db.execute(
                """SELECT reason, count(*) FROM site_url WHERE internal AND (
                     rule IN (SELECT value FROM json_each(?)) OR failure IN (SELECT value FROM json_each(?))
                     OR outcome = 'unverified' OR reason LIKE 'robots.txt could not%')
                   GROUP BY reason ORDER BY 2 DESC, 1""",
                [orjson.dumps(names).decode() for names in (LIMITS, OUR_OWN_LIMITS)],
            ).fetchall()
            has_page = self.db.execute("SELECT 1 FROM site_page").fetchone()
        reasons += [f"{count:,} URL{'s' * (count > 1)} not read: {reason}" for reason, count in left_out]
        return reasons or ([] if has_page else ["it found no HTML page"])

    def can_judge(self, page: str) -> bool:
        """Whether a finding that this page, given as a path, does not have here is really gone."""
        read, skipped, narrowed = self._coverage
        return (key := urls.loose(page)) in read or not (narrowed or key in skipped)

    @cached_property
    def _coverage(self) -> tuple[set[str], set[str], bool]:
        read, skipped, narrowed = set[str](), set[str](), bool(self.partial)
        for url, outcome, rule in self.db.execute("SELECT url, outcome, rule FROM site_url WHERE internal"):
            unread = outcome in ("skipped", "pending", "unverified")
            (skipped if unread else read).add(urls.loose(urls.without_host(url, self.own_hosts)))
            narrowed |= rule == Rule.SCOPE
        return read, skipped, narrowed

    def audit(self, *, complete: bool = True) -> None:
        """Make sure that the findings are there. A finished file keeps them, if it can be written."""
        with self.reading():
            stored = self.db.execute(
                "SELECT complete FROM audit WHERE rules = ?", (self.rules.fingerprint,)
            ).fetchone()
            if stored and stored[0] >= complete:
                return
            from sitewalk.audit.run import audit

            self._shadow()
            with gc_paused(), _transaction(self.db):
                audit(self.db, self.rules, complete=complete)
            if self.finished and complete:
                with contextlib.suppress(sqlite3.OperationalError), _transaction(self.db):
                    self._copy_derived("temp", "main", file.AUDIT_TABLES)

    def detach_findings(self) -> None:
        """From here on, changes to the findings stay out of the file."""
        self.audit()
        self._shadow(file.DERIVED_TABLES)

    def _shadow(self, copied: tuple[str, ...] = ("standing",)) -> None:
        if not self._shadowed:
            self._shadowed = True
            self.db.execute("PRAGMA busy_timeout = 200")  # storing findings is not worth waiting for
            file.shadow_derived_tables(self.db)
            self._copy_derived("main", "temp", copied if self.finished else ())

    def _copy_derived(self, source: str, destination: str, tables: tuple[str, ...]) -> None:
        for table in tables:
            self.db.execute(f"DELETE FROM {destination}.{table}")
            self.db.execute(f"INSERT INTO {destination}.{table} SELECT * FROM {source}.{table}")


@contextlib.contextmanager
def gc_paused() -> Iterator[None]:
    """Unpacking links makes millions of lists and no cycles, so collecting would only cost time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextlib.contextmanager
def _transaction(db: sqlite3.Connection) -> Iterator[None]:
    if db.in_transaction:
        yield
        return
    with db:
        db.execute("BEGIN")
        yield


def _close(db: sqlite3.Connection, cleanup: Callable[[], object] | None) -> None:
    db.close()
    if cleanup:
        cleanup()
