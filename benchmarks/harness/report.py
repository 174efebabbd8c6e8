"""Figures and tables as Markdown."""

import math
import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from harness import install


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in [columns, *rows]]
    return "\n".join([lines[0], "|---" * len(columns) + "|", *lines[1:]])


def figure(value: float, template: str) -> str:
    return "failed" if math.isnan(value) else template.format(value)


def seconds(value: float) -> str:
    return figure(value * 1000, "{:.1f} ms") if value < 0.1 else figure(value, "{:.2f} s")


def megabytes(value: float) -> str:
    return figure(value, "{:,.0f} MB")


def ratio(value: float, base: float) -> str:
    return figure(value / base if base else math.nan, "{:.2f}x")


def percent(value: float, base: float) -> str:
    return figure(value / base if base else math.nan, "{:.1%}")


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") / 2**30
    return (
        f"## Machine\n\n{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
        f"{memory:.0f} GiB, {platform.freedesktop_os_release()['PRETTY_NAME']}, "
        f"Python {platform.python_version()}. The server shares those cores.\n\n"
        + table(["package", "version"], [(f"`{name}`", f"`{v}`") for name, v in install.VERSIONS.items()])
    )
