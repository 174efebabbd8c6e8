"""What makes a file a crawl file: its marks, its schema, its meta data and its lock."""

import contextlib
import os
import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from sitewalk.errors import UsageError
from sitewalk.packing import PackingError

APPLICATION_ID = 0x53574C4B  # "SWLK"
FORMAT_VERSION = 1
SQLITE_HEADER = b"SQLite format 3\0"
AUDIT_TABLES = ("audit", "score", "cause", "finding")
DERIVED_TABLES = ("standing", *AUDIT_TABLES)
FINISHED, RUNNING = "finished", "running"


def _script(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def create_schema(db: sqlite3.Connection) -> None:
    db.executescript(
        f"PRAGMA page_size = 16384; PRAGMA application_id = {APPLICATION_ID}; "
        f"PRAGMA user_version = {FORMAT_VERSION}; {_script('crawled.sql')} {_script('derived.sql')}"
    )


def shadow_derived_tables(db: sqlite3.Connection) -> None:
    """Hide the file's derived tables and views behind empty temporary ones."""
    # One statement at a time, because `executescript` would end a reader's snapshot.
    script = re.sub(r"(?m)^(CREATE \w+ )", r"\1temp.", _script("derived.sql"))
    for statement in script.split(";\n"):
        db.execute(statement)


def work_table(db: sqlite3.Connection, name: str, columns: str) -> None:
    """An empty temporary table. It is never dropped, which SQLite refuses while any query is being read."""
    db.execute(f"CREATE TEMP TABLE IF NOT EXISTS {name} ({columns})")
    db.execute(f"DELETE FROM temp.{name}")


def connect(path: str, *, writable: bool) -> sqlite3.Connection:
    """Open an existing crawl file, or say why it is none."""
    if not os.path.isfile(path):
        problem = "is a folder, not a crawl file" if os.path.isdir(path) else "does not exist"
        raise UsageError(f"{path} {problem}.")
    address = f"{Path(path).absolute().as_uri()}?mode={'rw' if writable else 'ro'}"
    try:
        db = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
    except sqlite3.Error as error:
        raise UsageError(f"Cannot open {path}: {error}.") from None
    try:
        with damage_explained(path):
            (application,) = db.execute("PRAGMA application_id").fetchone()
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if application != APPLICATION_ID:
                raise UsageError(f"{path} is not a sitewalk crawl file.")
            if version > FORMAT_VERSION:
                raise UsageError(
                    f"{path} was written by a newer sitewalk (format version {version}, and this one reads "
                    f"{FORMAT_VERSION}). Upgrade sitewalk to open it."
                )
            if not {"start", "state", "settings"} <= read_meta(db).keys():
                raise sqlite3.DatabaseError("its meta table is incomplete")
    except BaseException:
        db.close()
        raise
    return db


@contextlib.contextmanager
def damage_explained(path: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, orjson.JSONDecodeError, PackingError, UnicodeDecodeError) as error:
        if isinstance(error, sqlite3.ProgrammingError):
            raise
        if getattr(error, "sqlite_errorname", "") == "SQLITE_NOTADB":
            raise UsageError(f"{path} is not a sitewalk crawl file.") from None
        if is_storage_error(error):
            raise UsageError(f"Cannot read {path}: {error}.") from None
        raise UsageError(f"{path} is damaged ({error}). Restore it from a copy, or crawl again.") from None


def is_storage_error(error: BaseException) -> bool:
    """Whether the disk or a lock is at fault, and not what the file holds."""
    causes = ("SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_FULL", "SQLITE_IOERR")
    return str(getattr(error, "sqlite_errorname", "")).startswith(causes)


def read_meta(db: sqlite3.Connection) -> dict[str, Any]:
    return {key: orjson.loads(value) for key, value in db.execute("SELECT key, value FROM meta")}


def write_meta(db: sqlite3.Connection, **facts: object) -> None:
    rows = [(key, orjson.dumps(value).decode()) for key, value in facts.items()]
    db.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", rows)


def remove(path: str) -> None:
    # The log goes first: a stale one would be played into the next file of this name.
    for suffix in ("-wal", "-shm", "-journal", ""):
        Path(path + suffix).unlink(missing_ok=True)


@contextlib.contextmanager
def locked(path: str) -> Iterator[None]:
    """Keep other crawls out of this file, but not readers.

    The lock is a transaction on a second, empty database: SQLite locks files on every system, and the system
    lets go when the process dies.
    """
    if os.path.isdir(path):
        raise UsageError(f"{path} is a folder. Name a file with -o.")
    lock_path = os.path.realpath(path) + "-lock"
    try:
        Path(lock_path).touch()  # for the system's own word on why it cannot be written
        lock = sqlite3.connect(lock_path, timeout=0, isolation_level=None)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
    with contextlib.closing(lock):
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise UsageError(
                f"{path} is in use by another crawl. Wait for it, or choose another file."
            ) from None
        try:
            yield
        finally:
            lock.close()
            with contextlib.suppress(OSError):
                os.unlink(lock_path)
