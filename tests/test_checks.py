"""Every check fires on its fault, and stays quiet on a site that comes close to it."""

import random

import pytest
from support import Reply, links, redirect, sitemap, text

import sitewalk
from sitewalk.audit.catalogue import CHECKS


def prose(seed, words=120):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices("abcdefghijklmnop", k=rng.randint(2, 9))) for _ in range(words))


def page(name="a", body="", head="", **parts):
    parts = {
        "html": "<html lang=en>",
        "title": f"<title>Page {name}</title>",
        "description": f"<meta name=description content='About {name}'>",
        "viewport": "<meta name=viewport content='width=device-width'>",
        "head": head,
        "nav": links("/", "/a", "/b"),
        "h1": f"<h1 id=h>{name}</h1>",
        "text": f"<p>{prose(name)}</p>",
        "body": body,
    } | parts
    return "".join(parts.values())


def a(body="", head="", **parts):
    return {"/a": page("a", body, head, **parts)}


def b(body="", head="", **parts):
    return {"/b": page("b", body, head, **parts)}


def canonical(*hrefs):
    return "".join(f"<link rel=canonical href='{href}'>" for href in hrefs)


def hreflang(code, href):
    return f"<link rel=alternate hreflang={code} href={href}>"


def listed(*paths):
    return {"/sitemap.xml": sitemap("/", *paths)}


def chain(length):
    return a(links("/d1")) | {
        f"/d{n}": page(f"d{n}", links(f"/d{n + 1}") * (n < length)) for n in range(1, length + 1)
    }


NOINDEX = "<meta name=robots content='max-snippet:20, NOINDEX'>"
MOVED = {"/old": redirect("/b", 301)}
SAME_TEXT = {"h1": "<h1>Same</h1>", "text": prose("same", 400)}
FRAGMENTS = [
    "#",
    "#top",
    "#TOP",
    "#a%3Ab",
    "#name",
    "#:~:text=x",
    "#h:~:text=x",
    "#!/cart",
    "#/route",
    "#é",
    "#%41",
]
ANCHORS = '<i id="a:b"></i><a name="name"></a><i id="é"></i><i id="%41"></i>'

