"""--render: what ends up in the tables."""

import shutil
import subprocess
import sys

import pytest
from spa.serving import SITE, headings, needs_chromium, script, serve_shop
from spa.shop import api_files
from support import Reply, links, redirect, tables, text, write_files

import sitewalk

pytestmark = needs_chromium


def test_a_single_page_app_is_crawled_as_a_reader_sees_it(serve):
    site = serve_shop(serve, 12)
    assert list(site.pages(sitewalk.crawl(site.url))) == ["/"]
    site.log.clear()
    options = {"render": True, "extract": {"price": ".price"}, "workers": 1}
    crawl = sitewalk.crawl(site.url, concurrency=3, **options)
    pages = site.pages(crawl)
    assert set(pages) == {"/", "/about", "/page/2", *(f"/products/{n}" for n in range(1, 13))}
    product = pages["/products/12"]
    assert (product.title, product.depth, product.extracted) == ("Größe 12 | Shop", 2, {"price": ["€12.50"]})
    assert product.image_urls == [site.origin + "/product.svg"]
    assert pages["/about"].heading == "About us"
    assert pages["/about"].inlinks == 15
    fetched = [request.path for request in site.log if request.method == "GET"]
    assert fetched.count("/assets/app.js") == fetched.count("/products/3") == 1
    assert "/product.svg" not in fetched
    assert tables(sitewalk.crawl(site.url, concurrency=1, **options)) == tables(crawl)


def test_a_folder_is_rendered(tmp_path):
    folder = write_files(shutil.copytree(SITE, tmp_path / "site"), api_files(1))
    write_files(folder, {"products/1.html": (SITE / "index.html").read_text()})
    crawl = sitewalk.crawl(folder, render=True, concurrency=1)
    assert [page.heading for page in crawl.pages()] == ["Products, page 1", "Größe 1"]


def test_a_page_is_read_once_it_has_settled(serve):
    late = {
        "/timer": "setTimeout(() => setTimeout(() => say('done'), 200), 200)",
        "/interval": "const id = setInterval(() => { clearInterval(id); say('done') }, 200)",
        "/chain": "fetch('/slow').then(r => r.text()).then(u => fetch(u)).then(r => r.text()).then(say)",
        "/xhr": "const x = new XMLHttpRequest; x.onload = () => say(x.response); x.open('GET', '/done'); x.send()",
        "/module": "import('/late.js').then(m => say(m.default))",
        "/worker": "new Worker('/worker.js').onmessage = (e) => say(e.data)",
        "/visible": "new IntersectionObserver(() => say('done')).observe(document.body)",
        "/retried": "fetch('/flaky').then(r => r.text()).then(say)",
        "/unread": "fetch('/done').then(() => say('done'))",
        "/dialog": "alert(1); confirm(2); say('done')",
        "/long-timer": "say('done'); setTimeout(() => say('too late'), 60000)",
        "/clock": "say('done'); setInterval(() => { document.body.append('.'); fetch('/done?' + Date.now()) }, 9)",
    }
    answers = iter([Reply(status=502), text("done")])
    site = serve(
        {path: script(code) for path, code in late.items()}
        | {
            "/": "<h1>done</h1>" + links(*late),
            "/slow": Reply("/done", type="text/plain", delay=0.3),
            "/late.js": Reply("export default 'done'", type="text/javascript", delay=0.3),
            "/worker.js": text("postMessage('done')", "text/javascript"),
            "/flaky": lambda _: next(answers),
        },
        fallback=text("done"),
    )
    crawl = sitewalk.crawl(site.url, render=True, concurrency=2)
    assert headings(site, crawl) == dict.fromkeys(["/", *late], "done")


