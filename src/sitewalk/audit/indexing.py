"""Checks on what search engines are told: robots rules, canonicals, hreflang and sitemaps."""

import re
from collections.abc import Iterator

from sitewalk.audit.check import Check, Hit, Query, Visitor, links_to, sql
from sitewalk.audit.languages import is_language_code
from sitewalk.audit.subject import Subject
from sitewalk.messages import Rule

_HEAD_LINK = "h.url_id, h.target, h.line, h.href, h.text"


def _blocked_pages(subject: Subject) -> Visitor | None:
    blocked = dict(subject.db.execute("SELECT id, reason FROM site_url WHERE rule = ?", (Rule.ROBOTS,)))
    return links_to(subject.with_redirects(blocked), lambda kind: kind == "anchor")


def _canonicals(subject: Subject) -> Iterator[tuple[int, Hit]]:
    query = f"SELECT target_id, {_HEAD_LINK} FROM head_link h WHERE kind = 'canonical' ORDER BY rowid"
    for target_id, url_id, *link in subject.db.execute(query):
        yield target_id, Hit(url_id, "", *link)


def _broken_canonicals(subject: Subject) -> Iterator[Hit]:
    for target_id, hit in _canonicals(subject):
        if not target_id:
            scheme = (hit.target or "invalid").partition(":")[0]
            yield hit._replace(
                detail="it is not an http or https address",
                group=f"{scheme}{':' * bool(hit.target)} addresses",
            )
        elif reason := subject.unreachable.get(target_id):
            yield hit._replace(detail=reason)


def _redirected_canonicals(subject: Subject) -> Iterator[Hit]:
    for target_id, hit in _canonicals(subject) if subject.moved else ():
        if redirect := subject.moved.get(target_id):
            end = subject.urls[redirect.end or 0]
            yield hit._replace(detail=f"it redirects to {end}", suggestion=end, group="")


def _bad_hreflang_codes(subject: Subject) -> Iterator[Hit]:
    query = f"SELECT {_HEAD_LINK} FROM head_link h WHERE kind = 'alternate' ORDER BY rowid"
    for url_id, target, line, href, code in subject.db.execute(query):
        if not is_language_code(code):
            near = re.sub("(?i)-uk$", "-GB", code.replace("_", "-"))
            suggestion = near if is_language_code(near) else None
            yield Hit(
                url_id, f"{code!r} is not a language code", target, line, href, code, suggestion, group=code
            )


def _sitemap_entries(*, broken: bool) -> Query:
    def run(subject: Subject) -> Iterator[Hit]:
        moved = {url_id: subject.urls[redirect.end or 0] for url_id, redirect in subject.moved.items()}
        details = subject.unreachable if broken else moved
        query = "SELECT url_id, target_id, href, line FROM sitemap_entry ORDER BY rowid"
        for url_id, target_id, href, line in subject.db.execute(query) if details else ():
            if detail := details.get(target_id):
                hit = Hit(url_id, detail, subject.urls[target_id], line, href, group=subject.urls[url_id])
                yield hit if broken else hit._replace(detail=f"it redirects to {detail}", suggestion=detail)

    return run


