"""The connection to a Dask scheduler. It runs tasks on named workers, and reports what happens as events."""

import asyncio
import contextlib
import pickle
import pkgutil
import queue
import uuid
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, NamedTuple

from distributed import Client
from distributed.comm.addressing import get_address_host_port

from sitewalk.errors import CrawlError, SitewalkError, UsageError
from sitewalk.fetch.cookies import Cookie
from sitewalk.messages import Job
from sitewalk.version import __version__
from sitewalk.workers.dask.station import Answer, open_station, visit
from sitewalk.workers.interface import Brief

_CONNECT_SECONDS = 3
_ROLL_CALL_SECONDS = 0.25
_SILENCE_SECONDS = 60


class Joined(NamedTuple):
    address: str
    station: str


class Left(NamedTuple):
    station: str


class Answered(NamedTuple):
    station: str
    answer: Answer
    cookie_version: int  # that the station had by then


Event = Joined | Left | Answered | SitewalkError


class _Call:
    """Unpickling this makes the call. So the scheduler sees only bytes, and needs no sitewalk itself."""

    def __init__(self, function: Callable[..., bytes], *arguments: object) -> None:
        self._call = function, arguments

    def __reduce__(self) -> tuple[Callable[..., bytes], tuple[object, ...]]:
        return self._call


class Link:
    def __init__(self, address: str, brief: Brief) -> None:
        self._address, self._brief = address, brief
        self.events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        try:
            get_address_host_port(address)  # a Client that fails on a bad address is slow to clear away
            self._client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, RuntimeError):
            raise CrawlError(
                f"Cannot reach a Dask scheduler at {address}. Check that `dask scheduler` runs there."
            ) from None
        except (ValueError, TypeError, NotImplementedError) as error:
            raise UsageError(
                f"--scheduler {address} cannot be used ({error}). It takes an address such as tcp://10.0.0.1:8786."
            ) from None
        self._stays: dict[str, asyncio.Task[None]] = {}  # by address
        self._visits: dict[str, set[Future[None]]] = {}  # by station
        self._watching = self._spawn(self._watch())

    def _spawn(self, work: Coroutine[Any, Any, None]) -> Future[None]:
        return asyncio.run_coroutine_threadsafe(work, self._client.loop.asyncio_loop)

    def _submit(self, address: str, name: str, function: Callable[..., object], argument: object) -> Any:
        # Pinned to the worker. If Dask ran it again elsewhere, the request would bypass the host's pace.
        return self._client.submit(function, argument, key=name, workers=[address])

    async def _watch(self) -> None:
        try:
            while True:
                present = await asyncio.wait_for(self._client.nthreads(), _SILENCE_SECONDS)
                for address, stay in list(self._stays.items()):
                    if address not in present or stay.done():
                        self._stays.pop(address).cancel()
                for address in present.keys() - self._stays.keys():
                    self._stays[address] = asyncio.create_task(self._stay(address))
                await asyncio.sleep(_ROLL_CALL_SECONDS)
        except Exception:
            self.events.put(CrawlError(f"The Dask scheduler at {self._address} has stopped answering."))
        finally:
            for stay in self._stays.values():
                stay.cancel()

    async def _stay(self, address: str) -> None:
        """Keep a station open on a worker until this is cancelled."""
        station = None
        try:
            await self._check_version(address)
            key = _key("open")
            call = pickle.dumps(_Call(open_station, self._brief, key))
            opening = self._submit(address, key, pickle.loads, call)  # the station ends with this future
            opened = pickle.loads(await opening)
            if isinstance(opened, SitewalkError):
                raise opened
            self._stays[address].set_name(station := opened)
            self.events.put(Joined(address, station))
            await asyncio.Event().wait()
        except SitewalkError as error:
            self.events.put(type(error)(f"On the Dask worker {address}: {error}"))
        except ImportError as error:
            advice = f"Install sitewalk {__version__} with its dask extra on every worker."
            self.events.put(UsageError(f"On the Dask worker {address}: {error}. {advice}"))
        except Exception:
            pass  # it died meanwhile; the next roll call tries again if it is still there
        finally:
            if station:
                opening.release()
                self.events.put(Left(station))

    async def _check_version(self, address: str) -> None:
        theirs = await self._submit(
            address, _key("version"), pkgutil.resolve_name, "sitewalk.version:__version__"
        )
        if theirs != __version__:
            raise UsageError(
                f"it has sitewalk {theirs}, not {__version__}. Install the same version everywhere."
            )

    def visit(self, worker: Joined, jobs: list[Job], cookies: list[Cookie], cookie_version: int) -> None:
        call = _Call(visit, worker.station, jobs, cookies, cookie_version)
        running = self._visits.setdefault(worker.station, set())
        task = self._spawn(self._visit(worker, pickle.dumps(call, pickle.HIGHEST_PROTOCOL), cookie_version))
        running.add(task)
        task.add_done_callback(running.discard)

    async def _visit(self, worker: Joined, call: bytes, cookie_version: int) -> None:
        try:
            answer = pickle.loads(await self._submit(worker.address, _key("visit"), pickle.loads, call))
        except Exception:
            answer = None
        self.events.put(Answered(worker.station, answer, cookie_version))

    def abandon(self, worker: Joined) -> None:
        """Drop its tasks and its station. If the worker is still there, it joins again with a new one."""
        for task in list(self._visits.pop(worker.station, ())):
            task.cancel()
        self._spawn(self._end_stay(worker))

    async def _end_stay(self, worker: Joined) -> None:
        if (stay := self._stays.get(worker.address)) and stay.get_name() == worker.station:
            stay.cancel()

    def close(self) -> None:
        self._watching.cancel()
        for running in self._visits.values():
            for task in list(running):
                task.cancel()
        with contextlib.suppress(Exception):  # the scheduler may be gone
            self._client.close(timeout=_CONNECT_SECONDS)


def _key(kind: str) -> str:
    return f"sitewalk-{kind}-{uuid.uuid4().hex}"
