"""A hash of what a page says, for the trap rules: equal for pages that differ only as a trap's pages do."""

import re

from xxhash import xxh3_64_intdigest

from sitewalk import url_patterns, urls
from sitewalk.extract.links import References

_COMPARED_BYTES = 50_000
_CLOCK = rb"\d(?:\d?:\d\d(?::\d\d)?|[\d.,]*+ ?(?:seconds|secs?|ms|s)\b)"  # as in "generated in 0.012 seconds"
_TIMES = re.compile(_CLOCK)
# Whole numbers too. Prices and measurements have a decimal mark, and stay.
_TIMES_AND_COUNTS = re.compile(_CLOCK + rb"|(\d++[.,]\d++(?![.,]\d))|\d[\d.]*+")


def gist(url: str, title: str, text: bytes, references: References) -> int:
    """0 for a URL that cannot be such a repeat."""
    address = urls.path_and_query(url)
    if not url_patterns.may_repeat(address):
        return 0
    said = title.encode() + b"\n" + text[:_COMPARED_BYTES]
    if url_patterns.is_dated(address) or url_patterns.PAGE_NUMBER.search(address):
        said = _TIMES_AND_COUNTS.sub(lambda match: match[1] or b"", said)
    else:
        said = _TIMES.sub(b"", said)
    images = (
        references.hrefs[at].partition(";")[0]
        for at, mark in references.marks.items()
        if mark[2] == "img src"
    )
    return xxh3_64_intdigest(b" ".join([*said.split(), *map(str.encode, images)])) >> 1 or 1
