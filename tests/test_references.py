"""Which URLs a page names, and exactly what goes out for them."""

import gzip

import pytest
from support import Reply, links, redirect, text

import sitewalk


def test_urls_go_out_as_written(serve):
    written = [
        "/shop/",
        "/Item/aB",
        "/svc?wsdl",
        "/w/A%26B",
        "/i.php?/topic/7/&z=1&a=2",
        "/l?a=1&region=eu&copy=2",
    ]
    written += ["/a//b", "/q?", "/100%", "/x%2fy", "/p;v=1", "/q?a=[1]|^"]
    site = serve({"/": links(*written)})
    sitewalk.crawl(site.url, concurrency=1)
    assert site.paths[1:] == written


@pytest.mark.parametrize(
    ("html", "requested"),
    [
        ('<a href="intro">', ["/docs/intro"]),
        ('<base href="/x/y/"><base href="/no/"><a href="../z"><a href="#f">', ["/x/z", "/x/y/"]),
        (
            '<a href=" \n a b\t.html "><a href="..\\up"><a href="c #d">',
            ["/docs/a%20b.html", "/up", "/docs/c%20"],
        ),
        ('<a href="?p=2"><a href=""><a href="../../../top">', ["/docs/?p=2", "/top"]),
        ('<a href="é?q=é&utm_medium=x&gclid=1&utm=2">', ["/docs/%C3%A9?q=%C3%A9&utm=2"]),
        ('<img srcset="/i/w_80,h_60/a 1x, /i/b 2x,/i/c">', ["/i/w_80,h_60/a", "/i/b", "/i/c"]),
        ('<iframe src="f"></iframe><meta http-equiv=Refresh content="0; URL=\'r\'">', ["/docs/f", "/docs/r"]),
        (
            "<link rel=canonical href=/c><link rel=alternate hreflang=de href=/de><link rel=next href=/n>",
            ["/c", "/de", "/n"],
        ),
        (
            "<style>/* url(/no) */ a{b:url( '/s1' );content:'url(/no)'}</style><p style='b:URL(/s2)'>",
            ["/s1", "/s2"],
        ),
        (
            "<video poster=/p><source src=/v><track src=/t></video><object data=/o></object>",
            ["/p", "/v", "/t", "/o"],
        ),
        (
            "<noscript><a href=/n>n</a></noscript><svg><a xlink:href=/s>s</a><use href=#i /></svg>",
            ["/n", "/s"],
        ),
        ("<!-- <a href=/no> --><template><a href=/no></template><textarea><a href=/no></textarea>", []),
        (
            "<script>'<a href=/no>'</script><link rel=preconnect href=/no><form action=/no></form><img src=''>",
            [],
        ),
        (
            '<a href="javascript:go()"><a href="ftp://127.0.0.1/"><a href="file:///etc/passwd"><img src="data:,x">',
            [],
        ),
    ],
)
def test_references(serve, html, requested):
    site = serve({"/old/guide": redirect("/docs/"), "/docs/": html})
    sitewalk.crawl(site.url + "old/guide", concurrency=1)
    assert site.paths[2:] == requested


def test_one_bad_link_costs_no_other(serve):
    site = serve({"/": links("/one", "http://[your-site]/", "/two")}, "page")
    crawl = sitewalk.crawl(site.url)
    assert list(site.pages(crawl)) == ["/", "/one", "/two"]
    assert [(f.check, f.href, f.line) for f in crawl.findings() if f.severity == "error"] == [
        ("invalid-link", "http://[your-site]/", 2)
    ]


def test_redirects(serve):
    site = serve(
        {
            "/": links("/caf%C3%A9/", "/raw", "/track", "/mail", "/loop", "/nowhere"),
            "/caf%C3%A9/": redirect("/caf%c3%a9/"),
            "/raw": redirect("/caf\xe9 x"),
            "/track": redirect("/t?utm_source=a#part"),
            "/mail": redirect("mailto:a@example.com"),
            "/loop": redirect("/loop2"),
            "/loop2": redirect("/loop"),
            "/nowhere": Reply(status=302),
        },
        lambda request: request.path,
    )
    crawl = sitewalk.crawl(site.url)
    assert list(site.pages(crawl)) == ["/", "/caf%c3%a9/", "/caf%E9%20x", "/t?utm_source=a"]
    found = site.urls(crawl)
    assert (found["/mail"].outcome, found["/mail"].redirect_to) == ("redirect", "mailto:a@example.com")
    assert found["/nowhere"].outcome == "broken"
    assert len(site.paths) == len(set(site.paths))


