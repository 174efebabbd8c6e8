"""`sitewalk check` as a CI gate: folders, baselines, formats and the settings file."""

import json
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from support import COMMAND, links, run, write_files

import sitewalk


@pytest.fixture
def dist(tmp_path):
    files = {
        "index.html": "<title>Home</title>\n" + links("guide/", "gone, 100%"),
        "guide/index.html": links("../"),
    }
    write_files(tmp_path / "dist", files)
    return tmp_path / "dist"


def test_a_folder_is_served_as_a_static_host_would(tmp_path):
    hrefs = [
        "about",
        "about.html",
        "guide",
        "caf%C3%A9 1.html?v=1",
        "About.html",
        "empty/",
        "/docs",
        "/guide/",
        "/blog/",
    ]
    hrefs += ["..%2Fsecret.html", "%2e%2e/secret.html", "leak.html", "a%00b"]
    files = {
        "index.html": links(*hrefs),
        "about.html": "about",
        "guide/index.html": "guide",
        "café 1.html": "café",
    }
    write_files(
        tmp_path / "dist", files | {"empty/x.txt": "", "lost/index.html": "lost", "404.html": "<h1>404</h1>"}
    )
    (tmp_path / "secret.html").write_text("secret")
    os.symlink(tmp_path / "secret.html", tmp_path / "dist/leak.html")
    crawl = sitewalk.crawl("dist", base_url="https://example.org/docs")
    assert [page.url.removeprefix("https://example.org") for page in crawl.pages()] == [
        "/docs/", "/docs/about", "/docs/guide/", "/docs/caf%C3%A9%201.html?v=1", "/docs/404.html", "/docs/lost/",
    ]  # fmt: skip
    findings = list(crawl.findings())
    assert {f.href for f in findings if f.severity == "error"} == {
        "About.html",
        "empty/",
        "/guide/",
        "..%2Fsecret.html",
        "leak.html",
        "a%00b",
    }
    assert [f.file for f in findings if f.check in ("orphan-page", "soft-404")] == ["lost/index.html"]


def test_exit_status_and_text(dist):
    done = run("check", "dist")
    assert done.returncode == 1 and 'dist/index.html:3: gone, 100% "to gone, 100%": HTTP 404' in done.stdout
    assert os.listdir() == ["dist"]
    (dist / "gone, 100%.html").write_text("here")
    assert run("check", "dist").returncode == 0
    assert run("check", "dist", "--fail-on", "warning").returncode == 1


def test_a_partial_crawl_never_passes_silently(dist):
    for format in ("text", "json", "junit", "sarif", "github"):
        done = run("check", "dist", "--max-pages", 1, "--format", format)
        assert done.returncode == 3 and "--max-pages" in done.stdout
    assert run("check", "dist", "--max-pages", 1, "--write-baseline", "b.txt").returncode == 3
    assert run("check", "dist", "--max-pages", 1, "--allow-partial").returncode == 0


def test_the_text_fits_80_lines(tmp_path):
    pages = {
        f"{n}.html": links(f"/s{n}/gone", f"http://[{n}]/", f"#x{n}") + f"<img src=/i{n}/x.png>"
        for n in range(200)
    }
    write_files(tmp_path / "dist", pages | {"index.html": links(*pages, "x" * 5000)})
    Path("b.txt").write_text("".join(f"broken-link /old{n} /x\n" for n in range(50)))
    for extra in ([], ["--max-url-length", 9000]):
        assert 50 < len(run("check", "dist", "-q", "--baseline", "b.txt", *extra).stdout.splitlines()) <= 80


