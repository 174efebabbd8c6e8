"""Groups findings by what would fix them, and stores them, worst cause first."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from os.path import commonprefix

from sitewalk import urls
from sitewalk.audit.catalogue import CHECKS
from sitewalk.audit.check import Check, Hit
from sitewalk.audit.sample import Sample
from sitewalk.audit.subject import Subject
from sitewalk.rules import SEVERITIES, Rules
from sitewalk.store.file import work_table

_SAME_HREF = 3  # targets from one relative href: a template's link that only works in some folders
_SAME_FOLDER = 5
_SAME_HOST = 20
_MOST_OF_THEM = 0.8
_BATCH = 10_000

# Hits are first gathered in strands: by check, severity, and their group or else their target.
_Strand = tuple[str, str, str | None, str | None]


class Causes:
    def __init__(self, subject: Subject, rules: Rules) -> None:
        self._subject, self._db, self._rules = subject, subject.db, rules
        self._ignores = [(check, re.compile(url), re.compile(target)) for check, url, target in rules.ignore]
        self._strands: dict[_Strand, int] = {}
        self._hrefs: dict[int, str | None] = {}  # of a strand's first hit
        self._batch: list[tuple[object, ...]] = []
        work_table(self._db, "hit", "strand, url_id, detail, target, line, href, text, suggestion")

    def add(self, check: Check, hits: Iterable[Hit]) -> None:
        level = self._rules.severity.get(check.id, check.severity)
        for hit in hits:
            if self._ignores and self._is_ignored(check, hit):
                continue
            severity = "warning" if hit.doubtful and level == "error" else level
            key = (
                check.id,
                severity,
                hit.group,
                hit.target and hit.target + hit.fragment if hit.group is None else None,
            )
            if (strand := self._strands.get(key)) is None:
                strand = self._strands[key] = len(self._strands)
                self._hrefs[strand] = hit.href
            self._batch.append((strand, *hit[:7]))
            if len(self._batch) >= _BATCH:
                self._flush()

    def _is_ignored(self, check: Check, hit: Hit) -> bool:
        page, fragment = self._subject.urls[hit.url_id], urls.fragment(hit.href or "")
        targets = [hit.target or hit.href or ""]
        targets += [f"{hit.target}#{fragment}"] if fragment else []
        return any(
            name in ("", check.id) and url.search(page) and any(map(target.search, targets))
            for name, url, target in self._ignores
        )

    def _flush(self) -> None:
        self._db.executemany("INSERT INTO hit VALUES (?, ?, ?, ?, ?, ?, ?, ?)", self._batch)
        self._batch.clear()

    def store(self, sample: Sample | None) -> None:
        """Fill the empty `cause` and `finding` tables."""
        self._flush()
        db = self._db
        work_table(db, "strand", "id INTEGER PRIMARY KEY, cause")
        causes = list(self._causes())
        db.executemany(
            "INSERT INTO strand VALUES (?, ?)",
            ((strand, number) for number, (_, _, _, strands) in enumerate(causes) for strand in strands),
        )
        sizes = db.execute(
            "SELECT cause, CASE WHEN min(suggestion) = max(suggestion) AND count(suggestion) = count(*) "
            "THEN min(suggestion) END, count(*), count(DISTINCT url_id), count(DISTINCT target) "
            "FROM hit JOIN strand ON strand.id = strand GROUP BY cause"
        ).fetchall()
        if sample:
            targets = [target for _, _, _, target in self._strands]
            for index, (number, suggestion, _, pages, distinct) in enumerate(sizes):
                pages = max(pages, sample.pages_naming(targets[strand] for strand in causes[number][3]))
                sizes[index] = number, suggestion, pages, pages, distinct
        order = list(CHECKS)

        def worst_first(size: tuple[int, str | None, int, int, int]) -> tuple[object, ...]:
            check, severity, label, _ = causes[size[0]]
            return SEVERITIES.index(severity), -size[3], -size[2], order.index(check), label

        for rank, (number, *size) in enumerate(sorted(sizes, key=worst_first), 1):
            check, severity, label, strands = causes[number]
            summary = f"{CHECKS[check].title}: {label}" if label else CHECKS[check].title
            db.execute(
                "INSERT INTO cause VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (rank, check, severity, summary, *size)
            )
            db.executemany("REPLACE INTO strand VALUES (?, ?)", ((strand, rank) for strand in strands))
        db.execute(
            "INSERT INTO finding SELECT cause, url_id, target, line, detail, href, text, suggestion "
            "FROM hit JOIN strand ON strand.id = strand ORDER BY cause, hit.rowid"
        )
        db.execute("DELETE FROM hit")

    def _causes(self) -> Iterator[tuple[str, str, str, list[int]]]:
        """(check, severity, label, strands)"""
        by_target: defaultdict[tuple[str, str], dict[str, int]] = defaultdict(dict)
        for (check, severity, group, target), strand in self._strands.items():
            if target is None:
                yield check, severity, group or "", [strand]
            else:
                by_target[check, severity][target] = strand
        for (check, severity), strands in by_target.items():
            hrefs = {target: self._hrefs[strand] for target, strand in strands.items()}
            for label, targets in group_targets(hrefs):
                yield check, severity, label, [strands[target] for target in targets]


def group_targets(hrefs: dict[str, str | None]) -> Iterator[tuple[str, list[str]]]:
    """Labelled groups of these targets, given how each was first written."""
    by_href: defaultdict[str | None, list[str]] = defaultdict(list)
    for target, href in hrefs.items():
        by_href[href].append(target)
    by_page: defaultdict[str, list[str]] = defaultdict(list)
    for href, targets in by_href.items():
        if href is not None and len(targets) >= _SAME_HREF:
            yield f'written as "{href}"', targets
        else:
            for target in targets:
                by_page[target.partition("#")[0]].append(target)
    for label, pages in _by_folder(by_page):
        targets = [target for page in pages for target in by_page[page]]
        if len(pages) > 1 or len(targets) >= _SAME_HREF:
            yield label, targets
        else:
            yield from ((target, [target]) for target in targets)


def _by_folder(pages: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    by_host: defaultdict[str, list[str]] = defaultdict(list)
    for page in pages:
        by_host[urls.origin(page) + "/"].append(page)
    folders = list(by_host.items())
    while folders:
        folder, targets = folders.pop()
        at_root = urls.path(folder) == "/"
        below: defaultdict[str, list[str]] = defaultdict(list)
        for target in targets:
            name, slash, _ = urls.folder(target)[len(folder) :].partition("/")
            below[name + slash].append(target)
        # A subfolder that holds most of them names the cause better, and leaves the strays by themselves.
        split_off = [
            name
            for name, inner in below.items()
            if name and len(inner) >= max(_SAME_FOLDER, 0 if at_root else _MOST_OF_THEM * len(targets))
        ]
        folders += [(folder + name, below.pop(name)) for name in split_off]
        rest = [target for inner in below.values() for target in inner]
        if len(rest) >= (_SAME_HOST if at_root else _SAME_FOLDER):
            yield f"{len(rest):,} URLs under {urls.folder(commonprefix(rest))}", rest
        else:
            yield from ((target, [target]) for target in rest)


def recount(db: sqlite3.Connection) -> None:
    """Bring the causes in line with the findings, after some of those were deleted."""
    db.execute("DELETE FROM cause WHERE id NOT IN (SELECT cause_id FROM finding)")
    db.execute(
        "UPDATE cause SET (occurrences, pages, targets) = (SELECT count(*), count(DISTINCT url_id), "
        "count(DISTINCT target) FROM finding WHERE cause_id = cause.id)"
    )
    query = "SELECT id, summary, targets, (SELECT target FROM finding WHERE cause_id = cause.id) FROM cause"
    for cause_id, summary, targets, target in db.execute(query).fetchall():
        if match := re.fullmatch(r"([^:]*: )[\d,]+( URLs under \S+)", summary):
            label = f"{targets:,}{match[2]}" if targets > 1 else target
            db.execute("UPDATE cause SET summary = ? WHERE id = ?", (match[1] + label, cause_id))