@pytest.mark.parametrize("via", ["/", "/bounce"])
def test_a_redirect_that_sets_a_cookie_is_no_loop(serve, via):
    def home(request):
        return (
            links("/a")
            if request.headers["Cookie"] == "seen=1"
            else redirect(via, **{"Set-Cookie": "seen=1"})
        )

    site = serve({"/": home, "/bounce": redirect("/"), "/a": "a"})
    assert list(site.pages(sitewalk.crawl(site.url))) == ["/", "/a"]


@pytest.mark.parametrize("concurrency", [1, 8])
def test_a_cookie_gate_that_several_pages_share(serve, concurrency):
    gate = redirect("/a", **{"Set-Cookie": "in=1"})
    site = serve(
        {"/": links("a", "b", "c"), "/gate": gate},
        lambda r: r.path if r.headers["Cookie"] else redirect("/gate"),
    )
    assert list(site.pages(sitewalk.crawl(site.url, concurrency=concurrency))) == ["/", "/a", "/b", "/c"]


def test_cookies_reach_every_worker(serve):
    heavy = "<p>word</p>" * 20_000
    site = serve({"/": Reply(links(*range(150)), headers={"Set-Cookie": "id=7; Path=/; HttpOnly"})}, heavy)
    sitewalk.crawl(site.url, workers=2)
    assert {request.headers["Cookie"] for request in site.log if request.path[1:].isdecimal()} == {"id=7"}


@pytest.mark.parametrize(
    ("body", "content_type", "title"),
    [
        ("<meta charset=Shift_JIS><title>日本①</title>".encode("cp932"), "text/html", "日本①"),
        ("<meta charset=utf-8><title>“é”</title>".encode("cp1252"), "TEXT/HTML; charset=iso-8859-1", "“é”"),
        ("<title>é</title>".encode("utf-16"), "text/html; charset=latin1", "é"),
        ("\n <!DOCTYPE html><title>é</title>".encode(), None, "é"),
        (b"<html xmlns='http://www.w3.org/1999/xhtml'><title>x</title></html>", "application/xhtml+xml", "x"),
        (b"<title>x</title>", "text/plain", None),
        (b"just <title>text</title>", None, None),
    ],
)
def test_encodings_and_types(serve, body, content_type, title):
    site = serve({"/": Reply(body, type=content_type)})
    assert [page.title for page in sitewalk.crawl(site.url).pages()] == ([title] if title else [])


def test_a_query_goes_out_in_the_pages_encoding(serve):
    site = serve(
        {"/": Reply('<a href="/é?q=é&#x65E5;">'.encode("cp1252"), type="text/html; charset=windows-1252")}
    )
    sitewalk.crawl(site.url)
    assert site.paths[1] == "/%C3%A9?q=%E9%26%2326085%3B"


def test_odd_but_working_servers(serve):
    site = serve(
        {
            "/": links("gzip", "trailing", "xhtml", "coding", "streamed", "header"),
            "/trailing": Reply(
                gzip.compress(b"<title>ok</title>") + b"<!-- cached -->", headers={"Content-Encoding": "gzip"}
            ),
            "/xhtml": text("<script src='data:,'/><title>ok</title>", "application/xhtml+xml"),
            "/gzip": Reply(gzip.compress(b"<title>ok</title>"), headers={"Content-Encoding": "gzip"}),
            "/coding": Reply("<title>ok</title>", headers={"Content-Encoding": "UTF-8"}),
            "/streamed": lambda request: Reply(iter([b"<title>o", b"k</title>"])),
            "/header": Reply("<title>ok</title>", headers={"Bad Name": "\xff", "Refresh": "0;url=/next"}),
            "/next": text("<title>ok</title>", "text/plain, text/html"),
        }
    )
    assert [page.title for page in sitewalk.crawl(site.url).pages()][1:] == ["ok"] * 7
