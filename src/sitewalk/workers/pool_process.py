"""The main loop of a pool's process. It ends when its channel closes."""

import contextlib
from collections.abc import Iterator
from typing import Any

from sitewalk.workers.channel import Channel
from sitewalk.workers.child import parent_channel


def serve(channel: Channel) -> None:
    inbox = _messages(channel)
    function = next(inbox)
    for batch in inbox:
        try:
            channel.send_whole([function(*row) for row in batch])
        except Exception as error:  # the parent raises it, as it would have without processes
            channel.send_whole(error)


def _messages(channel: Channel) -> Iterator[Any]:
    while True:
        yield from channel.wait_for_messages()


if __name__ == "__main__":
    with contextlib.suppress(EOFError):
        serve(parent_channel())
