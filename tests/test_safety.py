"""Secrets, links that act, and private addresses."""

import socket
from base64 import b64encode

import pytest
from support import links, redirect, run, text

import sitewalk
from sitewalk.fetch import addresses
from sitewalk.fetch.http import HttpFetcher
from sitewalk.messages import Failure, Job, Purpose, Reach
from sitewalk.settings import Settings

SECRET = "s3cr3t-value"


def test_secrets_go_only_to_the_site_and_into_no_output(serve, tmp_path):
    other = serve({"/": links("/deeper")})
    site = serve({"/": links("/out", other.url + "direct"), "/out": redirect(other.url)})
    (tmp_path / "cookies.txt").write_text(
        f"\ufeff# Netscape\r\n127.0.0.1\tFALSE\t/\tFALSE\t0\tid\t{SECRET}\r\n", "utf-8"
    )
    target = site.url.replace("//", f"//me:{SECRET}@")
    done = run(
        target, "-H", f"X-Token: {SECRET}", "--cookies", "cookies.txt", "--external", "-v", "-o", "c.db"
    )
    basic = b64encode(f"me:{SECRET}".encode()).decode()
    assert {(r.headers["X-Token"], r.headers["Cookie"], r.headers["Authorization"]) for r in site.log} == {
        (SECRET, f"id={SECRET}", f"Basic {basic}")
    }
    assert sorted(other.paths) == ["/", "/direct"]
    seen = (
        "".join(str(r.headers) for r in other.log)
        + done.stdout
        + done.stderr
        + (tmp_path / "c.db").read_text("latin-1")
    )
    assert SECRET not in seen and basic not in seen


def test_with_secrets_a_start_url_may_not_move_to_another_host(serve):
    other = serve({"/": "home"})
    done = run(serve({"/": redirect(other.url)}).url, "-H", "X-Token: t")
    assert (done.returncode, other.log) == (3, [])
    assert f"127.0.0.1:{other.port}" in done.stderr


@pytest.mark.parametrize(
    "arguments", [["-H", SECRET], ["-H", "X:", SECRET], ["--auth", SECRET], ["-H", f"X: {SECRET}\nY: 1"]]
)
def test_a_mistyped_secret_is_not_echoed(arguments):
    done = run("http://127.0.0.1:1/", *arguments)
    assert done.returncode == 2 and SECRET not in done.stderr


ACTING = [
    "/?add-to-cart=7", "/p?replytocom=3", "/x?a=1&_wpnonce=ab", "/w/index.php?title=A&action=info", "/w?oldid=5",
    "/cdn-cgi/l/email-protection", "/cart/add?id=1", "/item?action=delete_post", "/?route=checkout/cart/add",
    "/cart?add=1&id=3", "/delete.php?id=3", "/index.php?action=markpatrolled&title=X", "/en/cart/add/5",
]  # fmt: skip
HARMLESS = [
    "/docs/logout",
    "/blog/add-to-cart-buttons",
    "/?action=list",
    "/edit",
    "/wiki/Trackback",
    "/docs/api/cart/add",
]
HARMLESS += [
    "/search?title=dune&action=search",
    "/xmlrpc.php-attacks",
    "/wiki/Special:UserLogout",
    "/blogout",
]


def test_links_that_act_are_skipped(serve):
    html = links(*ACTING, *HARMLESS, "/hop") + "<form action=/send></form><link rel=pingback href=/ping>"
    site = serve({"/": html, "/hop": redirect("/?add-to-cart=8")}, text("x"))
    found = site.urls(sitewalk.crawl(site.url))
    assert set(site.paths) == {"/", "/hop", *HARMLESS}
    assert all("acts" in found[path].reason for path in [*ACTING, "/send", "/ping"])
    site.log.clear()
    sitewalk.crawl(site.url, auth="a:b")
    assert set(HARMLESS) - set(site.paths) == {"/docs/logout", "/wiki/Special:UserLogout"}
    sitewalk.crawl(site.url, follow_actions=True)
    assert set(ACTING) <= set(site.paths)


@pytest.mark.parametrize(
    ("address", "reach"),
    [(address, Reach.PUBLIC) for address in ("93.184.215.14", "2606:4700::1")]
    + [
        (address, Reach.PRIVATE)
        for address in ("127.0.0.1", "10.1.2.3", "100.64.0.1", "0.0.0.0", "::1", "fd00::1")
    ]
    + [(address, Reach.PRIVATE) for address in ("::ffff:192.168.0.1", "64:ff9b::7f00:1")]
    + [(address, Reach.LINK_LOCAL) for address in ("169.254.1.1", "fe80::1%lo")],
)
def test_addresses_are_classified(address, reach):
    assert addresses.reach_of_address(address) == reach


def fetch(job, **options):
    fetcher = HttpFetcher(Settings(**options))
    fetcher.start(job)
    while not (responses := fetcher.finished()):
        fetcher.wait(None)
    fetcher.close()
    return responses[0].visit


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "innocent.localhost", "[::ffff:7f00:1]"])
def test_a_public_crawl_opens_no_private_connection(serve, host):
    site = serve({"/": "inside"})
    assert (
        fetch(Job(1, f"http://{host}:{site.port}/", Purpose.PAGE, reach=Reach.PUBLIC)).failure
        == Failure.PRIVATE
    )
    assert site.log == []


def stub_resolver(monkeypatch, table):
    real = socket.getaddrinfo

    def look_up(host, *arguments, **options):
        return (
            [(socket.AF_INET, 0, 0, "", (table[host], 0))]
            if host in table
            else real(host, *arguments, **options)
        )

    monkeypatch.setattr(socket, "getaddrinfo", look_up)


def test_through_a_proxy_the_name_is_looked_up_first(serve, monkeypatch):
    proxy = serve({}, "answer")
    stub_resolver(monkeypatch, {"inner.test": "10.0.0.5", "outer.test": "93.184.215.14"})
    assert fetch(Job(1, "http://inner.test/", Purpose.PAGE), proxy=proxy.url).failure == Failure.PRIVATE
    assert fetch(Job(1, "http://outer.test/", Purpose.PAGE), proxy=proxy.url).status == 200
    assert proxy.paths == ["http://outer.test/"]


def test_a_whole_crawl_of_a_public_site_keeps_out_of_private_networks(serve):
    """The proxy is a loopback server that answers for the site itself, so nothing leaves the machine."""
    inside = serve({"/": "inside"})
    public = "http://93.184.215.14/"
    proxy = serve({public: links(inside.url, "/hop"), public + "hop": redirect(inside.url + "admin")})
    crawl = sitewalk.crawl(public, proxy=proxy.url, external=True)
    assert [url.reason.partition(":")[0] for url in crawl.urls() if not url.internal] == [
        "private address"
    ] * 2
    assert proxy.paths == [public, public + "hop"] and inside.log == []
    sitewalk.crawl(public, proxy=proxy.url, external=True, allow_private=True)
    assert inside.url in proxy.paths


def test_a_sites_text_stays_text_in_the_terminal(serve):
    evil = "\x1b]0;x\x07\x1b[2J\u202e[bold]"
    site = serve({"/": f'<title>{evil}</title><a href="/gone{evil}">{evil}</a>'})
    outputs = [
        run(site.url, "-v", "-o", "c.db"),
        run("show", "c.db", "/"),
        run("check", "c.db"),
        run("check", "c.db", "--format", "github"),
    ]
    for done in outputs:
        assert "[bold]" in done.stdout
        assert not set(done.stdout + done.stderr) & set("\x1b\x07\u202e")
