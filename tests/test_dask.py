"""--scheduler, against a real scheduler and real worker processes on 127.0.0.1."""

import os
import socket
import subprocess
import sys
import threading

import psutil
import pytest
from spa.serving import needs_chromium, serve_shop
from support import COMMAND, Reply, free_port, links, redirect, run, tables, text, wait_until, write_files

import sitewalk

distributed = pytest.importorskip("distributed")

# Dask keeps an HTTP port open even without a dashboard.
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
POISON = """
import os, sitewalk.workers.visitor as visitor
def deadly(url, *rest, read_page=visitor.read_page):
    return os._exit(1) if url.endswith("/poison") else read_page(url, *rest)
visitor.read_page = deadly
"""
HIDE = "import sys; sys.modules['sitewalk'] = None"


class Cluster:
    def __init__(self, folder):
        self._folder, self._processes = folder, []
        port = free_port()
        self.address = f"tcp://127.0.0.1:{port}"
        self.scheduler = self._start("scheduler", "--port", str(port), "--preload", self._script(HIDE))
        self.client = distributed.Client(self.address, timeout=60, set_as_default=False)

    def _script(self, code):
        name = f"preload{len(self._processes)}.py"
        return str(write_files(self._folder, {name: code}) / name)

    def _start(self, *arguments):
        environment = {
            name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")
        }
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        self._processes.append(subprocess.Popen(command, cwd=self._folder, env=environment))
        return self._processes[-1]

    def add_workers(self, count, preload=""):
        expected = len(self.client.nthreads()) + count
        flags = ["--no-nanny", "--nthreads", "1", "--local-directory", str(self._folder)]
        started = [
            self._start("worker", self.address, *flags, "--preload", self._script(preload))
            for _ in range(count)
        ]
        wait_until(lambda: len(self.client.nthreads()) == expected, 60)
        return started

    def stations(self):
        def count():
            return sum(thread.name == "sitewalk-station" for thread in threading.enumerate())

        return sum(self.client.run(count).values())

    def stop(self):
        self.client.close(timeout=5)
        for process in self._processes:
            process.kill()
            process.wait()


@pytest.fixture
def empty(tmp_path):
    cluster = Cluster(tmp_path)
    yield cluster
    cluster.stop()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    cluster.workers = cluster.add_workers(2)
    yield cluster
    cluster.stop()


def tree(size, delay=0):
    routes = {
        f"/{n}": Reply(
            f"<title>{n}</title>" + links(*(f"/{k % size}" for k in (3 * n + 1, 3 * n + 2, 3 * n + 3))),
            delay=delay,
        )
        for n in range(size)
    }
    return routes | {"/": links("/0", "/gone", "/old"), "/old": redirect("/5")}


def test_the_tables_equal_a_local_crawls_and_connections_are_kept(cluster, serve):
    site = serve(tree(400))
    connections = set()
    crawl = sitewalk.crawl(
        site.url,
        scheduler=cluster.address,
        concurrency=16,
        on_page=lambda _: connections.update(site._connections),
    )
    assert len(site.paths) == len(set(site.paths)) == 403
    assert len(connections) <= 40
    wait_until(lambda: not site._connections and not cluster.stations())
    assert tables(crawl) == tables(sitewalk.crawl(site.url))


def test_one_budget_holds_over_all_workers_and_exceeds_their_threads(cluster, serve):
    site = serve(tree(40, delay=0.2))
    sitewalk.crawl(site.url, scheduler=cluster.address, concurrency=5)
    assert 2 < site.peak <= 5


def test_cookies_reach_every_worker(cluster, serve):
    paths = [f"/{n}" for n in range(20)]
    routes = {"/": links(*paths[:10], "/login"), "/login": Reply(links("/a"), headers={"Set-Cookie": "s=1"})}
    site = serve(routes | {"/a": links(*paths[10:])}, fallback=Reply("page", delay=0.05))
    sitewalk.crawl(site.url, scheduler=cluster.address)
    assert [request.headers["Cookie"] for request in site.log if request.path in paths[10:]] == ["s=1"] * 10


def test_a_folder(cluster, tmp_path):
    write_files(tmp_path, {"site/index.html": links("a.html", "b.html"), "site/a.html": "a"})
    assert tables(sitewalk.crawl("site", scheduler=cluster.address)) == tables(sitewalk.crawl("site"))


