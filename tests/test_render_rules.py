"""--render: the crawl's rules hold for all that the browser asks for, and its failures stay small."""

import contextlib
import select
import socket
import subprocess
import threading
from itertools import pairwise

import psutil
import pytest
from spa.serving import headings, needs_chromium, script
from support import COMMAND, Reply, links, redirect, text, wait_until

import sitewalk
from sitewalk.fetch.browser.fetcher import BrowserFetcher
from sitewalk.fetch.http import HttpFetcher
from sitewalk.messages import Job, Purpose, Reach
from sitewalk.settings import Settings

pytestmark = needs_chromium


def fetching(*addresses):
    return script(f"Promise.allSettled({list(addresses)}.map(a => fetch(a))).then(() => say('done'))")


def is_running(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def kill_own(flag):
    """Kill this test's own Chromium processes that were started with the flag."""
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if flag(" ".join(process.cmdline())):
                process.kill()


def test_scope_and_robots_hold_for_every_request_and_hop(serve):
    other = serve({}, fallback="other")
    site = serve(
        {
            "/robots.txt": text("User-agent: *\nDisallow: /private"),
            "/": fetching("/open", "/private/1", "/hop", "/out", "/excluded", "/?add-to-cart=1", other.url),
            "/hop": redirect("/private/2"),
            "/out": redirect(other.url),
        },
        fallback=text("data"),
    )
    crawl = sitewalk.crawl(site.url, render=True, exclude=["excluded"])
    assert headings(site, crawl) == {"/": "done"}
    assert sorted(site.paths) == ["/", "/hop", "/open", "/out"]
    assert other.log == []


def test_secrets_go_only_to_the_site(serve):
    other = serve({}, fallback=text("data"))
    home = Reply(fetching("/api", "/out", other.url + "direct"), headers={"Set-Cookie": "session=secret"})
    site = serve({"/": home, "/api": text("data"), "/out": redirect(other.url + "hop")})
    sitewalk.crawl(site.url, render=True, external=True, headers={"X-Token": "secret"}, auth="user:secret")
    (api,) = (request.headers for request in site.log if request.path == "/api")
    assert (api["X-Token"], api["Cookie"], api["Authorization"][:5]) == ("secret", "session=secret", "Basic")
    assert sorted(other.paths) == ["/direct", "/hop"]
    assert not [
        name
        for request in other.log
        for name in ("X-Token", "Cookie", "Authorization")
        if name in request.headers
    ]


def test_a_script_sets_headers_but_not_over_the_users(serve):
    own = {"Accept": "application/json", "X-Key": "page", "X-Token": "page"}
    site = serve({"/": script(f"fetch('/api', {{headers: {own}}})"), "/api": text("data")})
    sitewalk.crawl(site.url, render=True, headers={"X-Token": "user"})
    (api,) = (request.headers for request in site.log if request.path == "/api")
    assert [api.get_all(name) for name in own] == [["application/json"], ["page"], ["user"]]


class _NoFence:
    def permits(self, url):
        return True

    def trusts(self, url):
        return False


def test_a_public_page_cannot_reach_a_private_address(serve):
    private = serve({}, fallback=text("data"))

    class PublicSite(HttpFetcher):
        """Stands in for a public host: only the page itself is let through to loopback."""

        def finished(self):
            responses = super().finished()
            for response in responses:
                if response.job.purpose == Purpose.PAGE:
                    response.job = response.job._replace(reach=Reach(response.job.id))
            return responses

    site = serve({f"/{reach.name}": fetching(private.url + reach.name) for reach in Reach})
    settings = Settings(render=True)
    with contextlib.closing(BrowserFetcher(settings, PublicSite(settings))) as fetcher:
        for reach in (Reach.PUBLIC, Reach.PRIVATE):
            fetcher.start(
                Job(reach, site.url + reach.name, Purpose.PAGE, reach=Reach.PRIVATE, fence=_NoFence())
            )
            while not fetcher.finished():
                fetcher.wait(None)
    assert private.paths == ["/PRIVATE"]


def test_the_browser_has_no_network_of_its_own(serve):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        there, stun = (f"127.0.0.1:{listener.getsockname()[1]}" for listener in (tcp, udp))
        markup = (
            f"<h1></h1><link rel=preconnect href=http://{there}><iframe src=http://{there}/></iframe>"
            '<script type=speculationrules>{"prefetch": [{"urls": ["/speculated"]}]}</script>'
            "<style>@font-face { font-family: f; src: url(data:,) } h1 { font-family: f }</style>"
        )
        attempts = [
            f"new WebSocket('ws://{there}/')",
            f"new Worker(URL.createObjectURL(new Blob([`new WebSocket('ws://{there}/')`])))",
            f"const p = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{stun}'}}]}});"
            "p.createDataChannel(''); p.setLocalDescription()",
            "navigator.serviceWorker.register('/service.js')",
            "const l = document.createElement('link'); l.rel = 'prefetch'; l.href = '/prefetched';"
            "document.head.append(l); setTimeout(() => l.remove(), 200)",
            "window.open('/popup')",
            "new EventSource('/events')",
            "navigator.sendBeacon('/beacon')",
            "fetch('/posted', {method: 'POST'})",
            "new Image().src = '/image'",
            "new Audio('/audio').load()",
            "new FontFace('g', 'url(/font)').load()",
        ]
        code = "".join(f"try {{ {attempt} }} catch {{}}\n" for attempt in attempts)
        site = serve({"/": script(code + "setTimeout(() => say('done'), 500)", markup)})
        assert headings(site, sitewalk.crawl(site.url, render=True)) == {"/": "done"}
        assert site.paths == ["/"]
        assert select.select([tcp, udp], [], [], 0)[0] == []


def test_concurrency_counts_the_requests_of_pages(serve):
    pages = {f"/{n}": fetching(*(f"/data/{n}/{k}" for k in range(4))) for n in range(4)}
    site = serve({"/": links(*pages)} | pages, fallback=Reply("data", type="text/plain", delay=0.05))
    sitewalk.crawl(site.url, render=True, concurrency=2)
    assert len(site.paths) == 21
    assert site.peak <= 2


def test_the_rate_counts_them_too_and_is_no_timeout(serve):
    site = serve({"/": fetching(*(f"/{n}" for n in range(12)))}, fallback=text("data"))
    crawl = sitewalk.crawl(site.url, render=True, rate=4, timeout=2, no_sitemaps=True)
    assert headings(site, crawl) == {"/": "done"}
    assert len(site.paths) == 13
    assert min(later.time - earlier.time for earlier, later in pairwise(site.log[1:])) >= 0.24


def test_a_throttled_request_has_its_page_tried_again(serve):
    answers = iter([Reply(status=429, headers={"Retry-After": "1"}), text("data")])
    site = serve(
        {"/": script("fetch('/api').then(r => r.text()).then(say)"), "/api": lambda _: next(answers)}
    )
    crawl = sitewalk.crawl(site.url, render=True, no_sitemaps=True)
    assert headings(site, crawl) == {"/": "data"}
    assert site.paths == ["/", "/api", "/", "/api"]
    assert site.log[3].time - site.log[2].time >= 1


def test_a_script_that_never_comes_fails_its_page_but_data_does_not(serve):
    pages = {"/script": "<script type=module src=/never.js></script>", "/data": fetching("/never")}
    site = serve({"/": links(*pages)} | pages, fallback=Reply("", type="text/javascript", delay=5))
    found = site.urls(sitewalk.crawl(site.url, render=True, timeout=2, retries=0))
    assert found["/script"].reason == f"timeout: for {site.url}never.js"
    assert found["/data"].outcome == "ok"


def test_a_page_that_hangs_or_crashes_costs_only_itself(serve):
    def crash(_):
        kill_own(lambda command: "--type=renderer" in command)
        return text("data")

    pages = {"/1": script("say('1')"), "/hang": script("while (true);"), "/2": script("say('2')")}
    pages |= {"/crash": fetching("/trigger"), "/3": script("say('3')")}
    site = serve({"/": links(*pages), "/trigger": crash} | pages)
    crawl = sitewalk.crawl(site.url, render=True, concurrency=1, timeout=3)
    assert headings(site, crawl) == {"/": "", "/1": "1", "/2": "2", "/3": "3"}
    assert {path: url.reason for path, url in site.urls(crawl).items() if url.outcome == "broken"} == {
        "/hang": "rendering failed: its scripts still ran after --timeout 3",
        "/crash": "rendering failed: it crashed its tab",
    }


@pytest.mark.parametrize("flag", ["--remote-debugging-pipe", "run-driver"])
def test_a_dead_browser_is_started_again(serve, flag):
    def kill(_):
        kill_own(lambda command: flag in command and "--type=" not in command)
        return text("data")

    site = serve(
        {"/": fetching("/trigger") + links("/next"), "/trigger": kill, "/next": script("say('next')")}
    )
    crawl = sitewalk.crawl(site.url, render=True, workers=1)
    assert headings(site, crawl) == {"/": "done", "/next": "next"}


@pytest.mark.parametrize("ending", ["finished", "killed"])
def test_no_browser_outlives_the_crawl(serve, ending, tmp_path_factory, monkeypatch):
    asked, go_on = threading.Event(), threading.Event()

    def hold(_):
        asked.set()
        go_on.wait(30)
        return text("data")

    temporary = tmp_path_factory.mktemp("t")
    monkeypatch.setenv("TMPDIR", str(temporary))
    code = "fetch('/hold');" + ("setTimeout(() => { while (true); })" if ending == "killed" else "")
    site = serve({"/": script(code), "/hold": hold})
    with subprocess.Popen([*COMMAND, site.url, "--render", "-q"], stderr=subprocess.PIPE) as crawler:
        assert asked.wait(60)
        family = psutil.Process(crawler.pid).children(recursive=True)
        assert any("chrom" in process.name() for process in family)
        crawler.kill() if ending == "killed" else go_on.set()
        assert crawler.stderr.read() == b""
    wait_until(lambda: not any(map(is_running, family)))
    go_on.set()
    assert list(temporary.glob("playwright*")) == []
