"""Checks on what a page says, and on its place among the others."""

import re
from collections.abc import Iterator

from sitewalk.audit.check import Check, Hit, Query, sql
from sitewalk.audit.subject import Subject

# Nobody reads a page that only forwards, a host's error page, or a file that proves who owns the site.
_PAGES = """site_page JOIN trait USING (id) WHERE NOT forwards AND NOT (
    '/' || coalesce(file, '') GLOB '*/[45]0[0-9].html' OR '/' || coalesce(file, '') GLOB '*/404/index.html'
    OR depth IS NULL AND (url GLOB '*/google[0-9a-f]*.html' OR url GLOB '*/yandex_*.html'))"""
_COMPARABLE = f"{_PAGES} AND indexable AND NOT (scripted AND words < :thin_words)"
_FEWEST_WORDS_TO_COMPARE = 30
_SOFT_404_WORDS = 150
_NOT_FOUND = re.compile(
    r"(?:(?:error|oops|sorry|http)\W*)?(?:404\W*(?:error\W*)?)?"
    r"(?:404|(?:(?:the|this|that) )?(?:(?:page|file|product|article|content) )?(?:was )?not found"
    r"|(?:we )?(?:couldn.t|could not|can.t|cannot) find (?:that|this|the) page.{0,30}"
    r"|(?:(?:the|this|that) )?page (?:does not|doesn.t|no longer) exists?|page (?:cannot|can.t|could not) be found"
    r"|seite nicht gefunden|page (?:introuvable|non trouvée)|página no encontrada)(?:\W*404)?\W*",
    re.IGNORECASE,
)


def _pages(condition: str, detail: str) -> Query:
    return sql(
        f"""SELECT id AS url_id, {detail} AS detail, '' AS "group" FROM {_PAGES} AND {condition} ORDER BY position"""
    )


def _repeated(column: str, empty: str, group: str, what: str) -> Query:
    language = "''" if what == "text" else "lower(lang)"  # translations may share a name
    return sql(
        f"""WITH repeated AS MATERIALIZED (
              SELECT {column} AS value, {language} AS language, count(*) AS times, min(position), url AS first_url
              FROM {_COMPARABLE} AND {column} != {empty} GROUP BY {column}, {language} HAVING times > 1)
            SELECT id AS url_id, times || ' pages have this {what}' AS detail, {group} AS "group"
            FROM (SELECT * FROM {_COMPARABLE}) JOIN repeated ON {column} = value AND {language} = language
            ORDER BY position"""
    )


def _soft_404s(subject: Subject) -> Iterator[Hit]:
    query = f"SELECT id, title, heading FROM {_PAGES} AND words < {_SOFT_404_WORDS} ORDER BY position"
    for url_id, title, heading in subject.db.execute(query):
        for text in (heading, *re.split(r" [-|–—·:]+ ", title)):
            # A bare number is as likely a page number, unless it is all that the page says.
            if _NOT_FOUND.fullmatch(text) and (text != "404" or text in (heading, title)):
                yield Hit(url_id, f"it answers 200 but says {text!r}", group="")
                break


def _near_duplicates(subject: Subject) -> Iterator[Hit]:
    # Exact duplicates have their own check, so only the first of each takes part.
    query = f"SELECT id, min(position) FROM {_COMPARABLE} AND words >= {_FEWEST_WORDS_TO_COMPARE} GROUP BY text_hash"
    eligible = {url_id for url_id, _ in subject.db.execute(query, vars(subject.thresholds))}
    ids = subject.page_ids
    among = [number for number, url_id in enumerate(ids) if url_id in eligible]
    firsts: dict[int, int] = {}
    for page, earlier, share in subject.texts.near_duplicates(among, subject.thresholds.similarity):
        first = firsts[page] = firsts.get(earlier, earlier)
        detail = f"about {min(share, 0.99):.0%} of its text is the same as on {subject.urls[ids[earlier]]}"
        yield Hit(ids[page], detail, subject.urls[ids[earlier]], group=f"like {subject.urls[ids[first]]}")


