"""Exports, the SQL views and the library give the same rows."""

import csv
import io
import json
import sqlite3
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import COMMAND, links, redirect, run

import sitewalk
from sitewalk import session
from sitewalk.output import tables, xml

TITLE = '=1+1 Größe, "日本"'
TABLES = ("pages", "urls", "links", "findings")


@pytest.fixture
def site(serve):
    home = f"<title>{TITLE}</title><h1>{{=2}}</h1><img src=i.png><img src='data:,'>"
    hrefs = [
        "a?x=1&y='",
        "old#part ",
        "gone",
        "http://[/",
        "mailto:a@example.com",
        "https://example.com/",
        "hidden",
    ]
    site = serve(
        {"/": home + links(*hrefs), "/old": redirect("/b"), "/gone": None, "/i.png": None},
        lambda request: request.path,
    )
    site.routes["/hidden"] = "<meta name=robots content=noindex>"
    sitewalk.crawl(site.url, output="c.db").close()
    return site


@pytest.mark.parametrize("table", TABLES)
def test_every_form_has_the_same_rows(site, table):
    records = [row._asdict() for row in getattr(sitewalk.open("c.db"), table)()]
    assert len(records) > 3
    assert json.loads(run("export", "c.db", table, "--format", "json").stdout) == records
    assert [
        json.loads(line) for line in run("export", "c.db", table, "--format", "jsonl").stdout.splitlines()
    ] == records
    rows = list(csv.DictReader(io.StringIO(run("export", "c.db", table).stdout)))
    first = next(iter(records[0]))
    assert [row[first] for row in rows] == [record[first] for record in records]
    cursor = sqlite3.connect("c.db").execute(f"SELECT * FROM {table}")
    names = [column[0] for column in cursor.description]
    as_json = {"outgoing_links", "image_urls", "extracted"}
    assert [
        {n: json.loads(v) if n in as_json else v for n, v in zip(names, row, strict=True)} for row in cursor
    ] == records


def test_a_sites_text_stays_text_in_a_spreadsheet(site):
    run("export", "c.db", "pages", "-o", "p.csv")
    assert Path("p.csv").read_bytes().startswith(b"\xef\xbb\xbfurl,")
    with open("p.csv", encoding="utf-8-sig", newline="") as stream:
        assert next(csv.DictReader(stream))["title"] == "'" + TITLE
    run("export", "c.db", "pages", "-o", "p.xlsx")
    heading, first = list(openpyxl.load_workbook("p.xlsx")["pages"].rows)[:2]
    cells = {name.value: (cell.value, cell.data_type) for name, cell in zip(heading, first, strict=True)}
    assert (cells["title"], cells["heading"], cells["depth"]) == ((TITLE, "s"), ("{=2}", "s"), (0, "n"))


@given(
    st.lists(st.tuples(st.none() | st.text("=+-@ \",;\t\r\na'é"), st.none() | st.integers(0, 99)), min_size=1)
)
def test_csv_round_trips_and_holds_no_formula(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "round.csv"
    with path.open("wb") as out:
        tables.write_csv(tables.Table("t", ("a", "b"), iter([list(zip(*rows, strict=True))])), out)
    with path.open(encoding="utf-8-sig", newline="") as stream:
        read = list(csv.reader(stream))[1:]
    for (text, number), (text_read, number_read) in zip(rows, read, strict=True):
        assert text_read in (text or "", f"'{text}") and number_read == (
            "" if number is None else str(number)
        )
        assert not text_read.lstrip().startswith(tuple("=+-@"))


def test_sitemap_and_graph(site, monkeypatch):
    entries = ElementTree.fromstring(run("export", "c.db", "sitemap").stdout)
    assert [site.short(entry[0].text) for entry in entries] == ["/", "/a?x=1&y=%27", "/b"]
    graph = ElementTree.fromstring(run("export", "c.db", "graphml").stdout).find("{*}graph")
    assert (len(graph.findall("{*}node")), [edge.get("target") for edge in graph.findall("{*}edge")]) == (
        4,
        ["n1", "n2", "n3"],
    )
    monkeypatch.setattr(xml, "_SITEMAP_URLS", 2)
    xml.write_sitemap(sitewalk.open("c.db"), "map.xml")
    assert [entry[0].text for entry in ElementTree.parse("map.xml").getroot()] == [
        f"{site.url}map-{n}.xml" for n in (1, 2)
    ]
    assert len(ElementTree.parse("map-2.xml").getroot()) == 1


def test_an_export_never_replaces_a_crawl(site):
    assert run("export", "c.db", "links", "-o", "c.db").returncode == 2
    assert run("show", "c.db").returncode == 0


def test_a_closed_pipe_is_no_error(serve):
    sitewalk.crawl(serve({"/": links(*["#"] * 30_000)}).url, output="c.db").close()
    with subprocess.Popen(
        [*COMMAND, "export", "c.db", "links"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_large_crawl_is_audited_on_first_need(serve, monkeypatch):
    monkeypatch.setattr(session, "AUDIT_AT_ONCE_LINKS", 0)
    site = serve({f"/{n}": f"{n}" + links("/gone", "#nope") for n in range(9)} | {"/": links(*range(9))})
    sitewalk.crawl(site.url, output="c.db").close()
    query = "SELECT \"check\", count(*) FROM findings WHERE severity != 'warning' GROUP BY 1"
    assert dict(sqlite3.connect("c.db").execute(query)) == {"not-audited": 1}
    assert "[broken-link, 9 pages]" in run("show", "c.db").stdout
    assert run("check", "c.db").returncode == 1
    stored = dict(sqlite3.connect("c.db").execute(query))
    assert stored["broken-link"] == stored["missing-anchor"] == 9 and "not-audited" not in stored
