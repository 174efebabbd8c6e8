"""What a crawl finds, counts and requests."""

import random
from collections import Counter, deque

import pytest
from support import HANG_UP, Reply, links, redirect, run, sitemap, tables, text, wait_until

import sitewalk


def test_counts_follow_the_definitions(serve):
    site = serve(
        {
            "/": links("/a", "/a", "/a#part", "/old", "/", "#top", "/#top", "/gone", "/doc.pdf"),
            "/a": links("/a", "/b?utm_source=x") + '<map><area href="/b"></map><link rel=next href="/b">',
            "/b": "<p>b",
            "/old": redirect("/a", 301),
            "/doc.pdf": text("%PDF", "application/pdf"),
        }
    )
    crawl = sitewalk.crawl(site.url)
    assert [(site.short(url), count) for url, count in crawl.link_counts().items()] == [
        ("/a", 5),
        ("/b", 2),
        ("/", 1),
    ]
    assert {
        path: (u.outcome, u.inlinks, u.unique_inlinks, u.depth) for path, u in site.urls(crawl).items()
    } == {
        "/": ("ok", 1, 0, 0),
        "/a": ("ok", 5, 1, 1),
        "/old": ("redirect", 1, 1, 1),
        "/gone": ("broken", 1, 1, 1),
        "/doc.pdf": ("ok", 1, 1, 1),
        "/b": ("ok", 2, 1, 2),
    }
    assert set(Counter(site.paths).values()) == {1}
    assert all(
        "sitewalk/" in r.headers["User-Agent"] and "text/html" in r.headers["Accept"] for r in site.log
    )


def test_page_data_is_what_a_reader_sees(serve):
    html = """<title> The\n title </title><noscript><p>Turn scripts on</p></noscript><p>Banner</p>
        <svg><title>icon</title></svg><h2>Second</h2>
        <h1>Fast<br>tea<script>x()</script> <a class="headerlink" href="#t">¶</a></h1>
        <main><p> </p><p>One <b>t</b>wo<style>p{}</style></p></main>
        <a href="b"><div>Card</div><div>text</div></a> <a href="mailto:a@example.com">mail</a>
        <a href="b#x"><img src="i.png" alt="Logo" srcset="big.png 2x"></a><img src="i.png">"""
    site = serve({"/": html})
    crawl = sitewalk.crawl(site.url)
    page = site.pages(crawl)["/"]
    assert (page.title, page.heading, page.first_paragraph) == ("The title", "Fast tea", "One two")
    assert page.outgoing_links == [site.url, site.url + "b", site.url + "b"]
    assert page.image_urls == [site.url + "i.png"] * 2
    assert [
        (site.short(a.target), a.href, a.fragment, a.text, a.line)
        for a in crawl.links()
        if a.kind == "anchor"
    ] == [
        ("/", "#t", "t", "¶", 4),
        ("/b", "b", None, "Card text", 6),
        ("mailto:a@example.com", "mailto:a@example.com", None, "mail", 6),
        ("/b", "b#x", "x", "Logo", 7),
    ]


@pytest.mark.parametrize(
    ("html", "heading"),
    [
        ("<h3>c</h3><h2>b</h2>", "b"),
        ("<h3>c</h3>", ""),
        ("<div hidden><h1>a</h1></div><h1>b</h1>", "b"),
        ('<h1><a class="header-anchor" href="#a">All</a></h1>', "All"),
    ],
)
def test_heading(serve, html, heading):
    assert next(sitewalk.crawl(serve({"/": html}).url).pages()).heading == heading


def test_spellings_of_one_page_count_once(serve):
    def same(nonce):
        return f"<title>A</title><script>n={nonce}</script>" + links("/b")

    site = serve(
        {"/": links("/a", "/a/", "/A/index.html", "/a?p=2", "/copy"), "/a?p=2": "other", "/b": "b"}
        | {path: same(n) for n, path in enumerate(["/a", "/a/", "/A/index.html", "/copy"])}
    )
    crawl = sitewalk.crawl(site.url)
    assert {path: page.inlinks for path, page in site.pages(crawl).items()} == {
        "/": 0,
        "/a": 3,
        "/a?p=2": 1,
        "/copy": 1,
        "/b": 2,
    }
    assert [path for path, url in site.urls(crawl).items() if url.same_as == site.url + "a"] == [
        "/a/",
        "/A/index.html",
    ]


