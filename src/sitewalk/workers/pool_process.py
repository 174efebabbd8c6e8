"""The main loop of a pool's process. It ends when its channel closes."""

import contextlib
import select
from collections.abc import Iterator
from typing import Any

from sitewalk.workers.channel import Channel
from sitewalk.workers.child import parent_channel


def serve(channel: Channel) -> None:
    inbox = _messages(channel)
    function = next(inbox)
    for batch in inbox:
        try:
            channel.send([function(*row) for row in batch])
        except Exception as error:  # the parent raises it, as it would have without processes
            channel.send(error)
        while channel.unsent:
            select.select([], [channel], [])
            channel.flush()


def _messages(channel: Channel) -> Iterator[Any]:
    while True:
        select.select([channel], [], [])
        yield from channel.receive()


if __name__ == "__main__":
    with contextlib.suppress(EOFError):
        serve(parent_channel())
