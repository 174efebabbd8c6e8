"""--extract, --keep-html and `sitewalk extract`."""

import base64
import contextlib
import csv
import json
import os
import re
import sqlite3
import zlib
from pathlib import Path

import pytest
from support import links, run, write_files

import sitewalk
from sitewalk.errors import CrawlError, UsageError
from sitewalk.extract.fields import Fields
from sitewalk.extract.page import parse
from sitewalk.packing import unpack
from sitewalk.store import file
from sitewalk.workers import pool

PRODUCT = """<title>Tea  shop</title>
<meta property="og:title" content="Sencha"><meta property="og:type" content="product">
<script type="application/ld+json">{broken</script>
<script type="application/ld+json">
{"@graph": [{"@type": ["Product", "Thing"], "offers": [{"@type": "Offer", "price": 8.5}, {"price": "9"}]}]}
</script>
<h1 class="name"> Sencha <b>é</b><script>hidden()</script></h1>
<p class="price">£8</p><p class="price">£9</p><img src="a.png"><img alt="none">
<template><p class="price">never shown</p></template>"""


def extracted(path):
    with sitewalk.open(path) as crawl:
        return [page.extracted for page in crawl.pages()]


def csv_rows(path):
    assert run("export", path, "pages", "-o", "pages.csv").returncode == 0
    with open("pages.csv", encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def execute(path, query, *values):
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        return db.execute(query, values).fetchall()


@pytest.fixture
def shop(serve):
    site = serve({"/": links("/tea"), "/tea": PRODUCT})
    fields = {"name": ".name", "price": "title"}
    sitewalk.crawl(site.url, output="shop.db", keep_html=True, extract=fields).close()
    return site


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        (".name", ["Sencha é"]),
        (".price::text", ["£8", "£9"]),
        ("title", ["Tea shop"]),
        (".absent", []),
        ("img::attr(src)", ["a.png"]),
        ("meta[property='og:type']::attr('content')", ["product"]),
        ("xpath://p[@class='price']", ["£8", "£9"]),
        ("xpath://p[not(contains(., '$(')) and (position() = last())]/text()", ["£9"]),
        ("xpath://img/@alt", ["none"]),
        ("xpath:count(//img)", ["2"]),
        ("jsonld:Product.offers.price", [8.5, "9"]),
        ("jsonld:Offer", [{"@type": "Offer", "price": 8.5}]),
        ("og:title", ["Sencha"]),
        ("og:", [{"title": "Sencha", "type": "product"}]),
    ],
)
def test_selector(selector, expected):
    assert Fields([("x", selector)]).values(parse(PRODUCT)) == {"x": expected}


@pytest.mark.parametrize(
    "field",
    [
        "x=p[",
        "x=",
        "x=p::attr()",
        "x=xpath://p[",
        "x=xpath:nope()",
        "x=xpath://h1[re:test(., '(')]",
        "x=xpath://h1[nope()]",
        "x=xpath://h1[$v]",
        "p",
    ],
)
def test_a_bad_selector_is_refused_before_any_request(serve, field):
    site = serve({"/": PRODUCT})
    done = run(site.url, "--extract", field)
    assert (done.returncode, site.log) == (2, [])
    assert "--extract" in done.stderr


def test_a_name_may_be_used_once():
    with pytest.raises(UsageError, match="twice"):
        Fields([("a", "p"), ("a", "h1")])


def test_fields_reach_the_exports_and_the_library(serve):
    site = serve({"/": PRODUCT})
    run(site.url, "-o", "a.db", "--extract", "price=.price", "--extract", "title=og:title")
    expected = {"price": ["£8", "£9"], "title": ["Sencha"]}
    assert extracted("a.db") == [expected]
    assert json.loads(run("export", "a.db", "pages", "--format", "jsonl").stdout)["extracted"] == expected
    (row,) = csv_rows("a.db")
    assert (row["price"], row["title"], row["extracted.title"]) == ("£8\n£9", "Tea shop", "Sencha")


