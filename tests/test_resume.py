"""No way of stopping a crawl loses work."""

import os
import random
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support import COMMAND, Reply, links, redirect, run, sitemap, tables, wait_until

import sitewalk

posix = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits")
PAGES = 500


@pytest.fixture
def site(serve):
    def page(request):
        rng = random.Random(request.path)
        if rng.random() < 0.1:
            return redirect(f"/{rng.randrange(PAGES)}") if rng.random() < 0.7 else None
        filler = " ".join(f"{rng.random():.6f}" for _ in range(300))
        return Reply(filler + links(*(rng.randrange(PAGES) for _ in range(6))), delay=rng.random() * 0.04)

    return serve({"/": links(*range(5)), "/sitemap.xml": sitemap("/orphan")}, page)


@pytest.fixture
def start(site):
    started = []

    def start_until(requests, *arguments):
        before = len(site.log)
        command = [*COMMAND, site.url, "-q", "-o", "c.db", *arguments]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        started.append(process)
        wait_until(lambda: len(site.log) >= before + requests or process.poll() is not None)
        return process

    yield start_until
    for process in started:
        process.kill()
        process.communicate()


def assert_resumes_to_an_unbroken_crawl(site, **limits):
    assert run("--resume", "-q", "-o", "c.db").returncode == 0
    assert tables(sitewalk.open("c.db")) == tables(sitewalk.crawl(site.url, concurrency=32, **limits))


@pytest.mark.parametrize(("seed", "limits"), [(1, {}), (2, {"max_pages": 300})])
def test_killed_at_random_moments(site, start, seed, limits):
    rng = random.Random(seed)
    for _ in range(5):
        process = start(rng.randrange(1, 130), "--resume", *(["--max-pages", "300"] if limits else []))
        workers = psutil.Process(process.pid).children() if process.poll() is None else []
        process.kill()
        process.wait()
        wait_until(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers))  # noqa: B023
    assert_resumes_to_an_unbroken_crawl(site, **limits)


@posix
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_interrupted(site, start, stop):
    process = start(150)
    process.send_signal(stop)
    _, errors = process.communicate()
    assert process.returncode == 130 and "--resume" in errors and "Traceback" not in errors
    assert os.listdir() == ["c.db"]
    assert "partial" in run("show", "c.db").stdout
    assert run("check", "c.db").returncode == 3
    assert run("--resume", "-q", "-o", "c.db").returncode == 0
    assert len(site.paths) - len(set(site.paths)) <= 16
    assert_resumes_to_an_unbroken_crawl(site)


def test_a_dead_worker_costs_only_a_retry(site, start):
    process = start(100)
    for worker in psutil.Process(process.pid).children():
        worker.kill()
    assert process.wait() == 0
    assert_resumes_to_an_unbroken_crawl(site)


def test_a_page_that_kills_its_worker_costs_only_itself(serve):
    def poison(request):
        for child in psutil.Process().children():
            if any(c.laddr.port == request.port for c in child.net_connections() if c.laddr):
                child.kill()

    site = serve({"/": links("poison", *range(6)), "/poison": poison}, Reply("fine", delay=0.3))
    found = site.urls(sitewalk.crawl(site.url, workers=1))
    assert [path for path, url in found.items() if url.outcome != "ok"] == ["/poison"]


@posix
def test_a_full_disk(site):
    import resource

    done = run(
        site.url,
        "-q",
        "-o",
        "c.db",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (900_000,) * 2),
    )
    assert done.returncode == 3 and "Cannot write c.db" in done.stderr
    assert_resumes_to_an_unbroken_crawl(site)


def test_a_running_crawl_can_be_read_but_not_written(site, start):
    process = start(30, "--rate", "40")
    for flag in ("--resume", "--overwrite"):
        done = run(site.url, "-o", "c.db", flag)
        assert done.returncode == 2 and "in use" in done.stderr
    with sitewalk.open("c.db") as crawl:
        assert not crawl.finished and "unfinished" in crawl.partial[0]
        assert len(list(crawl.pages())) == len(crawl.link_counts()) > 5
    assert sqlite3.connect("c.db").execute("SELECT count(*) FROM links").fetchone()[0] > 5
    assert "partial" in run("export", "c.db", "urls").stderr
    assert process.poll() is None


def test_resume_asks_for_secrets_again_and_keeps_the_settings(site, start):
    start(100, "-H", "X-Token: t").kill()
    wait_until(lambda: "in use" not in (run("c.db", "--resume").stderr))
    assert "--header" in run("c.db", "--resume").stderr
    assert "--exclude" in run("c.db", "--resume", "--exclude", "x").stderr
    assert "holds a crawl of" in run("http://127.0.0.1:1/", "--resume", "-o", "c.db").stderr
    assert run("c.db", "--resume", "-H", "X-Token: t", "-c", 32).returncode == 0


def test_resuming_a_finished_crawl(site):
    first = run(site.url, "--max-pages", 20)
    requests, (path,) = len(site.log), Path().glob("127.0.0.1_*.db")
    assert run(site.url, "--resume").stdout == first.stdout and len(site.log) == requests
    raised = sitewalk.crawl(output=path, resume=True, max_pages=60)
    assert len(site.paths) == len(set(site.paths))
    assert tables(raised) == tables(sitewalk.crawl(site.url, max_pages=60))


def test_a_crawl_that_cannot_start_replaces_nothing(site):
    run(site.url, "--max-pages", 3, "-o", "c.db")
    before = Path("c.db").read_bytes()
    site.routes["/"] = Reply(status=403)
    assert run(site.url, "-o", "c.db", "--overwrite").returncode == 3
    assert Path("c.db").read_bytes() == before


def test_the_sites_cookies_are_fetched_again(serve):
    home = Reply(links(*range(20)), headers={"Set-Cookie": "s=1"})
    site = serve({"/": home}, lambda request: request.path if request.headers["Cookie"] else redirect("/"))
    sitewalk.crawl(site.url, output="c.db", max_pages=5).close()
    assert len(sitewalk.crawl(output="c.db", resume=True, max_pages=99).link_counts()) == 21