# check: (where it fires, the fault, the near miss)
CASES = {
    "broken-link": (
        "/a",
        a(links("/old")) | {"/old": redirect("/gone")},
        a(links("/old") + "<form action=/gone>") | MOVED,
    ),
    "broken-asset": (
        "/a",
        a("<img src=/i.png alt=i>"),
        a("<img src=/i.png alt=i>") | {"/i.png": text("", "image/png")},
    ),
    "missing-anchor": (
        "/a",
        a(links("/old#nope")) | MOVED,
        a(links(*FRAGMENTS, "/m.pdf#page=3", "/old#h", "/other#x") + ANCHORS)
        | MOVED
        | {"/m.pdf": text("", "application/pdf"), "/other": redirect("/b#h")},
    ),
    "invalid-link": ("/a", a(links("http://a b/")), a(links("mailto:x", "tel:+1 2", "javascript:;"))),
    "redirect-loop": ("/a", a(links("/old")) | {"/old": redirect("/old")}, a(links("/old")) | MOVED),
    "redirect-chain": (
        "/a",
        a(links("/older")) | MOVED | {"/older": redirect("/old")},
        a(links("/old")) | MOVED,
    ),
    "link-to-redirect": ("/a", a(links("/old")) | MOVED, MOVED),
    "unverified-link": (
        "/a",
        a(links("/c")) | {"/c": Reply(status=403, headers={"cf-mitigated": "challenge"})},
        a(links("/c")),
    ),
    "local-link": (
        "/a",
        a(links("http://localhost:1/", "file:///home/a.html")),
        a(links("http://localhost.example.com/")),
    ),
    "link-without-text": (
        "/a",
        a("<a href=/b><i></i></a>"),
        a("<a href=/b aria-label=B></a><a href=/b><img alt=B></a>"),
    ),
    "missing-alt": (
        "/a",
        a("<img src='data:,'>"),
        a("<img src='data:,' alt=''><img src='data:,' role=none>"),
    ),
    "noindex": (
        "/a",
        {"/a": Reply(page(), headers={"X-Robots-Tag": "googlebot: noarchive, noindex"})},
        {
            "/a": Reply(
                page(head="<meta name=robots content=max-image-preview:none>"),
                headers={"X-Robots-Tag": "x: none"},
            )
        },
    ),
    "nofollow": ("/a", a(head="<meta name=robots content=none>"), a(head=NOINDEX)),
    "blocked-by-robots": (
        "/a",
        a(links("/c")) | {"/robots.txt": text("User-agent: *\nDisallow: /c")},
        {"/robots.txt": text("User-agent: *\nDisallow: /c")},
    ),
    "broken-canonical": (
        "/a",
        a(head=canonical("file:///a.html")),
        a(head=canonical("https://example.com/a")),
    ),
    "redirected-canonical": ("/a", a(head=canonical("/old")) | MOVED, a(head=canonical("/b"))),
    "conflicting-canonical": (
        "/a",
        {"/a": Reply(page(head=canonical("/a")), headers={"Link": '</b>; rel="canonical"'})},
        a(head=canonical("/b", "/b")) | b(head=canonical("/b")),
    ),
    "hreflang-no-return": (
        "/a",
        a(head=hreflang("de", "/b")),
        a(head=hreflang("de", "/b")) | b(head=hreflang("en", "/a")),
    ),
    "hreflang-bad-code": (
        "/a",
        a(head=hreflang("en-UK", "/a")),
        a(head=hreflang("zh-Hant-TW", "/a") + hreflang("x-default", "/")),
    ),
    "bad-sitemap": ("/s.xml", {"/robots.txt": text("Sitemap: /s.xml")}, listed()),
    "sitemap-broken": ("/sitemap.xml", listed("/gone"), listed("/a")),
    "sitemap-redirect": ("/sitemap.xml", listed("/old") | MOVED, listed("/b") | MOVED),
    "sitemap-noindex": ("/sitemap.xml", listed("/a") | a(head=NOINDEX), listed("/b") | a(head=NOINDEX)),
    "missing-from-sitemap": ("/a", listed("/b"), listed("/b") | a(head=NOINDEX)),
    "soft-404": (
        "/a",
        a(title="<title>Page not found | Shop</title>"),
        a(title="<title>Fix a page not found error</title>"),
    ),
    "missing-title": (
        "/a",
        a(title="<title> </title>"),
        a(title="", head="<meta http-equiv=refresh content='0;url=/b'>"),
    ),
    "duplicate-title": (
        "/a /b",
        a(title="<title>Page b</title>"),
        a(title="<title>Page b</title>", head=canonical("/b")),
    ),
    "long-title": ("/a", a(title=f"<title>{'é' * 71}</title>"), a(title=f"<title>{'é' * 70}</title>")),
    "missing-description": ("/a", a(description=""), a(description="", head=NOINDEX)),
    "duplicate-description": (
        "/a /b",
        a(description="<meta name=description content='About b'>"),
        a(description="") | b(description=""),
    ),
    "long-description": (
        "/a",
        a(description=f"<meta name=description content={'x' * 161}>"),
        a(description=f"<meta name=description content={'x' * 160}>"),
    ),
    "missing-h1": ("/a", a(h1="<h2>a</h2>"), a(h1="", text="<div id=root></div><script>start()</script>")),
    "multiple-h1": ("/a", a("<h1>more</h1>"), a("<template><h1>more</h1></template>")),
    "missing-lang": ("/a", a(html="<html>"), a(html="<html xml:lang=de>")),
    "missing-viewport": ("/a", a(viewport=""), a(viewport="<meta name=Viewport content=x>")),
    "thin-page": ("/a", a(text="Soon."), a(text="日本語の文章には空白がありません。" * 8)),
    "duplicate-content": (
        "/a /b",
        a(**SAME_TEXT) | b(**SAME_TEXT),
        a(**SAME_TEXT) | b(head=canonical("/a"), **SAME_TEXT),
    ),
    "near-duplicate": (
        "/b",
        a("one", **SAME_TEXT) | b("two more", **SAME_TEXT),
        a(prose(1, 200), **SAME_TEXT) | b(prose(2, 200), **SAME_TEXT),
    ),
    "heavy-page": ("/a", a(f"<!--{' ' * 2_000_000}-->"), a(f"<!--{' ' * 1_990_000}-->")),
    "orphan-page": (
        "/c",
        listed("/c") | {"/c": page("c")},
        listed("/c") | {"/c": page("c")} | a(links("/c")),
    ),
    "unreachable-page": (
        "/d",
        listed("/c") | {"/c": page("c", links("/d")), "/d": page("d")},
        listed("/c") | {"/c": page("c")},
    ),
    "dead-end": ("/a", a(nav=links("#h", "/a", "https://example.com/")), a(nav=links("/"))),
    "single-inlink": (
        "/c",
        a(links("/c", "/c")) | {"/c": page("c")},
        a(links("/c")) | b(links("/c")) | {"/c": page("c")},
    ),
    "deep-page": ("/d6", chain(6), chain(5)),
}
TESTED_BELOW = {"broken-url", "mixed-content", "slow-page"}
CLEAN = {"/": page("home")} | a() | b()


