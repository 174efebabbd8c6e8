"""Install programs and sites on first need, and note their versions."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from harness import HERE, WORK

VERSIONS: dict[str, str] = {}


def shell(*command: str | Path, cwd: Path | None = None) -> str:
    """The output of a set-up command. Its failure ends the benchmark."""
    if not shutil.which(command[0]):
        sys.exit(f"The benchmarks need {command[0]} on PATH.")
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


@cache
def sitewalk(*extras: str) -> Path:
    """Build a wheel of the checkout and install it into a new venv. Returns the venv's bin folder."""
    home = WORK / "-".join(["sitewalk", *extras])
    shutil.rmtree(home, ignore_errors=True)
    shell("uv", "build", "--wheel", "--out-dir", home / "dist", HERE.parent)
    (wheel,) = (home / "dist").glob("*.whl")
    commit = shell("git", "describe", "--always", "--dirty", cwd=HERE)
    VERSIONS["sitewalk"] = f"{wheel.name.split('-')[1]} ({commit})"
    return _venv(home / "venv", f"{wheel}[{','.join(extras)}]" if extras else str(wheel))


@cache
def pypi(pin: str) -> Path:
    """Install `name==version` into a venv of its own. Returns the venv's bin folder."""
    name, version = pin.split("==")
    VERSIONS[name] = version
    return _venv(WORK / "pypi" / "".join(c if c.isalnum() else "-" for c in pin), pin)


def _venv(home: Path, requirement: str) -> Path:
    shell("uv", "venv", "--allow-existing", "--python", sys.executable, home)
    shell("uv", "pip", "install", "--compile-bytecode", "--python", home / "bin/python", requirement)
    return home / "bin"


@cache
def npm(*pins: str) -> Path:
    """Install each `name@version`. Returns their node_modules folder."""
    home = WORK / "npm" / pins[0].replace("/", "-")
    home.mkdir(parents=True, exist_ok=True)
    shell("npm", "install", "--prefix", home, "--save-exact", "--no-audit", "--ignore-scripts", *pins)
    VERSIONS["node"] = shell("node", "--version").removeprefix("v")
    for pin in pins:
        name, version = pin.rsplit("@", 1)
        VERSIONS[name] = version
    return home / "node_modules"


@cache
def apt(package: str) -> None:
    """Install a Debian package on the system, unless it is there."""
    status = subprocess.run(["dpkg-query", "-Wf", "${db:Status-Status}", package], capture_output=True)
    if status.stdout != b"installed":
        _apt_update()
        _as_root("apt-get", "install", "--yes", "--no-install-recommends", package)
    VERSIONS[package] = shell("dpkg-query", "-Wf", "${Version}", package)


@cache
def unpacked(package: str) -> Path:
    """Download a Debian package and unpack it without installing it. Returns the root of its files."""
    home = WORK / "debian" / package
    if not (home / "root").exists():
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir(parents=True)
        _apt_update()
        shell("apt-get", "download", package, cwd=home)
        shell("dpkg", "-x", next(home.glob("*.deb")), home / "partial")
        (home / "partial").rename(home / "root")
    VERSIONS[package] = shell("dpkg-deb", "--field", next(home.glob("*.deb")), "Version")
    return home / "root"


@cache
def _apt_update() -> None:
    _as_root("apt-get", "update")


def _as_root(*command: str) -> None:
    shell(*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive", *command)
