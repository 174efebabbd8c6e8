"""Follows one URL through its redirects, with the robots.txt files and cookie checks on the way."""

from collections.abc import Callable
from typing import NamedTuple

from sitewalk import urls
from sitewalk.errors import CrawlError
from sitewalk.messages import Outcome, Plan, Purpose, Reach, Refusal
from sitewalk.schedule.gate import Gate, Way
from sitewalk.schedule.requests import Ledger, Requests, Waits
from sitewalk.schedule.robots import Robots
from sitewalk.schedule.site import Site
from sitewalk.schedule.start import start_problem
from sitewalk.settings import Settings

_MOST_BOUNCES = 3


class Chain(NamedTuple):
    """A URL and its redirects."""

    ids: list[int]
    url: str  # of the last
    outcome: Outcome  # of the last
    refusal: Refusal | None = None  # of the hop after the last


class Follower:
    def __init__(
        self,
        plan: Plan,
        settings: Settings,
        ledger: Ledger,
        site: Site,
        gate: Gate,
        requests: Requests,
        is_done: Callable[[int], bool],
    ) -> None:
        self._plan, self._settings, self._ledger = plan, settings, ledger
        self._site, self._gate, self._requests, self._is_done = site, gate, requests, is_done
        self._cookie_gates: set[int] = set()
        self._reach_known = settings.allow_private
        self.entered = False  # the start URL has answered, so the site is settled

    def enter(self, start_id: int, way: Way) -> Waits[Chain | Refusal]:
        """Follow the start URL, which may move the site. Raises if the crawl cannot begin."""
        plan = self._plan
        if plan.folder and not self._reach_known:
            self._requests.reach, self._reach_known = Reach.PRIVATE, True
        yield from self._load_robots(plan.start)
        if refusal := (yield from self.judge(plan.start, way)):
            if plan.folder or not plan.start_may_fail:
                raise CrawlError(start_problem(plan.start, refusal))
            self.entered = True
            return refusal
        chain = yield from self.follow(start_id, way)
        problem = start_problem(plan.start, None, chain.url, chain.outcome, chain.refusal)
        if problem and not plan.start_may_fail:
            raise CrawlError(problem)
        self._site.settle(chain.url)
        if not problem:
            yield from self._requests.take_up(chain.ids[-1])
        self.entered = True
        return chain

    def follow(self, url_id: int, way: Way) -> Waits[Chain]:
        """Request a URL and its redirects, hop by hop."""
        ids, cookie_set, bounces = [url_id], False, 0
        while True:
            url = self._ledger.url(ids[-1])
            outcome = yield from self._requests.answer(ids[-1], url, way.purpose)
            if not self._reach_known and outcome.visit.status:
                self._requests.reach, self._reach_known = outcome.visit.reach, True
            cookie_set |= outcome.visit.sets_cookie
            target = outcome.redirect
            sent_back = target in ids and cookie_set  # as a check that we keep cookies
            came_early = target in self._cookie_gates and not bounces  # before another URL got the cookie
            if (sent_back or came_early) and bounces < _MOST_BOUNCES:
                while sent_back and ids[-1] != target:
                    self._cookie_gates.add(ids.pop())
                self._requests.forget(ids[-1])
                cookie_set, bounces = False, bounces + 1
                continue
            is_side_trip = way.purpose in (Purpose.ROBOTS, Purpose.SITEMAP)
            if target is None or target in ids or (self._is_done(target) and not is_side_trip):
                return Chain(ids, url, outcome)
            target_url = self._ledger.url(target)
            if not self.entered and not is_side_trip:
                self._move_site(target_url)
            if refusal := (yield from self.judge(target_url, way._replace(hops=len(ids)))):
                return Chain(ids, url, outcome, refusal)
            ids.append(target)

    def _move_site(self, url: str) -> None:
        if url not in self._site and (self._settings.has_credentials or self._plan.folder):
            raise CrawlError(
                f"{self._plan.start} redirects to another host, {urls.authority(url)}, which was not given "
                f"your credentials or headers. If they are meant for it, start the crawl at {urls.origin(url)}/."
            )
        self._site.settle(url)

    def judge(self, url: str, way: Way) -> Waits[Refusal | None]:
        refusal = self._gate.refusal(url, way)
        if refusal is None and way.purpose != Purpose.ROBOTS and self._gate.awaits_robots(url):
            yield from self._load_robots(url)
            refusal = self._gate.refusal(url, way)
        return refusal

    def _load_robots(self, url: str) -> Waits[None]:
        if self._settings.ignore_robots and (self.entered or self._settings.no_sitemaps):
            return  # otherwise it is still read, for the sitemaps that it names
        origin = urls.origin(url)
        chain = yield from self.follow(self._requests.intern(origin + "/robots.txt"), Way(Purpose.ROBOTS))
        visit = chain.outcome.visit
        must_answer = not (self.entered or self._settings.ignore_robots or self._plan.start_may_fail)
        if must_answer and visit.status is None and len(chain.ids) == 1:  # no use trying the page itself
            raise CrawlError(start_problem(url, None, url, chain.outcome, None))
        robots = self._gate.robots[origin] = Robots(chain.outcome)
        if not (self._settings.ignore_robots or self._plan.folder):
            self._requests.dispatcher.keep_apart(url, robots.delay)