def found(site, check, **options):
    return {site.short(f.url) for f in sitewalk.crawl(site.url, **options).findings() if f.check == check}


def test_every_check_has_a_case():
    assert CASES.keys() | TESTED_BELOW == CHECKS.keys()


def test_a_clean_site_has_no_findings(serve):
    assert list(sitewalk.crawl(serve(CLEAN).url).findings()) == []


@pytest.mark.parametrize("check", CASES)
def test_fires_and_stays_quiet(serve, check):
    where, fault, near_miss = CASES[check]
    assert found(serve(CLEAN | fault), check) == set(where.split())
    assert found(serve(CLEAN | near_miss), check) == set()


def test_broken_url(serve, tmp_path):
    (tmp_path / "list.txt").write_text("/a\n/gone\n")
    assert found(serve(CLEAN), "broken-url", urls="list.txt") == {"/gone"}
    assert found(serve(CLEAN | a(links("/gone"))), "broken-url") == set()


def test_mixed_content(tmp_path):
    (tmp_path / "index.html").write_text(
        '<script src="http://example.com/s.js"></script>' + links("http://example.com/")
    )
    for scheme, expected in (("https", ["https://example.com/s.js"]), ("http", [])):
        findings = sitewalk.crawl(tmp_path, base_url=f"{scheme}://example.org").findings()
        assert [f.suggestion for f in findings if f.check == "mixed-content"] == expected


def test_slow_page(serve):
    site = serve(CLEAN | {"/a": Reply(page(), delay=0.3)})
    assert "/a" in found(site, "slow-page", rules=sitewalk.Rules.of(thresholds={"slow_seconds": 0.2}))
    assert found(site, "slow-page", rules=sitewalk.Rules.of(thresholds={"slow_seconds": 30})) == set()


def test_a_missing_anchor_on_a_scripted_page_is_only_a_warning(serve):
    analytics = "<script>document.createElement('canvas'); year.innerHTML = 2000</script>"
    site = serve(CLEAN | a(links("/b#x", "#x") + analytics) | b("<div id=app></div><script>start()</script>"))
    findings = sitewalk.crawl(site.url).findings()
    assert {f.href: f.severity for f in findings if f.check == "missing-anchor"} == {
        "/b#x": "warning",
        "#x": "error",
    }


def test_a_large_menu_makes_no_near_duplicates(serve):
    menu = "".join(f"<li>{prose(n, 4)}</li>" for n in range(200))
    site = serve(
        {"/": links(*range(8))}
        | {f"/{n}": page(f"p{n}", menu, text=f"<p>{prose(n, 60)}</p>") for n in range(8)}
    )
    assert found(site, "near-duplicate") == set()


def test_a_partial_crawl_raises_no_alarm_about_what_it_did_not_see(serve):
    site = serve(CLEAN | listed("/c") | a(links("/c")) | {"/c": page("c")})
    assert found(site, "orphan-page", exclude="/a") == set()


