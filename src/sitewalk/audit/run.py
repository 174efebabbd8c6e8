"""Runs the checks over a crawl whose standing has been derived."""

import sqlite3
from collections.abc import Iterable

from sitewalk.audit.catalogue import CHECKS, require_known_checks
from sitewalk.audit.causes import Causes
from sitewalk.audit.check import Hit
from sitewalk.audit.sample import Sample
from sitewalk.audit.subject import Subject
from sitewalk.rules import Rules
from sitewalk.store.file import AUDIT_TABLES
from sitewalk.store.rows import Source


def audit(db: sqlite3.Connection, rules: Rules, *, complete: bool) -> None:
    """Replace the stored findings. Unless `complete`, the quick checks run on a sample, for the summary."""
    require_known_checks(rules)
    for table in AUDIT_TABLES:
        db.execute(f"DELETE FROM {table}")
    subject = Subject(db, rules.thresholds)
    causes = Causes(subject, rules)
    checks = [
        check
        for check in CHECKS.values()
        if (complete or check.quick)
        and rules.severity.get(check.id) != "off"
        and (not check.needs_whole_site or subject.is_whole)
    ]
    scores, sample = None, None if complete else Sample(subject)
    if complete:
        from sitewalk.audit.scores import Scores  # loads NumPy

        scores = Scores(subject)
    visitors = [
        (check, visit) for check in checks if check.link_query and (visit := check.link_query(subject))
    ]
    for source in sample.sources() if sample else subject.rows.sources("1"):
        for check, visit in visitors:
            if hits := visit(source):
                causes.add(check, _beyond_first_spelling(subject, source, hits) if source.same_as else hits)
        if scores and source.is_page and not source.same_as:
            scores.add(source)
    if scores:
        scores.finish()
    for check in checks:
        if check.query:
            causes.add(check, check.query(subject))
    causes.store(sample)
    db.execute("INSERT INTO audit VALUES (?, ?)", (rules.fingerprint, complete))


def _beyond_first_spelling(subject: Subject, spelling: Source, hits: Iterable[Hit]) -> Iterable[Hit]:
    """A page's problems count once. But /a and /a/ resolve relative links differently, so one may be worse."""
    first = subject.rows.source(spelling.same_as or 0)
    if first.url.partition("?")[0].count("/") == spelling.url.partition("?")[0].count("/"):
        return ()
    shared = {None, spelling.url, *first.target_urls()}
    return (hit for hit in hits if hit.target not in shared and hit.group is None)
