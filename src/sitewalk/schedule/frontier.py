"""Crawl order.

`Frontier._walk` is a plain serial, breadth-first crawl, written as a generator that gives way whenever the
answer it needs has not come. Everything in its queue is requested at once, but every decision is made in that
serial order, so none depends on timing. Resuming runs the same walk over the stored answers.
"""

from collections import deque
from collections.abc import Iterable

from sitewalk.messages import Outcome, Plan, Purpose, Refusal, Role, Rule
from sitewalk.schedule import sounding
from sitewalk.schedule.follower import Chain, Follower
from sitewalk.schedule.gate import ACTION, Gate, Way
from sitewalk.schedule.lookahead import Lookahead
from sitewalk.schedule.requests import Ledger, Requests, Waits
from sitewalk.schedule.site import Site
from sitewalk.schedule.sitemaps import Sitemaps
from sitewalk.schedule.traps import NO_TRAIL, Traps
from sitewalk.settings import PAGE_BACKSTOP, Settings

# Where a URL stands. The first four can still be admitted: a trapped one by a link from another page, one that
# is only an asset so far by a link, and one that was refused as a page by a redirect or as an asset.
_NEW, _TRAPPED, _ONLY_ASSET, _NOT_AS_PAGE, _REFUSED, _QUEUED, _DONE = range(7)
_STANDING_AFTER = {
    Rule.TRAP: _TRAPPED,
    Rule.REDIRECTS: _TRAPPED,
    Rule.SCOPE: _NOT_AS_PAGE,
    Rule.DEPTH: _NOT_AS_PAGE,
    Rule.PAGES: _NOT_AS_PAGE,
}
_STEPS_PER_TURN = 500


