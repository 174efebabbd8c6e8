"""Applies one function to stored pages, on every core if they are many."""

import contextlib
import select
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeVar

from sitewalk.errors import CrawlError
from sitewalk.workers.channel import Channel
from sitewalk.workers.child import Child, stop, usable_cores

T = TypeVar("T")
Row = tuple[Any, ...]  # a function's arguments, the last of which is a page's compressed HTML

_BATCH_BYTES = 100_000
_PAGE_BYTES = 500  # what even an empty page costs
_BATCHES_PER_PROCESS = 8  # fewer are done sooner than a process starts
_QUEUED = 2  # so that a process has its next batch while its last is being stored


def spread(function: Callable[..., T], rows: Iterable[Row]) -> Generator[T, None, None]:
    """`function(*row)` for each row, in any order. The function is pickled, once for each process."""
    batches = _batches(rows)
    first = list(islice(batches, usable_cores() * _BATCHES_PER_PROCESS))
    processes = len(first) // _BATCHES_PER_PROCESS
    batches = chain(first, batches)
    if processes < 2:
        yield from (function(*row) for batch in batches for row in batch)
        return
    with contextlib.ExitStack() as stack:
        channels = []
        for _ in range(processes):
            child = Child("sitewalk.workers.pool_process")
            stack.callback(stop, [child])
            child.channel.send(function)
            channels.append(child.channel)
        try:
            yield from _exchange(channels, batches)
        except EOFError:
            raise CrawlError("A worker process died, perhaps for lack of memory.") from None


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += len(row[-1]) + _PAGE_BYTES
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _exchange(channels: list[Channel], batches: Iterator[list[Row]]) -> Iterator[Any]:
    owed = dict.fromkeys(channels, 0)
    while True:
        for channel in channels:
            channel.flush()
            for batch in islice(batches, _QUEUED - owed[channel]):
                channel.send(batch)
                owed[channel] += 1
        if not any(owed.values()):
            return
        # With a timeout, because Windows does not interrupt `select` for Ctrl+C.
        ready, _, _ = select.select(channels, [channel for channel in channels if channel.unsent], [], 0.5)
        for channel in ready:
            for results in channel.receive():
                if isinstance(results, Exception):
                    raise results
                owed[channel] -= 1
                yield from results
