"""Writes an output file whole or not at all, and never over a crawl."""

import contextlib
import os
import sys
from collections.abc import Iterator
from typing import BinaryIO

from sitewalk.errors import UsageError
from sitewalk.store.file import SQLITE_HEADER


@contextlib.contextmanager
def output_file(path: str | None) -> Iterator[BinaryIO]:
    """Standard output for None or "-"."""
    if path in (None, "-"):
        sys.stdout.flush()
        yield sys.stdout.buffer
        return
    assert path
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
            with open(path, "wb") as stream:
                yield stream
            return
        with contextlib.suppress(FileNotFoundError), open(path, "rb") as existing:
            if existing.read(len(SQLITE_HEADER)) == SQLITE_HEADER:
                raise UsageError(
                    f"{path} is a database, perhaps a crawl. Choose another name for the output."
                )
        final = os.path.realpath(path)
        draft = f"{final}.{os.getpid()}.part"
        try:
            with open(draft, "wb") as stream:
                yield stream
            os.replace(draft, final)
        finally:
            with contextlib.suppress(OSError):
                os.unlink(draft)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