def test_what_is_read_of_a_page(serve):
    shadow = "document.querySelector('div').attachShadow({mode: 'closed'}).innerHTML = '<a href=/inner>x</a>'"
    pages = {
        "/shadow": script(shadow, "<div></div>"),
        "/sjis": text(
            script("say('日本')", "<meta charset=shift_jis><h1></h1>").encode("cp932"), "text/html"
        ),
        "/unlabelled": text(script("say('Größe')"), "text/html"),
        "/surrogate": script("say('a\\ud800')"),
        "/download": Reply(script("say('shown')"), headers={"Content-Disposition": "attachment"}),
        "/routed": script("history.replaceState(0, '', '/docs/')", "<a href=intro>x</a>"),
        "/moved-script": "<h1></h1><script src=/old.js></script>",
        "/huge": script("document.body.append('x'.repeat(200000))"),
    }
    others = {"/old.js": redirect("/new.js"), "/new.js": text("document.write('<p>new')", "text/javascript")}
    site = serve({"/": links(*pages)} | pages | others)
    crawl = sitewalk.crawl(site.url, render=True, concurrency=1, max_body=0.1)
    found = site.pages(crawl)
    assert found["/shadow"].outgoing_links == [site.origin + "/inner"]
    assert found["/routed"].outgoing_links == [site.origin + "/docs/intro"]
    assert [found[path].heading for path in ("/sjis", "/unlabelled", "/surrogate", "/download")] == [
        "日本",
        "Größe",
        "a\ufffd",
        "shown",
    ]
    assert found["/moved-script"].first_paragraph == "new"
    assert "once rendered" in site.urls(crawl)["/huge"].reason


def test_a_navigation_becomes_a_link(serve):
    pages = {
        "/early": "<script>location.replace('/a')</script><h1>left</h1>",
        "/later": script("setTimeout(() => location.href = '/b', 50)"),
        "/meta": script("", "<meta http-equiv=refresh content='0; url=/c'>"),
        "/reload": script("location.reload(); history.back()"),
        "/form": script("document.forms[0].submit()", "<form method=post action=/order></form>"),
        "/barred": script("location.href = '/private'"),
    }
    routes = {"/": links(*pages), "/robots.txt": text("User-agent: *\nDisallow: /private")}
    site = serve(routes | pages, fallback=lambda request: f"<h1>{request.path}</h1>")
    crawl = sitewalk.crawl(site.url, render=True, concurrency=1)
    assert sorted(site.paths) == sorted(["/", *pages, "/a", "/b", "/c"])
    assert set(site.pages(crawl)) == set(site.paths)
    assert [
        (site.short(row.source), site.short(row.target)) for row in crawl.links() if row.kind == "refresh"
    ] == [
        ("/early", "/a"),
        ("/later", "/b"),
        ("/meta", "/c"),
        ("/barred", "/private"),
    ]


def test_no_page_sees_what_another_left_in_the_tab(serve):
    page = script(
        "say([location.pathname, localStorage.x, sessionStorage.x, document.cookie, window.name].join(''));"
        "localStorage.x = sessionStorage.x = window.name = 'left'; document.cookie = 'x=left';"
        "onpagehide = () => { while (true); }"
    )
    site = serve({"/": links("/1", "/2", "/3")}, fallback=page)
    crawl = sitewalk.crawl(site.url, render=True, concurrency=1)
    assert headings(site, crawl) == {"/": "", "/1": "/1", "/2": "/2", "/3": "/3"}


def test_a_missing_anchor_on_a_rendered_page_is_an_error(serve):
    site = serve({"/": "<div id=a></div><script>a.innerHTML = '<a href=#a>1</a><a href=#b>2</a>'</script>"})
    for render, expected in ((False, []), (True, ["error"])):
        findings = sitewalk.crawl(site.url, render=render).findings()
        assert [row.severity for row in findings if row.check == "missing-anchor"] == expected


def test_a_plain_crawl_imports_nothing_of_it():
    program = (
        "import sys, sitewalk.session; from sitewalk.settings import Settings;"
        "from sitewalk.workers.visitor import Brief, Visitor; Visitor(Brief(Settings(), '', None));"
        "print([name for name in sys.modules if name.startswith(('playwright', 'distributed'))"
        " or '.browser' in name or '.dask' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_a_missing_browser_or_extra_is_named_before_any_request(serve, tmp_path, monkeypatch):
    site = serve({"/": "home"})
    with pytest.raises(sitewalk.UsageError, match=r"--browser .* is not a program"):
        sitewalk.crawl(site.url, render=True, browser=tmp_path / "none")
    with pytest.raises(sitewalk.UsageError, match="Cannot start the browser"):
        sitewalk.crawl(site.url, render=True, browser=sys.executable)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    with pytest.raises(sitewalk.UsageError, match="playwright install chromium"):
        sitewalk.crawl(site.url, render=True)
    write_files(tmp_path, {"hidden/playwright.py": "raise ModuleNotFoundError('playwright')"})
    monkeypatch.syspath_prepend(tmp_path / "hidden")
    with pytest.raises(sitewalk.UsageError, match="render extra"):
        sitewalk.crawl(site.url, render=True)
    assert site.log == []