CHECKS = [
    Check(
        "soft-404",
        "warning",
        "Error page that claims success",
        why="It says that nothing was found, but its status is 200, so broken links to it go unnoticed.",
        fix="Answer with status 404, and correct the links that lead here.",
        query=_soft_404s,
    ),
    Check(
        "missing-title",
        "warning",
        "Page without a title",
        why="Tabs, bookmarks and search results show the title.",
        fix="Add a <title> that says what the page is about.",
        query=_pages("title = ''", "'it has no title'"),
    ),
    Check(
        "duplicate-title",
        "warning",
        "Pages with the same title",
        why="Readers cannot tell them apart in tabs or in search results.",
        fix="Give each page a title of its own.",
        query=_repeated("title", "''", """'"' || title || '"'""", "title"),
    ),
    Check(
        "long-title",
        "notice",
        "Long title",
        why="Search results cut it short.",
        fix="Shorten it, or put what matters first.",
        query=_pages(
            "indexable AND length(title) > :title_length",
            "'its title has ' || length(title) || ' characters'",
        ),
    ),
    Check(
        "missing-description",
        "notice",
        "Page without a description",
        why="Search results and link previews show whatever text they happen to pick.",
        fix='Add a sentence or two in <meta name="description">.',
        query=_pages("indexable AND description = ''", "'it has no description'"),
    ),
    Check(
        "duplicate-description",
        "notice",
        "Pages with the same description",
        why="Their search results read alike.",
        fix="Describe each page by itself.",
        query=_repeated("description", "''", """'"' || description || '"'""", "description"),
    ),
    Check(
        "long-description",
        "notice",
        "Long description",
        why="Search results cut it short.",
        fix="Shorten it, or put what matters first.",
        query=_pages(
            "indexable AND length(description) > :description_length",
            "'its description has ' || length(description) || ' characters'",
        ),
    ),
    Check(
        "missing-h1",
        "notice",
        "Page without a main heading",
        why="Screen readers and search engines take the h1 as the page's subject.",
        fix="Mark the main heading as <h1>.",
        query=_pages("h1_count = 0 AND NOT (scripted AND words < :thin_words)", "'it has no h1'"),
    ),
    Check(
        "multiple-h1",
        "notice",
        "Page with several main headings",
        why="It is unclear which of them is the page's subject.",
        fix="Keep one <h1>, and make the others <h2>.",
        query=_pages("h1_count > 1", "'it has ' || h1_count || ' h1 headings'"),
    ),
    Check(
        "missing-lang",
        "notice",
        "Page without a language",
        why="Screen readers need it to pronounce the text, and browsers to offer a translation.",
        fix='Name it on the html element, as in <html lang="en">.',
        query=_pages("lang = ''", "'its html element has no lang'"),
    ),
    Check(
        "missing-viewport",
        "notice",
        "Page not set up for phones",
        why="Without a viewport, phones show the desktop layout in miniature.",
        fix='Add <meta name="viewport" content="width=device-width, initial-scale=1">.',
        query=_pages("NOT has_viewport", "'it has no viewport meta tag'"),
    ),
    Check(
        "thin-page",
        "notice",
        "Page with little text",
        why="Beyond the menus and footers of the site, it gives readers and search engines little to go on.",
        fix="Add to it, merge it into another page, or mark it noindex.",
        query=_pages("indexable AND NOT scripted AND words < :thin_words", "'words of its own: ' || words"),
    ),
    Check(
        "duplicate-content",
        "warning",
        "Pages with the same text",
        why="They compete in search results, and links to them are split.",
        fix="Keep one, and redirect the others to it or name it as their canonical.",
        query=_repeated("text_hash", "0", "'copies of ' || first_url", "text"),
    ),
    Check(
        "near-duplicate",
        "warning",
        "Pages with nearly the same text",
        why="Search engines tend to show only one of them, and maybe not the one that you would choose.",
        fix="Merge them, set them apart, or name one as the canonical.",
        query=_near_duplicates,
    ),
    Check(
        "slow-page",
        "notice",
        "Slow page",
        why="Visitors leave while they wait. The time is that of one download, during the crawl.",
        fix="Cache the page, or find what the server spends the time on.",
        query=_pages("seconds > :slow_seconds", "'it took more than ' || :slow_seconds || ' seconds'"),
    ),
    Check(
        "heavy-page",
        "notice",
        "Very large page",
        why="It is slow to load on a phone, and search engines may read only its beginning.",
        fix="Split it, or move inline data and images into files.",
        query=_pages("size > :heavy_bytes", "printf('its HTML is %.1f MB', size / 1e6)"),
    ),
    Check(
        "orphan-page",
        "warning",
        "Page that nothing links to",
        why="It is in the sitemap or the folder, but visitors cannot find it.",
        fix="Link to it, or remove it.",
        query=_pages(
            """depth IS NULL AND unique_inlinks = 0 AND NOT noindex
               AND (file IS NOT NULL OR id IN (SELECT page_id FROM sitemap_entry))""",
            "'no page links to it'",
        ),
        needs_whole_site=True,
    ),
    Check(
        "unreachable-page",
        "notice",
        "Page that no clicks lead to",
        why="Other pages link to it, but none of them can be reached from the start page.",
        fix="Link to its part of the site.",
        query=_pages("depth IS NULL AND unique_inlinks > 0", "'only unreachable pages link to it'"),
        needs_whole_site=True,
    ),
    Check(
        "dead-end",
        "notice",
        "Page that leads nowhere",
        why="It has no link to the rest of the site, so a visitor who arrives here can only leave.",
        fix="Add the site's navigation, or links to related pages.",
        query=_pages("dead_end AND NOT scripted", "'it links to no other page of the site'"),
    ),
    Check(
        "single-inlink",
        "notice",
        "Page with a single way in",
        why="Only one page links to it, so it is easy to miss, and one edit would make it an orphan.",
        fix="Link to it from related pages.",
        query=_pages("indexable AND unique_inlinks = 1 AND depth > 0", "'only one page links to it'"),
        needs_whole_site=True,
    ),
    Check(
        "deep-page",
        "notice",
        "Page many clicks away",
        why="Few visitors get that far from the start page, and search engines come by less often.",
        fix="Link to it, or to its section, from nearer the start.",
        query=_pages("indexable AND depth > :depth", "'it is ' || depth || ' clicks from the start'"),
        needs_whole_site=True,
    ),
]
