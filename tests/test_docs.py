"""The manual's examples run, with the demo site standing in for example.com and for dist/."""

import os
import re
import runpy
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

import sitewalk
from sitewalk import demo
from sitewalk.config import load_config

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, languages="sh|python|sql|toml"):
    return re.findall(rf"(?ms)^```({languages})\n(.*?)^```", page.read_text("utf-8"))


@pytest.mark.skipif(sys.platform == "win32", reason="the examples are for a POSIX shell")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples(page, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"])
    shutil.copytree(demo.SITE, "dist")
    with demo.served() as url:
        for language, code in blocks(page):
            code = code.replace("https://example.com", url.rstrip("/"))
            assert "example.com" not in code, "it would leave this machine"
            if language == "sql":
                assert sqlite3.connect("site.db").execute(code).fetchall()
            elif language == "toml":
                Path("example.toml").write_text(code)
                assert load_config("example.toml").values
            else:
                command = ["sh", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
                done = subprocess.run(command, capture_output=True, text=True)
                assert done.returncode == 0, code + done.stderr


def test_the_readme_shows_real_output():
    shown = blocks(ROOT / "README.md", "text")[0][1]
    printed = subprocess.run(
        [sys.executable, "-m", "sitewalk", "demo"], capture_output=True, text=True
    ).stdout

    def lines(text):
        return re.sub(r":\d{4,5}/| in [\d.]+ s|demo-[\d-]+", "", text).splitlines()

    assert set(lines(shown)) - {"  ..."} <= set(lines(printed))


def test_generated_pages_are_current():
    for name, make in runpy.run_path(str(ROOT / "docs/generate.py"))["PAGES"].items():
        assert (ROOT / "docs" / name).read_text("utf-8") == make(), "run docs/generate.py"


def test_every_field_is_documented():
    text = (ROOT / "docs/crawl-file.md").read_text("utf-8")
    for table, record in [
        ("pages", sitewalk.Page),
        ("urls", sitewalk.Url),
        ("links", sitewalk.Link),
        ("findings", sitewalk.Finding),
    ]:
        section = text.partition(f"## {table}\n")[2].partition("\n## ")[0]
        assert [name for name in record._fields if f"`{name}`" not in section] == []


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