CHECKS = [
    Check(
        "noindex",
        "notice",
        "Page hidden from search engines",
        why="A noindex rule, in a meta tag or an X-Robots-Tag header, keeps the page out of search results.",
        fix="Remove the rule, unless that is what you want.",
        query=sql(
            """SELECT id AS url_id, 'it says noindex' AS detail, '' AS "group"
               FROM site_page JOIN trait USING (id) WHERE noindex AND NOT forwards ORDER BY position"""
        ),
    ),
    Check(
        "nofollow",
        "notice",
        "Page whose links search engines ignore",
        why="A nofollow rule, in a meta tag or an X-Robots-Tag header, voids every link on the page.",
        fix="Remove the rule, unless that is what you want.",
        query=sql(
            """SELECT id AS url_id, 'it says nofollow' AS detail, '' AS "group"
               FROM site_page JOIN trait USING (id) WHERE nofollow ORDER BY position"""
        ),
    ),
    Check(
        "blocked-by-robots",
        "notice",
        "Link to a page that robots.txt forbids",
        why="Search engines see the link but may not read the page, and sitewalk did not check it.",
        fix="Allow it in robots.txt, unless that is what you want.",
        link_query=_blocked_pages,
    ),
    Check(
        "broken-canonical",
        "error",
        "Broken canonical address",
        why="The page tells search engines that its real address is one that they cannot open.",
        fix='Make <link rel="canonical"> name the published address of a working page.',
        query=_broken_canonicals,
    ),
    Check(
        "redirected-canonical",
        "warning",
        "Canonical address that redirects",
        why="The page names one address as the real one while the server names another.",
        fix="Name the final address.",
        query=_redirected_canonicals,
    ),
    Check(
        "conflicting-canonical",
        "warning",
        "Conflicting canonical addresses",
        why="Search engines disregard canonicals that contradict each other, and choose by themselves.",
        fix="Give the page one canonical, to a page that may be indexed and is its own canonical.",
        query=sql(
            f"""SELECT * FROM (
                  SELECT {_HEAD_LINK}, '' AS "group", CASE
                    WHEN h.target != s.canonical THEN 'the page also names ' || s.canonical
                    WHEN h.page_id = h.url_id THEN NULL
                    WHEN t.noindex THEN 'that page says noindex'
                    WHEN NOT o.indexable AND NOT t.forwards THEN 'that page names ' || o.canonical
                  END AS detail
                  FROM head_link h CROSS JOIN score s ON s.id = h.url_id
                  LEFT JOIN score o ON o.id = h.page_id LEFT JOIN trait t ON t.id = h.page_id
                  WHERE h.kind = 'canonical' ORDER BY h.rowid)
                WHERE detail IS NOT NULL"""
        ),
    ),
    Check(
        "hreflang-no-return",
        "warning",
        "Translation that does not link back",
        why="Search engines disregard an hreflang link unless the other page returns it.",
        fix="List every language version on each of them.",
        query=sql(
            f"""SELECT {_HEAD_LINK}, 'that page has no hreflang link back' AS detail, '' AS "group"
                FROM head_link h CROSS JOIN score s ON s.id = h.page_id CROSS JOIN score own ON own.id = h.url_id
                WHERE kind = 'alternate' AND page_id != url_id AND own.indexable AND NOT EXISTS
                  (SELECT 1 FROM head_link WHERE url_id = h.page_id AND kind = 'alternate' AND page_id = h.url_id)
                ORDER BY h.rowid"""
        ),
    ),
    Check(
        "hreflang-bad-code",
        "warning",
        "Invalid language code",
        why="Search engines disregard an hreflang link whose code they do not know.",
        fix="Use a language code with an optional region, such as en, en-GB or ja, or x-default.",
        query=_bad_hreflang_codes,
    ),
    Check(
        "bad-sitemap",
        "warning",
        "Unreadable sitemap",
        why="Search engines miss the pages that it should tell them about.",
        fix="Regenerate the sitemap, or stop naming it in robots.txt or the sitemap index.",
        query=sql(
            """SELECT s.id AS url_id, url AS "group", coalesce(problem, reason, 'it is not a sitemap') AS detail
               FROM sitemap s JOIN url u ON u.id = s.id JOIN visit v ON v.id = answer_id
               LEFT JOIN document d ON d.id = answer_id
               WHERE problem IS NOT NULL AND (named OR coalesce(content_type, '') != 'text/html')
                  OR named AND kind IS NOT 'sitemap' AND outcome IN ('ok', 'broken')
               ORDER BY url"""
        ),
    ),
    Check(
        "sitemap-broken",
        "error",
        "Broken address in the sitemap",
        why="The sitemap sends search engines to a page that is not there.",
        fix="Remove the entry, or restore the page.",
        query=_sitemap_entries(broken=True),
    ),
    Check(
        "sitemap-redirect",
        "warning",
        "Redirect in the sitemap",
        why="A sitemap should hold the addresses that you want to see in search results.",
        fix="List the final address.",
        query=_sitemap_entries(broken=False),
    ),
    Check(
        "sitemap-noindex",
        "warning",
        "Hidden page in the sitemap",
        why="The sitemap asks for a page to be indexed, and the page asks not to be.",
        fix="Remove the entry, or the page's noindex rule.",
        query=sql(
            """SELECT url_id, t.url AS target, line, href, 'that page says noindex' AS detail, s.url AS "group"
               FROM sitemap_entry e CROSS JOIN trait ON trait.id = page_id
               CROSS JOIN url t ON t.id = target_id CROSS JOIN url s ON s.id = url_id
               WHERE noindex ORDER BY e.rowid"""
        ),
    ),
    Check(
        "missing-from-sitemap",
        "notice",
        "Page missing from the sitemap",
        why="The site has a sitemap, but search engines can find this page only through links.",
        fix="Add it to the sitemap.",
        query=sql(
            """SELECT id AS url_id, 'no sitemap lists it' AS detail, '' AS "group" FROM site_page
               WHERE EXISTS (SELECT 1 FROM sitemap_entry JOIN score ON score.id = page_id)
                 AND indexable AND id NOT IN (SELECT page_id FROM sitemap_entry) ORDER BY position"""
        ),
        needs_whole_site=True,
    ),
]
