"""The numbers and working tables that need every page, gathered in the link checks' pass over the documents."""

import re
from typing import Any

from sitewalk import urls
from sitewalk.audit.subject import Subject
from sitewalk.graph.navigation import Navigation
from sitewalk.graph.pagerank import PageRank
from sitewalk.graph.similarity import Texts
from sitewalk.graph.standing import page_aliases
from sitewalk.messages import LinkRow, Role
from sitewalk.settings import PRODUCT
from sitewalk.store.file import work_table
from sitewalk.store.rows import Source

# For the page checks to query. A head link is a canonical, an hreflang or a refresh, and `page_id` is the page
# that a target stands for.
_WORKING_TABLES = {
    "head_link": "url_id INT, kind TEXT, target_id INT, page_id INT, target, href, text, line",
    "trait": "id INTEGER PRIMARY KEY, noindex, nofollow, forwards, dead_end, text_hash",
    "sitemap_entry": "url_id INT, target_id INT, page_id INT, href, line",
}
_DIRECTIVES_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")


def robots_directives(meta: str, header: str | None) -> set[str]:
    """Those for all crawlers, for Google's or for this one."""
    words = set(re.split(r"[\s,]+", re.sub(r"[\w-]+\s*:\s*[^\s,]*", "", meta))) if meta else set()
    for line in header.lower().split("\n") if header else ():
        agent = "*"
        for part in line.split(","):
            name, colon, rest = map(str.strip, part.partition(":"))
            if colon and re.fullmatch(r"[\w-]+", name) and name not in _DIRECTIVES_WITH_VALUES:
                agent, part = name, rest
            if agent in ("*", "googlebot", PRODUCT):
                words.add(part.strip())
    return words | {"noindex", "nofollow"} if "none" in words else words


class Scores:
    def __init__(self, subject: Subject) -> None:
        self._subject, self._db = subject, subject.db
        db = subject.db
        for table, columns in _WORKING_TABLES.items():
            work_table(db, table, columns)
        subject.page_ids = [url_id for (url_id,) in db.execute("SELECT id FROM site_page ORDER BY position")]
        self._aliases = page_aliases(db)
        (url_count,) = db.execute("SELECT max(id) FROM url").fetchone()
        self._pagerank = PageRank(subject.page_ids, self._aliases, url_count)
        self._navigation = Navigation(db, len(subject.page_ids), self._aliases)
        self._outside = {url_id for (url_id,) in db.execute("SELECT id FROM url WHERE NOT internal")}
        self._dead_ends: set[int] = set()

    def add(self, page: Source) -> None:
        self._pagerank.add(page)
        self._navigation.add(page)
        for target, role in zip(page.targets, page.roles, strict=True):
            if (
                role in Role.CLICKS
                and self._aliases.get(target, target) != page.id
                and target not in self._outside
            ):
                break
        else:
            self._dead_ends.add(page.id)
        rows = [
            self._head_link(page, row)
            for row in page.marked_rows
            if row[LinkRow.KIND] in ("canonical", "refresh")
            or (row[LinkRow.KIND] == "alternate" and row[LinkRow.TEXT])
        ]
        if rows:
            self._db.executemany("INSERT INTO head_link VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def _head_link(self, page: Source, row: list[Any]) -> tuple[Any, ...]:
        slot, href, text, line, kind = row[: LinkRow.REL]
        target_id = page.targets[slot] if isinstance(slot, int) else 0
        return (
            page.id,
            kind,
            target_id,
            self._aliases.get(target_id, target_id),
            page.target_of(row),
            href,
            text,
            line,
        )

    def finish(self) -> None:
        db, subject = self._db, self._subject
        db.execute("CREATE INDEX IF NOT EXISTS temp.head_link_by_page ON head_link (url_id, kind, page_id)")
        for sitemap in map(subject.rows.source, subject.sitemap_ids()):
            entries = (
                (sitemap.targets[row[0]], row)
                for row in sitemap.rows
                if type(row[0]) is int and row[4] == "entry"
            )
            db.executemany(
                "INSERT INTO sitemap_entry VALUES (?, ?, ?, ?, ?)",
                (
                    (sitemap.id, at, self._aliases.get(at, at), row[LinkRow.HREF], row[LinkRow.LINE])
                    for at, row in entries
                ),
            )
        ranks, navigation = self._pagerank.ranks(), self._navigation.inlinks()
        del self._pagerank
        subject.texts = texts = Texts(db, subject.page_ids)
        pages = db.execute(
            "SELECT p.id, p.url, inlinks, robots, robots_header, h.target, h.page_id, "
            "EXISTS (SELECT 1 FROM head_link WHERE url_id = p.id AND kind = 'refresh' AND page_id != p.id) "
            "FROM site_page p LEFT JOIN head_link h ON h.rowid = "
            "(SELECT min(rowid) FROM head_link WHERE url_id = p.id AND kind = 'canonical') ORDER BY position"
        )
        for page, rank, words, text_hash in zip(
            pages, ranks, texts.words.tolist(), texts.hashes.tolist(), strict=True
        ):
            url_id, url, inlinks, meta, header, canonical, canonical_id, forwards = page
            directives = robots_directives(meta, header)
            # A staging copy names the same path on the live host, and still stands for itself.
            defers = canonical_id not in (None, 0, url_id) and not (
                canonical_id in self._outside and _same_path(url, canonical)
            )
            indexable = not ("noindex" in directives or defers or forwards)
            db.execute(
                "INSERT INTO score VALUES (?, ?, ?, ?, ?, ?)",
                (url_id, inlinks - navigation[url_id], rank, words, indexable, canonical),
            )
            db.execute(
                "INSERT INTO trait VALUES (?, ?, ?, ?, ?, ?)",
                (
                    url_id,
                    "noindex" in directives,
                    "nofollow" in directives,
                    forwards,
                    url_id in self._dead_ends,
                    text_hash >> 1,
                ),
            )


def _same_path(url: str, canonical: str) -> bool:
    ours, theirs = (urls.loose(urls.path_and_query(address)) for address in (url, canonical))
    # A folder without --base-url may be meant for any base path.
    return theirs.endswith(ours) if url.startswith(urls.PLACEHOLDER_ORIGIN) else theirs == ours
