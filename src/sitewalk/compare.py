"""What changed between two crawls. URLs are matched by path, so staging can be compared with production."""

import contextlib
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from xxhash import xxh3_64_intdigest

from sitewalk import urls
from sitewalk.audit.baseline import comparable, finding_key
from sitewalk.audit.catalogue import CHECKS
from sitewalk.packing import unpack
from sitewalk.records import Finding
from sitewalk.result import Crawl

_FACTS = ("title", "heading", "description", "canonical", "indexable", "text")
_COLUMNS = (
    "url",
    "outcome",
    "reason",
    "status",
    "redirect_to",
    "lost",
    "is_page",
    "inlinks",
    "depth",
    *_FACTS,
)
_SCOPE_SETTINGS = ("scope", "include", "exclude", "no_sitemaps")
_LARGE_INLINK_MOVE, _LARGE_INLINK_SHARE, _LARGE_DEPTH_MOVE = 5, 0.5, 2
_ANSWERED = ("ok", "redirect", "broken")
_TIMED_CHECKS = ("slow-page",)


@dataclass
class Diff:
    """Every entry about a URL has a `url`."""

    added: list[dict[str, Any]] = field(default_factory=list)
    removed: list[dict[str, Any]] = field(default_factory=list)  # with `now`: what became of it
    changed: list[dict[str, Any]] = field(default_factory=list)  # with `changes`: {field: {old, new}}
    moved: list[dict[str, Any]] = field(default_factory=list)  # likewise, of inlinks and depth
    lost: list[dict[str, Any]] = field(default_factory=list)  # old URLs that neither answer nor redirect well
    unchecked: list[dict[str, Any]] = field(
        default_factory=list
    )  # old pages that the new crawl did not request
    new_findings: list[Finding] = field(default_factory=list)
    fixed_findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def compare(old: Crawl, new: Crawl) -> Diff:
    diff = Diff()
    diff.notes += [
        f"The old crawl is partial, so an added page may not be new: {why}" for why in old.partial[:1]
    ]
    gaps = new.partial[:1]
    if not gaps and any(
        old.meta["settings"].get(name) != new.meta["settings"].get(name) for name in _SCOPE_SETTINGS
    ):
        gaps = ["it was made with another --scope, --include, --exclude or --no-sitemaps"]
    diff.notes += [f"The new crawl is partial, so nothing counts as removed or fixed: {why}" for why in gaps]
    with contextlib.closing(sqlite3.connect("")) as db:  # on disk, for sites of any size
        for name, crawl in (("old", old), ("new", new)):
            crawl.audit()
            db.execute(f"CREATE TABLE {name} (key TEXT PRIMARY KEY, {', '.join(_COLUMNS)})")
            with crawl.reading():
                db.executemany(
                    f"INSERT OR IGNORE INTO {name} VALUES (?{', ?' * len(_COLUMNS)})", _states(crawl)
                )
        _match_respelled_pages(db)
        width = len(_COLUMNS) + 1
        for row in db.execute("SELECT * FROM old LEFT JOIN new ON new.key = old.key ORDER BY old.rowid"):
            before, after = (
                dict(zip(_COLUMNS, part, strict=True)) for part in (row[1:width], row[width + 1 :])
            )
            _compare_url(diff, before, after, complete=not gaps, both_complete=not diff.notes)
        diff.added = [
            {"url": url, "title": title}
            for url, title in db.execute(
                "SELECT new.url, new.title FROM new LEFT JOIN old USING (key) "
                "WHERE new.is_page = 2 AND NOT coalesce(old.is_page, 0) ORDER BY new.rowid"
            )
        ]
    diff.new_findings = _findings_only_in(new, old)
    diff.fixed_findings = [] if gaps else _findings_only_in(old, new)
    return diff


def _match_respelled_pages(db: sqlite3.Connection) -> None:
    """A page that is now first linked as /a/index.html, and was as /a/, gets its old key."""
    db.create_function("loose", 1, urls.loose, deterministic=True)
    only_in = "SELECT key, loose(key) AS page FROM {} WHERE is_page = 2 "
    only_in += "AND key NOT IN (SELECT key FROM {} WHERE is_page != 1)"
    pairs = db.execute(
        f"WITH o AS MATERIALIZED ({only_in.format('old', 'new')}), n AS MATERIALIZED ({only_in.format('new', 'old')}) "
        "SELECT o.key, n.key FROM o JOIN n USING (page)"
    ).fetchall()
    db.executemany("UPDATE OR REPLACE new SET key = ? WHERE key = ?", pairs)


