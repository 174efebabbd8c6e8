"""`sitewalk markdown`: what is kept, where it is written, and that links still lead somewhere."""

import json
import os
import re
import unicodedata
from pathlib import Path
from urllib.parse import quote, unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import links, redirect, run, write_files

import sitewalk
from sitewalk.extract.markdown import page_markdown
from sitewalk.extract.markdown.links import Place
from sitewalk.extract.markdown.main_content import repeated_texts
from sitewalk.output.markdown import write_markdown
from sitewalk.output.markdown.names import Names
from sitewalk.workers import pool

SITE = "https://site.test"


def converted(html, site=()):
    return page_markdown(
        html, Place(f"{SITE}/", "index.md", {f"{SITE}/": "index.md"}, set()), repeated_texts(site)
    )


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8")
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


@pytest.fixture
def crawled(serve):
    def crawl(routes, fallback=None):
        site = serve(routes, fallback)
        sitewalk.crawl(site.url, output="a.db", keep_html=True).close()
        return site

    return crawl


def written():
    done = run("markdown", "a.db", "-o", "out")
    assert done.returncode == 0, done.stderr
    return files_in("out")


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<p>out</p><main><nav>menu</nav><h1>T</h1><aside>note</aside></main>", "# T\n\nnote"),
        (
            "<header>site</header><article><header>by me</header>text</article><footer>c</footer>",
            "by me\n\ntext",
        ),
        ("<header><h1>T</h1></header><main>text</main>", "# T\n\ntext"),
        ("<main></main><p>text</p>", "text"),
        ("<h1>unclosed<main>text</main>", "text"),
        ('<h2><a href="#toc">T</a><a href="#a">¶</a></h2>', "## T"),
        ("<nav><main>text</main>", "text"),
        ("<main><p>one</p></main><main><p>two</p></main>", "one\n\ntwo"),
        ('<div class="navbar"><a href="/a">A</a></div><p>text</p>', "text"),
        ('<div class="menu">Soup</div><p>text</p>', "Soup\n\ntext"),
        (
            "<p hidden>no</p><p hidden role=tabpanel>tab</p><button>Copy</button><noscript>no</noscript>",
            "tab",
        ),
        ('<h2 id="a">T<a href="#a">¶</a></h2>', "## T"),
        ('<h2 id="a"><a href="#a">T</a></h2>', "## T"),
        ('<h2 id="a">T<a class="headerlink" href="#a">Link here</a></h2>', "## T"),
        ("<h2>1.&nbsp;T</h2>2<sup>8</sup>", "## 1. T\n\n2<sup>8</sup>"),
        ('<a href="/p"><h2>Card</h2><p>text</p></a>', f"## [Card]({SITE}/p)\n\ntext"),
        ("<ul><li><h3>Method</h3><p>text</p></li></ul>", "### Method\n\ntext"),
        ('<div class="highlight-c"><div><pre>a\n  <b>*b</b></pre></div></div>', "```c\na\n  *b\n```"),
        ('<pre><code class="x language-js">```</code></pre>', "````js\n```\n````"),
        ('<pre data-lang="sh"><span class="linenos">1</span>ls</pre>', "```sh\nls\n```"),
        ('<div class="highlight-default"><pre>a</pre></div>', "```\na\n```"),
        ('<code>new <a href="/l">List</a>()</code>', f"`new` [`List`]({SITE}/l)`()`"),
        ('<a href="javascript:x()">a</a> <a href="mailto:m@site.test">b</a>', "a [b](mailto:m@site.test)"),
        ('<base href="/d/"><img src="i.png" alt="i"> <img src="data:," alt="j">', f"![i]({SITE}/d/i.png) j"),
        (
            '<a href="#b">go</a><h2 id="a">A</h2><h2 id="b">B</h2>',
            '[go](#b)\n\n## A\n\n<a id="b"></a>\n\n## B',
        ),
        (
            "<table><caption>C</caption><tr><th colspan=2>a<th>b<tr><td rowspan=2>1<td>2<td>x|y<tr><td>4<td>5",
            "C\n\n| a |  | b |\n| --- | --- | --- |\n| 1 | 2 | x\\|y |\n|  | 4 | 5 |",
        ),
        (
            "<table><tr><th>a<tr><td><p>p</p><p>q</p><td><pre>x\ny</pre>",
            "| a |  |\n| --- | --- |\n| p<br> q | `x`<br>`y` |",
        ),
        ("<table><tr><td><h1>T</h1><td><pre>code</pre></table>", "# T\n\n```\ncode\n```"),
        (
            '<div class="summary-table"><div class="table-header">a</div><div class="table-header">b</div>'
            "<div>1</div><div>2</div></div>",
            "| a | b |\n| --- | --- |\n| 1 | 2 |",
        ),
        ("<frameset><frame src=a></frameset>", ""),
    ],
)
def test_conversion(html, expected):
    assert converted(html) == expected