def test_assets_are_checked_without_their_bodies(serve):
    def no_head(request):
        return Reply(status=405) if request.method == "HEAD" else text("x", "image/png")

    big = text(b"x" * 50_000_000, "image/png")
    site = serve(
        {
            "/": '<img src="big.png"><img src="shy.png"><img src="gone.png"><img src="photo">'
            "<link rel=stylesheet href=s.css>",
            "/big.png": big,
            "/photo": big,
            "/shy.png": no_head,
            "/s.css": text('@import "t.css";\na{background:url(bg.png)}', "text/css"),
        }
    )
    crawl = sitewalk.crawl(site.url)
    assert {path for path, url in site.urls(crawl).items() if url.outcome == "broken"} == {
        "/gone.png",
        "/t.css",
        "/bg.png",
    }
    methods = {
        path: [r.method for r in site.log if r.path == path] for path in ("/big.png", "/gone.png", "/photo")
    }
    assert methods == {"/big.png": ["HEAD"], "/gone.png": ["HEAD", "GET"], "/photo": ["GET"]}
    assert site.sent < 1_000_000


def test_a_url_that_is_both_image_and_link_is_requested_once(serve):
    site = serve({"/": '<img src="/a">' + links("/b"), "/b": links("/a"), "/a": "a"})
    assert site.pages(sitewalk.crawl(site.url))["/a"].depth == 2
    assert site.paths.count("/a") == 1


def test_any_depth_works(serve):
    site = serve(
        {}, lambda request: links(f"/{int(request.path[1:] or 0) + 1}") if request.path != "/2500" else "end"
    )
    assert max(page.depth for page in sitewalk.crawl(site.url).pages()) == 2500


def test_concurrency_is_a_bound_that_is_reached_and_failures_cost_no_slot(serve):
    site = serve({"/": links(*(f"/x{n}" for n in range(4)), *range(24))}, Reply("page", delay=0.05))
    site.routes |= {f"/x{n}": HANG_UP for n in range(4)}
    crawl = sitewalk.crawl(site.url, concurrency=4, retries=0)
    assert site.peak == 4
    assert Counter(url.outcome for url in crawl.urls()) == {"ok": 25, "broken": 4}


def test_max_pages_under_concurrency(serve):
    site = serve({"/": links(*range(50)) + "<img src=i.png>", "/0": redirect("/moved")}, "page")
    crawl = sitewalk.crawl(site.url, max_pages=5, concurrency=20)
    assert sorted(site.paths) == ["/", "/0", "/1", "/2", "/3", "/i.png", "/i.png", "/moved"]
    assert crawl.partial == ["46 URLs not read: beyond --max-pages 5"]


def test_depth_under_concurrency(serve):
    site = serve(
        {
            "/": links("slow", "a"),
            "/slow": Reply(links("t"), delay=0.4),
            "/a": links("b"),
            "/b": links("t"),
            "/t": links("u"),
        },
        "end",
    )
    pages = site.pages(sitewalk.crawl(site.url, max_depth=3))
    assert {path: page.depth for path, page in pages.items()} == {
        "/": 0,
        "/slow": 1,
        "/a": 1,
        "/t": 2,
        "/b": 2,
        "/u": 3,
    }
    assert list(pages) == ["/", "/slow", "/a", "/t", "/b", "/u"]


def test_a_slow_page_holds_up_no_other(serve):
    def slow(request):
        wait_until(lambda: "/30" in site.paths, 10)
        return "slow"

    site = serve(
        {"/": links("slow", "1"), "/slow": slow} | {f"/{n}": links(n + 1) for n in range(1, 30)}, "end"
    )
    assert len(sitewalk.crawl(site.url, retries=0).link_counts()) == 32


def random_site(seed):
    rng = random.Random(seed)
    paths = ["/", *(f"/p{n}" for n in range(60))]
    graph = {}
    for path in paths:
        roll = rng.random() if path != "/" else 1
        graph[path] = (
            rng.choice(paths)
            if roll < 0.15
            else None
            if roll < 0.22
            else rng.choices(paths, k=rng.randint(2, 5))
        )
    return graph, {path: rng.choice([0, 0, 0.002, 0.03]) for path in paths}


def serial_crawl(graph, max_pages, max_depth):
    """The definition of crawl order, as plainly as it can be written."""
    queue, admitted, done, order = deque([("/", 0)]), {"/"}, set(), []
    charged = 1
    while queue:
        path, depth = queue.popleft()
        while path not in done and isinstance(graph[path], str):
            done.add(path)
            path = graph[path]
        if path in done:
            continue
        done.add(path)
        if graph[path] is not None:
            order.append((path, depth))
        for link in graph[path] or ():
            if link not in admitted | done and depth < (max_depth or 999) and charged < (max_pages or 999):
                charged += 1
                admitted.add(link)
                queue.append((link, depth + 1))
    inlinks = Counter()
    for link in (link for path, _ in order for link in graph[path]):
        for _ in graph:
            link = graph[link] if link in done and isinstance(graph[link], str) else link
        inlinks[link] += 1
    return [(path, depth, inlinks[path]) for path, depth in order], done


