"""Pace, retries, and telling a broken page from a site that is down. Times here are only lower bounds."""

import time
from collections import Counter, deque
from email.utils import formatdate
from itertools import pairwise

import pytest
from support import HANG_UP, Reply, free_port, links, run, tables, text

import sitewalk


@pytest.mark.parametrize(("robots", "options"), [("Crawl-delay: 0.2", {}), ("", {"rate": 5})])
def test_requests_are_spaced(serve, robots, options):
    site = serve({"/robots.txt": text(f"User-agent: *\n{robots}"), "/": links(*range(6))}, "page")
    sitewalk.crawl(site.url, **options)
    assert site.log[-1].time - site.log[0].time >= 0.19 * (len(site.log) - 1)


def test_a_rate_limit_costs_no_page_and_few_requests(serve):
    accepted = deque()

    def limited(request):
        if sum(moment > request.time - 1 for moment in list(accepted)) >= 40:
            return Reply(status=429, headers={"Retry-After": "1"})
        accepted.append(request.time)
        return request.path

    site = serve({"/": links(*range(119))}, limited)
    done = run(site.url, "-o", "c.db")
    assert len(sitewalk.open("c.db").link_counts()) == 120
    assert 122 < len(site.log) < 200
    assert "asked for a pause" in done.stderr


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_pauses_the_whole_host(serve, as_date):
    def once(request):
        del site.routes["/0"]
        return Reply(
            status=503, headers={"Retry-After": formatdate(time.time() + 2, usegmt=True) if as_date else "1"}
        )

    site = serve({"/": links(*range(4)), "/0": once}, "page")
    assert len(sitewalk.crawl(site.url, concurrency=1).link_counts()) == 5
    assert next(b.time - a.time for a, b in pairwise(site.log) if a.path == "/0") >= 0.99


def test_a_very_long_retry_after_stops_the_crawl(serve):
    site = serve({"/": links("a"), "/a": Reply(status=429, headers={"Retry-After": "86400"})})
    done = run(site.url, "-o", "c.db")
    assert done.returncode == 3 and "--max-wait" in done.stderr and "--resume" in done.stderr


def test_passing_faults_are_retried_and_others_are_not(serve):
    def flaky(fault):
        return lambda request: fault if site.paths.count(request.path) == 1 else "fine"

    site = serve(
        {
            "/": links("502", "cut", "404", "500", "429", "wall"),
            "/502": flaky(Reply(status=502)),
            "/cut": flaky(Reply(iter([b"<p>half"]), headers={"Content-Length": 99})),
            "/500": Reply(status=500),
            "/429": Reply(status=429, headers={"Retry-After": "0"}),
            "/wall": Reply("<title>Just a moment...</title>", status=403),
        }
    )
    found = site.urls(sitewalk.crawl(site.url))
    assert [url.outcome for url in found.values()] == [
        "ok",
        "ok",
        "ok",
        "broken",
        "broken",
        "unverified",
        "unverified",
    ]
    assert Counter(site.paths) == {"/": 1, "/502": 2, "/cut": 2, "/404": 1, "/500": 3, "/429": 6, "/wall": 1}


def test_the_clock_starts_with_the_request(serve):
    site = serve({"/": links(*range(30))}, Reply("page", delay=0.15))
    assert {url.outcome for url in sitewalk.crawl(site.url, concurrency=2, timeout=1, retries=0).urls()} == {
        "ok"
    }


def test_failures_say_which(serve):
    plain = serve({"/drop": HANG_UP, "/slow": Reply(delay=3)})
    targets = [
        f"http://127.0.0.1:{free_port()}/",
        f"https://127.0.0.1:{plain.port}/",
        plain.url + "drop",
        plain.url + "slow",
        "http://nowhere.onion/",  # libcurl fails this lookup without asking anyone
    ]
    crawl = sitewalk.crawl(serve({"/": links(*targets)}).url, external=True, retries=0, timeout=1)
    reasons = [url.reason.partition(":")[0] for url in crawl.urls() if url.outcome == "broken"]
    assert reasons == [
        "connection refused",
        "TLS failed",
        "connection failed",
        "timeout",
        "DNS lookup failed",
    ]


