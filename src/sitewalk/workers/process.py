"""The main loop of a local worker process. It ends when its channel closes, so none outlives a crawl."""

import contextlib
import gc
import time

from sitewalk.errors import SitewalkError
from sitewalk.workers.channel import Channel
from sitewalk.workers.child import parent_channel


def serve(channel: Channel) -> None:
    from sitewalk.workers.visitor import Visitor  # here, with the collector already set aside

    inbox = channel.wait_for_messages()
    try:
        with contextlib.closing(Visitor(inbox.pop(0))) as visitor:
            channel.send_whole(([], [], time.process_time()))
            while True:
                for jobs, cookies in inbox:
                    visitor.start(jobs, cookies)
                results, cookies = visitor.turn()
                if results or cookies:
                    channel.send_whole((results, cookies, time.process_time()))
                else:
                    visitor.wait(channel.socket)
                inbox = channel.receive()
    except SitewalkError as error:
        channel.send_whole(error)


if __name__ == "__main__":
    # Parsing makes many short-lived lists and no cycles.
    gc.set_threshold(200_000)
    with contextlib.suppress(EOFError):
        serve(parent_channel())
