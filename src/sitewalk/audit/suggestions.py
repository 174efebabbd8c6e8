"""Guesses at the link that the author meant, made only where the evidence is strong."""

import re
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import orjson

from sitewalk import urls
from sitewalk.audit.subject import Subject
from sitewalk.messages import LinkRow
from sitewalk.store.rows import Source, kind_of

_EMAIL = re.compile(r"[\w.+-]+@(?!\dx\.)[\w-]+(\.[\w-]+)*\.[a-z]{2,}(\?.*)?", re.IGNORECASE)
_HOST = re.compile(
    r"(www\.[\w.-]+\.[a-z]{2,}|[\w.-]+\.(com|org|net|edu|gov|io|dev|de|fr|uk))([/?#]|$)", re.IGNORECASE
)
_NUMBER = re.compile(r"\d+")
_LONGEST_FRAGMENT = 200
_COMPARISONS = 200_000  # of a fragment with an anchor, in one audit


class Suggester:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._nearest: dict[tuple[int, str], str | None] = {}
        self._comparisons_left = _COMPARISONS

    @cached_property
    def _by_lower_case(self) -> dict[str, str]:
        wanted = {self._subject.urls[url_id].lower() for url_id in self._subject.broken}
        working = self._subject.db.execute(
            "SELECT lower(url), url FROM url WHERE lower(url) IN (SELECT value FROM json_each(?)) "
            "AND EXISTS (SELECT 1 FROM site_url WHERE id = url.id AND outcome = 'ok') ORDER BY +position DESC",
            (orjson.dumps([*wanted, *(url + "/" for url in wanted)]).decode(),),
        )
        found = dict(working)
        return {lower.removesuffix("/"): url for lower, url in found.items() if lower not in wanted} | found

    def for_broken(self, source: Source, row: list[Any]) -> str | None:
        href, target = row[LinkRow.HREF].strip(), source.target_of(row) or ""
        is_asset = kind_of(row) not in ("anchor", "link", "related")
        if not is_asset and _EMAIL.fullmatch(href):
            return f"mailto:{href}"
        if _HOST.match(href) and (not is_asset or href.startswith("www.")):
            return f"https://{href}"
        if (other_case := self._by_lower_case.get(target.lower())) and other_case != target + "/":
            return other_case + "".join(href.partition("#")[1:])
        return f"#{href}" if not is_asset and href in (self._subject.anchors(source.id) or ()) else None

    def for_fragment(self, page_id: int, fragment: str) -> str | None:
        key = page_id, fragment
        if key not in self._nearest:
            names = self._subject.anchors(page_id) or ()
            if len(names) > self._comparisons_left or len(fragment) > _LONGEST_FRAGMENT:
                return None
            self._comparisons_left -= len(names)
            # Where a number differs, as in note-19 and note-9, that is another thing and no slip.
            numbers = _NUMBER.findall(fragment)
            anchors = {name.lower(): name for name in sorted(names) if _NUMBER.findall(name) == numbers}
            near = get_close_matches(fragment.lower(), anchors, n=1, cutoff=0.8)
            self._nearest[key] = f"#{anchors[near[0]]}" if near else None
        return self._nearest[key]

    def for_redirect(self, source: Source, row: list[Any]) -> str:
        end = self._subject.redirects[source.targets[row[LinkRow.TARGET]]].end
        fragment = urls.fragment(row[LinkRow.HREF])
        return self._subject.urls[end or 0] + (f"#{fragment}" if fragment else "")
