"""Moves the write-ahead log into the crawl file on a thread of its own.

SQLite would do it inside a commit, and every worker would stand idle while that waits for the disk.
"""

import contextlib
import sqlite3
import threading


class Checkpoints:
    def __init__(self, path: str) -> None:
        self._path = path
        self._wanted = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def request(self) -> None:
        self._wanted.set()

    def _run(self) -> None:
        # A failure here loses nothing: the log stays, and the writer meets the same fault and reports it.
        with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(self._path)) as db:
            while self._wanted.wait() and not self._stopping:
                self._wanted.clear()
                db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def stop(self) -> None:
        self._stopping = True
        self._wanted.set()
        self._thread.join()
