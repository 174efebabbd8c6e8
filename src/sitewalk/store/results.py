"""A result's rows, written and read back."""

import sqlite3
from dataclasses import fields
from operator import attrgetter

import orjson

from sitewalk.messages import Document, Failure, Outcome, PageFacts, Purpose, Reach, Result, Visit

_VISIT_FIELDS = [field.name for field in fields(Visit) if field.name != "retry_after"]
_visit_values = attrgetter(*_VISIT_FIELDS)
_INSERT_VISIT = (
    f"INSERT OR REPLACE INTO visit (id, purpose, outcome, reason, redirect_id, robots_txt, "
    f"{', '.join(_VISIT_FIELDS)}) VALUES (?, ?, ?, ?, ?, ?{', ?' * len(_VISIT_FIELDS)})"
)
_INSERT_PAGE = f"INSERT OR REPLACE INTO page VALUES (?{', ?' * len(PageFacts._fields)})"
# Text arrives as UTF-8 and is stored without being decoded.
_INSERT_DOCUMENT = (
    "INSERT OR REPLACE INTO document VALUES (?, ?, ?, ?, ?, CAST(? AS TEXT), ?, CAST(? AS TEXT))"
)
_INSERT_CONTENT = "INSERT OR REPLACE INTO content VALUES (?, CAST(? AS TEXT), CAST(? AS TEXT), ?, ?)"


def write(db: sqlite3.Connection, result: Result, redirect: int | None, targets: list[int]) -> Outcome:
    job, visit, document, robots = result
    facts = document.facts if document else None
    if document:
        summary = document.kind, document.link_count, document.invalid_count, document.problem
        db.execute(
            _INSERT_DOCUMENT, (job.id, *summary, orjson.dumps(targets), document.roles, document.counts)
        )
        db.execute(_INSERT_CONTENT, (job.id, document.anchors, document.links, document.text, document.html))
    if facts:
        db.execute(_INSERT_PAGE, (job.id, *facts))
    # Last, because the visit is what makes the others count: Ctrl+C may fall between any two of them.
    verdict = visit.verdict(job.purpose)
    db.execute(_INSERT_VISIT, (job.id, int(job.purpose), *verdict, redirect, robots, *_visit_values(visit)))
    if not document:
        return Outcome(job.purpose, visit, redirect, robots=robots)
    return Outcome(
        job.purpose,
        visit,
        redirect,
        document.kind,
        targets,
        document.roles,
        facts.gist if facts else 0,
        robots,
    )


def read_outcome(db: sqlite3.Connection, url_id: int) -> Outcome:
    purpose, redirect, robots, kind, targets, roles, gist, *values = db.execute(
        f"SELECT purpose, redirect_id, robots_txt, kind, targets, roles, gist, {', '.join(_VISIT_FIELDS)} "
        "FROM visit LEFT JOIN document USING (id) LEFT JOIN page USING (id) WHERE id = ?",
        (url_id,),
    ).fetchone()
    visit = Visit(*values)
    visit.failure, visit.reach = visit.failure and Failure(visit.failure), Reach(visit.reach)
    return Outcome(
        Purpose(purpose), visit, redirect, kind, orjson.loads(targets or "[]"), roles or "", gist or 0, robots
    )


def read_document(db: sqlite3.Connection, url_id: int) -> Document | None:
    row = db.execute(
        "SELECT kind, roles, CAST(counts AS BLOB), CAST(links AS BLOB), link_count, invalid_count, problem, "
        "CAST(anchors AS BLOB), text, html, targets FROM document JOIN content USING (id) WHERE id = ?",
        (url_id,),
    ).fetchone()
    if row is None:
        return None
    kind, roles, counts, links, link_count, invalid_count, problem, anchors, text, html, targets = row
    urls = db.execute("SELECT url FROM json_each(?) CROSS JOIN url ON url.id = value", (targets,))
    page = db.execute("SELECT * FROM page WHERE id = ?", (url_id,)).fetchone()
    facts = PageFacts(*page[1:]) if page else None
    named = "\n".join(url for (url,) in urls).encode()
    return Document(
        kind, named, roles, counts, links, link_count, invalid_count, problem, facts, anchors, text, html
    )
