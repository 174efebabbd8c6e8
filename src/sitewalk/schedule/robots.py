"""What a host's robots.txt allows, by RFC 9309."""

import re

from sitewalk.messages import Failure, Outcome, Purpose
from sitewalk.settings import PRODUCT

_AGENT_LINE = re.compile(r"(?im)^([ \t]*user[- ]?agent[ \t]*:?[ \t]*)([^\n#]*)")
# With these there is no server to ask, and a request only shows that the link is broken.
_NO_SERVER = (Failure.DNS, Failure.REFUSED, Failure.TLS, Failure.PRIVATE)


class Robots:
    def __init__(self, outcome: Outcome) -> None:
        visit = outcome.visit
        self.unreadable: str | None = None  # why nothing may be requested
        self.sitemaps: list[str] = []
        self.delay = 0.0
        self._rules = None
        if outcome.robots:
            from protego import Protego

            text = _AGENT_LINE.sub(_product_token, outcome.robots.replace("\r", "\n"))
            self._rules = Protego.parse(text)
            self.sitemaps = list(self._rules.sitemaps)
            self.delay = self._rules.crawl_delay(PRODUCT) or 0
        elif outcome.robots is None and visit.failure not in _NO_SERVER:
            status = visit.status or 0
            if status == 429 or status >= 500 or (visit.failure and status < 300):
                self.unreadable = visit.verdict(Purpose.ROBOTS)[1]

    def allows(self, url: str) -> bool:
        return not self.unreadable and (self._rules is None or self._rules.can_fetch(url, PRODUCT))


def _product_token(line: re.Match[str]) -> str:
    """Protego matches prefixes, so "site" would capture us and "sitewalk/1.0" would not. The RFC matches tokens."""
    token = re.match(r"\*(?!\S)|[a-zA-Z_-]*", line[2])
    name = token[0].lower() if token else ""
    return line[1] + (name if name in ("*", PRODUCT) else "another")
