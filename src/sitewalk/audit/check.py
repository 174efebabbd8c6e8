"""What a check is. Each is defined in one place: id, severity, why it matters, how to fix it, and its query."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from sitewalk.audit.subject import Subject
from sitewalk.messages import LinkRow
from sitewalk.store.rows import Source, kind_of


class Hit(NamedTuple):
    url_id: int  # where to fix it
    detail: str
    target: str | None = None
    line: int | None = None
    href: str | None = None
    text: str | None = None
    suggestion: str | None = None
    group: str | None = None  # names its cause; without one, hits are grouped by their targets
    fragment: str = ""  # with its "#", if that is what is wrong with the target
    doubtful: bool = False  # at most a warning


Query = Callable[[Subject], Iterable[Hit]]
# Link checks share one pass over the documents. Each returns what to ask of every one, or None to sit out.
Visitor = Callable[[Source], Iterable[Hit]]
LinkQuery = Callable[[Subject], Visitor | None]


@dataclass(frozen=True)
class Check:
    id: str
    severity: str
    title: str
    why: str
    fix: str
    query: Query | None = None
    link_query: LinkQuery | None = None
    quick: bool = False  # cheap enough to run at the end of every crawl
    needs_whole_site: bool = False  # a partial crawl would raise false alarms


def sql(query: str) -> Query:
    """A query whose columns are named after fields of `Hit`. It can use the thresholds as :parameters."""

    def run(subject: Subject) -> Iterable[Hit]:
        cursor = subject.db.execute(query, vars(subject.thresholds))
        names = [column[0] for column in cursor.description]
        return (Hit(**dict(zip(names, row, strict=True))) for row in cursor)

    return run


def link_hit(source: Source, row: list[Any], detail: str, **more: Any) -> Hit:
    target, href, text, line = source.target_of(row), row[LinkRow.HREF], row[LinkRow.TEXT], row[LinkRow.LINE]
    return Hit(source.id, detail, target, line, href, text or "", **more)


def links_to(
    details: dict[int, str],
    kinds: Callable[[str], bool],
    suggest: Callable[[Source, list[Any]], str | None] = lambda source, row: None,
    doubt: Callable[[int, str], bool] = lambda target, kind: False,
) -> Visitor | None:
    """Report each reference of these kinds to one of these URLs. Other documents are never unpacked."""
    wanted = details.keys()

    def visit(source: Source) -> Iterable[Hit]:
        if wanted.isdisjoint(source.targets):
            return ()
        slots = {slot: details[target] for slot, target in enumerate(source.targets) if target in wanted}
        return [
            link_hit(
                source,
                row,
                slots[row[0]],
                suggestion=suggest(source, row),
                doubtful=doubt(source.targets[row[0]], kind_of(row)),
            )
            for row in source.rows
            if row[0] in slots and kinds(kind_of(row))
        ]

    return visit if details else None
