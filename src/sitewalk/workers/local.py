"""Worker processes on this machine: two at first, and more once the crawl is short of CPU."""

import selectors
import time
from collections import Counter

from sitewalk.errors import CrawlError, SitewalkError
from sitewalk.fetch.cookies import CookieJar
from sitewalk.messages import Job, Result
from sitewalk.workers import child
from sitewalk.workers.interface import Brief, lost

_MOST_BY_DEFAULT = 8  # beyond this the coordinator is the limit
_BUSY_SHARE = 0.5
_BUSY_WINDOW = 0.02
# A job that was lost twice runs alone, so that a page which kills its worker takes no other with it.
_LOSSES_TO_ISOLATE, _LOSSES_TO_FAIL = 2, 4
_FAILED_STARTS = 5


class _Worker:
    def __init__(self, brief: Brief, alone: bool) -> None:
        self.child = child.start(child.CRAWL_WORKER)
        self.channel = self.child.channel
        self.channel.send(brief)
        self.alone = alone
        self.jobs: dict[int, Job] = {}
        self.cookie_version = 0
        self.cpu_seconds: float | None = None  # None until it has started


class LocalWorkers:
    def __init__(self, brief: Brief, jar: CookieJar) -> None:
        self._brief, self._jar = brief, jar
        self._most = brief.settings.workers or min(
            child.usable_cores(), _MOST_BY_DEFAULT, brief.settings.concurrency
        )
        self._selector = selectors.DefaultSelector()
        self._workers: list[_Worker] = []
        self._losses: Counter[int] = Counter()
        self._failed_starts = 0
        self._window_start, self._window_cpu = 0.0, 0.0
        # The second loads on the core that would be idle until the first answers. A browser is not so cheap.
        for _ in range(1 if brief.settings.render else min(self._most, 2)):
            self._add()

    def _add(self, alone: bool = False) -> _Worker:
        try:
            worker = _Worker(self._brief, alone)
        except OSError as error:
            raise CrawlError(f"Cannot start a worker process: {error.strerror}.") from None
        self._workers.append(worker)
        self._selector.register(worker.channel, selectors.EVENT_READ, worker)
        return worker

    def submit(self, jobs: list[Job]) -> None:
        if not jobs:
            return
        shared = [worker for worker in self._workers if not worker.alone] or [self._add()]
        started = [worker for worker in shared if worker.cpu_seconds is not None] or shared
        batches: dict[_Worker, list[Job]] = {}
        for job in jobs:
            if self._losses and self._losses[job.id] >= _LOSSES_TO_ISOLATE:
                worker = self._add(alone=True)
            else:
                worker = min(started, key=lambda worker: len(worker.jobs))
            worker.jobs[job.id] = job
            batches.setdefault(worker, []).append(job)
        for worker, batch in batches.items():
            worker.channel.send((batch, self._jar.since(worker.cookie_version)))
            worker.cookie_version = self._jar.version

    def collect(self, timeout: float) -> list[Result]:
        for worker in self._workers:
            if worker.channel.unsent:
                worker.channel.flush()
                timeout = min(timeout, 0.002)
        if not self._workers:
            self._add()
        results: list[Result] = []
        for key, _ in self._selector.select(timeout):
            results += self._receive(key.data)
        self._grow_if_busy()
        return results

    def _receive(self, worker: _Worker) -> list[Result]:
        try:
            messages = worker.channel.receive()
        except EOFError:
            return self._bury(worker)
        arrived: list[Result] = []
        for message in messages:
            if isinstance(message, SitewalkError):
                raise message
            results, cookies, cpu_seconds = message
            if worker.cpu_seconds is None:
                self._failed_starts, self._window_start, self._window_cpu = 0, time.monotonic(), 0
            else:
                self._window_cpu += cpu_seconds - worker.cpu_seconds
            worker.cpu_seconds = cpu_seconds
            worker.cookie_version = self._jar.take_from_worker(cookies, worker.cookie_version)
            for result in results:
                del worker.jobs[result.job.id]
            arrived += results
        if worker.alone and not worker.jobs:
            self._remove(worker)
        return arrived

    def _bury(self, worker: _Worker) -> list[Result]:
        self._remove(worker)
        if worker.cpu_seconds is None:
            self._failed_starts += 1
            if self._failed_starts >= _FAILED_STARTS:
                raise CrawlError("Worker processes end as soon as they start. Try reinstalling sitewalk.")
        else:
            self._losses.update(worker.jobs.keys())
        return [lost(job, self._losses[job.id] >= _LOSSES_TO_FAIL) for job in worker.jobs.values()]

    def _remove(self, worker: _Worker) -> None:
        self._workers.remove(worker)
        self._selector.unregister(worker.channel)
        child.stop([worker.child])

    def _grow_if_busy(self) -> None:
        count, now = len(self._workers), time.monotonic()
        if count >= self._most or (window := now - self._window_start) < _BUSY_WINDOW:
            return
        all_started = all(worker.cpu_seconds is not None for worker in self._workers)
        if all_started and self._window_cpu > _BUSY_SHARE * window * count:
            for _ in range(min(count, self._most - count)):
                self._add()
        self._window_start, self._window_cpu = now, 0

    def close(self) -> None:
        self._selector.close()
        workers, self._workers = self._workers, []
        # A browser has a profile to clear away. Anything else has nothing to lose.
        child.stop([worker.child for worker in workers], patience=0.5 if self._brief.settings.render else 0)