def test_the_demo_shop_gives_every_product():
    run("demo", "-o", "shop.db", "--extract", "name=.name", "--extract", "price=.price")
    products = {row["name"]: row["price"] for row in csv_rows("shop.db") if row["name"]}
    assert len(products) == 9
    assert products["Sencha"] == "£8.50"
    assert all(re.fullmatch(r"£\d+\.\d\d", price) for price in products.values())


def test_html_is_kept_compressed_and_only_on_request(shop):
    assert PRODUCT in [unpack(html).decode() for (html,) in execute("shop.db", "SELECT html FROM content")]
    run(shop.url, "-o", "plain.db")
    assert execute("plain.db", "SELECT count(html) FROM content") == [(0,)]
    done = run("extract", "plain.db", "--extract", "a=p")
    assert done.returncode == 2
    assert "--keep-html" in done.stderr


def test_extracting_again_adds_and_replaces_without_a_request(shop):
    shop.log.clear()
    done = run("extract", "shop.db", "--extract", "price=.price", "--extract", "none=.absent")
    assert done.stdout.startswith("price: 1 of 2 pages\nnone: 0 of 2 pages\n")
    assert shop.log == []
    fields = {"name": ".name", "price": ".price", "none": ".absent"}
    sitewalk.crawl(shop.url, output="fresh.db", extract=fields).close()
    assert csv_rows("shop.db") == csv_rows("fresh.db")
    assert extracted("shop.db")[1] == {"name": ["Sencha é"], "price": ["£8", "£9"], "none": []}


def test_the_report_has_the_fields(shop):
    run("extract", "shop.db", "--extract", "cost=xpath:concat(//p, ' exactly')")
    assert run("report", "shop.db", "-o", "report.html").returncode == 0
    blocks = re.findall(r">(eJ[A-Za-z0-9+/=]+)<", Path("report.html").read_text(encoding="utf-8"))
    assert any("£8 exactly" in zlib.decompress(base64.b64decode(block)).decode() for block in blocks)


def test_a_failure_half_way_changes_nothing(shop):
    execute("shop.db", "UPDATE content SET html = x'00' WHERE id = (SELECT max(id) FROM page)")
    before = Path("shop.db").read_bytes()
    done = run("extract", "shop.db", "--extract", "price=.price")
    assert done.returncode == 2
    assert "damaged" in done.stderr
    assert Path("shop.db").read_bytes() == before


def test_a_file_in_use_is_left_alone(shop):
    with file.locked("shop.db"):
        done = run("extract", "shop.db", "--extract", "new=p")
    assert done.returncode == 2
    assert "in use" in done.stderr
    assert "new" not in extracted("shop.db")[0]


def test_many_pages_each_get_their_own_value(tmp_path):
    pages = {f"{n}.html": f"<h1>{n}</h1>{os.urandom(20_000).hex()}" for n in range(120)}
    folder = write_files(tmp_path / "site", pages | {"index.html": links(*pages)})
    sitewalk.crawl(folder, output="a.db", keep_html=True).close()
    assert "n: 120 of 121 pages" in run("extract", "a.db", "--extract", "n=h1").stdout
    assert extracted("a.db")[1:] == [{"n": [str(n)]} for n in range(120)]


def process_of(action, _html):
    if action == "raise":
        raise zlib.error("bad")
    if action == "die":
        os._exit(1)
    return os.getpid()


class TestPool:
    @pytest.fixture(autouse=True)
    def three_cores(self, monkeypatch):
        monkeypatch.setattr(pool, "usable_cores", lambda: 3)

    def spread(self, count, last=""):
        html = bytes(200_000)
        return list(pool.spread(process_of, [("", html)] * (count - 1) + [(last, html)]))

    def test_little_work_starts_no_process(self):
        assert self.spread(3) == [os.getpid()] * 3

    def test_much_work_uses_every_core(self):
        processes = self.spread(50)
        assert len(processes) == 50
        assert len(set(processes) - {os.getpid()}) == 3

    @pytest.mark.parametrize(("action", "error"), [("raise", zlib.error), ("die", CrawlError)])
    def test_a_failure_in_a_process_reaches_the_caller(self, action, error):
        with pytest.raises(error):
            self.spread(50, action)
