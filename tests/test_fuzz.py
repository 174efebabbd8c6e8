"""Seeded fuzzing of the parsing that the project does itself."""

import contextlib

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sitewalk
from sitewalk import UsageError, urls
from sitewalk.extract.css import css_references
from sitewalk.extract.fields import Fields
from sitewalk.extract.page import read_page
from sitewalk.extract.sitemap import read_sitemap
from sitewalk.fetch.transfer import Transfer
from sitewalk.messages import Job, Outcome, Purpose, Visit
from sitewalk.schedule.robots import Robots
from sitewalk.schedule.traps import NO_TRAIL, Traps
from sitewalk.targets import read_url_list

URL = "http://h/a/b/c?q"


def soup(*pieces, most=25):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


ADDRESSES = soup(
    *"/\\.?# \t\n:@&a%é[\x01",
    "../",
    "..",
    "./",
    "//",
    "http:",
    "http://",
    "https://",
    "%2e",
    "utm_a=",
    most=7,
)


@given(
    st.lists(ADDRESSES, max_size=5),
    st.sampled_from([URL, "http://h/a/b/d", "https://h/", "http://h/a//b/?x/y"]),
)
def test_cached_resolving_equals_plain_resolving(hrefs, base):
    html = "".join(f'<a href="{href.replace("&", "&amp;")}">x</a>' for href in hrefs)
    document = read_page(base, html, "utf-8", {}, Fields(), False)
    targets = document.targets.decode().split()
    found = [targets[row[0]] if isinstance(row[0], int) else row[0] for row in orjson.loads(document.links)]
    assert found == [urls.resolve(base, href or "#") for href in hrefs]
    assert len(Traps(1).screen(base, 0, NO_TRAIL, targets, targets)) == len(targets)


MARKUP = soup(
    *"<>\"'= ,;#\0\n&x", "<a href=", "<a rel=nofollow ", "<img srcset=", "<base href=", "<link ", "rel=", "href=",
    "</a>", "<meta http-equiv=refresh content=", "0;url=", "<svg>", "<noscript>", "<template>", "<style>",
    "style=", "url(", "<h1>", "<p>", "<main>", "<table>",
    "<frameset>", "<title>", "<script>", "data:", "http://[", "&#xD800;", "日",
)  # fmt: skip


@given(MARKUP, MARKUP, st.sampled_from(["utf-8", "cp1252", "cp932"]))
def test_any_page_can_be_read(html, header, encoding):
    document = read_page(URL, html, encoding, {"link": header, "refresh": header}, Fields(), False)
    counts, rows = orjson.loads(document.counts), orjson.loads(document.links)
    assert len(document.targets.split()) == len(document.roles) == len(counts)
    assert min(counts, default=0) >= 0 and sum(counts) <= len(rows) == document.link_count


@given(soup(*"\"'();\\\n a", "url(", "@import", "/*", "*/", "image-set(", "type(", "\\d800", "\\110000"))
def test_any_css_can_be_read(css):
    assert all(
        found.href.encode() and 1 <= found.line <= css.count("\n") + 1
        for found in css_references(css, 1, "css")
    )


@pytest.mark.parametrize("piece", ["url(", "url( ", 'url("', "/*", '"\\', "@import ", "url(\\"])
def test_long_broken_css_takes_linear_time(piece):
    """It would take hours otherwise, and run into the limit on each test."""
    assert css_references("url(a)" + piece * 200_000, 1, "css")[0].href == "a"


@given(
    soup(
        *"<>&;\n\0é",
        "<urlset>",
        "<url>",
        "<loc>",
        "</loc>",
        "</url>",
        "</urlset>",
        "http://h/",
        "<![CDATA[",
        "]]>",
        "<?xml ",
        "?>",
        "<!--x-->",
    )
)
def test_any_sitemap_gives_entries_or_a_problem(body):
    document = read_sitemap(URL, None, body.encode())
    assert document.problem or document.link_count or "</urlset>" in body


@given(
    soup(
        *"\n\r:*$%#/[ é",
        "User-agent:",
        "sitewalk",
        "Disallow:",
        "Allow:",
        "Crawl-delay:",
        "1e999",
        "nan",
        "Sitemap:",
        "//[",
    )
)
def test_any_robots_txt_can_be_read(text):
    robots = Robots(Outcome(Purpose.ROBOTS, Visit(200), robots=text))
    assert robots.allows("http://h/robots.txt") and 0 <= robots.delay < 1e300
    assert robots.allows(URL) or "Disallow" in text


HEADERS = soup(
    *"\r\n:,; \xff²/9", "\r\n", "Location:", "Retry-After:", "Content-Length:", "Content-Type:", "Date:", "text/html",
    "Mon, 01 Jan ", "99999999999", " 00:00:00 GMT", "http://[",
)  # fmt: skip


@given(st.sampled_from([200, 302, 429, 503]), HEADERS, st.sampled_from(Purpose))
def test_any_headers_give_a_verdict(status, headers, purpose):
    transfer = Transfer(Job(1, URL, purpose), 100, head=False, decode=True)
    transfer.header_lines.append(f"HTTP/1.1 {status} X\r\n{headers}\r\n\r\n".encode("latin-1"))
    transfer.write(b"<p>body")
    outcome, reason = transfer.response(0, "").visit.verdict(purpose)
    assert (outcome in ("ok", "redirect")) == (reason is None)


@given(soup(*',;\t"\n\r |#/\0é', "http://h/", "URL", "a.com", "http://["))
def test_any_url_list_gives_urls_or_a_clear_error(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "list"
    path.write_bytes(text.encode())
    with contextlib.suppress(UsageError):
        assert all(url == urls.absolute(url) for url in read_url_list(str(path), URL))


@pytest.mark.parametrize(
    "html",
    ["<main><p></p>" * 50_000, "".join(f'<a href="#x{n}" id="y{n}">x</a>' for n in range(50_000))],
    ids=["nested mains", "dead anchors"],
)
def test_a_huge_odd_page_takes_linear_time(tmp_path, html):
    (tmp_path / "index.html").write_text(html)
    assert sum(f.check == "missing-anchor" for f in sitewalk.crawl(tmp_path).findings()) == html.count("#")