def test_baseline(dist):
    assert run("check", "dist", "--write-baseline", "b.txt").returncode == 0
    assert Path("b.txt").read_text().splitlines()[1:] == [
        "broken-link / /gone,%20100%",
        "missing-title /guide/",
    ]
    Path("b.txt").write_bytes(b"\xef\xbb\xbf" + Path("b.txt").read_bytes().replace(b"\n", b" \r\n\r\n"))
    index = dist / "index.html"
    index.write_text("\n\n" + index.read_text())
    assert (
        run(
            "check", "dist", "--baseline", "b.txt", "--base-url", "http://example.org", "-o", "c.db"
        ).returncode
        == 0
    )
    assert run("check", "c.db").returncode == 1
    (dist / "guide/index.html").write_text("<title>Guide</title>" + links("/gone, 100%"))
    done = run("check", "dist", "--baseline", "b.txt", "--format", "json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["fixed"], result["accepted"]) == (1, ["missing-title /guide/"], 1)
    assert [f["file"] for f in result["findings"] if f["severity"] == "error"] == ["dist/guide/index.html"]


def test_ci_formats(dist):
    (dist / "guide/index.html").write_text('<a href="]]>\x01&quot;">\n::error::&lt;</a>')
    sarif = json.loads(run("check", "dist", "--format", "sarif").stdout)
    jsonschema.validate(
        sarif, json.loads((Path(__file__).parent / "data/sarif-schema-2.1.0.json").read_text("utf-8"))
    )
    places = [
        r["locations"][0]["physicalLocation"] for r in sarif["runs"][0]["results"] if r["level"] == "error"
    ]
    assert {"artifactLocation": {"uri": "dist/index.html"}, "region": {"startLine": 3}} in places
    suite = ElementTree.fromstring(run("check", "dist", "--format", "junit").stdout)[0]
    assert (int(suite.get("failures")), len(suite.findall("*/failure")), int(suite.get("tests"))) == (
        2,
        2,
        len(suite),
    )
    annotations = [
        line
        for line in run("check", "dist", "--format", "github").stdout.splitlines()
        if line.startswith("::error")
    ]
    assert len(annotations) == 2
    assert any(
        line.startswith("::error file=dist/index.html,line=3,") and "100%25" in line for line in annotations
    )


@pytest.mark.parametrize(
    ("name", "settings", "status"),
    [
        ("sitewalk.toml", '\ufeffexclude = ["gone"]\r\n', 0),
        ("sitewalk.toml", 'exclude = "gone"\nfail-on = "warning"', 1),
        ("pyproject.toml", '[tool.sitewalk.severity]\nbroken-link = "warning"', 0),
        ("sitewalk.toml", 'ignore = [{check = "broken-link", target = "gone"}]', 0),
        ("sitewalk.toml", 'ignore = [{check = "broken-link", url = "/guide/"}]', 1),
        (
            "sitewalk.toml",
            'ignore = ["broken-link"]\n[severity]\nlong-title = "error"\n[thresholds]\ntitle_length = 3',
            1,
        ),
        ("sitewalk.toml", "max_pages = 1", 3),
    ],
)
def test_settings_file(dist, name, settings, status):
    Path(name).write_text(settings, "utf-8")
    assert run("check", "dist").returncode == status


def test_an_old_crawl_is_audited_again_offline_under_new_settings(dist):
    run("dist", "-o", "c.db")
    dist.rename("elsewhere")
    Path("sitewalk.toml").write_text('severity = {broken-link = "off"}')
    assert run("check", "c.db").returncode == 0
    assert "broken-link" in {finding.check for finding in sitewalk.open("c.db").findings()}


@pytest.mark.parametrize(
    ("settings", "hint"),
    [
        ("concurency = 2", "'concurrency'"),
        ('severity = {broken-links = "off"}', "'broken-link'"),
        ("thresholds = {thin_word = 1}", "'thin_words'"),
        ('ignore = [{urls = "x"}]', "'url'"),
        ('concurrency = "many"', "whole number"),
        ("external = yes", "line 1"),
        ("external = true\n[tool.other]", "'tool'"),
        ("tool = 1", "table"),
    ],
)
def test_a_wrong_setting_is_an_error_that_helps(dist, settings, hint):
    Path("sitewalk.toml").write_text(settings)
    done = run("check", "dist")
    assert done.returncode == 2 and "sitewalk.toml" in done.stderr and hint in done.stderr


def test_a_closed_pipe_leaves_the_exit_status_alone(dist):
    with subprocess.Popen(
        [*COMMAND, "check", "dist"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        process.stdout.close()
    assert process.returncode == 1


def test_a_page_that_is_first_linked_by_another_spelling_is_the_same_page(dist):
    (dist / "guide/index.html").write_text(links("/dead", "#dead"))
    run("check", "dist", "--write-baseline", "b.txt", "-o", "old.db")
    index = dist / "index.html"
    index.write_text(index.read_text().replace('"guide/"', '"guide/index.html"'))
    done = run("check", "dist", "--baseline", "b.txt", "-o", "new.db")
    assert done.returncode == 0 and "fixed" not in done.stdout
    assert run("diff", "old.db", "new.db").stdout == "No changes.\n"


def test_what_was_not_read_is_not_fixed(dist):
    run("check", "dist", "--write-baseline", "b.txt")
    assert "fixed" not in run("check", "dist", "--baseline", "b.txt", "--exclude", "guide").stdout
    (dist / "robots.txt").write_text("User-agent: *\nDisallow: /guide")
    printed = run("check", "dist", "--baseline", "b.txt").stdout
    assert "fixed" not in printed and "1 URL skipped because of robots.txt" in printed


def test_a_cause_is_named_after_what_the_baseline_leaves_of_it(dist):
    (dist / "index.html").write_text(links(*(f"/blog/{n}" for n in range(9))))
    run("check", "dist", "--write-baseline", "b.txt")
    (dist / "index.html").write_text(links(*(f"/blog/{n}" for n in range(10))))
    assert "Broken link: /blog/9 " in run("check", "dist", "--baseline", "b.txt").stdout


def test_an_unread_page_makes_the_crawl_partial(dist):
    (dist / "guide/index.html").write_text("x" * 2000)
    assert run("check", "dist", "--max-body", 0.001).returncode == 3


def test_a_folder_that_names_its_host_suggests_base_url(dist):
    (dist / "index.html").write_text("<link rel=canonical href=https://example.org/docs/>")
    assert "--base-url https://example.org/docs/" in run("check", "dist").stdout