@needs_chromium
def test_rendering(cluster, serve):
    site = serve_shop(serve, 3)
    site.routes["/robots.txt"] = text("User-agent: *\nDisallow: /api/products/2")
    crawl = sitewalk.crawl(site.url, scheduler=cluster.address, render=True, concurrency=2)
    assert site.pages(crawl)["/products/3"].heading == "Größe 3"
    assert "/api/products/2.json" not in site.paths
    assert tables(crawl) == tables(sitewalk.crawl(site.url, render=True, concurrency=2))
    wait_until(lambda: not any(psutil.Process(worker.pid).children() for worker in cluster.workers))


@pytest.mark.parametrize("flags", [[], pytest.param(["--render"], marks=needs_chromium)])
def test_workers_let_go_when_the_coordinator_is_killed(cluster, serve, flags):
    site = serve({"/": Reply("slow", delay=10)})
    with subprocess.Popen([*COMMAND, site.url, "--scheduler", cluster.address, "-q", *flags]) as crawler:
        wait_until(lambda: site.paths and cluster.stations() == 2)
        crawler.kill()
    wait_until(lambda: not cluster.stations())
    assert not any(psutil.Process(worker.pid).children() for worker in cluster.workers)


def test_a_worker_dies_and_another_joins(empty, serve):
    (first,) = empty.add_workers(1)
    site = serve(tree(60))
    expected = tables(sitewalk.crawl(site.url))
    page = site.routes["/20"]

    def replace_the_worker(_):
        site.routes["/20"] = page
        first.kill()
        wait_until(lambda: not empty.client.nthreads())
        empty.add_workers(1)

    site.routes["/20"] = replace_the_worker
    assert tables(sitewalk.crawl(site.url, scheduler=empty.address)) == expected
    assert first.poll() is not None


def test_a_page_that_kills_workers_fails_alone(empty, serve):
    empty.add_workers(4, POISON)
    site = serve({"/": links("/poison", *(f"/{n}" for n in range(12)))}, fallback=Reply("page", delay=0.1))
    crawl = sitewalk.crawl(site.url, scheduler=empty.address)
    assert {path: url.reason for path, url in site.urls(crawl).items() if url.outcome != "ok"} == {
        "/poison": "unreadable: reading it ends the worker process"
    }


@pytest.mark.parametrize(
    ("preload", "message"),
    [(HIDE, "Install sitewalk"), ("import sitewalk.version as v; v.__version__ = '0.0'", "has sitewalk 0.0")],
)
def test_a_worker_without_this_sitewalk_is_named(empty, serve, preload, message):
    empty.add_workers(1, preload)
    site = serve({"/": "home"})
    with pytest.raises(sitewalk.UsageError, match=rf"worker tcp://127\.0\.0\.1.*{message}"):
        sitewalk.crawl(site.url, scheduler=empty.address)
    assert site.log == []


def test_a_scheduler_that_dies_stops_the_crawl(empty, serve):
    empty.add_workers(1)
    site = serve({"/": links("/a"), "/a": lambda _: empty.scheduler.kill()})
    done = run(site.url, "--scheduler", empty.address, "-o", "crawl.db")
    assert done.returncode == 3
    assert "has stopped answering" in done.stderr
    site.routes["/a"] = "a"
    assert len(list(sitewalk.crawl(output="crawl.db", resume=True).pages())) == 2


def test_a_bad_address_or_a_missing_extra(serve, tmp_path):
    site = serve({"/": "home"})
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        done = run(site.url, "--scheduler", address)
        assert (done.returncode, "Cannot reach a Dask scheduler" in done.stderr) == (3, True)
        done = run(site.url, "--scheduler", f"http://{address}")
        assert (done.returncode, "such as tcp://" in done.stderr) == (2, True)
        write_files(tmp_path, {"hidden/distributed.py": "raise ModuleNotFoundError('distributed')"})
        done = run(site.url, "--scheduler", address, env=os.environ | {"PYTHONPATH": "hidden"})
        assert (done.returncode, "dask extra" in done.stderr) == (2, True)
    assert site.log == []
