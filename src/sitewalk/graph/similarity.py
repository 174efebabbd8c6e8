"""Compares the text of pages: their own words, exact duplicates and near duplicates.

Near duplicates use one-permutation MinHash over three-word shingles, keeping one byte per bin, and banded
hashing to find candidates. It is written on NumPy arrays of whole batches because MinHash libraries take a
Python string per shingle, which alone costs more than crawling the page.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from itertools import filterfalse

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from sitewalk.packing import unpack

_BINS = 128
_BATCH_BYTES = 1 << 19
_SAMPLE = 400
_FEWEST_PAGES = 5
_SHORT_LINE, _SHORT_SHARE, _LONG_SHARE = 100, 0.4, 0.8
_MIX = [np.uint64(n) for n in (0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93)]
_LOW_BYTES = np.array([(1 << 8 * n) - 1 for n in range(9)], np.uint64)
_EMPTY = np.iinfo(np.uint32).max
_NEIGHBOURS = 3  # within a band's bucket, each page is compared with this many before it


class Texts:
    """Every array is in the order of `page_ids`."""

    def __init__(self, db: sqlite3.Connection, page_ids: list[int]) -> None:
        self._db = db
        count = len(page_ids)
        self.words = np.zeros(count, np.int64)
        self.hashes = np.zeros(count, np.uint64)  # 0 for a page without text
        self._sketches = np.zeros((count, _BINS), np.uint8)
        is_template = self._template_lines(page_ids[:: count // _SAMPLE + 1]).__contains__
        batch: list[bytes] = []
        size = 0
        for done, url_id in enumerate(page_ids, 1):
            text = self._text(url_id)
            self.hashes[done - 1] = xxh3_64_intdigest(text) if text else 0
            batch.append(b" ".join(filterfalse(is_template, text.split(b"\n"))))
            size += len(text) + _BINS
            if size > _BATCH_BYTES or done == count:
                part = slice(done - len(batch), done)
                self.words[part], self._sketches[part] = _sketch(batch)
                batch, size = [], 0

    def _text(self, url_id: int) -> bytes:
        row = self._db.execute("SELECT text FROM content WHERE id = ?", (url_id,)).fetchone()
        return unpack(row[0]) if row and row[0] else b""

    def _template_lines(self, sample: list[int]) -> set[bytes]:
        """Menus, footers and the like, which would make any two short pages look alike."""
        if len(sample) < _FEWEST_PAGES:
            return set()
        lines: Counter[bytes] = Counter()
        for url_id in sample:
            lines.update(set(self._text(url_id)[:100_000].split(b"\n")))
        return {
            line
            for line, pages in lines.items()
            if pages >= max(3, len(sample) * (_SHORT_SHARE if len(line) <= _SHORT_LINE else _LONG_SHARE))
        }

    def near_duplicates(self, among: list[int], alike: float) -> Iterator[tuple[int, int, float]]:
        """(page, an earlier page, the share of their shingles that they have in common), as positions."""
        pages = np.array(among, np.intp)
        sketches = self._sketches
        match = np.arange(len(pages))
        share = np.zeros(len(pages))
        for whole_band in sketches.view(np.uint64).T:
            band = whole_band[pages]
            order = np.argsort(band, kind="stable")
            keys = band[order]
            for gap in range(1, _NEIGHBOURS + 1):
                same = np.flatnonzero((keys[gap:] == keys[:-gap]) & (keys[gap:] != 0))
                earlier, later = order[same], order[same + gap]
                improves = earlier < match[later]
                earlier, later = earlier[improves], later[improves]
                first, second = sketches[pages[earlier]], sketches[pages[later]]
                filled = ((first | second) != 0).sum(axis=1)
                jaccard = ((first == second) & (first != 0)).sum(axis=1) / filled
                dice = 2 * jaccard / (1 + jaccard)
                near = dice >= alike
                match[later[near]], share[later[near]] = earlier[near], dice[near]
        for index in np.flatnonzero(share).tolist():
            yield among[index], among[match[index]], float(share[index])


def _sketch(texts: list[bytes]) -> tuple[NDArray[np.intp], NDArray[np.uint8]]:
    """Each text's number of words, and its MinHash bins, of which 0 is an empty one."""
    joined = b" " + b" ".join(texts) + b" " * 8
    data = np.frombuffer(joined, np.uint8)
    solid = data > 32
    begins = solid[1:] > solid[:-1]
    finishes = solid[1:] < solid[:-1]
    if not joined.isascii():
        # Chinese and Japanese have no spaces, so there each character counts as a word.
        unspaced = (data[1:] - np.uint8(0xE3) <= 6) & solid[:-1]
        begins |= unspaced
        finishes |= unspaced
    starts, ends = np.flatnonzero(begins) + 1, np.flatnonzero(finishes) + 1
    # A word is hashed by its first and last eight bytes.
    windows = np.ndarray(len(data) - 7, "<u8", joined, strides=(1,))
    mask = _LOW_BYTES[np.minimum(ends - starts, 8)]
    words = (windows[starts] & mask) * _MIX[0] ^ (windows[np.maximum(ends - 8, starts)] & mask) * _MIX[1]
    words ^= words >> np.uint64(29)
    counts = np.diff(np.searchsorted(starts, np.cumsum([1] + [len(text) + 1 for text in texts])))
    owners = np.repeat(np.arange(len(texts)) * _BINS, counts)
    shingles = words[:-2] * _MIX[0] + words[1:-1] * _MIX[1] + words[2:]
    shingles = (shingles ^ shingles >> np.uint64(32)) * _MIX[2]
    values = (shingles >> np.uint64(24)).astype(np.uint32)
    values[owners[:-2] != owners[2:]] = _EMPTY  # these span two texts
    bins = np.full(len(texts) * _BINS, _EMPTY, np.uint32)
    np.minimum.at(bins, owners[:-2] + (shingles >> np.uint64(57)).astype(np.intp), values)
    return counts, np.where(bins == _EMPTY, 0, bins % 255 + 1).astype(np.uint8).reshape(-1, _BINS)
