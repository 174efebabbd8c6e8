"""Gives each host one budget over all workers, and tries again after passing faults."""

import heapq
from collections import Counter, deque
from collections.abc import Callable
from itertools import count

from sitewalk import urls
from sitewalk.errors import CrawlError
from sitewalk.messages import Failure, Job, Result, Visit
from sitewalk.schedule.health import PROBE_WAITS, Health
from sitewalk.schedule.pace import Pace
from sitewalk.settings import Settings

_PASSING_FAILURES = (Failure.DNS, Failure.REFUSED, Failure.TIMEOUT, Failure.CONNECTION, Failure.PROXY)
_PASSING_STATUSES = frozenset({408, 429, 500, 502, 503, 504, *range(520, 531)})
_FIRST_WAIT = 0.5
_EXTRA_TRIES_WHEN_ASKED = 3  # a server that says "later" is worth more patience than one that fails
_IN_FLIGHT_OVER_HOSTS = 32  # for the site's hosts together, and again for all others
_THROTTLED_URLS_TO_GIVE_UP = 3


def is_passing(visit: Visit) -> bool:
    if visit.failure == Failure.TLS:
        return "certificate" not in visit.detail
    if visit.failure and visit.status != 429:
        return visit.failure in _PASSING_FAILURES
    return visit.status in _PASSING_STATUSES


class _Host:
    def __init__(self, name: str, inside: bool, interval: float) -> None:
        self.name, self.inside = name, inside
        self.pace = Pace(interval)
        self.waiting: deque[int] = deque()
        self.in_flight = 0
        self.resting = 0  # tries that wait for their time
        self.healths: dict[str, Health] = {}  # by origin
        self.refusals = 0  # URLs in a row that an outside host throttled to the end


