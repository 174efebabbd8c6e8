"""Which sitemaps are read, and in what order."""

from collections import deque
from collections.abc import Callable

from sitewalk import urls
from sitewalk.messages import Purpose, Refusal, Role
from sitewalk.schedule.follower import Follower
from sitewalk.schedule.gate import Gate, Way
from sitewalk.schedule.requests import Ledger, Requests, Waits

_DEEPEST, _MOST = 5, 50_000
_WAY = Way(Purpose.SITEMAP)


class Sitemaps:
    def __init__(
        self, ledger: Ledger, gate: Gate, requests: Requests, follower: Follower, eager: bool
    ) -> None:
        """If `eager`, each is requested as soon as it is known, since no limit could make it needless."""
        self._ledger, self._gate, self._requests, self._follower = ledger, gate, requests, follower
        self._eager = eager
        # With whether the site names it, in which case it has to be there, and under how many indexes.
        self.unread: deque[tuple[int, bool, int]] = deque()

    def look_for(self, start: str, home: str) -> None:
        robots = self._gate.robots.get(urls.origin(home)) or self._gate.robots.get(urls.origin(start))
        named = [urls.resolve(home, url) for url in robots.sitemaps] if robots else []
        for url in (*named, urls.origin(home) + "/sitemap.xml", urls.folder(home) + "sitemap.xml"):
            if url and urls.is_web(url):
                self._add(self._requests.intern(url), url in named, 0)

    def _add(self, url_id: int, named: bool, level: int) -> None:
        seen, url = self._requests.sitemap_ids, self._ledger.url(url_id)
        if url_id in seen or level > _DEEPEST or len(seen) >= _MOST:
            return
        seen.add(url_id)
        self.unread.append((url_id, named, level))
        if self._eager and not self._gate.awaits_robots(url) and not self._gate.refusal(url, _WAY):
            self._requests.ask(url_id, url, Purpose.SITEMAP)

    def read_next(self, refuse: Callable[[int, str, Refusal], None]) -> Waits[list[int]]:
        """The ids of its entries."""
        url_id, named, level = self.unread.popleft()
        url = self._ledger.url(url_id)
        if refusal := (yield from self._follower.judge(url, _WAY)):
            if named:
                refuse(url_id, url, refusal)
            return []
        chain = yield from self._follower.follow(url_id, _WAY)
        self._ledger.note_sitemap(url_id, chain.ids[-1], named)
        if chain.outcome.kind != "sitemap":
            return []
        entries = []
        for target, role in zip(chain.outcome.targets, chain.outcome.roles, strict=True):
            if role == Role.SITEMAP:
                self._add(target, True, level + 1)
            else:
                entries.append(target)
        return entries
