"""For tests that need a browser, or the shop on a `support.Site`."""

import mimetypes
import os
import shutil
from pathlib import Path

import pytest
from spa.shop import api_files
from support import text

SITE = Path(__file__).parent / "site"
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")

# In CI a missing browser has to fail the tests.
needs_chromium = pytest.mark.skipif(
    not os.environ.get("CI") and not any(map(shutil.which, _PROGRAMS)), reason="there is no Chromium on PATH"
)


def serve_shop(serve, products):
    routes = {f"/{path}": text(data, "application/json") for path, data in api_files(products).items()}
    for file in SITE.rglob("*.*"):
        routes[f"/{file.relative_to(SITE).as_posix()}"] = text(
            file.read_bytes(), mimetypes.guess_type(file)[0]
        )
    return serve(routes, fallback=routes.pop("/index.html"))


def script(code, before="<h1>before</h1>"):
    return f"{before}<script>const say = (words) => document.querySelector('h1').textContent = words; {code}</script>"


def headings(site, crawl):
    return {path: page.heading for path, page in site.pages(crawl).items()}
