"""The part of a crawl that lives on a Dask worker: one visitor, which all of the crawl's tasks there share.

Errors are returned, never raised, because Dask logs a failed task's arguments, and those hold secrets.
"""

import contextlib
import os
import pickle
import socket
import threading
import time
import traceback
import uuid
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

from distributed import get_worker, secede
from distributed.core import Status

from sitewalk.errors import SitewalkError, UsageError
from sitewalk.fetch.cookies import Cookie, CookieJar
from sitewalk.messages import Job, Result
from sitewalk.workers.interface import Brief

# None means that the station is gone, and the jobs with it.
Answer = tuple[list[Result], list[Cookie]] | SitewalkError | None

_LOOK_SECONDS = 0.5
_ENDED = (Status.closing, Status.closed, Status.failed)
_stations: dict[str, "_Station"] = {}


class _Batch:
    def __init__(self, jobs: list[Job], cookies: list[Cookie], cookie_version: int) -> None:
        self.jobs, self.cookies, self.cookie_version = jobs, cookies, cookie_version
        self.results: list[Result] = []
        self.changes_before = 0
        self.answer: Future[Answer] = Future()


class _Station:
    def __init__(self, brief: Brief, is_wanted: Callable[[], bool]) -> None:
        # Here, because the coordinator imports this module and parses nothing.
        from sitewalk.workers.visitor import Visitor

        self._visitor = Visitor(brief)
        self._is_wanted = is_wanted
        self._bell, self._clapper = socket.socketpair()
        self._bell.setblocking(False)
        self._lock = threading.Lock()
        self._inbox: deque[_Batch] = deque()
        self._batches: dict[int, _Batch] = {}  # by job id
        self._changes = CookieJar()
        self._cookie_version = 0
        self._ended = False
        self.name = uuid.uuid4().hex

    def hand_in(self, batch: _Batch) -> Answer:
        with self._lock:
            if self._ended:
                return None
            self._inbox.append(batch)
            self._clapper.send(b".")
        return batch.answer.result()

    def serve(self) -> None:
        last_answer: Answer = None
        try:
            next_look = 0.0
            while time.monotonic() < next_look or self._is_wanted():
                if time.monotonic() >= next_look:
                    next_look = time.monotonic() + _LOOK_SECONDS
                self._turn()
        except SitewalkError as error:
            last_answer = error
        except Exception:
            traceback.print_exc()  # the coordinator treats it as it does the death of a worker
        finally:
            del _stations[self.name]
            with self._lock:
                self._ended = True
            for batch in {*self._inbox, *self._batches.values()}:
                batch.answer.set_result(last_answer)
            self._bell.close()
            self._clapper.close()
            self._visitor.close()

    def _turn(self) -> None:
        with contextlib.suppress(BlockingIOError):
            self._bell.recv(4096)
        while self._inbox:
            batch = self._inbox.popleft()
            batch.changes_before = self._changes.version
            self._batches |= {job.id: batch for job in batch.jobs}
            is_news = batch.cookie_version > self._cookie_version  # tasks can overtake each other
            self._cookie_version = max(self._cookie_version, batch.cookie_version)
            self._visitor.start(batch.jobs, batch.cookies if is_news else [])
        results, cookies = self._visitor.turn()
        self._changes.update(cookies)
        for result in results:
            batch = self._batches.pop(result.job.id)
            batch.results.append(result)
            if len(batch.results) == len(batch.jobs):
                batch.answer.set_result((batch.results, self._changes.since(batch.changes_before)))
        if not results:
            self._visitor.wait(self._bell)


def open_station(brief: Brief, key: str) -> bytes:
    """A task, whose own key is `key`. Returns the station's name, or an error.

    The station lasts as long as the worker keeps this task. Dask forgets it when the coordinator disconnects,
    so connections and browser are released even if the coordinator was killed.
    """
    worker = get_worker()
    try:
        for path in filter(None, (brief.folder, brief.settings.cacert)):
            if not os.path.exists(path):
                raise UsageError(f"{path} is missing. Every worker needs it at that path.")
        station = _Station(brief, lambda: key in worker.state.tasks and worker.status not in _ENDED)
    except Exception as error:
        return pickle.dumps(error if isinstance(error, SitewalkError) else UsageError(f"{error!r}."))
    _stations[station.name] = station
    threading.Thread(target=station.serve, name="sitewalk-station", daemon=True).start()
    return pickle.dumps(station.name)


def visit(name: str, jobs: list[Job], cookies: list[Cookie], cookie_version: int) -> bytes:
    """A task. Returns an `Answer`."""
    # It only waits, so it should not take up one of the worker's threads.
    secede()  # type: ignore[no-untyped-call]
    station = _stations.get(name)
    answer = station.hand_in(_Batch(jobs, cookies, cookie_version)) if station else None
    return pickle.dumps(answer, pickle.HIGHEST_PROTOCOL)