def _states(crawl: Crawl) -> Iterator[tuple[Any, ...]]:
    """The site's URLs. Of several with one path, such as an http and an https one, the page comes first."""

    def key(url: str | None) -> str | None:
        return url and urls.without_host(url, crawl.own_hosts)

    # is_page: 2 for a page, 1 for another spelling of one
    for url, outcome, reason, status, redirect_to, *rest, canonical, indexable, text in crawl.db.execute(
        """SELECT u.url, u.outcome, u.reason, u.status, u.redirect_to,
                  u.outcome = 'broken' OR u.redirect_id IS NOT NULL
                      AND coalesce((SELECT outcome = 'broken' FROM site_url WHERE id = u.leads_to), 1),
                  (p.id IS NOT NULL) * (1 + (u.same_as_id IS NULL)) AS is_page, u.inlinks, u.depth,
                  title, heading, description, canonical, indexable, text
           FROM (SELECT * FROM site_url WHERE internal
                 ORDER BY outcome != 'ok', same_as_id IS NOT NULL, position LIMIT -1) u
           LEFT JOIN page p ON p.id = coalesce(u.same_as_id, u.id) AND p.id IN (SELECT id FROM score)
           LEFT JOIN score s ON s.id = p.id LEFT JOIN content c ON c.id = p.id"""
    ):
        digest = text and xxh3_64_intdigest(unpack(text)) >> 1
        yield (
            key(url),
            url,
            outcome,
            reason,
            status,
            key(redirect_to),
            *rest,
            key(canonical),
            indexable,
            digest or 0,
        )


def _compare_url(
    diff: Diff, old: dict[str, Any], new: dict[str, Any], complete: bool, both_complete: bool
) -> None:
    def changes(*names: str) -> dict[str, Any]:
        return {name: {"old": old[name], "new": new[name]} for name in names if old[name] != new[name]}

    answered = new["outcome"] in _ANSWERED
    now = new["reason"] or (f"redirects to {new['redirect_to']}" if new["redirect_to"] else None)
    if new["lost"] and not old["lost"] and old["outcome"] in ("ok", "redirect"):
        diff.lost.append({"url": old["url"], "now": now})
    if old["is_page"] == 2 and not answered:
        diff.unchecked.append({"url": old["url"]})
    if old["is_page"] and new["is_page"]:
        if old["is_page"] == new["is_page"] == 1:
            return
        if found := changes(*_FACTS):
            if "text" in found:
                found["text"] = {"old": None, "new": None}  # known only by its hash
            if "indexable" in found:
                found["indexable"] = {when: bool(value) for when, value in found["indexable"].items()}
            diff.changed.append({"url": new["url"], "changes": found})
        if both_complete and old["is_page"] == new["is_page"] and (found := changes(*_large_moves(old, new))):
            diff.moved.append({"url": new["url"], "changes": found})
    elif old["is_page"] == 2 and complete:
        became = now or ("no longer HTML" if answered else "no longer linked")
        diff.removed.append(
            {"url": old["url"], "title": old["title"], "status": new["status"], "now": became}
        )
    elif (
        answered
        and old["outcome"] in _ANSWERED
        and new["is_page"] != 2
        and (found := changes("status", "redirect_to"))
    ):
        diff.changed.append({"url": new["url"], "changes": found})


def _large_moves(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    fewer, more = sorted((old["inlinks"], new["inlinks"]))
    if not fewer or more - fewer >= max(_LARGE_INLINK_MOVE, more * _LARGE_INLINK_SHARE):
        yield "inlinks"
    if None in (old["depth"], new["depth"]) or abs(old["depth"] - new["depth"]) >= _LARGE_DEPTH_MOVE:
        yield "depth"


def _findings_only_in(crawl: Crawl, other: Crawl) -> list[Finding]:
    hosts = crawl.own_hosts | other.own_hosts
    known = {hash(comparable(finding_key(finding, hosts))) for finding in other.findings()}
    unjudged = {
        *_TIMED_CHECKS,
        *(check.id for check in CHECKS.values() if check.needs_whole_site and other.partial),
    }
    return [
        finding
        for finding in crawl.findings()
        if finding.check not in unjudged
        and other.can_judge(urls.without_host(finding.url, hosts))
        and hash(comparable(finding_key(finding, hosts))) not in known
    ]
