"""What the engine asks of any set of workers, and what they are told about the crawl."""

from typing import NamedTuple, Protocol

from sitewalk.messages import Failure, Job, Result, Visit
from sitewalk.settings import Settings


class Brief(NamedTuple):
    """All that a worker knows beyond its jobs."""

    settings: Settings
    start: str
    folder: str | None


class Workers(Protocol):
    def submit(self, jobs: list[Job]) -> None: ...

    def collect(self, timeout: float) -> list[Result]:
        """Wait for at least one result or for the time to pass. A job is answered exactly once."""

    def close(self) -> None: ...


def lost(job: Job, for_good: bool) -> Result:
    """The answer to a job whose worker died. It is run again, unless that has happened too often."""
    if for_good:
        return Result(job, Visit(None, Failure.CRASH, "reading it ends the worker process"))
    return Result(job, Visit(None, Failure.LOST))
