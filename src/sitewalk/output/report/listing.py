"""The URLs that the report lists, and the links between them.

They refer to each other by their place in the list, since a crawl's own ids differ from run to run.
"""

from collections.abc import Iterator
from typing import Any

import orjson

from sitewalk.messages import LinkRow
from sitewalk.output.report.charts import MILLISECONDS
from sitewalk.output.report.limits import LeftOut, Limits, fair_share, left_out
from sitewalk.output.report.site import Site
from sitewalk.output.terminal import shortened

_NOT_LISTED = -1
_LINK_TEXT, _TEXT, _MATCH = 80, 300, 1000
# The name that the scripts use, and its SQL.
_URL_COLUMNS = {
    "address": "u.url",
    "via": "s.via",
    "end": "(SELECT coalesce(same_as, id) FROM standing WHERE id = coalesce(s.leads_to, s.same_as))",
    "internal": "u.internal",
    "outcome": "u.outcome",
    "reason": "u.reason",
    "status": "u.status",
    "type": "u.content_type",
    "redirect": "u.redirect_to",
    "inlinks": "u.inlinks",
    "linkers": "u.unique_inlinks",
    "depth": "u.depth",
    "size": "u.size",
    "errors": "coalesce(errors, 0)",
    "warnings": "coalesce(warnings, 0)",
    "notices": "coalesce(notices, 0)",
}
_PAGE_COLUMNS = {
    "ownErrors": "coalesce(own_errors, 0)",
    "ownWarnings": "coalesce(own_warnings, 0)",
    "time": MILLISECONDS,
    "title": "title",
    "heading": "heading",
    "description": "description",
    "paragraph": "first_paragraph",
    "lang": "lang",
    "canonical": "canonical",
    "indexable": "indexable",
    "words": "words",
    "contentInlinks": "content_inlinks",
    "pagerank": "pagerank",
    "file": "file",
    "extracted": "extracted",
}
_JOINS = "LEFT JOIN standing s ON s.id = u.id LEFT JOIN tally t ON t.id = u.id"


class Listing:
    """Pages in crawl order, which keeps click paths whole, and then the other URLs, the broken ones first."""

    def __init__(self, site: Site, limits: Limits) -> None:
        self._site, self._db, self._limits = site, site.db, limits
        pages = self._db.execute("SELECT id FROM site_page ORDER BY position LIMIT ?", (limits.pages,))
        self.places: dict[int, int] = {url_id: place for place, (url_id,) in enumerate(pages)}
        self._pages = len(self.places)
        others = self._db.execute(
            "SELECT id FROM site_url WHERE id NOT IN (SELECT id FROM site_page) ORDER BY outcome != 'broken', "
            "outcome != 'unverified', outcome IN ('skipped', 'pending'), position LIMIT ?",
            (limits.other_urls,),
        )
        self.places |= {url_id: place for place, (url_id,) in enumerate(others, self._pages)}
        self._urls = site.count("SELECT count(*) FROM site_url")
        self._links = self._links_listed = self._matches = self._matches_listed = 0
        self._room = limits.extracted_characters

    def facts(self) -> dict[str, Any]:
        return {
            "columns": [*_URL_COLUMNS, *_PAGE_COLUMNS],
            "pagesListed": self._pages,
            "urlCount": self._urls,
        }

    def rows(self) -> Iterator[list[Any]]:
        of_url, of_page = ", ".join(_URL_COLUMNS.values()), ", ".join(_PAGE_COLUMNS.values())
        page_query = f"SELECT {of_url}, {of_page} FROM site_url u JOIN site_page p ON p.id = u.id {_JOINS}"
        url_query = f"SELECT {of_url} FROM site_url u {_JOINS}"
        for url_id, place in self.places.items():
            is_page = place < self._pages
            query = f"{page_query if is_page else url_query} WHERE u.id = ?"
            url, via, end, *rest = self._db.execute(query, (url_id,)).fetchone()
            extracted = [self._extracted(rest.pop())] if is_page else []
            facts = [shortened(value, _TEXT) if type(value) is str else value for value in rest]
            yield [self._site.short(url), self._place(via), self._place(end), *facts, *extracted]

    def _place(self, url_id: int | None) -> int | None:
        return url_id and self.places.get(url_id, _NOT_LISTED)

    def _extracted(self, stored: str | None) -> list[tuple[int, list[str]]]:
        """For each field, the number of matches and the first of them."""
        found = orjson.loads(stored or "{}")
        fields = []
        for name in self._site.fields:
            matches = found.get(name, [])
            listed = [
                shortened(match if type(match) is str else orjson.dumps(match).decode(), _MATCH)
                for match in matches[: self._limits.matches if self._room > 0 else 0]
            ]
            self._room -= sum(map(len, listed))
            self._matches += len(matches)
            self._matches_listed += len(listed)
            fields.append((len(matches), listed))
        return fields

    def links(self) -> Iterator[tuple[int, int, list[int], list[int], list[str]]]:
        """(source, how many URLs it names, then of those listed: places, numbers of links, first texts)"""
        where, ids = "same_as IS NULL AND id IN (SELECT value FROM json_each(?))", str(list(self.places))
        sizes = self._db.execute(f"SELECT json_array_length(targets) FROM source WHERE {where}", (ids,))
        share = fair_share((size for (size,) in sizes), self._limits.links)
        for source in self._site.crawl.rows.sources(where, ids):
            counts = source.counts
            # A page that only jumps within itself does not link to itself.
            slots = [
                slot for slot, target in enumerate(source.targets) if counts[slot] or target != source.id
            ]
            listed = [slot for slot in slots if source.targets[slot] in self.places][:share]
            texts = {
                row[LinkRow.TARGET]: text for row in reversed(source.rows) if (text := row[LinkRow.TEXT])
            }
            self._links += len(slots)
            self._links_listed += len(listed)
            yield (
                self.places[source.id],
                len(slots),
                [self.places[source.targets[slot]] for slot in listed],
                [counts[slot] for slot in listed],
                [shortened(texts.get(slot, ""), _LINK_TEXT) for slot in listed],
            )

    def left_out(self) -> Iterator[LeftOut]:
        """Only known once `rows` and `links` have been read."""
        pages, others = self._site.pages, len(self.places) - self._pages
        yield from left_out(self._pages, pages, "pages, those nearest the start", "pages")
        yield from left_out(others, self._urls - pages, "other addresses, the broken ones first", "urls")
        yield from left_out(self._links_listed, self._links, "links of listed pages, repeats aside", "links")
        yield from left_out(
            self._matches_listed, self._matches, "values extracted from listed pages", "pages"
        )
