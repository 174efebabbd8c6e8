"""Prints the seconds from opening a report in Chromium until one of its views is ready."""

import sys
import time

from playwright.sync_api import sync_playwright

address, chromium = sys.argv[1:]
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(
        executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND"]
    )
    page = browser.new_page()
    started = time.perf_counter()
    page.goto(address)
    page.wait_for_selector("main[aria-busy=false]")
    print(time.perf_counter() - started)