class Dispatcher:
    def __init__(self, settings: Settings, make_job: Callable[[int], Job]) -> None:
        self._settings, self._make_job = settings, make_job
        self._hosts: dict[tuple[str, bool], _Host] = {}
        self._with_work: dict[bool, dict[_Host, None]] = {True: {}, False: {}}
        self._in_flight: dict[int, tuple[_Host, float]] = {}
        self._in_flight_counts = {True: 0, False: 0}
        self._resting: list[tuple[float, int, _Host]] = []
        self._tries: Counter[int] = Counter()
        self._probes: dict[int, Health] = {}  # by job id; these are negative
        self.errands: dict[int, Job] = {}  # likewise
        self._first_started: dict[int, float] = {}  # of the URLs that have failed
        self._probe_ids = count(-1, -1)
        self._given_up: list[Result] = []
        self.next_due = 0.0

    def _host(self, url: str, inside: bool) -> _Host:
        key = urls.site_name(url), inside
        if (host := self._hosts.get(key)) is None:
            host = self._hosts[key] = _Host(*key, 1 / self._settings.rate if self._settings.rate else 0)
        return host

    def want(self, url_id: int, url: str, inside: bool, urgent: bool = False) -> None:
        self._enqueue(self._host(url, inside), url_id, urgent)

    def _enqueue(self, host: _Host, url_id: int, urgent: bool) -> None:
        if not urgent:
            host.waiting.append(url_id)
        else:  # at the front, but behind any probe
            behind = next(
                (place for place, other in enumerate(host.waiting) if other >= 0), len(host.waiting)
            )
            host.waiting.insert(behind, url_id)
        self._with_work[host.inside][host] = None

    def has_worked(self, job: Job) -> None:
        """Take it that this page of the site answers, as it did in an earlier run."""
        healths = self._host(job.url, True).healths
        health = healths.setdefault(urls.origin(job.url), Health(job))
        health.answered_well(Result(job, Visit(200)), float("-inf"))

    def run_errand(self, job: Job) -> None:
        """Request a URL once for the sake of its cookies, and drop the answer."""
        job_id = next(self._probe_ids)
        self.errands[job_id] = job._replace(id=job_id)
        self._enqueue(self._host(job.url, True), job_id, urgent=True)

    def keep_apart(self, url: str, seconds: float) -> None:
        self._host(url, True).pace.keep_apart(seconds)

    @property
    def hungry(self) -> bool:
        """Whether the site's slots would soon stand empty."""
        return sum(len(host.waiting) for host in self._with_work[True]) < self._settings.concurrency

    def due(self, now: float) -> list[Job]:
        """The jobs to start now. Sets `next_due` to when more may be, short of an answer."""
        while self._resting and self._resting[0][0] <= now:
            _, url_id, host = heapq.heappop(self._resting)
            host.resting -= 1
            self._enqueue(host, url_id, urgent=True)
        self.next_due = self._resting[0][0] if self._resting else float("inf")
        jobs: list[Job] = []
        most = max(self._settings.concurrency, _IN_FLIGHT_OVER_HOSTS)
        for inside, hosts in self._with_work.items():
            emptied = []
            for host in hosts:
                if self._in_flight_counts[inside] >= most:
                    break
                jobs += self._take(host, now)
                if not host.waiting:
                    emptied.append(host)
            for host in emptied:
                del hosts[host]
        return jobs

    def _take(self, host: _Host, now: float) -> list[Job]:
        jobs = []
        probing = bool(self._probes) and any(health.probing for health in host.healths.values())
        # A page in a browser makes requests of its own. Under a pace it runs alone, and spaces them itself.
        gap = host.pace.interval if self._settings.render and host.inside else 0
        while host.waiting and host.in_flight < (1 if gap else self._settings.concurrency):
            if host.refusals >= _THROTTLED_URLS_TO_GIVE_UP:
                visit = Visit(None, Failure.GAVE_UP, "its host kept asking to be left alone")
                self._given_up.append(Result(self._make_job(host.waiting.popleft()), visit))
                self.next_due = now
                continue
            if host.pace.next_start > now:
                self.next_due = min(self.next_due, host.pace.next_start)
                break
            if probing and host.waiting[0] >= 0:
                break
            url_id = host.waiting.popleft()
            if url_id < 0:
                job = self.errands.get(url_id) or self._probes[url_id].probe(url_id)
            else:
                job = self._make_job(url_id)
            again = url_id in self._tries
            jobs.append(job._replace(gap=gap, again=again) if gap or again else job)
            host.pace.started(now)
            host.in_flight += 1
            self._in_flight_counts[host.inside] += 1
            self._in_flight[url_id] = host, now
        return jobs

    def settle(self, results: list[Result], now: float) -> list[Result]:
        """Take in what the workers got, and return the results that are final."""
        final, self._given_up = self._given_up, []
        for result in results:
            host, started = self._in_flight.pop(result.job.id)
            host.in_flight -= 1
            self._in_flight_counts[host.inside] -= 1
            # It may have waited for its worker, or made requests of its own until now.
            host.pace.started(now if result.job.gap else now - result.visit.seconds)
            failure = result.visit.failure
            if failure in (Failure.LOST, Failure.NEEDS_GET):
                if failure == Failure.NEEDS_GET:
                    self._tries[result.job.id] = 0
                self._rest(host, result.job.id, now)
            elif result.job.id < 0:
                final += [] if self.errands.pop(result.job.id, None) else self._probed(host, result, now)
            elif is_passing(result.visit) or failure == Failure.BOT_WALL:
                final += self._failed(host, result, started, now)
            else:
                final += self._answered(host, result, started, now)
            if not (host.waiting or host.in_flight or host.resting):
                for health in host.healths.values():
                    if health.wants_a_last_look():
                        self._send_probe(host, health, now)
                    else:
                        final += health.release()
        if self._tries:
            for result in final:
                self._tries.pop(result.job.id, None)
                self._first_started.pop(result.job.id, None)
        return final

    def _answered(self, host: _Host, result: Result, started: float, now: float) -> list[Result]:
        if result.visit.status is None:
            return [result]
        host.pace.answered_well(now)
        if not host.inside:
            host.refusals = 0 if host.refusals < _THROTTLED_URLS_TO_GIVE_UP else host.refusals
            return [result]
        origin = urls.origin(result.job.url)
        if origin not in host.healths:
            host.healths[origin] = Health(result.job)
        return [result, *host.healths[origin].answered_well(result, started)]

    def _failed(self, host: _Host, result: Result, started: float, now: float) -> list[Result]:
        job, visit = result.job, result.visit
        self._tries[job.id] = tries = self._tries[job.id] + 1
        asked = visit.status == 429 or visit.retry_after is not None
        last = tries > self._settings.retries + (_EXTRA_TRIES_WHEN_ASKED if asked else 0)
        last |= not is_passing(visit)  # a bot wall, which may yet turn out to cover the whole site
        wait = _FIRST_WAIT * 2 ** (tries - 1) if visit.retry_after is None else visit.retry_after
        if (visit.retry_after or 0) > self._settings.max_wait:
            # 429 is about us, but 503 may be about this one URL, which the probes will tell.
            if host.inside and visit.status == 429:
                raise self._asked_to_wait(result)
            host.refusals, last = 0 if host.inside else _THROTTLED_URLS_TO_GIVE_UP, True
        elif visit.status in (429, 503):
            # A URL that is refused again says more about itself than about the pace.
            pause = _FIRST_WAIT if last and visit.retry_after is None else wait
            host.pace.throttled(started, now, pause, slow_down=tries == 1)
            host.refusals += last and asked and not host.inside
        if not last:
            self._rest(host, job.id, now + wait)
        if (health := host.healths.get(urls.origin(job.url))) is None:
            return [result] if last else []
        if last:
            health.held.append((now, result))
        first_started = self._first_started.setdefault(job.id, started)
        if last or not asked:
            health.failed(job.id, visit, first_started)
        if health.in_doubt and not health.probing:
            self._send_probe(host, health, now)
        return []

    def _asked_to_wait(self, result: Result) -> CrawlError:
        return CrawlError(
            f"{result.job.url} answered HTTP {result.visit.status} and asks to wait "
            f"{result.visit.retry_after:,.0f} seconds, which is more than --max-wait {self._settings.max_wait:g}."
        )

    def _send_probe(self, host: _Host, health: Health, when: float) -> None:
        health.probing = True
        probe_id = next(self._probe_ids)
        self._probes[probe_id] = health
        self._rest(host, probe_id, when)

    def _probed(self, host: _Host, result: Result, now: float) -> list[Result]:
        job, visit = result.job, result.visit
        health = self._probes.pop(job.id)
        if (visit.retry_after or 0) > self._settings.max_wait:
            raise self._asked_to_wait(result)
        if is_passing(visit) or (visit.failure == Failure.BOT_WALL and not job.url.endswith("/robots.txt")):
            if health.failed_probes == len(PROBE_WAITS):
                raise CrawlError(f"{host.name} has stopped answering ({visit.verdict(job.purpose)[1]}).")
            wait = max(
                PROBE_WAITS[health.failed_probes], min(visit.retry_after or 0, self._settings.max_wait)
            )
            health.failed_probes += 1
            self._send_probe(host, health, now + wait)
            return []
        if health.failed_probes:  # it was down and is back, so none of that was the URLs' fault
            for url_id in health.failing:
                self._tries.pop(url_id, None)
            for held in health.release():
                self._enqueue(host, held.job.id, urgent=True)
            health.failing = set()
        health.probe_passed(job)
        return [] if health.failing else health.release()

    def _rest(self, host: _Host, url_id: int, until: float) -> None:
        host.resting += 1
        heapq.heappush(self._resting, (until, url_id, host))

    def notice(self, now: float) -> str:
        """Why the crawl is slower than it could be, for the progress display."""
        for host in self._with_work[True]:
            if any(health.probing for health in host.healths.values()):
                return f"{host.name} is not answering; trying again"
            if host.pace.paused_until > now:
                return f"{host.name} asked for a pause; waiting {host.pace.paused_until - now:.0f} s"
            if host.pace.is_backing_off:
                return f"slowed down for {host.name}, and speeding up again"
            if host.pace.interval >= 1:
                return f"one request every {host.pace.interval:g} s (Crawl-delay or --rate)"
        return ""
