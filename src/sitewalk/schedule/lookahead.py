"""Keeps the slots busy while the frontier waits for a slow page.

It requests the links of answers that came early, wherever no limit could refuse them. It decides nothing: the
frontier judges each of them when its turn comes, and an answer that it never asks for is left out of the crawl.
"""

from collections import OrderedDict

from sitewalk.messages import Purpose, Refusal, Role
from sitewalk.schedule.gate import Gate, Way
from sitewalk.schedule.requests import Ledger, Requests
from sitewalk.schedule.site import Site
from sitewalk.schedule.traps import Traps
from sitewalk.settings import Settings


class Lookahead:
    def __init__(
        self,
        settings: Settings,
        ledger: Ledger,
        requests: Requests,
        gate: Gate,
        site: Site,
        ways: list[Way | None],
    ) -> None:
        self._ledger, self._requests, self._gate, self._site = ledger, requests, gate, site
        self._ways = ways  # shared with the frontier, which overwrites a guess with the real way
        self._traps = Traps(settings.trap_limit)
        # With --max-pages, any page could be pushed out by the links of the one that is awaited.
        self._roles = Role.ASSET if settings.max_pages else Role.PAGES + Role.ASSET
        self._early: OrderedDict[int, None] = OrderedDict()

    def arrived(self, url_id: int) -> None:
        self._early[url_id] = None

    def passed(self, url_id: int) -> None:
        self._early.pop(url_id, None)

    def fill_idle_slots(self) -> None:
        requests = self._requests
        while self._early and requests.dispatcher.hungry:
            url_id, _ = self._early.popitem(last=False)
            if (way := self._ways[url_id]) and requests.is_answered(url_id):
                self._request_links(url_id, way)

    def _request_links(self, url_id: int, way: Way) -> None:
        outcome, page = self._requests.peek(url_id), self._ledger.url(url_id)
        if outcome.redirect:
            hop = way._replace(hops=way.hops + 1)
            if url := self._allowed(outcome.redirect, hop):
                self._ask(outcome.redirect, url, hop)
        if not way.leads_on(outcome) or page not in self._site:
            return
        candidates = []
        for target, role in zip(outcome.targets, outcome.roles, strict=True):
            if role in self._roles and self._requests.is_unasked(target):
                # The depth by this way is at least the real one, so --max-depth cannot refuse it later.
                onward = Way(Purpose.ASSET if role == Role.ASSET else Purpose.PAGE, way.depth + 1)
                if url := self._allowed(target, onward):
                    candidates.append((target, url, onward))
        links = [url for _, url, _ in candidates]
        verdicts = self._traps.screen(page, outcome.gist, way.trail, links, self._site)
        for (target, url, onward), verdict in zip(candidates, verdicts, strict=True):
            if not isinstance(verdict, Refusal):
                self._ask(target, url, onward._replace(trail=verdict))

    def _allowed(self, url_id: int, way: Way) -> str | None:
        url = self._ledger.url(url_id)
        return None if self._gate.awaits_robots(url) or self._gate.refusal(url, way) else url

    def _ask(self, url_id: int, url: str, way: Way) -> None:
        if self._requests.ask(url_id, url, way.purpose):
            self._ways[url_id] = way
