"""Tells a finite tree from an endless one, where both repeat the same names at every level.

Breadth first, the two look alike for millions of requests. So before such a pattern has used up its budget,
a few of its branches are followed straight down.
"""

from sitewalk.messages import Outcome, Role
from sitewalk.schedule.gate import Gate, Way
from sitewalk.schedule.requests import Ledger, Requests, Waits
from sitewalk.schedule.traps import addition

_BRANCHES, _LEVELS = 3, 8
MOST_REQUESTS = _BRANCHES * _LEVELS


class Sounding:
    def __init__(self, ledger: Ledger, requests: Requests, gate: Gate, way: Way) -> None:
        self._ledger, self._requests, self._gate, self._way = ledger, requests, gate, way

    def _branches(self, url: str, outcome: Outcome) -> dict[str, int]:
        links = (
            target for target, role in zip(outcome.targets, outcome.roles, strict=True) if role in Role.PAGES
        )
        named = ((addition(url, self._ledger.url(target)), target) for target in links)
        return {name: target for name, target in named if name in self._way.trail.offers}

    def finds_an_end(self, url: str, outcome: Outcome) -> Waits[bool | None]:
        """None if this page has too few branches to tell."""
        branches = self._branches(url, outcome)
        if len(branches) < 2:
            return None
        for name in list(branches)[:_BRANCHES]:
            if not (yield from self._ends(name, branches[name])):
                return False
        return True

    def _ends(self, name: str, url_id: int) -> Waits[bool]:
        for _ in range(_LEVELS):
            url = self._ledger.url(url_id)
            if self._gate.awaits_robots(url) or self._gate.refusal(url, self._way):
                return False
            outcome = yield from self._requests.answer(url_id, url, self._way.purpose)
            branches = self._branches(url, outcome)
            if name not in branches:
                # Other branches without this one are filters, each of which can be chosen once.
                return not branches and outcome.kind == "page"
            url_id = branches[name]
        return False
