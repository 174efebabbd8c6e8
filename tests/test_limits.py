"""Every crawl ends, and says which limit it met."""

import itertools
import re
import time
import uuid
import zlib
from urllib.parse import parse_qsl, urlsplit

import pytest
from support import Reply, links, redirect, run, text

import sitewalk


def drip(chunk, pause):
    for _ in range(2000):
        yield chunk
        time.sleep(pause)


def test_endless_answers(serve):
    site = serve(
        {
            "/": links("drip", "radio"),
            "/drip": lambda request: Reply(drip(b"<p>", 0.01)),
            "/radio": lambda request: Reply(drip(b"x" * 4000, 0.01), type="audio/mpeg"),
        }
    )
    found = site.urls(sitewalk.crawl(site.url, timeout=1, retries=0))
    assert (found["/drip"].outcome, found["/drip"].reason, found["/radio"].outcome) == (
        "broken",
        "timeout",
        "ok",
    )


def test_a_small_gzip_that_inflates_to_gigabytes(serve):
    packer = zlib.compressobj(wbits=31)
    first, more = (packer.compress(b" " * 10_000_000) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    site = serve(
        {"/": links("bomb"), "/bomb": Reply(first + more * 400, headers={"Content-Encoding": "gzip"})}
    )
    assert site.urls(sitewalk.crawl(site.url))["/bomb"].reason == "too large: over 32 MB (--max-body)"


def test_endless_redirects_and_long_urls(serve):
    site = serve(
        {"/": links("/0", "/" + "x" * 5000)}, lambda request: redirect(f"/{int(request.path[1:]) + 1}")
    )
    crawl = sitewalk.crawl(site.url)
    assert len(site.paths) == 22
    assert {url.reason for url in crawl.urls() if url.outcome == "skipped"} == {
        "more than 20 redirects in a row",
        "longer than --max-url-length 4096",
    }
    assert "redirect-loop" in {finding.check for finding in crawl.findings()}


def nesting(request):
    return f"<title>{request.path}</title>" + links(*(f"s{n}/" for n in range(8)))


def calendar(request):
    year, month = map(int, re.findall(r"\d+", request.path)[:2] or (2020, 1))
    months = [divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1)]
    hrefs = [f"/events/{y}/{m + 1:02}/" for y, m in months] + [
        f"/events/{year}/{month:02}/{day}" for day in range(1, 29)
    ]
    return f"<h1>{request.path}</h1>No events." + links(*hrefs)


def facets(request):
    chosen = dict(parse_qsl(urlsplit(request.path).query))
    choices = (chosen | {name: value} for name in "abcdef" for value in "12345")
    return request.path + links(*("/shop?" + "&".join(map("=".join, choice.items())) for choice in choices))


def sessions(request):
    return "".join(f'<a href="/p{n}?sid={uuid.uuid4().hex}">{n}</a>' for n in range(10))


def sessions_in_the_path(request):
    return "".join(f'<a href="/p{n};jsessionid={uuid.uuid4().hex}">{n}</a>' for n in range(10))


def sessions_with_a_clock(request):
    return sessions(request) + f"Generated in {time.monotonic() % 1:.5f} seconds"


def facets_in_a_list(request):
    chosen = set(filter(None, request.path.partition("=")[2].split(",")))
    return request.path + links(
        *("/shop?color=" + ",".join(sorted(chosen | {c})) for c in "abcdefghijklmnopqrst")
    )


def facets_in_the_path(request):
    chosen = set(filter(None, request.path.split("/")))
    return request.path + links(
        *("/" + "/".join(sorted(chosen | {f"f-{c}"})) for c in "abcdefghijklmnopqrst")
    )


def calendar_by_timestamp(request):
    now = int(request.path.partition("=")[2] or 1_700_000_000)
    return f"No events at {now}." + links(*(f"/events?t={now + days * 86400}" for days in (-7, -1, 1, 7)))


def past_the_last_page(request):
    return f'{request.path}: no results. <a href="/list?page={int(request.path.partition("=")[2] or 0) + 1}">Next</a>'


TRAPS = [
    nesting,
    calendar,
    calendar_by_timestamp,
    past_the_last_page,
    facets,
    facets_in_a_list,
    facets_in_the_path,
]
TRAPS += [sessions, sessions_in_the_path, sessions_with_a_clock]


def test_a_trap_ends_with_default_flags(serve):
    site = serve({}, nesting)
    assert "trap: " in run(site.url, "-q").stdout and len(site.log) < 5000


@pytest.mark.parametrize("trap", TRAPS)
def test_traps_end_and_name_an_exclude_that_works(serve, trap):
    site = serve({}, trap)
    done = run(site.url, "-q", "--trap-limit", 100, "--max-pages", 4000)
    patterns = re.findall(r"trap: .*--exclude '(.*)' avoids it", done.stdout)
    assert patterns and "--max-pages" not in done.stdout
    assert not sitewalk.crawl(site.url, exclude=patterns, trap_limit=100).partial


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("/rates/{}-01-01", "Rate: 1.{}"),
        ("/photo?id={}", "<title>Photo {}</title>"),
        ("/comic?n={}", "<img src='data:,{}'>"),
    ],
)
def test_pages_that_differ_only_a_little_are_no_trap(serve, path, page):
    routes = {
        path.format(n): page.format(n) + f"<a href={path.format(n + 1)}>Next</a>" for n in range(2000, 2060)
    }
    site = serve(routes | {"/": links(path.format(2000))})
    assert not sitewalk.crawl(site.url, trap_limit=20).partial


def test_html_in_place_of_assets_makes_no_pages(serve):
    site = serve({}, "<link rel=index href=all><img src=img/a.png><script src=js/a.js></script>")
    assert list(site.pages(sitewalk.crawl(site.url, max_pages=1))) == ["/"]
    assert set(site.paths) == {"/", "/img/a.png", "/js/a.js"}


def test_a_trap_gives_the_same_tables_at_any_concurrency(serve):
    site = serve({}, nesting)
    first, second = (list(sitewalk.crawl(site.url, concurrency=n, trap_limit=150).urls()) for n in (1, 16))
    assert first == second


@pytest.mark.parametrize(
    "paths",
    [
        [f"/item?id={n}" for n in range(200)],
        [f"/topic?t={topic}&start={start}" for topic in range(40) for start in range(5)],
        [f"/{year}/{month:02}/" for year in range(2000, 2015) for month in range(1, 13)],
        [f"/{a}/{b}/{c}/" for a, b, c in itertools.product("abcdef", repeat=3)],
    ],
    ids=["ids", "forum", "archive", "tree"],
)
def test_large_finite_sites_are_no_trap(serve, paths):
    def page(number):
        return "".join("klmnopqrst"[int(digit)] for digit in str(number)) + links(
            *paths[number + 1 : number + 3]
        )

    site = serve({"/": links(paths[0])} | {path: page(number) for number, path in enumerate(paths)}, text(""))
    assert len(sitewalk.crawl(site.url, trap_limit=20).link_counts()) == len(paths) + 1


def test_a_tree_with_the_same_names_at_every_level_is_no_trap(serve):
    site = serve(
        {}, lambda request: request.path + links("a/", "b/", "c/", "d/") * (request.path.count("/") < 6)
    )
    crawl = sitewalk.crawl(site.url, trap_limit=50)
    assert len(crawl.link_counts()) == len(site.paths) == 1365
