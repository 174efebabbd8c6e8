"""Compression of the text that a crawl stores. Zstandard is quick enough to cost less than the writing it saves."""

import threading

import zstandard


class _Codecs(threading.local):
    """They keep their buffers between calls, and cannot be shared by threads."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1)
        self.decompressor = zstandard.ZstdDecompressor()


_codecs = _Codecs()
PackingError = zstandard.ZstdError


def pack(data: bytes) -> bytes:
    return _codecs.compressor.compress(data)


def unpack(data: bytes) -> bytes:
    return _codecs.decompressor.decompress(data)
