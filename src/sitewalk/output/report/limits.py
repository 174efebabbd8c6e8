"""How much a report lists. These bound its size and the memory that writing it takes; totals count everything."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Limits:
    pages: int = 25_000
    other_urls: int = 25_000
    links: int = 750_000  # pairs of a page and a URL that it names
    causes_per_check: int = 500
    findings: int = 150_000
    sections: int = 5_000  # on one level of the map
    changes: int = 5_000  # of each kind
    matches: int = 20  # of one --extract field on one page
    extracted_characters: int = 20_000_000


class LeftOut(NamedTuple):
    listed: int
    total: int
    what: str
    command: str  # which has them all


def left_out(listed: int, total: int, what: str, table: str) -> Iterator[LeftOut]:
    if listed < total:
        yield LeftOut(listed, total, what, f"sitewalk export FILE {table}")


def fair_share(sizes: Iterable[int], budget: int) -> int:
    """The length to cut lists of these sizes to, so that they fit the budget and only the longest lose."""
    ordered = sorted(sizes)
    for number, size in enumerate(ordered):
        share = budget // (len(ordered) - number)
        if size > share:
            return max(share, 1)
        budget -= size
    return max(ordered, default=1)
