"""Run one command as a whole process, and measure it from outside."""

import math
import os
import shlex
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from harness import WORK

Command = Sequence[str | Path]

FAILURES: list[str] = []
TIME_LIMIT = 1800
MEMORY_INTERVAL = 0.05


@dataclass(frozen=True)
class Run:
    """A failed run's figures are NaN, and so is everything computed from them."""

    seconds: float
    megabytes: float


@contextmanager
def scratch() -> Iterator[Path]:
    """An empty folder, removed afterwards."""
    with tempfile.TemporaryDirectory(dir=WORK, prefix="scratch-") as folder:
        yield Path(folder)


def run(command: Command, *, ok: Container[int] = (0,), memory: bool = False) -> Run:
    """Time a command in an empty folder, discarding its output. `ok` holds the exit statuses to accept."""
    # A proxy named by the environment would stand between the tool and the loopback server.
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    with scratch() as folder, tempfile.TemporaryFile("w+", errors="replace") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(
            command,
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
        )
        with _supervised(child, memory) as samples:
            status = child.wait()
            seconds = time.perf_counter() - start
        label = shlex.join(str(part).replace(f"{WORK.parent}/", "") for part in command)
        print(f"{seconds:8.2f} s  {label}", file=sys.stderr)
        errors.seek(0)
        said = errors.read()
        crashed = status == 1 and "Traceback (most recent call last)" in said  # 1 also means "found problems"
        if status in ok and not crashed:
            return Run(seconds, max(samples, default=0) / 1e6)
        print(said[-1000:], file=sys.stderr)
        FAILURES.append(f"{label} (exit status {status})")
        return Run(math.nan, math.nan)


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def median(values: Iterable[float]) -> float:
    figures = list(values)
    return math.nan if any(map(math.isnan, figures)) else statistics.median(figures)


@contextmanager
def _supervised(child: subprocess.Popen[bytes], memory: bool) -> Iterator[list[int]]:
    """Sample the child's memory if asked, and kill it at the time limit or when the benchmark is stopped."""
    samples: list[int] = []
    over = threading.Event()
    deadline = time.monotonic() + TIME_LIMIT

    def watch() -> None:
        while not over.wait(MEMORY_INTERVAL if memory else 1) and time.monotonic() < deadline:
            if memory:
                samples.append(_resident_bytes(child.pid))
        if child.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        over.set()
        watcher.join()


def _resident_bytes(pid: int) -> int:
    """Resident memory of a process and all its descendants. Shared pages count once per process."""
    total = 0
    with suppress(OSError):  # it may end at any moment
        total = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(_resident_bytes(int(child)) for child in children.read_text().split())
    return total
