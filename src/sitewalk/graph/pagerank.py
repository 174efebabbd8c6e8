"""PageRank over the followed anchors between different pages."""

from array import array
from collections.abc import Iterable

import numpy as np

from sitewalk.messages import Role
from sitewalk.store.rows import Source

_DAMPING = 0.85
_TOLERANCE = 1e-10


class PageRank:
    def __init__(self, page_ids: Iterable[int], aliases: dict[int, int], url_count: int) -> None:
        """Pages are numbered in crawl order, so that the sums, and with them the last digits, never vary."""
        self._numbers = numbers = array("i", [-1]) * (url_count + 1)
        self._count = 0
        for self._count, url_id in enumerate(page_ids, 1):
            numbers[url_id] = self._count - 1
        for alias, page in aliases.items():
            numbers[alias] = numbers[page]
        self._edges = array("i")
        self._degrees = array("i")

    def add(self, page: Source) -> None:
        """Call it for every page, in order."""
        numbers, followed = self._numbers, Role.ANCHOR
        linked = {
            numbers[target] for target, role in zip(page.targets, page.roles, strict=True) if role == followed
        }
        linked -= {-1, numbers[page.id]}
        self._edges.extend(linked)
        self._degrees.append(len(linked))

    def ranks(self) -> list[float]:
        if not (count := self._count):
            return []
        edges, degrees = np.array(self._edges, np.intp), np.array(self._degrees, np.intp)
        dead_ends, shares = degrees == 0, _DAMPING / np.maximum(degrees, 1)
        rank = np.full(count, 1 / count)
        while True:  # each round shrinks the error by at least the damping
            spread = (1 - _DAMPING + _DAMPING * rank[dead_ends].sum()) / count
            before, rank = rank, spread + np.bincount(edges, np.repeat(rank * shares, degrees), count)
            if np.abs(rank - before).sum() < _TOLERANCE:
                return rank.tolist()  # type: ignore[no-any-return]
