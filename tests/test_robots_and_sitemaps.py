import gzip

import pytest
from support import Reply, links, redirect, run, sitemap, text

import sitewalk

PATHS = ["/find/x", "/en/a", "/en/maps/a"]


@pytest.mark.parametrize(
    ("robots", "allowed"),
    [
        ("\ufeffUser-agent: *\r\nDisallow: /find/*\r\nDisallow: /en/\r\nAllow: /en/maps/", ["/en/maps/a"]),
        ("User-agent: site\nDisallow: /\n\nUser-agent: Mozilla\nDisallow: /", PATHS),
        ("User-agent: *\nDisallow: /\n\nUser-agent: SiteWalk/2.0\nDisallow: /*a$", ["/find/x"]),
        ("User-agent: other\rUser-agent: sitewalk\rDisallow: /en # all of it", ["/find/x"]),
        ("User-agent: *\nDisallow: /en\n" + "# padding\n" * 80_000 + "Disallow: /find", ["/find/x"]),
    ],
    ids=range(5),
)
def test_rules(serve, robots, allowed):
    site = serve(
        {"/robots.txt": redirect("/real.txt"), "/real.txt": text(robots), "/": links(*PATHS)}, "page"
    )
    crawl = sitewalk.crawl(site.url, concurrency=1)
    assert site.paths == ["/real.txt", "/", *allowed]
    assert all("robots.txt" in url.reason for url in crawl.urls() if url.outcome == "skipped")


def test_redirects_and_assets_are_subject_to_it(serve):
    routes = {
        "/robots.txt": text("User-agent: *\nDisallow: /no"),
        "/": links("/a") + "<img src=/no.png>",
        "/a": redirect("/no"),
    }
    site = serve(routes)
    sitewalk.crawl(site.url)
    assert site.paths == ["/", "/a"]


@pytest.mark.parametrize(
    "robots", [Reply(status=503), text("User-agent: *\nDisallow: /")], ids=["503", "forbids"]
)
def test_nothing_is_crawled_against_it(serve, robots, tmp_path):
    site = serve({"/robots.txt": robots, "/": "home"})
    done = run(site.url, "--retries", 0)
    assert (done.returncode, site.paths, list(tmp_path.iterdir())) == (3, [], [])
    assert "robots.txt" in done.stderr and "--ignore-robots" in done.stderr
    assert run(site.url, "--ignore-robots", "--retries", 0).returncode == 0


@pytest.mark.parametrize(
    "robots", [Reply(status=403), redirect("/"), redirect("/robots.txt")], ids=["403", "home", "loop"]
)
def test_a_missing_one_allows_everything(serve, robots):
    site = serve({"/robots.txt": robots, "/": links("/a", "/robots.txt"), "/a": "a"})
    assert list(site.pages(sitewalk.crawl(site.url))) == ["/", "/a"]
    assert site.paths == ["/", "/a"]


def test_sitemaps_of_every_form(serve):
    site = serve({"/docs/": links("/linked")}, lambda request: request.path)
    sloppy = f'\n<?xml version="1.0"?>\n<urlset><url><loc>\n {site.url}z?a=1&b=2 </loc>'
    sloppy += "<image><loc>/no</loc></image></url></urlset>"
    site.routes |= {
        "/robots.txt": text(f"Sitemap: {site.url}index.xml"),
        "/index.xml": sitemap(
            site.url + "m.xml.gz", site.url + "list.txt", site.url + "index.xml", index=True
        ),
        "/m.xml.gz": text(gzip.compress(sloppy.encode()), "application/gzip"),
        "/list.txt": text(f"\ufeff{site.url}t\r\n\r\n{site.url}linked\r\n"),
        "/sitemap.xml": sitemap(site.url + "root"),
        "/docs/sitemap.xml": sitemap(f"<![CDATA[{site.url}folder?a&b]]>"),
    }
    crawl = sitewalk.crawl(site.url + "docs/")
    assert [(path, page.depth) for path, page in site.pages(crawl).items()] == [
        ("/docs/", 0), ("/linked", 1), ("/root", None), ("/folder?a&b", None), ("/z?a=1&b=2", None), ("/t", None),
    ]  # fmt: skip
    assert list(site.urls(crawl)) == list(site.pages(crawl))
    for options in ({"no_sitemaps": True}, {"max_depth": 5}):
        assert list(site.pages(sitewalk.crawl(site.url + "docs/", **options))) == ["/docs/", "/linked"]


@pytest.mark.parametrize(
    "body",
    [
        b"<urlset><url><loc>/a</loc></url><url><loc>",
        b"\x1f\x8b broken",
        gzip.compress(b" " * 60_000_000),
        b'<!DOCTYPE u [<!ENTITY x SYSTEM "file:///etc/passwd">]><urlset><url><loc>&x;</loc></url></urlset>',
    ],
    ids=["cut short", "bad gzip", "bomb", "entity"],
)
def test_a_bad_sitemap_is_a_finding(serve, body):
    site = serve({"/": "home", "/sitemap.xml": text(body, "text/xml")})
    assert "bad-sitemap" in {finding.check for finding in sitewalk.crawl(site.url).findings()}
    assert not any("root" in path for path in site.paths)


@pytest.mark.parametrize(
    "around",
    [
        "{}<script>x()</script>",
        "Warning: on line 3\n<?xml version='1.0'?>{}",
        "<!-- made today -->\n\ufeff{}",
    ],
)
def test_text_around_a_sitemap_costs_no_entry(serve, around):
    site = serve({"/sitemap.xml": around.format(sitemap("/a\x0b", "/b").body)}, lambda request: request.path)
    assert list(site.pages(sitewalk.crawl(site.url))) == ["/", "/a", "/b"]


def test_entries_before_an_error_are_kept(serve):
    site = serve(
        {"/sitemap.xml": text("<urlset><url><loc>/a</loc></url><url></loc></urlset>")},
        lambda request: request.path,
    )
    assert list(site.pages(sitewalk.crawl(site.url))) == ["/", "/a"]


def test_a_page_served_in_place_of_a_sitemap_is_nothing(serve):
    site = serve(
        {
            "/": "home",
            "/sitemap.xml": "<!doctype html><a href=/x>x</a>",
            "/robots.txt": "<!doctype html><p>app",
        }
    )
    crawl = sitewalk.crawl(site.url)
    assert list(site.urls(crawl)) == site.paths == ["/"]
    assert "bad-sitemap" not in {finding.check for finding in crawl.findings()}
