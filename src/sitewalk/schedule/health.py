"""Tells a broken URL from a site that has gone down.

A URL that has used up its tries is held back until the server answers something else. When failures run on
instead, the server is probed with a URL that has worked, and the crawl stops if that keeps failing too.
"""

from sitewalk import urls
from sitewalk.messages import Failure, Job, Purpose, Result, Visit

PROBE_WAITS = (1, 2, 4)
_ENOUGH_DOUBT = 12
# robots.txt is the gentler probe, but it is often a plain file that outlives the application behind it.
_URLS_TO_PROBE_A_PAGE = 40
_URLS_TO_PROBE_A_PAGE_AT_THE_END = 10


class Health:
    """Of one origin of the site, from its first good answer on."""

    def __init__(self, first: Job) -> None:
        self._probe = first._replace(purpose=Purpose.OUTSIDE, etag=None, modified=None, again=False)
        self._page: str | None = None
        self._doubt = 0.0
        self._page_threshold = _URLS_TO_PROBE_A_PAGE
        self._last_good_start = float("-inf")
        self._unexplained = (
            False  # a URL got no answer or a gateway's, and nothing has worked since its start
        )
        self.failing: set[int] = set()  # since the last good answer
        self.held: list[tuple[float, Result]] = []
        self.probing = False
        self.failed_probes = 0

    def answered_well(self, result: Result, started: float) -> list[Result]:
        """Returns the failures that this answer shows to be the URLs' own."""
        if self._page is None and result.job.purpose == Purpose.PAGE and result.visit.status == 200:
            self._page = result.job.url
        self._last_good_start = max(self._last_good_start, started)
        if not self.failing and not self.held:
            return []
        self._doubt, self._unexplained = 0, False
        self.failing = set()
        return self.release(started)

    def release(self, before: float = float("inf")) -> list[Result]:
        released = [result for failed_at, result in self.held if failed_at <= before]
        self.held = [entry for entry in self.held if entry[0] > before]
        return released

    def failed(self, url_id: int, visit: Visit, first_started: float) -> None:
        self.failing.add(url_id)
        if visit.status in (None, 502, 503, 504) and first_started > self._last_good_start:
            self._unexplained = True
        if visit.failure in (Failure.REFUSED, Failure.DNS, Failure.PROXY):
            self._doubt += _ENOUGH_DOUBT  # these are never about one URL
        elif visit.status == 429 or visit.retry_after is not None:
            self._doubt += 4
        elif visit.status != 500:
            self._doubt += 1.5

    @property
    def _doubts_the_pages(self) -> bool:
        return self._page is not None and len(self.failing) >= self._page_threshold

    @property
    def in_doubt(self) -> bool:
        return self._doubt >= _ENOUGH_DOUBT or self._doubts_the_pages

    def wants_a_last_look(self) -> bool:
        """Asked when nothing is left to request, and so no answer will come by itself to tell either way."""
        wanted, self._unexplained = self._unexplained and bool(self.held), False
        if wanted and len(self.failing) >= _URLS_TO_PROBE_A_PAGE_AT_THE_END:
            self._page_threshold = len(self.failing)
        return wanted

    def probe(self, job_id: int) -> Job:
        url = self._page if self._doubts_the_pages else None
        return self._probe._replace(id=job_id, url=url or urls.origin(self._probe.url) + "/robots.txt")

    def probe_passed(self, job: Job) -> None:
        if job.url == self._page:
            self._page_threshold = max(2 * self._page_threshold, _URLS_TO_PROBE_A_PAGE)
            self.failing = set()
        self._doubt = 0 if self.failed_probes else float("-inf")  # until the next good answer
        self.probing, self.failed_probes = False, 0
