"""A generated site, crawled with local workers and on a Dask scheduler with two workers, all on this machine.
The coordinator and the scheduler are one process each, so pages per CPU second of the busier one is the rate
beyond which more workers add nothing. The coordinator's time includes its start and the final audit."""

import math
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import PROGRAMS, install, process, report, sites
from harness.options import Options
from harness.server import Server, serve

WORKERS = 2
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
COLUMNS = ["pages", "workers", "-c", "time", "pages per coordinator CPU second", "per scheduler CPU second"]


def run(options: Options) -> Iterator[str]:
    rows = []
    with _cluster() as (address, scheduler):
        for size in options.pages or [10_000]:
            with serve(sites.generated(f"tree({size}, 0)")) as server:
                for on_dask, concurrency in [(False, 64), (True, 8), (True, 64), (True, 256)]:
                    flags = ["-c", str(concurrency), *(["--scheduler", address] if on_dask else [])]
                    runs = [_measure(server, flags, size, scheduler) for _ in range(options.runs or 1)]
                    seconds, ours, theirs = map(process.median, zip(*runs, strict=True))
                    rows.append(
                        [
                            f"{size:,}",
                            "Dask" if on_dask else "local",
                            str(concurrency),
                            report.seconds(seconds),
                            report.figure(size / ours, "{:,.0f}"),
                            report.figure(size / theirs, "{:,.0f}") if on_dask else "",
                        ]
                    )
    yield report.table(COLUMNS, rows)


def _measure(server: Server, flags: list[str], size: int, scheduler: int) -> tuple[float, float, float]:
    """Seconds: of the crawl, of the coordinator's CPU and of the scheduler's."""
    with process.scratch() as folder:
        program = [install.sitewalk("dask") / "python", PROGRAMS / "coordinator_cpu.py", folder / "cpu"]
        before = process.cpu_seconds(scheduler)
        seconds = process.run([*program, server.url, *flags]).seconds
        if (reached := len(server.traffic().pages)) != size or math.isnan(seconds):
            process.FAILURES.append(f"{' '.join(flags)} reached {reached:,} of {size:,} pages")
            return math.nan, math.nan, math.nan
        return seconds, float((folder / "cpu").read_text()), process.cpu_seconds(scheduler) - before


@contextmanager
def _cluster() -> Iterator[tuple[str, int]]:
    """Yields the scheduler's address and process id."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    with ExitStack() as stack:
        folder = stack.enter_context(process.scratch())
        log = stack.enter_context((folder / "log").open("w"))

        def start(*arguments: str | Path) -> int:
            command = [install.sitewalk("dask") / "dask", *arguments, *LOOPBACK]
            child = stack.enter_context(subprocess.Popen(command, cwd=folder, env=env, stderr=log))
            stack.callback(child.kill)
            return child.pid

        scheduler = start("scheduler", "--port", str(port))
        for _ in range(WORKERS):
            start("worker", address, "--no-nanny", "--nthreads", "1", "--local-directory", folder)
        deadline = time.monotonic() + 60
        while (said := (folder / "log").read_text()).count("Registered to") < WORKERS:
            if time.monotonic() > deadline:
                sys.exit(f"The Dask cluster did not start:\n{said}")
            time.sleep(0.1)
        yield address, scheduler
