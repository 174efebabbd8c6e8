"""The documents that a quick audit reads: just enough to show an example of every URL that fails.

One fault in a template is on every page, and unpacking them all would add a fifth to the time of the crawl.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from sitewalk.audit.subject import Subject
from sitewalk.store.rows import Source


class Sample:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._pages: Counter[frozenset[int]] = Counter()  # by the failing URLs that they name

    def sources(self) -> Iterator[Source]:
        failing = frozenset(self._subject.broken) | frozenset(self._subject.loops)
        shown: set[int] = set()
        for source in self._subject.rows.sources("1" if failing else "invalid_count"):
            named = failing.intersection(source.targets)
            self._pages[named] += not source.same_as
            if source.invalid_count or not named <= shown:
                shown |= named
                yield source

    @cached_property
    def _sets_by_url(self) -> dict[str | None, list[frozenset[int]]]:
        sets: defaultdict[str | None, list[frozenset[int]]] = defaultdict(list)
        for named in self._pages:
            for url_id in named:
                sets[self._subject.urls[url_id]].append(named)
        return sets

    def pages_naming(self, targets: Iterable[str | None]) -> int:
        """Over the whole site, once `sources` has been read."""
        return sum(
            map(self._pages.__getitem__, {named for url in targets for named in self._sets_by_url[url]})
        )
