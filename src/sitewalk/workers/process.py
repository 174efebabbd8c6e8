"""The main loop of a local worker process. It ends when its channel closes, so none outlives a crawl."""

import contextlib
import gc
import select
import time

from sitewalk.errors import SitewalkError
from sitewalk.workers.channel import Channel
from sitewalk.workers.child import parent_channel


def serve(channel: Channel) -> None:
    from sitewalk.workers.visitor import Visitor  # here, with the collector already set aside

    inbox = channel.receive()
    while not inbox:
        select.select([channel], [], [])
        inbox = channel.receive()
    try:
        with contextlib.closing(Visitor(inbox.pop(0))) as visitor:
            _send(channel, ([], [], time.process_time()))
            while True:
                for jobs, cookies in inbox:
                    visitor.start(jobs, cookies)
                results, cookies = visitor.turn()
                if results or cookies:
                    _send(channel, (results, cookies, time.process_time()))
                else:
                    visitor.wait(channel.socket)
                inbox = channel.receive()
    except SitewalkError as error:
        _send(channel, error)


def _send(channel: Channel, message: object) -> None:
    channel.send(message)
    while channel.unsent:  # a coordinator that falls behind slows its workers down
        select.select([], [channel], [])
        channel.flush()


if __name__ == "__main__":
    # Parsing makes many short-lived lists and no cycles.
    gc.set_threshold(200_000)
    with contextlib.suppress(EOFError):
        serve(parent_channel())
