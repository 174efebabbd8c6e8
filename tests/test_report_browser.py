"""The report in real Chromium, opened from a file."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support import Site, links, redirect

import sitewalk
from sitewalk.output.report import write_report
from sitewalk.output.report.limits import Limits

MARKUP = "</script><img src=x onerror=document.title=1>"
TEAS = [f"/shop/{number}" for number in range(60)]
VIEWS = ["/", "/problems", "/problem?id=1", "/map", "/pages", "/urls", "/page?url=/odd", "/changes"]


def routes():
    teas = {
        path: f"<title>Tea {number}</title><b>{number} euros</b>" + links("/", *["/gone"] * (number == 7))
        for number, path in enumerate(TEAS)
    }
    return teas | {
        "/": "<title>Home</title>" + links("/shop/", "/odd", "/old"),
        "/shop/": "<title>Shop</title>" + links(*TEAS),
        "/old": redirect("/shop/7"),
        "/odd": f"<title>{MARKUP}</title><link rel=canonical href='javascript:void(0)'>"
        + links("javascript:void(0)", "/" + "long" * 80, "/gone"),
    }


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    site = Site(routes() | {"/shop/1": "<title>Old name</title>", "/shop/7": "<title>Tea 7</title>"})
    try:
        old = sitewalk.crawl(site.url)
        site.routes = routes()
        new = sitewalk.crawl(site.url, extract=["price=b"])
    finally:
        site.stop()
    small = Limits(pages=3, other_urls=1, links=3, causes_per_check=1, findings=1, changes=1)
    with old, new:
        for name, limits in (("whole", None), ("cut", small)):
            with open(folder / f"{name}.html", "wb") as out:
                write_report(new, out, against=old, limits=limits)
    return folder


@pytest.fixture(scope="module")
def browser(reports):
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser, reports):
    """Opens a view. No test may cause an error, a breach of the policy, or a request."""
    page = browser.new_page()
    trouble = []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))

    def go(address, name="whole"):
        page.goto("about:blank")
        page.goto(f"{(reports / name).as_uri()}.html#{address}")
        page.wait_for_selector("main[aria-busy=false]")
        return page

    yield go
    page.close()
    assert not trouble


def section(page, heading):
    return page.locator("section", has=page.get_by_role("heading", name=heading, exact=True))


def test_from_the_first_screen_to_a_page_and_back(visit):
    page = visit("/")
    page.locator("#first").get_by_role("link", name="/gone").press("Enter")
    expect(page.get_by_role("heading", level=1)).to_be_focused()
    expect(page.locator("#view")).to_contain_text("Correct or remove the link")
    page.get_by_role("link", name="Tea 7").click()
    expect(page.locator(".path .name")).to_have_text(["Home", "Tea 7"])
    expect(section(page, "Links in").locator(".name")).to_have_text(["Home", "Shop"])  # one by a redirect
    expect(section(page, "Links out")).to_contain_text("Broken (404)")
    expect(section(page, "Findings")).to_contain_text("Not found (HTTP 404)")
    expect(page.locator("dd", has_text="7 euros")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("Broken link")


def test_search_sort_and_filter_are_in_the_address(visit):
    page = visit("/pages")
    page.get_by_role("button", name="Next").click()
    expect(page.locator("tbody tr")).to_have_count(13)
    page.keyboard.press("/")
    page.keyboard.type("7 EUROS")
    page.get_by_label("Click depth").select_option("2")
    page.get_by_role("button", name="price").click()
    page.get_by_role("button", name="price").click()
    page = visit(page.url.partition("#")[2])
    expect(page.locator("tbody .name")).to_have_text([f"Tea {n}" for n in (57, 47, 37, 27, 17)])


def test_each_bar_leads_to_as_many_rows_as_it_counts(visit):
    page = visit("/")
    bars = page.locator(".bars a").evaluate_all(
        "bars => bars.map(a => [a.hash, a.lastElementChild.innerText])"
    )
    assert len(bars) == 11
    for address, count in bars:
        page.evaluate("address => { location.hash = address }", address)
        expect(page.locator(".count")).to_have_text(re.compile(f"^{count} "))


def test_the_map_opens_a_section_and_colours_its_pages(visit):
    page = visit("/map")
    page.get_by_role("link", name="shop/: 61 pages, 1 with errors").click()
    expect(page.locator(".tile.errors-3")).to_have_text("7")


def test_changes(visit):
    page = visit("/changes")
    expect(page.locator("tbody")).to_contain_text("Broken link: /gone")
    page.get_by_role("link", name="Changed").click()
    expect(page.locator("tbody")).to_contain_text("Old name → Tea 1")


def test_every_view_keeps_text_as_text_and_fits_a_phone(visit):
    page = visit("/page?url=/odd")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(page.locator("dd", has_text="javascript:void(0)")).to_be_visible()
    page.set_viewport_size({"width": 360, "height": 700})
    for address in VIEWS:
        visit(address)
        assert page.locator("img, a:not([href^='#'], [href^='http://'])").count() == 0, address
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address


def test_a_cut_report_keeps_its_totals_and_names_the_export(visit):
    page = visit("/", "cut")
    expect(page.locator(".verdict")).to_contain_text("of 63 pages")
    expect(page.locator("#left-out li").first).to_contain_text("3 of 63 pages")
    for address, command in [
        ("/pages", "export FILE pages"),
        ("/urls", "export FILE urls"),
        ("/problem?id=1", "export FILE findings"),
        ("/page?url=/", "export FILE links"),
    ]:
        expect(visit(address, "cut").locator("#view")).to_contain_text(command)
    expect(visit("/page?url=/shop/59", "cut").locator("#view")).to_contain_text("no such view")


def test_the_theme_follows_the_system_until_it_is_switched(visit):
    page = visit("/")
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", light)
    page.get_by_role("button", name="light and dark").click()
    expect(page.locator("body")).to_have_css("background-color", light)
