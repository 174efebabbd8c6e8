"""Counts the links that are site-wide navigation.

Many sites mark up neither <nav> nor <footer>, so it goes by repetition: a link to the same page with the
same text on at least half of all pages.
"""

import sqlite3
from collections import Counter, defaultdict

from sitewalk.store.rows import Source

_SHARE = 0.5
_FEWEST_PAGES = 3


class Navigation:
    def __init__(self, db: sqlite3.Connection, page_count: int, aliases: dict[int, int]) -> None:
        self._needed = max(page_count * _SHARE, _FEWEST_PAGES)
        popular = db.execute("SELECT id FROM site_page WHERE unique_inlinks + 1 >= ?", (self._needed,))
        self._pages = {url_id: url_id for (url_id,) in popular}
        self._pages |= {alias: page for alias, page in aliases.items() if page in self._pages}
        self._seen: Counter[tuple[tuple[int, str], int]] = Counter()  # pages, by link and times on the page

    def add(self, source: Source) -> None:
        pages = self._pages
        slots = {slot: pages[target] for slot, target in enumerate(source.targets) if target in pages}
        if not slots:
            return
        own = source.targets.index(source.id) if source.id in pages and source.id in source.targets else -1
        links = [
            (slots[row[0]], row[2])
            for row in source.rows
            if row[0] in slots
            and (len(row) == 4 or row[4] == "anchor")
            and not (row[0] == own and "#" in row[1])
        ]
        self._seen.update(Counter(links).items())

    def inlinks(self) -> Counter[int]:
        """By page. Where a page has a link more often than most do, the extra ones are content."""
        spreads: defaultdict[tuple[int, str], dict[int, int]] = defaultdict(dict)
        for (link, times), pages in self._seen.items():
            spreads[link][times] = pages
        counts: Counter[int] = Counter()
        for (page, _), spread in spreads.items():
            if sum(spread.values()) >= self._needed:
                usual = max(spread, key=lambda times: (spread[times], -times))
                counts[page] += sum(min(times, usual) * pages for times, pages in spread.items())
        return counts
