"""The one writer of a crawl file. It is also the frontier's memory, so that URLs need not stay in RAM."""

import contextlib
import sqlite3
import time
from collections.abc import Callable, Container

from xxhash import xxh3_128_intdigest

from sitewalk import urls
from sitewalk.messages import Outcome, Refusal, Result
from sitewalk.store import file, results
from sitewalk.store.checkpoints import Checkpoints

_UNPLACED = 1 << 40  # plus its id, the position of a URL that the frontier has not come to
_COMMIT_SECONDS = 0.25
_TEXTS_KEPT = 50_000


class Writer:
    def __init__(self, path: str, resume: bool) -> None:
        """A new crawl stays in memory until `take_file`, so one that cannot start leaves and replaces nothing."""
        self.path = path
        self.on_disk = resume
        self.db = (
            file.connect(path, writable=True) if resume else sqlite3.connect(":memory:", isolation_level=None)
        )
        # By a hash of the URL, which takes half the memory of its text. No two collide in 128 bits.
        self._ids: dict[int, int] = {}
        self._texts: dict[int, str] = {}
        self._placed: list[tuple[int, int, int, str | None, str | None, int]] = []
        self._position = 0
        self._committed = time.monotonic()
        self._walk_ended = False
        self._checkpoints: Checkpoints | None = None
        self.url_count = 0
        self.on_place: Callable[[int], None] | None = None  # told of each requested URL, in crawl order
        if not resume:
            file.create_schema(self.db)
            self.db.execute("BEGIN")
            return
        self._tune()
        for url_id, url in self.db.execute("SELECT id, CAST(url AS BLOB) FROM url ORDER BY id"):
            self._ids[xxh3_128_intdigest(url)] = self.url_count = url_id
        self.db.execute("DROP INDEX IF EXISTS url_by_position")
        self.db.execute("DROP INDEX IF EXISTS url_by_text")
        self.db.execute(
            f"UPDATE url SET position = {_UNPLACED} + id, rule = NULL, refusal = NULL WHERE position"
        )
        for table in ("sitemap", *file.DERIVED_TABLES):
            self.db.execute(f"DELETE FROM {table}")

    def _tune(self) -> None:
        # The log lets others read meanwhile. NORMAL survives a power cut, at the cost of its last commits.
        self.db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF; "
            "PRAGMA cache_size = -16384; PRAGMA wal_autocheckpoint = 4000; BEGIN"
        )
        self._checkpoints = Checkpoints(self.path)

    def take_file(self) -> None:
        self.flush()
        self.db.execute("COMMIT")
        file.remove(self.path)
        on_disk = sqlite3.connect(self.path, isolation_level=None)
        on_disk.execute("PRAGMA synchronous = OFF")  # there is nothing to lose yet
        self.db.backup(on_disk)
        self.db, in_memory, self.on_disk = on_disk, self.db, True
        in_memory.close()
        self._tune()

    def url(self, url_id: int) -> str:
        if (url := self._texts.get(url_id)) is None:
            (url,) = self.db.execute("SELECT url FROM url WHERE id = ?", (url_id,)).fetchone()
            self._remember(url_id, url)
        return url

    def _remember(self, url_id: int, url: str) -> None:
        if len(self._texts) >= _TEXTS_KEPT:
            self._texts.clear()
        self._texts[url_id] = url

    def find(self, url: str) -> int | None:
        return self._ids.get(xxh3_128_intdigest(url.encode()))

    def intern(self, url: str) -> int:
        return self._intern([url.encode()], None)[0]

    def _intern(self, texts: list[bytes], site: Container[str] | None) -> list[int]:
        """The ids of these distinct URLs. Without a site, new ones stay out of the tables until placed."""
        ids = list(map(self._ids.get, map(xxh3_128_intdigest, texts)))
        if not all(ids):
            rows = []
            for index in [index for index, url_id in enumerate(ids) if url_id is None]:
                url = texts[index].decode()
                ids[index] = self.url_count = url_id = self.url_count + 1
                self._ids[xxh3_128_intdigest(texts[index])] = url_id
                self._remember(url_id, url)
                rows.append((url_id, url, int(not site or url in site), site and _UNPLACED + url_id))
            self.db.executemany("INSERT INTO url (id, url, internal, position) VALUES (?, ?, ?, ?)", rows)
        return ids  # type: ignore[return-value]

    def save(self, result: Result, site: Container[str]) -> Outcome:
        location, document = result.visit.location, result.document
        redirect = self._intern([location.encode()], site)[0] if location and urls.is_web(location) else None
        targets = self._intern(document.targets.split(), site) if document else []
        if document is None and result.visit.status != 200:
            # Ctrl+C may have left the document of an earlier try.
            self.db.execute("DELETE FROM document WHERE id = ?", (result.job.id,))
            self.db.execute("DELETE FROM page WHERE id = ?", (result.job.id,))
        return results.write(self.db, result, redirect, targets)

    def outcome(self, url_id: int) -> Outcome:
        return results.read_outcome(self.db, url_id)

    def answered_ids(self) -> list[int]:
        return [url_id for (url_id,) in self.db.execute("SELECT id FROM visit")]

    def cookie_setters(self) -> list[int]:
        query = "SELECT id FROM visit JOIN url USING (id) WHERE sets_cookie AND internal ORDER BY id LIMIT 3"
        return [url_id for (url_id,) in self.db.execute(query)]

    def place(self, url_id: int, inside: bool, refusal: Refusal | None, as_asset: bool = False) -> None:
        self._position += 1
        rule, reason = refusal or (None, None)
        self._placed.append((self._position, int(inside), int(as_asset), rule, reason, url_id))
        if self.on_place and not (refusal or as_asset):
            self.on_place(url_id)

    def note_sitemap(self, url_id: int, answer_id: int, named: bool) -> None:
        self.db.execute("INSERT OR REPLACE INTO sitemap VALUES (?, ?, ?)", (url_id, answer_id, named))

    def note(self, **facts: object) -> None:
        file.write_meta(self.db, **facts)

    def flush(self) -> None:
        placed, self._placed = self._placed, []
        self.db.executemany(
            "UPDATE url SET position = ?, internal = ?, as_asset = ?, rule = ?, refusal = ? WHERE id = ?",
            placed,
        )

    def commit_if_due(self, now: float) -> None:
        if now - self._committed >= _COMMIT_SECONDS:
            self.commit()

    def commit(self) -> None:
        self.flush()
        self.db.commit()
        self.db.execute("BEGIN")
        self._committed = time.monotonic()
        if self._checkpoints:
            self._checkpoints.request()

    def end_walk(self) -> None:
        """Drop what was only requested ahead, and make the tables quick to read."""
        self.commit()
        self._walk_ended = True
        self._ids.clear()
        self._texts.clear()
        self.db.execute(f"UPDATE url SET position = NULL WHERE position >= {_UNPLACED}")
        self.db.execute("CREATE INDEX url_by_position ON url (position)")
        self.db.execute("CREATE INDEX url_by_text ON url (url)")

    def stop(self, **facts: object) -> None:
        """Keep all that was crawled, and nothing of a finish that was cut short."""
        if self._walk_ended:
            self.db.rollback()
        self.note(**facts)
        self.commit()

    def close(self) -> None:
        """Whatever was not committed is dropped."""
        if self._checkpoints:
            self._checkpoints.stop()
        with contextlib.suppress(sqlite3.Error):
            self.db.rollback()
            # Back to a single file that read-only media can hold, unless someone is reading it.
            self.db.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")
        self.db.close()
