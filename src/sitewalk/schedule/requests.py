"""Makes sure that each URL is requested once, and keeps its outcome until the frontier asks for it."""

from collections.abc import Generator
from typing import Protocol, TypeVar

from sitewalk.messages import Fence, Job, Outcome, Purpose, Reach, Refusal
from sitewalk.schedule.dispatch import Dispatcher
from sitewalk.schedule.site import Site
from sitewalk.settings import Settings

T = TypeVar("T")
Waits = Generator[None, None, T]  # a step that gives way whenever it needs an answer which has not come

_UNASKED, _ASKED, _ANSWERED = range(3)
_TARGETS_KEPT = 200_000  # outcomes beyond this are read back from the ledger


class Ledger(Protocol):
    """The crawl file, as scheduling sees it. URL ids count up from 1."""

    @property
    def url_count(self) -> int: ...

    def url(self, url_id: int) -> str: ...

    def find(self, url: str) -> int | None: ...

    def intern(self, url: str) -> int: ...

    def outcome(self, url_id: int) -> Outcome: ...

    def answered_ids(self) -> list[int]: ...

    def cookie_setters(self) -> list[int]:
        """The site's first few URLs whose answers set a cookie."""

    def place(self, url_id: int, inside: bool, refusal: Refusal | None, as_asset: bool = False) -> None:
        """Give the URL the next position in crawl order."""

    def note_sitemap(self, url_id: int, answer_id: int, named: bool) -> None: ...

    def note(self, **facts: object) -> None: ...


class Requests:
    def __init__(self, settings: Settings, site: Site, ledger: Ledger, gate: Fence) -> None:
        self._fence = gate if settings.render else None
        self._site, self._ledger = site, ledger
        self.dispatcher = Dispatcher(settings, self._job)
        self.reach = Reach.LINK_LOCAL  # until the start host has shown where it is
        self.sitemap_ids: set[int] = set()  # read as sitemaps even when a page links to them
        self.outstanding = 0
        self._states = bytearray()
        self._purposes = bytearray()
        self._outcomes: dict[int, Outcome] = {}
        self._targets_kept = 0
        self._cookie_setters = ledger.cookie_setters()
        self._grow()
        for url_id in ledger.answered_ids():
            self._states[url_id] = _ANSWERED

    def _grow(self) -> None:
        more = bytes(self._ledger.url_count + 1 - len(self._states))
        self._states += more
        self._purposes += more

    def intern(self, url: str) -> int:
        url_id = self._ledger.intern(url)
        self._grow()
        return url_id

    def ask(self, url_id: int, url: str, purpose: Purpose, urgent: bool = False) -> bool:
        """Have it requested, unless it has been. Returns whether this was the first asking."""
        if self._states[url_id] != _UNASKED:
            if purpose == Purpose.PAGE and self._purposes[url_id] == Purpose.ASSET:
                self._purposes[url_id] = purpose
            return False
        self._states[url_id] = _ASKED
        self._purposes[url_id] = self._purpose(url_id, url, purpose)
        self.outstanding += 1
        self.dispatcher.want(url_id, url, url in self._site, urgent)
        return True

    def _purpose(self, url_id: int, url: str, wanted: Purpose) -> Purpose:
        if wanted in (Purpose.ROBOTS, Purpose.SITEMAP):
            return wanted
        if url not in self._site:
            return Purpose.OUTSIDE
        return Purpose.SITEMAP if url_id in self.sitemap_ids else wanted

    def _job(self, url_id: int) -> Job:
        url = self._ledger.url(url_id)
        purpose = Purpose(self._purposes[url_id])
        return Job(url_id, url, purpose, self._site.trusts(url), self.reach, fence=self._fence)

    def take_up(self, home_id: int) -> Waits[None]:
        """Restore what an earlier run knew and did not store: that the site works, and its cookies."""
        self.dispatcher.has_worked(self._job(home_id))
        for url_id in self._cookie_setters:
            self.dispatcher.run_errand(self._job(url_id)._replace(purpose=Purpose.OUTSIDE))
            while self.dispatcher.errands:
                yield

    def arrived(self, url_id: int, outcome: Outcome) -> None:
        self._grow()
        self.outstanding -= 1
        self._states[url_id] = _ANSWERED
        if self._targets_kept < _TARGETS_KEPT:
            self._outcomes[url_id] = outcome
            self._targets_kept += len(outcome.targets) + 10

    def is_unasked(self, url_id: int) -> bool:
        return self._states[url_id] == _UNASKED

    def is_answered(self, url_id: int) -> bool:
        return self._states[url_id] == _ANSWERED

    def peek(self, url_id: int) -> Outcome:
        return self._outcomes.get(url_id) or self._ledger.outcome(url_id)

    def forget(self, url_id: int) -> None:
        """Let it be requested again."""
        self._states[url_id] = _UNASKED

    def answer(self, url_id: int, url: str, purpose: Purpose) -> Waits[Outcome]:
        while True:
            self.ask(url_id, url, purpose, urgent=True)
            while self._states[url_id] != _ANSWERED:
                yield
            outcome = self.peek(url_id)
            if self._outcomes.pop(url_id, None):
                self._targets_kept -= len(outcome.targets) + 10
            if _serves(outcome, self._purpose(url_id, url, purpose)):
                return outcome
            self.forget(url_id)


def _serves(outcome: Outcome, wanted: Purpose) -> bool:
    """False in the rare case that a body which was left unread is needed after all."""
    if wanted in (outcome.purpose, Purpose.OUTSIDE) or outcome.visit.status != 200:
        return True
    if wanted in (Purpose.ROBOTS, Purpose.SITEMAP):
        return outcome.kind == "page"
    return outcome.purpose != Purpose.OUTSIDE
