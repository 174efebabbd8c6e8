"""Recognises the parts of a site that have no end.

No URL is refused for its looks alone: large sites have countless URLs with dates or queries. A URL counts
against its pattern's budget only when the crawl shows that it brings nothing new.
"""

import re
from collections import Counter
from collections.abc import Container
from os.path import commonprefix
from typing import NamedTuple

from sitewalk import urls
from sitewalk.messages import Refusal, Rule

_SESSION = re.compile(r";\w+=[^/?]*|(?<=/)\(\w\(\w+\)\)|\b(?=[a-zA-Z]*\d)[a-zA-Z0-9]{16,}\b")
_DATE_PARTS = re.compile(r"(?i)\d+|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b")
_MOST_REPEATS = 12
# Forums and translated shops recombine their parameters a few times each. Facets do so without end.
_COMBINATIONS_PER_VALUE = 10


class Trail(NamedTuple):
    """What a URL inherits from the page that linked to it."""

    tails: frozenset[str]  # that page's links to deeper folders, relative to itself
    echo: bool  # whether this URL's own tail was offered by the page before that one too


NO_TRAIL = Trail(frozenset(), False)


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
        self._gists: set[int] = set()
        self._parameters: set[int] = set()

    def screen(
        self, page: str, gist: int, trail: Trail, links: list[str], site: Container[str]
    ) -> list[Trail | Refusal]:
        """Judge a page's new links: for each, its trail if it may be followed."""
        barren = self._says_nothing_new(page, gist)
        if not links:
            return []
        levels = page.partition("?")[0].count("/")
        tails = [_tail(page, link) if link.partition("?")[0].count("/") > levels else "" for link in links]
        offered = frozenset(filter(None, tails))
        echoes = offered & trail.tails
        plain, echoed = (Trail(offered, False), Trail(offered, True)) if offered else (NO_TRAIL, NO_TRAIL)
        growing = _growing(echoes) if echoes and trail.echo else None
        return [
            (link not in site and NO_TRAIL)
            or _repeating(link)
            or (growing and tail in echoes and self._charge(min(echoes), growing))
            or (barren and self._more_of_the_same(link))
            or ("&" in link and self._recombined(link))
            or (echoed if tail in echoes else plain)
            for link, tail in zip(links, tails, strict=True)
        ]

    def _charge(self, family: object, pattern: _Pattern) -> Refusal | None:
        if self._spent[family] >= self._limit:
            return self._refusals.setdefault(family, pattern.refusal())
        self._spent[family] += 1
        return None

    def _says_nothing_new(self, page: str, gist: int) -> bool:
        """Whether a page that differs only in its query, session id or date had the same text."""
        path = urls.path(page)
        place = _SESSION.sub("", path)
        if urls.is_dated(page):
            place = _DATE_PARTS.sub("", place)
        elif place == path and "?" not in page:
            return False
        known = len(self._gists)
        self._gists.add(hash((place, gist)))
        return len(self._gists) == known

    def _more_of_the_same(self, link: str) -> Refusal | None:
        path, _, query = urls.path_and_query(link).partition("?")
        if session := _SESSION.search(path):
            name, marked, _ = session[0].partition("=")
            exclude = re.escape(name + "=") if marked else f"[a-zA-Z0-9]{{{min(len(name), 16)},}}"
            return self._charge("session", _Pattern("session ids in the path", exclude))
        if urls.is_dated(link):
            prefix = re.split(r"\d", urls.path_and_query(link))[0]
            pattern = _Pattern(f"a calendar at {prefix}", _literal(prefix) + r"\d")
            return self._charge(("calendar", prefix.partition("?")[0]), pattern)
        if query:
            # Of several parameters, a session id or a counter is usually the one that was added last.
            name = query.rpartition("&")[2].partition("=")[0]
            named = "=" in query
            exclude = f"[?&]{_literal(name)}=" if named else _literal(path) + r"\?"
            pattern = _Pattern(f"the same pages again with another {name if named else 'query'}", exclude)
            return self._charge(("query", name if named else path), pattern)
        return None

    def _recombined(self, link: str) -> Refusal | None:
        path, _, query = urls.path_and_query(link).partition("?")
        known = len(self._parameters)
        self._parameters.update(hash((path, parameter)) for parameter in query.split("&"))
        family = "facets", path
        if len(self._parameters) > known:
            self._spent[family] -= _COMBINATIONS_PER_VALUE
            return None
        return self._charge(family, _Pattern(f"combinations of filters at {path}", _literal(path) + r"\?.*&"))


def _tail(page: str, link: str) -> str:
    return link[commonprefix((urls.folder(page), link)).rfind("/") + 1 :]


def _growing(tails: frozenset[str]) -> _Pattern:
    folders = sorted({tail.partition("/")[0] for tail in tails})
    names = "|".join(map(_literal, folders))
    return _Pattern(f"relative links such as {min(tails)} that nest without end", f"/(({names})/.*){{2}}")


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
