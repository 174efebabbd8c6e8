"""`sitewalk URL --render -c 8` and Crawlee's PlaywrightCrawler, as whole processes, in turn, in the same
Chromium. The site is the Preact shop of the tests, with 200 products; its pages are empty until their scripts
have fetched data. A page counts as reached when its data was fetched. Crawlee is told which element shows
that a page is ready; sitewalk waits for each page to settle."""

import runpy
import shutil
from collections.abc import Iterator
from pathlib import Path

from harness import HERE, PROGRAMS, install, process, race, report
from harness.options import Options
from harness.server import serve

APP = HERE.parent / "tests/spa"
PRODUCTS = 200
CONCURRENCY = "8"
CHROMIUM = "/usr/bin/chromium"


def run(options: Options) -> Iterator[str]:
    install.apt("chromium")
    with process.scratch() as folder:
        _build(folder)
        # The log counts what is served as HTML, which the app does not mind for its data.
        site = (
            f'root "{folder}"; try_files $uri /index.html; location = /index.html {{ access_log off; }}'
            "location /api/ { types {} default_type text/html; }"
        )
        with serve(site) as server:
            program = install.sitewalk("render") / "sitewalk"
            commands: dict[str, process.Command] = {
                "sitewalk": [program, server.url, "--render", "--browser", CHROMIUM, "-c", CONCURRENCY]
            }
            if options.peers_among(["crawlee"], ["crawlee"]):
                python = install.pypi("crawlee[playwright]==1.11.0") / "python"
                script = PROGRAMS / "with_crawlee_playwright.py"
                commands["crawlee-playwright"] = [python, script, server.url, CONCURRENCY, CHROMIUM]
            yield report.table(race.COLUMNS, race.rows(race.race(server, commands, options.runs or 3)))


def _build(folder: Path) -> None:
    shutil.copytree(APP / "site", folder, dirs_exist_ok=True)
    for path, data in runpy.run_path(str(APP / "shop.py"))["api_files"](PRODUCTS).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(data)
