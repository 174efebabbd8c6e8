"""Pickled messages over a socket between a process and its own child. The parent never blocks on it."""

import contextlib
import pickle
import select
import socket
import struct
from collections import deque
from typing import Any

_LENGTH = struct.Struct("<Q")
_BUFFER = 1 << 20


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        connection.setblocking(False)
        with contextlib.suppress(OSError):
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 * _BUFFER)
        self._incoming = bytearray(_BUFFER)  # reused, since fresh memory costs more than copying
        self._filled = 0
        self.unsent: deque[memoryview] = deque()

    def fileno(self) -> int:
        return self.socket.fileno()

    def send(self, message: object) -> None:
        """Send what fits now. The rest stays in `unsent`, for `flush`."""
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        self.unsent.append(memoryview(_LENGTH.pack(len(data)) + data))
        self.flush()

    def send_whole(self, message: object) -> None:
        """For a child, which waits for a parent that falls behind."""
        self.send(message)
        while self.unsent:
            select.select([], [self], [])
            self.flush()

    def wait_for_messages(self) -> list[Any]:
        """For a child, which has nothing else to do meanwhile."""
        while not (messages := self.receive()):
            select.select([self], [], [])
        return messages

    def flush(self) -> None:
        try:
            while self.unsent:
                self.unsent[0] = self.unsent[0][self.socket.send(self.unsent[0]) :]
                if not self.unsent[0]:
                    self.unsent.popleft()
        except BlockingIOError:
            pass
        except OSError:
            self.unsent.clear()  # the other side is gone, which `receive` reports

    def receive(self) -> list[Any]:
        """The messages that have arrived whole. Raises EOFError once the other side is gone."""
        if self._filled == len(self._incoming):
            self._incoming = self._incoming + bytes(self._filled)
        buffer = memoryview(self._incoming)
        try:
            count = self.socket.recv_into(buffer[self._filled :])
        except BlockingIOError:
            return []
        except OSError:
            count = 0
        if not count:
            raise EOFError
        self._filled += count
        messages, start = [], 0
        while (body := start + _LENGTH.size) <= self._filled:
            end = body + _LENGTH.unpack_from(buffer, start)[0]
            if end > self._filled:
                break
            messages.append(pickle.loads(buffer[body:end]))
            start = end
        if start:
            buffer[: self._filled - start] = buffer[start : self._filled]
            self._filled -= start
        return messages
