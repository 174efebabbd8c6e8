"""Workers on a Dask cluster: which job goes to which, and what follows when one dies."""

import os
import queue
import time
from collections import Counter, deque
from dataclasses import replace
from typing import TYPE_CHECKING

from sitewalk.errors import CrawlError, SitewalkError, UsageError
from sitewalk.fetch.cookies import CookieJar
from sitewalk.messages import Job, Result
from sitewalk.workers.interface import Brief, lost

if TYPE_CHECKING:
    from sitewalk.workers.dask.link import Answered, Event, Joined

# A job that was lost runs alone from then on, so that a page which kills its worker takes no other with it.
_LOSSES_TO_FAIL = 3
_EMPTY_SECONDS = 60
# A task costs milliseconds, but its jobs wait for the slowest of them. So only a fast crawl has batches.
_TASKS_A_SECOND = 50
_RATE_SECONDS = 0.25


class _Worker:
    def __init__(self, joined: "Joined") -> None:
        self.joined = joined
        self.jobs: dict[int, Job] = {}
        self.alone = False
        self.cookie_version = 0  # that it is known to have


class DaskWorkers:
    def __init__(self, brief: Brief, jar: CookieJar) -> None:
        try:
            from sitewalk.workers.dask.link import Link
        except ModuleNotFoundError:
            raise UsageError(
                "--scheduler needs Dask. Install sitewalk with its dask extra: "
                "`pip install '.[dask]'` in its source folder, or `pip install distributed`."
            ) from None
        settings = brief.settings
        assert settings.scheduler
        if settings.cacert:  # a worker has another current folder
            brief = brief._replace(settings=replace(settings, cacert=os.path.abspath(settings.cacert)))
        self._settings, self._jar = settings, jar
        self._workers: dict[str, _Worker] = {}  # by station
        self._waiting: list[Job] = []
        self._suspects: deque[Job] = deque()
        self._losses: Counter[int] = Counter()
        self._batch_size = 1
        self._counted, self._counted_since = 0, time.monotonic()
        self._last_staffed = time.monotonic()
        self._closed = False
        self._link = Link(settings.scheduler, brief)

    def submit(self, jobs: list[Job]) -> None:
        for job in jobs:
            (self._suspects if job.id in self._losses else self._waiting).append(job)
        shared = [worker for worker in self._workers.values() if not worker.alone]
        if self._suspects and shared:
            # It gets nothing new, so that it runs empty.
            shared.remove(emptiest := min(shared, key=lambda worker: len(worker.jobs)))
            if not emptiest.jobs:
                emptiest.alone = True
                self._send(emptiest, [self._suspects.popleft()])
        if shared:
            jobs, self._waiting = self._waiting, []
            for first in range(0, len(jobs), self._batch_size):
                emptiest = min(shared, key=lambda worker: len(worker.jobs))
                self._send(emptiest, jobs[first : first + self._batch_size])

    def _send(self, worker: _Worker, jobs: list[Job]) -> None:
        worker.jobs |= {job.id: job for job in jobs}
        self._link.visit(worker.joined, jobs, self._jar.since(worker.cookie_version), self._jar.version)

    def collect(self, timeout: float) -> list[Result]:
        results: list[Result] = []
        try:
            event = self._link.events.get(timeout=timeout)
            while True:
                results += self._handle(event)
                event = self._link.events.get_nowait()
        except queue.Empty:
            pass
        now = time.monotonic()
        self._size_batches(len(results), now)
        if self._workers:
            self._last_staffed = now
        elif now - self._last_staffed > _EMPTY_SECONDS:
            raise CrawlError(
                f"The Dask cluster at {self._settings.scheduler} has had no free worker for "
                f"{_EMPTY_SECONDS} seconds. Start one with `dask worker {self._settings.scheduler}`."
            )
        return results

    def _size_batches(self, arrived: int, now: float) -> None:
        self._counted += arrived
        if (seconds := now - self._counted_since) >= _RATE_SECONDS:
            wanted = int(self._counted / seconds / _TASKS_A_SECOND)
            # Every worker should have a second batch to go on with while its first travels back.
            most = self._settings.concurrency // max(2 * len(self._workers), 4)
            self._batch_size = max(1, min(wanted, most))
            self._counted, self._counted_since = 0, now

    def _handle(self, event: "Event") -> list[Result]:
        from sitewalk.workers.dask.link import Joined, Left

        if isinstance(event, SitewalkError):
            raise event
        if isinstance(event, Joined):
            self._workers[event.station] = _Worker(event)
            return []
        if (worker := self._workers.get(event.station)) is None:
            return []  # its jobs have been answered as lost
        return self._bury(worker) if isinstance(event, Left) else self._receive(worker, event)

    def _receive(self, worker: _Worker, event: "Answered") -> list[Result]:
        if event.answer is None:
            return self._bury(worker)
        if isinstance(event.answer, SitewalkError):
            raise type(event.answer)(f"On the Dask worker {worker.joined.address}: {event.answer}")
        results, cookies = event.answer
        known = max(worker.cookie_version, event.cookie_version)
        worker.cookie_version = self._jar.take_from_worker(cookies, known)
        for result in results:
            del worker.jobs[result.job.id]
            self._losses.pop(result.job.id, None)
        worker.alone = False
        return results

    def _bury(self, worker: _Worker) -> list[Result]:
        del self._workers[worker.joined.station]
        self._link.abandon(worker.joined)
        self._losses.update(worker.jobs.keys())
        return [lost(job, self._losses[job.id] >= _LOSSES_TO_FAIL) for job in worker.jobs.values()]

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._link.close()
