"""The crawl loop: the only place where the pipeline's end feeds its beginning."""

import time
from typing import Protocol

from sitewalk.messages import Result
from sitewalk.schedule.frontier import Frontier
from sitewalk.store.previous import Previous
from sitewalk.store.writer import Writer
from sitewalk.workers.interface import Workers

_LONGEST_WAIT = 0.1


class Watcher(Protocol):
    def arrived(self, result: Result) -> None: ...

    def tick(self, queued: int, notice: str) -> None:
        """Called at least ten times a second. It may raise, to stop the crawl."""


def run(
    frontier: Frontier, workers: Workers, writer: Writer, previous: Previous | None, watchers: list[Watcher]
) -> None:
    dispatcher = frontier.requests.dispatcher

    def start_what_is_due() -> None:
        jobs = dispatcher.due(time.monotonic())
        workers.submit([previous.conditional(job) for job in jobs] if previous else jobs)

    frontier.advance()
    while not frontier.finished:
        start_what_is_due()
        wait = 0 if frontier.has_more_to_do else min(dispatcher.next_due - time.monotonic(), _LONGEST_WAIT)
        results = dispatcher.settle(workers.collect(max(wait, 0)), time.monotonic())
        start_what_is_due()  # before the writing, so that no slot waits for the disk
        for result in results:
            result = previous.completed(result) if previous else result
            frontier.arrived(result.job.id, writer.save(result, frontier.site))
            for watcher in watchers:
                watcher.arrived(result)
        frontier.advance()
        if frontier.entered and not writer.on_disk:
            writer.take_file()
        now = time.monotonic()
        writer.commit_if_due(now)
        for watcher in watchers:
            watcher.tick(frontier.requests.outstanding, dispatcher.notice(now))
