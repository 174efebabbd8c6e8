"""The report as a file. What its scripts do is in test_report_browser.py."""

import sqlite3
from pathlib import Path

import pytest
from support import links, run

import sitewalk
from sitewalk.output.report.limits import Limits, fair_share
from sitewalk.output.report.sections import sections
from sitewalk.output.report.site import Site


def test_the_same_crawl_gives_the_same_file_under_its_own_name(serve):
    site = serve({"/": links("/a", "/gone"), "/a": links("/")})
    sitewalk.crawl(site.url, output="site.db").close()
    assert run("report", "site.db").returncode == 0
    assert run("report", "site.db", "-o", "-").stdout == Path("site.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("home", "options", "headline"),
    [
        ("<title>Home</title>" + links("/a"), {}, "This site is healthy"),
        (links("/a"), {}, "This site works, with room to improve"),
        (links("/gone"), {}, "This site needs repairs"),
        ("<title>Home</title>" + links("/a"), {"max_pages": 1}, "Only part of this site was checked"),
    ],
)
def test_the_verdict_needs_no_script(serve, home, options, headline):
    site = serve({"/": home, "/a": "<title>A</title>Something else"})
    sitewalk.crawl(site.url, output="site.db", **options).close()
    assert f"{headline}</h1>" in run("report", "site.db", "-o", "-").stdout


def test_an_unfinished_crawl_says_so(serve):
    sitewalk.crawl(serve({"/": "<title>Home</title>"}).url, output="site.db").close()
    db = sqlite3.connect("site.db", isolation_level=None)
    db.execute("""UPDATE meta SET value = '"running"' WHERE key = 'state'""")
    db.close()
    report = run("report", "site.db", "-o", "-").stdout
    assert "Only part of this site was checked</h1>" in report
    assert "The crawl is unfinished" in report


def test_a_bad_file_gets_a_message_and_no_report(serve):
    sitewalk.crawl(serve({"/": "Home"}).url, output="site.db").close()
    whole = Path("site.db").read_bytes()
    Path("cut.db").write_bytes(whole[: len(whole) // 2])
    for arguments, words in [
        (["cut.db"], "cut.db is damaged"),
        (["site.db", "--against", "cut.db"], "cut.db is damaged"),
        (["site.db", "-o", "site.db"], "perhaps a crawl"),
    ]:
        done = run("report", *arguments)
        assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert not list(Path().glob("*.html*"))


def test_only_the_longest_lists_are_cut():
    assert fair_share([2, 100, 50], 22) == 10
    assert fair_share([2, 100, 50], 152) == 100


def test_sections_are_folders_and_in_a_crowded_one_names_that_begin_alike(serve):
    paths = [f"/sql-{n}" for n in range(100)] + [f"/a/b/how-{n}" for n in range(6)] + ["/one/page"]
    site = serve({"/": links(*paths)}, fallback=lambda request: f"<title>{request.path}</title>")
    with sitewalk.crawl(site.url) as crawl:
        crawl.audit()
        root = sections(Site(crawl), Limits())
    assert (root.prefix, root.counts[0]) == ("/", 108)
    found = [(child.prefix, child.counts[0], child.children) for child in root.children]
    assert found == [("/a/b/", 6, []), ("/sql-", 100, [])]