def test_unmarked_navigation_goes_by_repetition():
    def page(n):
        bar = f'<table><tr><th>Chapter {n}<td><a href="/{n - 1}">Prev</a><td><a href="/{n + 1}">Next</a></table>'
        return (
            f"<div>Acme</div><div>{bar}<div><h2>Part {n}</h2><p>Text {n}.</p><p>In stock</p></div>{bar}</div>"
        )

    assert converted(page(2), map(page, range(5))) == "## Part 2\n\nText 2.\n\nIn stock"
    assert "Prev" in converted(page(2), [page(2)])


def test_repeated_content_in_main_stays():
    def page(n):
        return (
            f"<main><div><h1>Index</h1></div><div><div>Name</div><div>Entry number {n}, at some length</div></div>"
            '<div><a href="/a">clone</a> <a href="/b">equals</a></div></main>'
        )

    kept = converted(page(1), map(page, range(5)))
    assert [word for word in ("# Index", "Name", "Entry", "clone") if word not in kept] == []


def test_a_page_of_nothing_but_repeated_text_is_not_emptied():
    page = "<div>Same</div><div>everywhere</div>"
    assert converted(page, [page] * 5) == "Same\n\neverywhere"


def test_links_lead_to_the_files(crawled):
    guide = '<h1>Guide</h1><p id="é">here</p><p id="unused">there</p><a href="../">home</a>'
    site = crawled(
        {
            "/": links("/a b/", "/moved#%C3%A9", "/a b/index.html", "/gone", "https://other.test/x"),
            "/a%20b/": guide,
            "/a%20b/index.html": guide,
            "/moved": redirect("/a%20b/index.html"),
        }
    )
    files = written()
    assert files.keys() == {"llms.txt", "index.md", "a_b/index.md"}
    assert re.findall(r"\]\((.*?)\)", files["index.md"]) == [
        "a_b/index.md",
        "a_b/index.md#%C3%A9",
        "a_b/index.md",
        f"{site.origin}/gone",
        "https://other.test/x",
    ]
    assert files["a_b/index.md"].endswith('# Guide\n\n<a id="é"></a>here\n\nthere\n\n[home](../index.md)\n')


def test_front_matter_and_index_hold_any_title(crawled):
    title = 'a: "b" [c] \\ #d\x7f'
    site = crawled({"/": f"<title>{title}</title>{links('/d/é')}", "/d/%C3%A9": "<h1>E</h1>"})
    files = written()
    opening, url, title_line, closing = files["index.md"].split("\n")[:4]
    assert (opening, url, closing) == ("---", f'url: "{site.url}"', "---")
    assert title_line.isprintable()
    assert json.loads(title_line.removeprefix("title: ")) == title
    assert files["llms.txt"].startswith('# a: "b" \\[c\\] \\\\ #d')
    assert files["llms.txt"].endswith("(index.md)\n\n## d/\n\n- [E](d/%C3%A9.md)\n")


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/", "index.md"),
        ("/guide/", "guide/index.md"),
        ("/guide/start.html", "guide/start.md"),
        ("/list?page=2", "list_page=2.md"),
        ("/cafe%CC%81", "café.md"),
        ("/con.x/NUL", "_con.x/_NUL.md"),
        ("/.git/a:b", "_git/a_b.md"),
        ("/..%2F..%5Cx", "_._.._x.md"),
    ],
)
def test_names_mirror_urls(path, name):
    assert Names().file_for(SITE + path) == name


