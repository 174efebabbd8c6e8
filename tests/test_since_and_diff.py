import json
import zlib
from pathlib import Path

import pytest
from support import Reply, links, redirect, run, sitemap, tables, text

import sitewalk


def validating(routes, header):
    def answer(request):
        reply = routes.get(request.path)
        reply = Reply(reply) if isinstance(reply, str) else reply
        if not reply or reply.status != 200:
            return reply
        tag = zlib.crc32(reply.body.encode())
        asks, value = (
            ("If-None-Match", f'"{tag}"')
            if header == "ETag"
            else ("If-Modified-Since", f"Mon, 01 Jan {2000 + tag % 7000} 00:00:00 GMT")
        )
        unchanged = request.headers[asks] == value
        return Reply(
            b"" if unchanged else reply.body,
            304 if unchanged else 200,
            None if unchanged else reply.type,
            {header: value},
        )

    return answer


@pytest.mark.parametrize("header", ["ETag", "Last-Modified"])
def test_since_equals_a_fresh_crawl_and_downloads_only_what_changed(serve, header):
    routes = {
        "/": "<link rel=stylesheet href=s.css><b>x</b>" + links("a#x", "b", "old"),
        "/s.css": text("a{b:url(i.png)}", "text/css"),
        "/i.png": text("png", "image/png"),
        "/a": "<p id=x>a",
        "/b": "b",
        "/old": redirect("/a"),
        "/orphan": "orphan",
        "/sitemap.xml": sitemap("/orphan"),
    }
    answer = validating(routes, header)
    site = serve({"/sitemap.xml": answer}, answer)
    sitewalk.crawl(site.url, output="old.db").close()
    before, site.sent = Path("old.db").read_bytes(), 0
    routes |= {"/b": links("new"), "/new": "new"}
    again = sitewalk.crawl(site.url, since="old.db")
    assert site.sent == len(routes["/b"] + routes["/new"])
    assert tables(again) == tables(sitewalk.crawl(site.url))
    assert next(sitewalk.crawl(site.url, since="old.db", extract={"bold": "b"}).pages()).extracted == {
        "bold": ["x"]
    }
    assert run(site.url, "--since", "old.db", "-o", "old.db", "--overwrite").returncode == 2
    assert Path("old.db").read_bytes() == before


def test_since_sees_a_robots_header_go(serve):
    answer = validating({"/": "home"}, "ETag")
    site = serve(
        {"/": Reply("home", headers={"X-Robots-Tag": "noindex", "ETag": f'"{zlib.crc32(b"home")}"'})}
    )
    sitewalk.crawl(site.url, output="old.db").close()
    site.routes["/"] = answer
    assert next(sitewalk.crawl(site.url, since="old.db").pages()).indexable


OLD = {
    "/": links("same", "edited", "deleted", "moved", "unlinked", "fixed") + "<img src=i.png alt=i>",
    "/same": "<link rel=canonical href=/same>same",
    "/edited": "<title>One</title>text",
    "/deleted": "deleted",
    "/moved": "moved",
    "/unlinked": "unlinked",
    "/i.png": text("", "image/png"),
}
NEW = OLD | {
    "/": OLD["/"].replace('"unlinked"', '"same"'),
    "/edited": "<title>Two</title><meta name=robots content=noindex>other text",
    "/deleted": None,
    "/moved": redirect("/here"),
    "/here": "moved",
    "/fixed": "fixed",
    "/i.png": None,
}


def diff(serve, old, new, *arguments):
    run(serve(old).url, "-o", "old.db", "--overwrite")
    run(serve(new).url, "-o", "new.db", "--overwrite", *arguments)
    return json.loads(run("diff", "old.db", "new.db", "--format", "json").stdout)


def paths(entries):
    return ["/" + entry["url"].split("/", 3)[3] for entry in entries]


def test_an_unchanged_site_on_another_host_gives_an_empty_diff(serve):
    assert not any(diff(serve, OLD, OLD).values())
    assert run("diff", "old.db", "new.db").stdout == "No changes.\n"


def test_diff(serve):
    found = diff(serve, OLD, NEW)
    assert paths(found["added"]) == ["/here", "/fixed"]
    assert paths(found["removed"]) == ["/deleted", "/moved", "/unlinked"]
    assert dict(
        zip(paths(found["changed"]), (list(entry["changes"]) for entry in found["changed"]), strict=True)
    ) == {
        "/edited": ["title", "indexable", "text"],
        "/i.png": ["status"],
    }
    assert (paths(found["lost"]), paths(found["unchecked"])) == (["/deleted", "/i.png"], ["/unlinked"])
    assert [f["href"] for f in found["fixed_findings"] if f["severity"] == "error"] == ["fixed"]
    assert [f["href"] for f in found["new_findings"] if f["severity"] == "error"] == ["deleted", "i.png"]
    assert 'title "One" -> "Two"' in run("diff", "old.db", "new.db").stdout


def test_large_moves(serve):
    old = {"/": links("a", *["b"] * 9, "c"), "/a": links("d"), "/d": links("c"), "/b": "b", "/c": "c"}
    moved = diff(serve, old, old | {"/": links("a", "b")})["moved"]
    assert [entry["changes"] for entry in moved] == [
        {"inlinks": {"old": 9, "new": 1}},
        {"depth": {"old": 1, "new": 3}},
    ]


def test_what_a_partial_crawl_never_reached_is_not_removed(serve):
    found = diff(serve, OLD, OLD, "--max-pages", 2)
    assert (
        not (found["removed"] or found["lost"] or found["fixed_findings"]) and "partial" in found["notes"][0]
    )


def test_what_a_partial_old_crawl_never_read_has_no_new_findings(serve):
    diff(serve, OLD, OLD, "--max-pages", 2)
    found = json.loads(run("diff", "new.db", "old.db", "--format", "json").stdout)
    assert set(paths(found["new_findings"])) <= {"/", "/same"}


def test_a_migration_is_checked_with_the_old_crawl_as_the_list(serve):
    found = diff(serve, OLD, NEW | {"/unlinked": None}, "--urls", "old.db")
    assert "/unlinked" in paths(found["lost"]) and not found["unchecked"]
