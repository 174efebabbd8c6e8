import numpy as np
import pytest
from support import links, redirect, sitemap

import sitewalk


def test_pagerank_solves_its_equation(serve):
    site = serve(
        {
            "/": links("a", "a", "old", "/", "gone") + '<a rel="noopener nofollow" href=c>c</a>',
            "/a": links("b", "/"),
            "/old": redirect("/b"),
            "/b": "dead end",
            "/c": links("a"),
        }
    )
    order = ["/", "/a", "/b", "/c"]
    follows = np.array([[0, 1 / 2, 1 / 2, 0], [1 / 2, 0, 1 / 2, 0], [1 / 4] * 4, [0, 1, 0, 0]])
    expected = np.linalg.solve(np.eye(4) - 0.85 * follows.T, np.full(4, 0.15 / 4))
    pages = site.pages(sitewalk.crawl(site.url))
    assert [pages[path].pagerank for path in order] == pytest.approx(expected.tolist(), abs=1e-9)


def test_content_inlinks_leave_out_what_every_page_repeats(serve):
    menu = '<div><a href="/">Home</a> <a href="/about">About</a></div>'
    routes = {f"/{n}": f"{menu}{n}" for n in range(6)} | {"/": menu + links(*range(6)), "/about": menu}
    routes["/1"] += '<a href="/about">who we are</a> <a href="/2">two</a>'
    routes["/2"] += '<a href="/about">About</a>'
    site = serve(routes)
    pages = site.pages(sitewalk.crawl(site.url))
    assert [(pages[path].inlinks, pages[path].content_inlinks) for path in ("/", "/about", "/2")] == [
        (8, 0),
        (10, 2),
        (2, 2),
    ]


def test_click_paths(serve):
    site = serve(
        {
            "/": "<link rel=next href=/far><link rel=alternate href=/head>" + links("old"),
            "/old": redirect("/a"),
            "/a": links("far"),
        }
        | {"/sitemap.xml": sitemap("/orphan")},
        lambda request: request.path,
    )
    crawl = sitewalk.crawl(site.url)
    assert [site.short(url) for url in crawl.click_path("/far")] == ["/", "/a", "/far"]
    assert crawl.click_path("/orphan") == []
    assert {path: page.depth for path, page in site.pages(crawl).items()} == {
        "/": 0,
        "/far": 2,
        "/head": 1,
        "/a": 1,
        "/orphan": None,
    }