PIECES = [
    "a",
    "A",
    "é",
    "e\u0301",
    ".",
    "..",
    ".md",
    ".html",
    "index",
    "llms.txt",
    "con",
    "\\",
    "\0",
    " ",
    "字" * 50,
]
PATHS = st.lists(st.sampled_from([*map(quote, PIECES), "/", "/", "?", "%2F", "%FF"]), max_size=8).map("".join)


@given(st.lists(PATHS, unique=True, max_size=30))
def test_names_are_portable_and_never_clash(paths):
    names = Names()
    files = ["llms.txt", *(names.file_for(f"{SITE}/{path}") for path in paths)]
    folders = {file[: slash.start()] for file in files for slash in re.finditer("/", file)}
    folded = [unicodedata.normalize("NFD", name).lower() for name in (*files, *folders)]
    assert len(set(folded)) == len(folded)
    for file in files:
        assert len(file.encode()) < 240
        for part in file.split("/"):
            assert part and not re.search(r'^\.|[. ]$|[\0\\:*?"<>|]|^con(\.|$)', part)


def test_every_awkward_url_gets_its_own_file(crawled):
    paths = ["/a", "/A", "/a.html", "/a.md/b", "/a?x=1", "/a?X=1", "/llms.txt/x", "/..%2F..%2Fx"]
    paths += ["/" + "n" * 300 + ending for ending in "12"] + ["".join(f"/{n}{'d' * 90}" for n in range(8))]
    site = crawled({"/": links(*paths)}, lambda request: f"<h1>Page {paths.index(request.path)}</h1>")
    files = written()
    listed = [unquote(name) for name in re.findall(r"\]\((.*)\)", files["llms.txt"])]
    assert sorted(site.short(files[name].split('"')[1]) for name in listed) == sorted(["/", *paths])


@pytest.mark.skipif(os.name == "nt", reason="making links takes a privilege")
def test_links_in_the_folder_are_not_followed_out(crawled, tmp_path):
    crawled({"/": links("/d/e/page"), "/d/e/page": "text"})
    outside = write_files(tmp_path / "outside", {"mine": "mine"})
    Path("out").mkdir()
    Path("out/index.md").symlink_to(outside / "mine")
    Path("out/llms.txt").symlink_to(outside / "new")
    Path("out/d").symlink_to(outside)
    done = run("markdown", "a.db", "-o", "out")
    assert done.returncode == 2
    assert "leads out" in done.stderr
    Path("out/d").unlink()
    assert len(written()) == 3
    assert (os.listdir(outside), files_in(outside)) == (["mine"], {"mine": "mine"})


def test_only_its_own_files_are_replaced(crawled):
    crawled({"/": links("/README"), "/README": "theirs"})
    assert written() == written()
    Path("out/README.md").write_text("mine")
    done = run("markdown", "a.db", "-o", "out")
    assert (done.returncode, Path("out/README.md").read_text()) == (2, "mine")
    assert run("markdown", "a.db", "-o", "a.db").returncode == 2


def test_a_crawl_without_html_is_refused(serve):
    run(serve({"/": "text"}).url, "-o", "a.db")
    done = run("markdown", "a.db", "-o", "out")
    assert (done.returncode, os.path.exists("out")) == (2, False)
    assert "--keep-html" in done.stderr


def test_pages_without_content_are_reported(crawled):
    crawled({"/": '<div id="app"></div>'})
    assert "No content on 1 page" in run("markdown", "a.db", "-o", "out").stdout


def test_processes_write_what_one_would(tmp_path, monkeypatch):
    pages = {f"{n}.html": f"<h1>{n}</h1>{os.urandom(20_000).hex()}{links('/')}" for n in range(120)}
    folder = write_files(tmp_path / "site", pages | {"index.html": links(*pages)})
    with sitewalk.crawl(folder, keep_html=True) as crawl:
        for cores in (1, 2):
            monkeypatch.setattr(pool, "usable_cores", lambda cores=cores: cores)
            assert write_markdown(crawl, f"out{cores}") == (121, 0)
    assert files_in("out1") == files_in("out2")
