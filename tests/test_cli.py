"""What the command prints, and how it refuses."""

import os
import re
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from support import COMMAND, Reply, free_port, links, run

NOWHERE = "http://127.0.0.1:1/"


def test_demo():
    done = run("demo")
    assert done.returncode == 0 and "19 pages" in done.stdout
    headings = [
        line
        for line in done.stdout.splitlines()
        if line in ("Internal links to each page", "Broken URLs", "To fix first")
    ]
    assert len(headings) == 3
    (path,) = os.listdir()
    assert run("show", path).stdout == done.stdout
    assert re.search(
        r"click path\n  0  \S+\n  1  \S+/shop/\n  2  \S+/shop/page-2.html",
        run("show", path, "/shop/page-2.html").stdout,
    )


def test_a_large_site_shows_its_top_and_logs_its_first_hundred(serve):
    site = serve({"/": links(*range(250), 249)}, lambda request: request.path)
    done = run(site.url, "-o", "c.db")
    counts = re.findall(r"(?m)^ +(\d+)  (http\S+)$", done.stdout)
    assert (len(counts), counts[0]) == (50, ("2", site.url + "249"))
    assert "201 more: sitewalk export c.db pages" in done.stdout
    assert done.stderr.count(site.url) == 100
    assert run(site.url, "-v").stderr.count(site.url) == 253
    assert run(site.url, "-q").stderr == ""


@pytest.mark.parametrize(
    ("html", "hint"),
    [
        ("<div id=root></div><script>go()</script>", "--render"),
        (links("https://example.com/"), "other hosts"),
        ("hi", "no links"),
    ],
)
def test_one_page_says_why(serve, html, hint):
    assert hint in " ".join(run(serve({"/": html}).url).stdout.split())


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["http://[bad"], "not a valid"),
        (["ftp://127.0.0.1/"], "not a valid"),
        (["not a url"], "neither"),
        (["crawl"], "Name a URL"),
        (["exprot", "c.db"], "'export'"),
        ([NOWHERE, "-c", "0"], "--concurrency"),
        ([NOWHERE, "--rate", "nan"], "--rate"),
        ([NOWHERE, "--scope", "all"], "host or path or domain"),
        ([NOWHERE, "--include", "("], "regular expression"),
        ([NOWHERE, "--max-page", "1"], "--max-pages"),
        ([NOWHERE, "-o", "no/such/folder.db"], "Cannot write"),
        ([NOWHERE, "-o", "."], "folder"),
        ([NOWHERE, "-o", "notes.txt"], "--overwrite"),
        ([NOWHERE, "-o", "notes.txt", "--resume"], "not a sitewalk crawl"),
        ([NOWHERE, "--since", "notes.txt"], "not a sitewalk crawl"),
        ([NOWHERE, "--urls", "notes.txt"], "no URL"),
        ([NOWHERE, "--cookies", "notes.txt"], "Line 1"),
        ([NOWHERE, "--cacert", "none.pem"], "--cacert"),
        (["."], "no HTML"),
        (["show", "notes.txt"], "not a sitewalk crawl"),
        (["check", "missing.db"], "exists"),
        (["export", "missing.db", "pages"], "does not exist"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(arguments, named):
    Path("notes.txt").write_text("my notes")
    done = run(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1) and named in done.stderr
    assert os.listdir() == ["notes.txt"] and Path("notes.txt").read_text() == "my notes"


def test_a_start_url_that_fails_is_exit_3(serve):
    site = serve({"/403": Reply(status=403)})
    for url, reason in [
        (site.url, "404"),
        (site.url + "403", "403"),
        (f"http://127.0.0.1:{free_port()}/", "refused"),
    ]:
        done = run(url, "--retries", 0)
        assert done.returncode == 3 and reason in done.stderr


@pytest.mark.parametrize("harm", ["newer", "damaged"])
def test_a_newer_or_damaged_file_gets_a_clear_message_from_every_command(harm):
    run("demo", "-o", "c.db", "--keep-html")
    if harm == "newer":
        sqlite3.connect("c.db").execute("PRAGMA user_version = 99")
    else:
        os.truncate("c.db", os.path.getsize("c.db") // 2)
    commands = [
        "show c.db",
        "check c.db",
        "export c.db links",
        "report c.db",
        "diff c.db c.db",
        "markdown c.db -o md",
    ]
    for command in [*commands, "c.db --resume", f"{NOWHERE} --since c.db"]:
        done = run(*command.split())
        assert done.returncode == 2 and harm in done.stderr, command


@pytest.mark.parametrize(
    "arguments", [["--version"], ["--help"], ["crawl", "--help"], ["check", "--help"], ["export", "--help"]]
)
def test_help_fits_80_columns_and_imports_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"COLUMNS": "80"}, check=True
    )
    assert 0 < max(map(len, done.stdout.splitlines())) <= 80
    assert not re.search(r"\b(pycurl|turbohtml|numpy|rich|lxml|sqlite3|ada_url|orjson)\b", done.stderr)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("no_color", ["", "1"])
def test_on_a_terminal(serve, no_color):
    import contextlib
    import pty

    site = serve({"/": links(*range(12))}, Reply("page", delay=0.1))
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
    shown = b""
    with subprocess.Popen([*COMMAND, site.url, "-c", "1"], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    assert re.search(rb"\d+ done, \d+ queued, 0 errors, [\d.]+ pages/s", shown)
    assert (b"\x1b[1mInternal links" in shown) == (not no_color)
