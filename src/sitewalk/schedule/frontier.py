"""Crawl order.

`Frontier._walk` is a plain serial, breadth-first crawl, written as a generator that gives way whenever the
answer it needs has not come. Everything in its queue is requested at once, but every decision is made in that
serial order, so none depends on timing. Resuming runs the same walk over the stored answers.
"""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from sitewalk import urls
from sitewalk.errors import CrawlError
from sitewalk.messages import Outcome, Plan, Purpose, Reach, Refusal, Role, Rule
from sitewalk.schedule import sounding
from sitewalk.schedule.gate import ACTION, Gate, Way
from sitewalk.schedule.lookahead import Lookahead
from sitewalk.schedule.requests import Ledger, Requests, Waits
from sitewalk.schedule.robots import Robots
from sitewalk.schedule.site import Site
from sitewalk.schedule.start import start_problem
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
_MOST_BOUNCES = 3
_DEEPEST_SITEMAP = 5
_MOST_SITEMAPS = 50_000
_STEPS_PER_TURN = 500


class _Chain(NamedTuple):
    """A URL and its redirects."""

    ids: list[int]
    url: str  # of the last
    outcome: Outcome  # of the last
    refusal: Refusal | None = None  # of the hop after the last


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
        self._cookie_gates: set[int] = set()
        self._standing = bytearray()
        self._ways: list[Way | None] = []
        self._queue: deque[int] = deque()
        self._outside: deque[int] = deque()  # checked meanwhile, so that a slow host holds up nothing
        self._lookahead = Lookahead(settings, ledger, self.requests, self._gate, self.site, self._ways)
        self._steps = self._walk()
        self._reach_known = settings.allow_private
        self.entered = False  # the start URL has answered
        self.finished = False
        self.has_more_to_do = True  # without waiting for an answer
        self._grow()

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
        sitemaps = [] if self._settings.no_sitemaps else self._sitemaps_to_try()
        yield from self._drain()
        if not self._out_of_pages:
            yield from self._read_sitemaps(sitemaps)
            yield from self._drain()
        for spellings in self._files:
            known = (self._ledger.find(url) for url in spellings)
            if not any(url_id and self._standing[url_id] >= _NOT_AS_PAGE for url_id in known):
                yield from self._admit(self._intern(spellings[0]), Way(Purpose.PAGE, unlinked=True))
        yield from self._drain()
        while self._outside:  # one may redirect back into the site
            self._queue.append(self._outside.popleft())
            yield from self._drain()

    def _enter(self) -> Waits[None]:
        plan, way = self._plan, Way(Purpose.PAGE, given=True)
        if plan.folder and not self._reach_known:
            self.requests.reach, self._reach_known = Reach.PRIVATE, True
        start_id = self._intern(plan.start)
        yield from self._load_robots(plan.start)
        refusal = yield from self._judge(plan.start, way)
        chain = None if refusal else (yield from self._follow(start_id, way))
        problem = start_problem(plan.start, refusal, *(chain[1:] if chain else ()))
        if problem and (not plan.start_may_fail or (refusal and plan.folder)):
            raise CrawlError(problem)
        self.site.settle(chain.url if chain else plan.start)
        self._ledger.note(home=self.site.home, start_id=start_id)
        self.entered = True
        if chain:
            if not problem:
                yield from self.requests.take_up(chain.ids[-1])
            self._pages_left -= 1
            self._record(chain, way)
        else:
            self._refuse(start_id, plan.start, refusal)
        for url in plan.listed:
            yield from self._admit(self._intern(url), way)
        if chain:
            yield from self._admit_links(chain, way)

    def _drain(self) -> Waits[None]:
        steps = 0
        while self._queue:
            url_id = self._queue.popleft()
            if self._standing[url_id] in (_QUEUED, _ONLY_ASSET) and (way := self._ways[url_id]):
                chain = yield from self._follow(url_id, way)
                self._record(chain, way)
                yield from self._admit_links(chain, way)
            steps += 1
            if steps % _STEPS_PER_TURN == 0:  # a long replay must not keep requests and commits waiting
                self.has_more_to_do = True
                yield

    def _follow(self, url_id: int, way: Way) -> Waits[_Chain]:
        """Request a URL and its redirects, hop by hop."""
        ids, cookie_set, bounces = [url_id], False, 0
        while True:
            url = self._ledger.url(ids[-1])
            outcome = yield from self.requests.answer(ids[-1], url, way.purpose)
            if not self._reach_known and outcome.visit.status:
                self.requests.reach, self._reach_known = outcome.visit.reach, True
            cookie_set |= outcome.visit.sets_cookie
            target = outcome.redirect
            sent_back = target in ids and cookie_set  # as a check that we keep cookies
            came_early = target in self._cookie_gates and not bounces  # before another URL got the cookie
            if (sent_back or came_early) and bounces < _MOST_BOUNCES:
                while sent_back and ids[-1] != target:
                    self._cookie_gates.add(ids.pop())
                self.requests.forget(ids[-1])
                cookie_set, bounces = False, bounces + 1
                continue
            is_side_trip = way.purpose in (Purpose.ROBOTS, Purpose.SITEMAP)
            if target is None or target in ids or (self._standing[target] == _DONE and not is_side_trip):
                return _Chain(ids, url, outcome)
            target_url = self._ledger.url(target)
            if not self.entered and not is_side_trip:
                self._move_site(target_url)
            if refusal := (yield from self._judge(target_url, way._replace(hops=len(ids)))):
                return _Chain(ids, url, outcome, refusal)
            ids.append(target)

    def _move_site(self, url: str) -> None:
        if url not in self.site and (self._settings.has_credentials or self._plan.folder):
            raise CrawlError(
                f"{self._plan.start} redirects to another host, {urls.authority(url)}, which was not given "
                f"your credentials or headers. If they are meant for it, start the crawl at {urls.origin(url)}/."
            )
        self.site.settle(url)

    def _record(self, chain: _Chain, way: Way) -> None:
        as_asset = chain.outcome.kind == "page" and not way.leads_on(chain.outcome)
        for url_id in chain.ids:
            if as_asset and self._standing[url_id] == _QUEUED:
                continue  # its turn as a page will come
            self._standing[url_id], self._ways[url_id] = _ONLY_ASSET if as_asset else _DONE, None
            self._lookahead.passed(url_id)
            self._ledger.place(url_id, self._ledger.url(url_id) in self.site, None, as_asset)
        target = chain.outcome.redirect
        if target and chain.refusal and self._standing[target] < _REFUSED:
            self._refuse(target, self._ledger.url(target), chain.refusal)

    def _admit_links(self, chain: _Chain, way: Way) -> Waits[None]:
        outcome, standing = chain.outcome, self._standing
        if not way.leads_on(outcome) or chain.url not in self.site:
            return
        if self._traps.needs_sounding(way.trail) and self._pages_left >= sounding.MOST_REQUESTS:
            probe = sounding.Sounding(self._ledger, self.requests, self._gate, way)
            if (has_an_end := (yield from probe.finds_an_end(chain.url, outcome))) is not None:
                self._pages_left -= sounding.MOST_REQUESTS
                self._traps.sounded(way.trail, has_an_end)
        onward = {purpose: Way(purpose, way.depth + 1) for purpose in (Purpose.PAGE, Purpose.ASSET)}
        candidates = []
        for url_id, role in [
            pair for pair in zip(outcome.targets, outcome.roles, strict=True) if standing[pair[0]] < _REFUSED
        ]:
            purpose = Purpose.PAGE if role in Role.PAGES else Purpose.ASSET
            if role == Role.ACTION and not self._settings.follow_actions:
                if standing[url_id] == _NEW:
                    self._refuse(url_id, self._ledger.url(url_id), ACTION, _TRAPPED)
            elif standing[url_id] != (_ONLY_ASSET if purpose == Purpose.ASSET else _NOT_AS_PAGE):
                url = self._ledger.url(url_id)
                if refusal := (yield from self._judge(url, onward[purpose])):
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
            if refusal := (yield from self._judge(url, way)):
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

    def _refuse(self, url_id: int, url: str, refusal: Refusal | None, standing: int | None = None) -> None:
        assert refusal
        standing = standing or _STANDING_AFTER.get(refusal.rule, _REFUSED)
        if self._standing[url_id] not in (standing, _ONLY_ASSET):
            self._standing[url_id] = standing
            self._ledger.place(url_id, url in self.site, refusal)

    def _judge(self, url: str, way: Way) -> Waits[Refusal | None]:
        refusal = self._gate.refusal(url, way)
        if refusal is None and way.purpose != Purpose.ROBOTS and self._gate.awaits_robots(url):
            yield from self._load_robots(url)
            refusal = self._gate.refusal(url, way)
        return refusal

    def _load_robots(self, url: str) -> Waits[None]:
        if self._settings.ignore_robots and (self.entered or self._settings.no_sitemaps):
            return  # otherwise it is still read, for the sitemaps that it names
        origin = urls.origin(url)
        chain = yield from self._follow(self._intern(origin + "/robots.txt"), Way(Purpose.ROBOTS))
        visit = chain.outcome.visit
        if visit.status is None and len(chain.ids) == 1 and not self.entered:
            problem = start_problem(url, None, url, chain.outcome, None)
            if problem and not (
                self._settings.ignore_robots or self._plan.folder or self._plan.start_may_fail
            ):
                raise CrawlError(problem)
        robots = self._gate.robots[origin] = Robots(chain.outcome)
        if not (self._settings.ignore_robots or self._plan.folder):
            self.requests.dispatcher.keep_apart(url, robots.delay)

    def _sitemaps_to_try(self) -> list[tuple[int, bool]]:
        """Each with whether the site names it, in which case it has to be there."""
        home = self.site.home
        robots = self._gate.robots.get(urls.origin(home)) or self._gate.robots.get(
            urls.origin(self._plan.start)
        )
        named = [urls.resolve(home, url) for url in robots.sitemaps] if robots else []
        guessed = [urls.origin(home) + "/sitemap.xml", urls.folder(home) + "sitemap.xml"]
        found = {url: url in named for url in (*named, *guessed) if url and urls.is_web(url)}
        sitemaps = [(self._intern(url), is_named) for url, is_named in found.items()]
        self.requests.sitemap_ids.update(url_id for url_id, _ in sitemaps)
        if self._settings.max_pages is None:
            self._ask_for_sitemaps(url_id for url_id, _ in sitemaps)
        return sitemaps

    def _ask_for_sitemaps(self, ids: Iterable[int]) -> None:
        for url_id in ids:
            url = self._ledger.url(url_id)
            if not self._gate.awaits_robots(url) and not self._gate.refusal(url, Way(Purpose.SITEMAP)):
                self.requests.ask(url_id, url, Purpose.SITEMAP)

    def _read_sitemaps(self, first: list[tuple[int, bool]]) -> Waits[None]:
        way, entry_way = Way(Purpose.SITEMAP), Way(Purpose.PAGE, unlinked=True)
        sitemaps, seen = deque((url_id, named, 0) for url_id, named in first), self.requests.sitemap_ids
        while sitemaps and not self._out_of_pages:
            url_id, named, level = sitemaps.popleft()
            if refusal := (yield from self._judge(url := self._ledger.url(url_id), way)):
                if named and self._standing[url_id] == _NEW:
                    self._refuse(url_id, url, refusal)
                continue
            chain = yield from self._follow(url_id, way)
            self._ledger.note_sitemap(url_id, chain.ids[-1], named)
            if chain.outcome.kind != "sitemap":
                continue
            for target, role in zip(chain.outcome.targets, chain.outcome.roles, strict=True):
                if role != Role.SITEMAP:
                    yield from self._admit(target, entry_way)
                elif target not in seen and level < _DEEPEST_SITEMAP and len(seen) < _MOST_SITEMAPS:
                    seen.add(target)
                    sitemaps.append((target, True, level + 1))
                    if self._settings.max_pages is None:
                        self._ask_for_sitemaps([target])

    def _intern(self, url: str) -> int:
        url_id = self._ledger.intern(url)
        self.requests.grow()
        self._grow()
        return url_id

    def _grow(self) -> None:
        more = self._ledger.url_count + 1 - len(self._standing)
        self._standing += bytes(more)
        self._ways += [None] * more