def test_many_broken_pages_in_a_row_are_not_an_outage(serve):
    site = serve({"/": links(*range(150), "last"), "/last": "fine"}, HANG_UP)
    crawl = sitewalk.crawl(site.url)
    assert Counter(url.outcome for url in crawl.urls()) == {"ok": 2, "broken": 150}


@pytest.mark.parametrize("how", ["refuses", "502", "500 with a plain robots.txt"])
def test_a_site_that_goes_down_leaves_the_rest_pending(serve, how):
    routes = {"/": links(*range(300))}

    def page(request):
        if request.path == "/40" and not recovered:
            if how == "refuses":
                site.stop()
            else:
                site.fallback = Reply(status=int(how[:3]))
                site.routes = {"/robots.txt": site.fallback} if how == "502" else {}
        return request.path

    recovered = False
    site = serve(routes, page)
    done = run(site.url, "-o", "c.db")
    assert done.returncode == 3 and "stopped answering" in done.stderr
    with sitewalk.open("c.db") as crawl:
        outcomes = Counter(url.outcome for url in crawl.urls())
    assert outcomes["pending"] > 200 and not outcomes["broken"]
    recovered, site.routes, site.fallback = True, routes, page
    if how == "refuses":
        site.start()
    assert tables(sitewalk.crawl(output="c.db", resume=True)) == tables(sitewalk.crawl(site.url))


def test_a_short_outage_costs_nothing(serve):
    def page(request):
        if request.path == "/20" and not outage:
            outage.append(time.monotonic() + 2.5)
        return Reply(status=502) if outage and time.monotonic() < outage[0] else request.path

    outage = []
    site = serve({"/": links(*range(100)), "/robots.txt": page}, page)
    assert {url.outcome for url in sitewalk.crawl(site.url).urls()} == {"ok"}


def test_resuming_while_the_site_is_still_down_loses_nothing(serve):
    site = serve({"/": links(*range(50))}, lambda request: request.path)
    sitewalk.crawl(site.url, output="c.db", max_pages=5).close()
    site.stop()
    assert run("c.db", "--resume", "--max-pages", 100).returncode == 3
    site.start()
    assert len(sitewalk.crawl(output="c.db", resume=True).link_counts()) == 51


@pytest.mark.parametrize(
    ("wall", "width"),
    [
        (Reply(status=503), 1),
        (Reply(status=502), 20),
        (Reply(status=403, headers={"cf-mitigated": "challenge"}), 200),
    ],
    ids=["a chain", "a short queue", "a bot wall"],
)
def test_an_outage_is_seen_whatever_is_queued(serve, wall, width):
    def last_good_page(request):
        site.routes, site.fallback = {"/robots.txt": wall} if width == 1 else {}, wall
        return links(*range(width))

    site = serve({"/": links("a"), "/a": last_good_page})
    assert run(site.url, "-o", "c.db").returncode == 3
    assert {url.outcome for url in sitewalk.open("c.db").urls()} == {"ok", "pending"}


def test_one_url_that_is_closed_for_an_hour_costs_no_other(serve):
    site = serve(
        {"/": links("shop", *range(20)), "/shop": Reply(status=503, headers={"Retry-After": "3600"})}, "page"
    )
    assert Counter(url.outcome for url in sitewalk.crawl(site.url).urls()) == {"ok": 21, "broken": 1}
    assert site.paths.count("/shop") == 1


def test_the_get_after_a_failed_head_keeps_the_pace(serve):
    def busy_for_head(request):
        return (
            Reply(status=503, headers={"Retry-After": "0"})
            if request.method == "HEAD"
            else text("", "image/png")
        )

    site = serve({"/": "<img src=a.png><img src=b.png><img src=c.png>", "/c.png": busy_for_head})
    assert site.urls(sitewalk.crawl(site.url, rate=5))["/c.png"].outcome == "ok"
    assert site.log[-1].time - site.log[0].time >= 0.19 * (len(site.log) - 1)