@pytest.mark.parametrize("seed", range(9))
def test_random_sites_equal_a_serial_crawl_at_any_concurrency(serve, seed):
    graph, delays = random_site(seed)
    limits = [{}, {"max_pages": 20}, {"max_depth": 3}][seed % 3]
    routes = {
        path: redirect(to)
        if isinstance(to, str)
        else Reply(f"<h1>{path}</h1>" + links(*to), delay=delays[path])
        for path, to in graph.items()
        if to is not None
    }
    site = serve(routes)
    expected, requested = serial_crawl(graph, limits.get("max_pages"), limits.get("max_depth"))
    assert len(expected) > 5
    results = []
    for concurrency in (1, 3, 16):
        site.log.clear()
        crawl = sitewalk.crawl(site.url, concurrency=concurrency, **limits)
        assert [(path, page.depth, page.inlinks) for path, page in site.pages(crawl).items()] == expected
        assert sorted(site.paths) == sorted(requested)
        results.append(tables(crawl))
    assert results[0] == results[1] == results[2]


def test_scope_include_and_exclude(serve):
    site = serve(
        {
            "/docs": redirect("/docs/"),
            "/docs/": links("a", "b", "/blog/") + '<script src="/app.js"></script>',
        },
        text("x", "text/html"),
    )
    site.routes["/app.js"] = text("", "text/javascript")
    for options, expected in [
        ({"scope": "path"}, {"/docs/a", "/docs/b"}),
        ({"include": "/blog|/a$"}, {"/docs/a", "/blog/"}),
        ({"exclude": ["/docs/", "nothing"]}, {"/blog/"}),
    ]:
        site.log.clear()
        crawl = sitewalk.crawl(site.url + "docs", **options)
        assert set(site.paths) == {"/docs", "/docs/", "/app.js", *expected}
        assert not crawl.partial


def test_www_twin_and_subdomains(serve):
    site = serve({}, lambda request: request.headers["Host"])
    host = f"shop.localhost:{site.port}"
    site.routes["/"] = links(f"http://www.{host}/twin", f"http://blog.{host}/sub")
    sitewalk.crawl(f"http://{host}/")
    assert site.paths == ["/", "/twin"]
    sitewalk.crawl(f"http://{host}/", scope="domain")
    assert "/sub" in site.paths


def test_other_sites_are_checked_only_on_request_and_never_followed(serve):
    other = serve(
        {
            "/": links("/deeper"),
            "/wall": Reply(status=403),
            "/odd": Reply(status=999),
            "/moved": redirect("/gone"),
        }
    )
    site = serve({"/": links(*(other.url + path for path in ("", "", "wall", "odd", "moved")))})
    assert "4 outside URLs left unchecked" in run(site.url).stdout
    assert other.log == []
    found = other.urls(sitewalk.crawl(site.url, external=True))
    assert [found[path].outcome for path in ("/", "/wall", "/odd", "/moved", "/gone")] == [
        "ok", "unverified", "unverified", "redirect", "broken",
    ]  # fmt: skip
    assert sorted(request.path for request in other.log) == ["/", "/gone", "/moved", "/odd", "/wall"]


def test_the_site_moves(serve):
    new = serve({"/": links("/a"), "/a": "a"})
    old = serve({"/": redirect(new.url, 301)})
    done = run(old.url, "-o", "c.db")
    assert f"redirects to {new.url}" in " ".join(done.stdout.split())
    assert list(new.pages(sitewalk.open("c.db"))) == ["/", "/a"]


def test_listed_urls_are_crawled_and_a_broken_first_one_is_no_failure(serve, tmp_path):
    site = serve({"/a": links("/b"), "/b": "b", "/sitemap.xml": sitemap("/c")})
    (tmp_path / "list.txt").write_text(f"{site.url}gone\n{site.url}a\n")
    crawl = sitewalk.crawl(urls="list.txt", max_depth=0)
    assert site.paths == ["/gone", "/a"]
    assert [(f.check, site.short(f.url)) for f in crawl.findings() if f.severity == "error"] == [
        ("broken-url", "/gone")
    ]