def test_suggestions(serve):
    wrong = [
        "h",
        "www.example.com/x",
        "help@example.com",
        "/B",
        "/b#Instal",
        "/old#h",
        "/logo@2x.png",
        "/B#h",
        "/b#note-19",
    ]
    site = serve(CLEAN | MOVED | a(links(*wrong)) | b("<i id=install></i><i id=note-9></i>"))
    suggested = {f.href: site.short(f.suggestion) for f in sitewalk.crawl(site.url).findings() if f.href}
    assert [suggested[href] for href in wrong] == [
        "#h", "https://www.example.com/x", "mailto:help@example.com", "/b", "/b#install", "/b#h", None, "/b#h", None,
    ]  # fmt: skip


def test_findings_are_grouped_by_cause(serve):
    dead = [f"/docs/old/{n % 7}/{n}" for n in range(400)]
    routes = {f"/s{n}/": page(f"s{n}", links("contact", "/gone", "#menu")) for n in range(6)}
    site = serve(CLEAN | routes | a(links(*dead, *routes, "/docs/typo")))
    causes = [c for c in sitewalk.crawl(site.url).causes() if c.severity == "error"]
    assert [(c.summary.replace(site.origin, ""), c.occurrences, c.pages) for c in causes] == [
        ("Broken link: /gone", 6, 6),
        ('Broken link: written as "contact"', 6, 6),
        ('Link to a missing section: written as "#menu"', 6, 6),
        ("Broken link: 400 URLs under /docs/old/", 400, 1),
        ("Broken link: /docs/typo", 1, 1),
    ]


def test_a_spelling_whose_relative_links_break_is_reported(serve):
    same = page("c", links("x", "/gone"))
    site = serve(CLEAN | a(links("/c/", "/c")) | {"/c/": same, "/c": same, "/c/x": page("x")})
    broken = [
        (site.short(f.url), site.short(f.target))
        for f in sitewalk.crawl(site.url).findings()
        if f.severity == "error"
    ]
    assert broken == [("/c/", "/gone"), ("/c", "/x")]


def test_what_may_only_need_a_login_is_no_error(serve):
    head = "<link rel=https://api.w.org/ href=/api><link rel=preload as=font href=/f.woff2>"
    site = serve(
        CLEAN | a(links("/members"), head) | {"/api": Reply(status=403), "/members": Reply(status=401)}
    )
    assert {f.href: (f.check, f.severity) for f in sitewalk.crawl(site.url).findings() if f.href} == {
        "/api": ("broken-link", "warning"),
        "/members": ("broken-link", "warning"),
        "/f.woff2": ("broken-asset", "error"),
    }


def test_a_site_built_for_localhost(tmp_path):
    (tmp_path / "index.html").write_text(canonical("http://localhost:1313/"))
    (tmp_path / "sitemap.xml").write_text(sitemap("http://localhost:1313/").body)
    findings = sitewalk.crawl(tmp_path, base_url="https://example.org").findings()
    assert {f.check for f in findings if f.severity == "error"} == {"broken-canonical", "sitemap-broken"}


def test_dead_anchors_are_grouped_by_fragment(serve):
    routes = {f"/{n}": page(f"p{n}", links(*[f"#own{n}"] * (n < 2), "#content")) for n in range(6)}
    site = serve(CLEAN | routes | a(links(*routes, "/b#1", "/b#2", "/b#3")))
    causes = [c for c in sitewalk.crawl(site.url).causes() if c.severity == "error"]
    labels = [(c.summary.partition(": ")[2].replace(site.origin, ""), c.occurrences) for c in causes]
    assert labels == [('written as "#content"', 6), ("/b", 3), ("/0#own0", 1), ("/1#own1", 1)]


def test_look_alikes_of_faults(serve):
    alias = {"/old": "<meta http-equiv=refresh content='0;url=/b'>"}
    body = links("/old#h") + "<noscript><img src='data:,' width=1 height=1></noscript>"
    site = serve(CLEAN | alias | a(body, html="<html lang=de>", title="<title>Page b</title>"))
    assert [f.check for f in sitewalk.crawl(site.url).findings() if f.severity != "notice"] == []