class Frontier:
    def __init__(
        self, plan: Plan, settings: Settings, ledger: Ledger, files: Iterable[list[str]] = ()
    ) -> None:
        self._plan, self._settings, self._ledger, self._files = plan, settings, ledger, files
        self.site = Site(plan.start, settings)
        self._gate = Gate(self.site, settings)
        self.requests = Requests(settings, self.site, ledger, self._gate)
        self._traps = Traps(settings.trap_limit)
        self._pages_left = settings.max_pages or PAGE_BACKSTOP
        self._over_budget = Refusal(Rule.PAGES, f"beyond --max-pages {self._pages_left}")
        self._out_of_pages = False
        self._standing = bytearray()
        self._ways: list[Way | None] = []
        self._queue: deque[int] = deque()
        self._outside: deque[int] = deque()  # checked meanwhile, so that a slow host holds up nothing
        self._lookahead = Lookahead(settings, ledger, self.requests, self._gate, self.site, self._ways)
        self._follower = Follower(
            plan,
            settings,
            ledger,
            self.site,
            self._gate,
            self.requests,
            lambda url_id: self._standing[url_id] == _DONE,
        )
        self._steps = self._walk()
        self.finished = False
        self.has_more_to_do = True  # without waiting for an answer
        self._grow()

    @property
    def entered(self) -> bool:
        """Whether the start URL has answered."""
        return self._follower.entered

    def arrived(self, url_id: int, outcome: Outcome) -> None:
        self.requests.arrived(url_id, outcome)
        self._grow()
        if self.entered:
            self._lookahead.arrived(url_id)

    def advance(self) -> None:
        """Walk as far as the answers allow, then put any idle slots to use."""
        self.has_more_to_do = False
        try:
            next(self._steps)
        except StopIteration:
            self.finished = True
            return
        self._lookahead.fill_idle_slots()

    def _walk(self) -> Waits[None]:
        yield from self._enter()
        sitemaps = Sitemaps(
            self._ledger, self._gate, self.requests, self._follower, not self._settings.max_pages
        )
        if not self._settings.no_sitemaps:
            sitemaps.look_for(self._plan.start, self.site.home)
            self._grow()
        yield from self._drain()
        unlinked = Way(Purpose.PAGE, unlinked=True)
        while sitemaps.unread and not self._out_of_pages:
            for url_id in (yield from sitemaps.read_next(self._refuse)):
                yield from self._admit(url_id, unlinked)
        yield from self._drain()
        for spellings in self._files:
            known = (self._ledger.find(url) for url in spellings)
            if not any(url_id and self._standing[url_id] >= _NOT_AS_PAGE for url_id in known):
                yield from self._admit(self._intern(spellings[0]), unlinked)
        yield from self._drain()
        while self._outside:  # one may redirect back into the site
            self._queue.append(self._outside.popleft())
            yield from self._drain()

    def _enter(self) -> Waits[None]:
        plan, way = self._plan, Way(Purpose.PAGE, given=True)
        start_id = self._intern(plan.start)
        entry = yield from self._follower.enter(start_id, way)
        self._ledger.note(home=self.site.home, start_id=start_id)
        if isinstance(entry, Refusal):
            self._refuse(start_id, plan.start, entry)
        else:
            self._pages_left -= 1
            self._record(entry, way)
        for url in plan.listed:
            yield from self._admit(self._intern(url), way)
        if isinstance(entry, Chain):
            yield from self._admit_links(entry, way)

    def _drain(self) -> Waits[None]:
        steps = 0
        while self._queue:
            url_id = self._queue.popleft()
            if self._standing[url_id] in (_QUEUED, _ONLY_ASSET) and (way := self._ways[url_id]):
                chain = yield from self._follower.follow(url_id, way)
                self._record(chain, way)
                yield from self._admit_links(chain, way)
            steps += 1
            if steps % _STEPS_PER_TURN == 0:  # a long replay must not keep requests and commits waiting
                self.has_more_to_do = True
                yield

    def _record(self, chain: Chain, way: Way) -> None:
        as_asset = chain.outcome.kind == "page" and not way.leads_on(chain.outcome)
        for url_id in chain.ids:
            if as_asset and self._standing[url_id] == _QUEUED:
                continue  # its turn as a page will come
            self._standing[url_id], self._ways[url_id] = _ONLY_ASSET if as_asset else _DONE, None
            self._lookahead.passed(url_id)
            self._ledger.place(url_id, self._ledger.url(url_id) in self.site, None, as_asset)
        target = chain.outcome.redirect
        if target and chain.refusal:
            self._refuse(target, self._ledger.url(target), chain.refusal)

    def _admit_links(self, chain: Chain, way: Way) -> Waits[None]:
        outcome, standing = chain.outcome, self._standing
        if not way.leads_on(outcome) or chain.url not in self.site:
            return
        if self._traps.needs_sounding(way.trail) and self._pages_left >= sounding.MOST_REQUESTS:
            probe = sounding.Sounding(self._ledger, self.requests, self._gate, way)
            if (has_an_end := (yield from probe.finds_an_end(chain.url, outcome))) is not None:
                self._pages_left -= sounding.MOST_REQUESTS
                self._traps.sounded(way.trail, has_an_end)
        candidates = []
        for slot in [slot for slot, url_id in enumerate(outcome.targets) if standing[url_id] < _REFUSED]:
            url_id, role = outcome.targets[slot], outcome.roles[slot]
            purpose = Purpose.PAGE if role in Role.PAGES else Purpose.ASSET
            if role == Role.ACTION and not self._settings.follow_actions:
                if standing[url_id] == _NEW:
                    self._refuse(url_id, self._ledger.url(url_id), ACTION, _TRAPPED)
            elif standing[url_id] != (_ONLY_ASSET if purpose == Purpose.ASSET else _NOT_AS_PAGE):
                url = self._ledger.url(url_id)
                if refusal := (yield from self._follower.judge(url, Way(purpose, way.depth + 1))):
                    self._refuse(url_id, url, refusal)
                else:
                    candidates.append((url_id, url, purpose))
        ways: dict[tuple[Purpose, str, bool], Way] = {}
        verdicts = self._traps.screen(
            chain.url, outcome.gist, way.trail, [url for _, url, _ in candidates], self.site
        )
        for (url_id, url, purpose), verdict in zip(candidates, verdicts, strict=True):
            if isinstance(verdict, Refusal):
                self._refuse(url_id, url, verdict)
                continue
            key = purpose, verdict.family, verdict is NO_TRAIL
            if key not in ways:
                ways[key] = Way(purpose, way.depth + 1, trail=verdict)
            self._enqueue(url_id, url, ways[key])

    def _admit(self, url_id: int, way: Way) -> Waits[None]:
        """For a URL that comes from a list, not from a page."""
        if self._standing[url_id] < _NOT_AS_PAGE:
            url = self._ledger.url(url_id)
            if refusal := (yield from self._follower.judge(url, way)):
                self._refuse(url_id, url, refusal)
            else:
                self._enqueue(url_id, url, way)

    def _enqueue(self, url_id: int, url: str, way: Way) -> None:
        inside = url in self.site
        if inside and way.purpose == Purpose.PAGE:
            if not self._pages_left:
                self._out_of_pages = True
                return self._refuse(url_id, url, self._over_budget)
            self._pages_left -= 1
        self._standing[url_id] = _ONLY_ASSET if inside and way.purpose == Purpose.ASSET else _QUEUED
        self._ways[url_id] = way
        (self._queue if inside else self._outside).append(url_id)
        self.requests.ask(url_id, url, way.purpose)
        return None

    def _refuse(self, url_id: int, url: str, refusal: Refusal, standing: int | None = None) -> None:
        standing = standing or _STANDING_AFTER.get(refusal.rule, _REFUSED)
        if self._standing[url_id] < _REFUSED and self._standing[url_id] not in (standing, _ONLY_ASSET):
            self._standing[url_id] = standing
            self._ledger.place(url_id, url in self.site, refusal)

    def _intern(self, url: str) -> int:
        url_id = self.requests.intern(url)
        self._grow()
        return url_id

    def _grow(self) -> None:
        more = self._ledger.url_count + 1 - len(self._standing)
        self._standing += bytes(more)
        self._ways += [None] * more
