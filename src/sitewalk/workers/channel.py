"""Pickled messages over a socket between a process and its own child. Neither side ever blocks on it."""

import contextlib
import pickle
import socket
import struct
from typing import Any

_LENGTH = struct.Struct("<Q")
_CHUNK = 1 << 20


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        connection.setblocking(False)
        with contextlib.suppress(OSError):
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 * _CHUNK)
        self._chunk = memoryview(bytearray(_CHUNK))
        self._incoming = bytearray()
        self.unsent = bytearray()

    def fileno(self) -> int:
        return self.socket.fileno()

    def send(self, message: object) -> None:
        """Send what fits now. The rest stays in `unsent`, for `flush`."""
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        self.unsent += _LENGTH.pack(len(data))
        self.unsent += data
        self.flush()

    def flush(self) -> None:
        try:
            while self.unsent:
                del self.unsent[: self.socket.send(self.unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self.unsent.clear()  # the other side is gone, which `receive` reports

    def receive(self) -> list[Any]:
        """The messages that have arrived whole. Raises EOFError once the other side is gone."""
        try:
            count = self.socket.recv_into(self._chunk)
        except BlockingIOError:
            return []
        except OSError:
            count = 0
        if not count:
            raise EOFError
        self._incoming += self._chunk[:count]
        messages = []
        while len(self._incoming) >= _LENGTH.size:
            end = _LENGTH.size + _LENGTH.unpack_from(self._incoming)[0]
            if len(self._incoming) < end:
                break
            with memoryview(self._incoming)[_LENGTH.size : end] as data:
                messages.append(pickle.loads(data))
            del self._incoming[:end]
        return messages
