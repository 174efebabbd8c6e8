"""Where each URL stands in the site: which page it is or leads to, its inlinks and its depth."""

import sqlite3
from array import array
from collections import deque

import orjson

from sitewalk import urls
from sitewalk.messages import Role


def derive_standing(db: sqlite3.Connection, start_id: int | None) -> None:
    """Fill the empty `standing` table."""
    (size,) = db.execute("SELECT coalesce(max(id), 0) + 1 FROM url").fetchone()
    is_page = bytearray(size)
    for (url_id,) in db.execute("SELECT id FROM source WHERE kind = 'page'"):
        is_page[url_id] = True
    same_as = _other_spellings(db)
    redirects = dict(db.execute("SELECT id, redirect_id FROM site_url WHERE redirect_id IS NOT NULL"))
    leads_to = _redirect_ends(redirects)
    aliases = same_as | {
        url_id: same_as.get(end, end) for url_id, end in leads_to.items() if end and is_page[end]
    }
    inlinks, unique = _inlinks(db, size, same_as, aliases)
    depth, via = _depths(db, size, start_id, redirects, is_page)
    for spelling, page in same_as.items():  # a later spelling may be the one that is nearer by clicks
        if depth[spelling] >= 0 and not 0 <= depth[page] <= depth[spelling]:
            depth[page], via[page] = depth[spelling], via[spelling]
    ids = array("i", (url_id for (url_id,) in db.execute("SELECT id FROM url WHERE +position IS NOT NULL")))
    db.executemany(
        "INSERT INTO standing VALUES (?, nullif(?, 0), nullif(?, 0), nullif(?, -1), nullif(?, 0), ?, ?)",
        ((i, same_as.get(i, 0), leads_to.get(i, 0), depth[i], via[i], inlinks[i], unique[i]) for i in ids),
    )


def _other_spellings(db: sqlite3.Connection) -> dict[int, int]:
    first: dict[tuple[int, str], int] = {}
    same_as = {}
    for url_id, url, identity, file in db.execute(
        "SELECT id, url, identity, file FROM site_page "
        "WHERE identity IN (SELECT identity FROM page GROUP BY identity HAVING count(*) > 1) ORDER BY position"
    ):
        if (page := first.setdefault((identity, file or urls.spelling(url)), url_id)) != url_id:
            same_as[url_id] = page
    return same_as


def _redirect_ends(redirects: dict[int, int]) -> dict[int, int]:
    """The URL at which each redirect stops, or 0 if it never does."""
    ends: dict[int, int] = {}
    for url_id in redirects:
        chain = set()
        while url_id in redirects and url_id not in ends and url_id not in chain:
            chain.add(url_id)
            url_id = redirects[url_id]
        ends.update(dict.fromkeys(chain, 0 if url_id in chain else ends.get(url_id, url_id)))
    return ends


def _inlinks(
    db: sqlite3.Connection, size: int, same_as: dict[int, int], aliases: dict[int, int]
) -> tuple[list[int], list[int]]:
    inlinks, unique = [0] * size, [0] * size
    last_source = [0] * size  # so that a page counts once, by however many spellings it links
    for source, targets, counts in db.execute("SELECT id, targets, counts FROM source WHERE kind = 'page'"):
        if source in same_as:
            continue
        last_source[source] = source
        for target, count in zip(orjson.loads(targets), orjson.loads(counts), strict=True):
            while count:  # once for the URL itself, and once more if it stands for a page
                inlinks[target] += count
                if last_source[target] != source:
                    last_source[target] = source
                    unique[target] += 1
                if target not in aliases:
                    break
                target = aliases[target]
    return inlinks, unique


def _depths(
    db: sqlite3.Connection, size: int, start_id: int | None, redirects: dict[int, int], is_page: bytearray
) -> tuple[list[int], list[int]]:
    depth, via = [-1] * size, [0] * size
    queue: deque[int] = deque()
    # Pages that only a <link> leads to are counted too, but such a link never shortens a path of clicks.
    related: deque[tuple[int, int]] = deque()

    def reach(url_id: int | None, clicks: int, source: int) -> None:
        while url_id and depth[url_id] < 0:
            depth[url_id], via[url_id] = clicks, source
            if is_page[url_id]:
                queue.append(url_id)
            url_id = redirects.get(url_id)

    reach(start_id, 0, 0)
    while queue or related:
        if not queue:
            nearest = depth[related[0][0]]
            while related and depth[related[0][0]] == nearest:
                source, target = related.popleft()
                reach(target, nearest + 1, source)
            continue
        source = queue.popleft()
        targets, roles = db.execute("SELECT targets, roles FROM document WHERE id = ?", (source,)).fetchone()
        for target, role in zip(orjson.loads(targets), roles, strict=True):
            if depth[target] < 0:
                if role in Role.CLICKS:
                    reach(target, depth[source] + 1, source)
                elif role == Role.RELATED:
                    related.append((source, target))
    return depth, via


def page_aliases(db: sqlite3.Connection) -> dict[int, int]:
    """The page that each redirect and each other spelling stands for."""
    return dict(
        db.execute(
            "SELECT s.id, coalesce(e.same_as, e.id) FROM standing s "
            "CROSS JOIN source e ON e.id = coalesce(s.leads_to, s.same_as) "
            "WHERE coalesce(s.leads_to, s.same_as) IS NOT NULL AND e.kind = 'page'"
        )
    )


def click_path(db: sqlite3.Connection, url_id: int) -> list[str]:
    """From the start page to this URL by the fewest clicks. Empty if no link leads there."""
    path = []
    while url_id and (
        row := db.execute(
            "SELECT url, via FROM url JOIN standing USING (id) WHERE id = ? AND depth IS NOT NULL", (url_id,)
        ).fetchone()
    ):
        url, url_id = row
        path.append(url)
    return path[::-1]


def aliases_of(db: sqlite3.Connection, page_id: int) -> list[int]:
    return [alias for alias, page in page_aliases(db).items() if page == page_id]
