"""Recognises the parts of a site that have no end.

No URL is refused for its looks alone: large sites have countless URLs with dates or queries. A URL counts
against its pattern's budget only when the crawl shows that it brings nothing new.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container
from functools import lru_cache
from typing import NamedTuple

from sitewalk import urls
from sitewalk.messages import Refusal, Rule
from sitewalk.url_patterns import SESSION, is_dated

_DATE_PARTS = re.compile(r"(?i)\d+|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b")
_PARAMETER_MARKS = re.compile(r"[&,|]|%2C")
_BUDGETS_FOR_A_TREE = 1000
_MOST_REPEATS = 12
# Forums and translated shops recombine their parameters a few times each. Facets do so without end.
_COMBINATIONS_PER_VALUE = 10


class Trail(NamedTuple):
    """What a URL inherits from the page that linked to it."""

    offers: frozenset[str]  # what each of that page's links to deeper URLs adds to its path
    # Set once a page repeats the offers of the page before it. Those are then handed down unchanged.
    family: str


NO_TRAIL = Trail(frozenset(), "")


class _Pattern(NamedTuple):
    name: str
    exclude: str

    def refusal(self) -> Refusal:
        return Refusal(Rule.TRAP, f"trap: {self.name}; --exclude '{self.exclude}' avoids it")


class Traps:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._spent: Counter[object] = Counter()
        self._refusals: dict[object, Refusal] = {}
        self._echoes: defaultdict[str, set[str]] = defaultdict(set)  # by family
        self._sounded: set[str] = set()
        self._gists: set[int] = set()
        self._parameters: set[int] = set()

    def screen(
        self, page: str, gist: int, trail: Trail, links: list[str], site: Container[str]
    ) -> list[Trail | Refusal]:
        """Judge a page's new links: for each, its trail if it may be followed."""
        barren = bool(gist) and self._says_nothing_new(page, gist)
        if not links:
            return []
        # A page that leads somewhere new is of use, whatever it says.
        barren = barren and all(link not in site or self._pattern_of(link) for link in links)
        additions = [addition(page, link) for link in links]
        offers = frozenset(filter(None, additions))
        echoes = offers & trail.offers
        plain = echoed = Trail(offers, "") if offers else NO_TRAIL
        growing = None
        if trail.family and echoes:
            self._echoes[trail.family] |= echoes
            echoed, growing = trail, _growing(self._echoes[trail.family])
        elif len(echoes) > 1:  # a single link that nests grows slowly, and ends as a repeating path
            echoed = Trail(trail.offers, min(trail.offers))
            self._echoes[echoed.family] |= echoes
        return [
            (link not in site and NO_TRAIL)
            or _repeating(link)
            or (growing and added in echoes and self._charge(trail.family, growing))
            or (barren and (found := self._pattern_of(link)) and self._charge(*found))
            or ("?" in link and self._recombined(link))
            or (echoed if added in echoes else plain)
            for link, added in zip(links, additions, strict=True)
        ]

    def needs_sounding(self, trail: Trail) -> bool:
        family = trail.family
        return bool(family) and family not in self._sounded and 2 * self._spent[family] >= self._limit

    def sounded(self, trail: Trail, has_an_end: bool) -> None:
        self._sounded.add(trail.family)
        self._spent[trail.family] -= has_an_end * _BUDGETS_FOR_A_TREE * self._limit

    def _charge(self, family: object, pattern: _Pattern) -> Refusal | None:
        if self._spent[family] >= self._limit:
            return self._refusals.setdefault(family, pattern.refusal())
        self._spent[family] += 1
        return None

    def _says_nothing_new(self, page: str, gist: int) -> bool:
        """Whether a page that differs only in its query, session id or date had the same text."""
        place = SESSION.sub("", urls.path(page))
        if is_dated(urls.path_and_query(page)):
            place = _DATE_PARTS.sub("", place)
        known = len(self._gists)
        self._gists.add(hash((place, gist)))
        return len(self._gists) == known

    def _pattern_of(self, link: str) -> tuple[object, _Pattern] | None:
        """The family that a link from a page with nothing new counts against, if any."""
        path, _, query = urls.path_and_query(link).partition("?")
        if session := SESSION.search(path):
            name, marked, _ = session[0].partition("=")
            exclude = re.escape(name + "=") if marked else f"[a-zA-Z0-9]{{{min(len(name), 16)},}}"
            return "session", _Pattern("session ids in the path", exclude)
        if is_dated(urls.path_and_query(link)):
            prefix = re.split(r"\d", urls.path_and_query(link))[0]
            pattern = _Pattern(f"a calendar at {prefix}", _literal(prefix) + r"\d")
            return ("calendar", prefix.partition("?")[0]), pattern
        if query:
            # Of several parameters, a session id or a counter is usually the one that was added last.
            name = query.rpartition("&")[2].partition("=")[0]
            named = "=" in query
            exclude = f"[?&]{_literal(name)}=" if named else _literal(path) + r"\?"
            pattern = _Pattern(f"the same pages again with another {name if named else 'query'}", exclude)
            return ("query", name if named else path), pattern
        return None

    def _recombined(self, link: str) -> Refusal | None:
        path, _, query = urls.path_and_query(link).partition("?")
        parameters = _PARAMETER_MARKS.split(query)
        if len(parameters) < 2:
            return None
        known = len(self._parameters)
        self._parameters.update(hash((path, parameter)) for parameter in parameters)
        family = "facets", path
        if len(self._parameters) > known:
            self._spent[family] -= _COMBINATIONS_PER_VALUE
            return None
        return self._charge(
            family, _Pattern(f"combinations of filters at {path}", _literal(path) + r"\?.*([&,|]|%2C)")
        )


@lru_cache(2)  # the page's, between its links
def _segments(url: str) -> tuple[str, ...]:
    return tuple(filter(None, url.partition("?")[0].split("/")[3:]))


def addition(page: str, link: str) -> str:
    """What a link adds to the page's path, wherever in it. Empty unless it leads deeper."""
    added, segments = list(_segments(link)), _segments(page)
    if len(added) <= len(segments):
        return ""
    for segment in segments:
        if segment in added:
            added.remove(segment)
    return "/".join(added)


def _growing(offers: set[str]) -> _Pattern:
    names = "|".join(map(_literal, sorted({offer.partition("/")[0] for offer in offers})))
    return _Pattern(f"paths that keep growing by {min(offers)} and the like", rf"(/({names})\b.*){{2}}")


def _repeating(link: str) -> Refusal | None:
    if link.count("/") <= _MOST_REPEATS:
        return None
    name, count = Counter(urls.path(link).split("/")).most_common(1)[0]
    if count <= _MOST_REPEATS or name.isdecimal():
        return None
    return _Pattern(f"paths that repeat /{name}/", f"(/{_literal(name)}(?=/).*){{3}}").refusal()


def _literal(text: str) -> str:
    """As a regular expression that can stand between a shell's single quotes."""
    return re.escape(text).replace("\\-", "-").replace("\\&", "&").replace("'", ".")
