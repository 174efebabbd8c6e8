"""The sites, as directives for `server.serve`: documentation from Debian, and generated ones."""

import re
import shutil
from functools import cache
from pathlib import Path

from harness import WORK, install
from harness.server import serve

# name: (package, folder under usr/share/doc)
DEBIAN = {
    "postgresql": ("postgresql-doc-15", "postgresql-doc-15/html"),  # DocBook
    "python": ("python3.11-doc", "python3.11/html"),  # Sphinx
    "openjdk": ("openjdk-17-doc", "openjdk-17-jre-headless/api"),  # Javadoc
    "sqlite": ("sqlite3-doc", "sqlite3"),  # its own Tcl scripts
    "eigen": ("libeigen3-doc", "libeigen3-dev/html"),  # Doxygen
}
NAMES = ["small", *DEBIAN]
SMALL_PAGES = 50


def folder(name: str) -> Path:
    if name == "small":
        return _small()
    package, path = DEBIAN[name]
    return install.unpacked(package) / "usr/share/doc" / path


def static(name: str) -> str:
    return f'root "{folder(name)}";'


def generated(call: str) -> str:
    """A site computed by a call to a function of programs/generated.lua, such as `tree(1000, 0.05)`."""
    return f'content_by_lua_block {{ require("generated").{call} }}'


@cache
def _small() -> Path:
    """A generated site saved as files, so that it can be checked as a folder and has validators."""
    root = WORK / "small"
    shutil.rmtree(root, ignore_errors=True)
    with serve(generated(f"tree({SMALL_PAGES}, 0)")) as server:
        paths = ["/"]
        for path in paths:
            html = server.get(path).decode()
            file = root / (path[1:] or "index.html")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(html)
            paths += set(re.findall(r'href="(.*?)"', html)).difference(paths)
    return root
