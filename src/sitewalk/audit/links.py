"""Checks on links and assets."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from urllib.parse import quote, unquote

from sitewalk import urls
from sitewalk.audit.check import Check, Hit, Visitor, link_hit, links_to
from sitewalk.audit.subject import Subject, is_local
from sitewalk.audit.suggestions import Suggester
from sitewalk.messages import LinkRow
from sitewalk.store.rows import Source, kind_of

ASSET_KINDS = frozenset({"image", "script", "style", "media", "font"})
_FRAGMENT_SAFE = "!#$%&'()*+,/:;=?@[\\]^{|}"


def _is_reference(kind: str) -> bool:
    """Canonicals have checks of their own, and a GET says nothing about a form."""
    return kind not in ("canonical", "form", "pingback")


def _is_link(kind: str) -> bool:
    return _is_reference(kind) and kind not in ASSET_KINDS


def _broken_links(subject: Subject) -> Visitor | None:
    def is_doubtful(target: int, kind: str) -> bool:
        """A login may be all that it takes, and a <link> may name an interface that is not for browsers."""
        status = subject.statuses[target]
        return status in (401, 405) or (status in (400, 403, 406) and kind in ("link", "alternate"))

    return links_to(subject.broken, _is_link, Suggester(subject).for_broken, is_doubtful)


def _broken_without_link(subject: Subject) -> Iterator[Hit]:
    given = {subject.meta["start"], *subject.meta["listed"]}
    for url_id, reason in sorted(
        (subject.broken | subject.loops).items(), key=lambda item: subject.urls[item[0]]
    ):
        if (url := subject.urls[url_id]) in given:
            yield Hit(url_id, reason, url)


def _missing_anchors(subject: Subject) -> Visitor:
    suggester = Suggester(subject)

    @lru_cache(20_000)
    def page_behind(url_id: int) -> tuple[int, frozenset[str] | None]:
        if redirect := subject.redirects.get(url_id):
            if redirect.sets_fragment or redirect.end is None:
                return url_id, None
            url_id = redirect.end
        return url_id, subject.anchors(url_id)

    @lru_cache(1000)
    def forwards_to(page_id: int) -> int:
        """Where its meta refresh leads, or 0. Such a page usually has a script that passes the fragment on."""
        page = subject.rows.source(page_id)
        slots = (row[0] for row in page.marked_rows if kind_of(row) == "refresh" and type(row[0]) is int)
        return next((page.targets[slot] for slot in slots), 0)

    def is_doubtful(page_id: int) -> bool:
        (scripted,) = subject.db.execute("SELECT scripted FROM page WHERE id = ?", (page_id,)).fetchone()
        return bool(scripted or forwards_to(page_id))

    def visit(source: Source) -> Iterator[Hit]:
        if b"#" not in source.packed_rows:
            return
        targets = source.targets
        for row in [row for row in source.rows if "#" in row[1] and type(row[0]) is int]:
            page_id, anchors = page_behind(targets[row[0]])
            if anchors is None or row[1].partition("#")[2] in anchors or kind_of(row) != "anchor":
                continue
            # HTML's "indicated part": as the URL parser leaves it, then percent-decoded, then "top".
            written = re.sub(r"[\t\n\r]", "", urls.fragment(row[LinkRow.HREF]) or "").partition(":~:")[0]
            name = unquote(written)
            found = (
                name in anchors or quote(written, _FRAGMENT_SAFE) in anchors or name.lower() in ("", "top")
            )
            is_route = name.startswith(("!", "/"))  # of a single-page app
            if not (found or is_route or name in (subject.anchors(forwards_to(page_id)) or ())):
                near = suggester.for_fragment(page_id, name)
                yield link_hit(
                    source,
                    row,
                    f"no element has the id {name!r}",
                    suggestion=near and row[LinkRow.HREF].partition("#")[0] + near,
                    fragment=f"#{written[:200]}",
                    doubtful="=" in name or is_doubtful(page_id),  # "#tab=2" is for a script to read
                )

    return visit


def _invalid_links(subject: Subject) -> Visitor:
    return lambda source: [
        link_hit(source, row, "no browser can read this address", group=row[LinkRow.HREF][:200])
        for row in (source.rows if source.invalid_count else ())
        if row[0] is None and _is_reference(kind_of(row))
    ]


def _links_to_redirects(subject: Subject, chains: bool) -> Visitor | None:
    details = {
        url_id: f"{hops} redirect{'s' * (hops > 1)} to {subject.urls[end or 0]}"
        for url_id, (hops, end, _) in subject.moved.items()
        if (hops > 1) == chains
    }
    return links_to(details, _is_reference, Suggester(subject).for_redirect)


def _local_links(subject: Subject) -> Visitor:
    to_localhost = links_to(subject.local, _is_reference)

    def visit(source: Source) -> Iterator[Hit]:
        yield from to_localhost(source) if to_localhost else ()
        for row in source.rows if re.search(rb'\["(?:file|[a-z]):', source.packed_rows) else ():
            if isinstance(row[0], str) and re.match("(file|[a-z]):", row[0]) and _is_reference(kind_of(row)):
                yield link_hit(source, row, "it leads to the reader's own disk", group="file: addresses")

    return visit


def _mixed_content(subject: Subject) -> Visitor | None:
    if not subject.db.execute("SELECT 1 FROM source WHERE url GLOB 'https:*'").fetchone():
        return None
    insecure = subject.db.execute("SELECT id, url FROM site_url WHERE url GLOB 'http:*'")
    details = {url_id: "loaded over http by an https page" for url_id, url in insecure if not is_local(url)}
    visit = links_to(
        details,
        lambda kind: kind in ASSET_KINDS or kind in ("frame", "form"),
        lambda source, row: (source.target_of(row) or "").replace("http:", "https:", 1),
    )
    return visit and (lambda source: visit(source) if source.url.startswith("https:") else ())


def _links_without_text(subject: Subject) -> Visitor:
    return lambda source: [
        link_hit(source, row, "the link has no text, alt or label", group="")
        for row, after in pairwise([*source.rows, []] if b",null," in source.packed_rows else ())
        if row[LinkRow.TEXT] is None
        and kind_of(row) == "anchor"
        and not row[LinkRow.HREF].startswith("#")
        # The parser leaves an empty twin before a link that was nested in another.
        and not (after and after[LinkRow.HREF] == row[LinkRow.HREF] and after[LinkRow.TEXT])
    ]


def _images_without_alt(subject: Subject) -> Visitor:
    return lambda source: [
        link_hit(source, row, "the image has no alt attribute", group="")
        for row in (source.marked_rows if b",null," in source.packed_rows else ())
        if row[LinkRow.TEXT] is None and row[LinkRow.MARKUP] == "img src"
    ]


CHECKS = [
    Check(
        "broken-link",
        "error",
        "Broken link",
        why="Whoever follows it, a visitor or a search engine, gets an error instead of a page.",
        fix="Correct or remove the link, or redirect the old address to the page that replaced it.",
        link_query=_broken_links,
        quick=True,
    ),
    Check(
        "broken-asset",
        "error",
        "Missing image, script or style",
        why="The page looks wrong or stops working without it.",
        fix="Restore the file, or correct or remove the reference.",
        link_query=lambda subject: links_to(
            subject.broken, ASSET_KINDS.__contains__, Suggester(subject).for_broken
        ),
        quick=True,
    ),
    Check(
        "broken-url",
        "error",
        "Broken start address",
        why="An address from --urls, or a folder's home page, gives an error.",
        fix="Restore the page, or redirect the address to the one that replaced it.",
        query=_broken_without_link,
        quick=True,
    ),
    Check(
        "missing-anchor",
        "error",
        "Link to a missing section",
        why="The link opens the top of the page instead of the part that it promises. "
        "This is only a warning where scripts build the page, since they may add the section.",
        fix="Correct the part after the #, or give the section that id.",
        link_query=_missing_anchors,
    ),
    Check(
        "invalid-link",
        "error",
        "Invalid link",
        why="It is not an address at all, so clicking it leads nowhere.",
        fix="Correct the address. Often it is a placeholder that was never filled in.",
        link_query=_invalid_links,
        quick=True,
    ),
    Check(
        "redirect-loop",
        "error",
        "Endless redirect",
        why="The browser is sent from address to address until it gives up.",
        fix="Correct the server's redirect rules, so that they end at a page.",
        link_query=lambda subject: links_to(subject.loops, _is_reference),
        quick=True,
    ),
    Check(
        "redirect-chain",
        "warning",
        "Link through several redirects",
        why="Each redirect adds a wait, and search engines stop following long chains.",
        fix="Link to the final address, and make the first redirect lead straight to it.",
        link_query=lambda subject: _links_to_redirects(subject, chains=True),
    ),
    Check(
        "link-to-redirect",
        "notice",
        "Link to a redirect",
        why="It works, but costs a wait, and breaks when the redirect is removed.",
        fix="Link to the final address.",
        link_query=lambda subject: _links_to_redirects(subject, chains=False),
    ),
    Check(
        "unverified-link",
        "notice",
        "Link that could not be checked",
        why="The server turned the crawler away, or its answer was beyond a limit. The link may well work.",
        fix="Try it in a browser.",
        link_query=lambda subject: links_to(subject.unverified, _is_reference),
    ),
    Check(
        "local-link",
        "warning",
        "Link to localhost or a local file",
        why="It worked on the author's computer, and leads nowhere on a visitor's.",
        fix="Use the published address.",
        link_query=_local_links,
    ),
    Check(
        "mixed-content",
        "warning",
        "Insecure content on a secure page",
        why="Browsers block scripts, styles and frames that an https page loads over http, and warn about forms.",
        fix="Load it over https.",
        link_query=_mixed_content,
    ),
    Check(
        "link-without-text",
        "warning",
        "Link without text",
        why="A screen reader cannot say where the link leads.",
        fix="Give it text, an aria-label, or an image with alt text.",
        link_query=_links_without_text,
    ),
    Check(
        "missing-alt",
        "warning",
        "Image without alt text",
        why="People who cannot see the image, and search engines, learn nothing of what it shows.",
        fix='Describe it in an alt attribute, or write alt="" if it is decoration.',
        link_query=_images_without_alt,
    ),
]
