"""Finds and starts Chromium, cut off from the network, and starts it again when it dies."""

import asyncio
import contextlib
import os
import shutil

from playwright.async_api import Browser, Error, Playwright, async_playwright

from sitewalk.errors import CrawlError, SitewalkError, UsageError

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_FEATURES_OFF = (
    # A new frame or process for each page, and the address bar's own web pages, double the cost of a page.
    "RenderDocument,ProactivelySwapBrowsingInstance,BackForwardCache,SpareRendererForSitePerProcess,"
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton,"
    # Chromium reads only the last such list, so those that matter of Playwright's are repeated.
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PaintHolding,Translate,MediaRouter,LensOverlay,AimEnabled,"
    "OptimizationHints,NetworkTimeServiceQuerying,PreconnectToSearch,DestroyProfileOnBrowserClose,"
    "AvoidUnnecessaryBeforeUnloadCheckSync,AvoidCorsURLLoaderRestartOnRedirect,ThirdPartyStoragePartitioning"
)
_FLAGS = (
    # What escapes interception, such as a WebSocket or a preconnect, goes to a proxy that cannot be looked up.
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # the headless shell's name for it
    "--disable-quic",
    "--block-new-web-contents",
    # Refusing an image instead would run its error handler, which often swaps in another address.
    "--blink-settings=imagesEnabled=false",
    "--disable-remote-fonts",
    "--disable-gpu",
    f"--disable-features={_FEATURES_OFF}",
)
_CLOSE_SECONDS = 5


class Chromium:
    def __init__(self, program: str | None) -> None:
        self._chosen = program
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._has_run = False
        self._lock = asyncio.Lock()

    async def running(self) -> Browser:
        async with self._lock:
            if self._browser is None or not self._browser.is_connected():
                await self.close()
                self._browser = await self._launch()
                self._has_run = True
            return self._browser

    async def give_up(self, browser: Browser) -> None:
        """Have a browser replaced that can open no tab, although it may seem to be connected."""
        async with self._lock:
            if browser is self._browser:
                await self.close()

    async def _launch(self) -> Browser:
        # Playwright's driver ends the browser once its pipe to this process closes, however that happens.
        self._playwright = playwright = await async_playwright().start()
        program = self._find(playwright)
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        problem = ""
        # Chromium's sandbox does not start as root, nor in most containers.
        for sandbox in (False,) if is_root else (True, False):
            try:
                return await playwright.chromium.launch(
                    executable_path=program, args=_FLAGS, chromium_sandbox=sandbox, timeout=60_000
                )
            except Error as error:
                problem = error.message.partition("\n")[0].removeprefix("BrowserType.launch: ")
        kind: type[SitewalkError] = CrawlError if self._has_run else UsageError
        raise kind(f"Cannot start the browser {program}: {problem}. Name a working Chromium with --browser.")

    def _find(self, playwright: Playwright) -> str:
        if self._chosen:
            if program := shutil.which(self._chosen):
                return program
            raise UsageError(f"--browser {self._chosen} is not a program.")
        for name in (*_PROGRAMS, playwright.chromium.executable_path):
            if program := shutil.which(name):
                return program
        raise UsageError(
            "--render needs Chromium. Install your system's package (such as `apt install chromium`), "
            "run `playwright install chromium`, or name the program with --browser."
        )

    async def close(self) -> None:
        playwright, self._playwright, self._browser = self._playwright, None, None
        if playwright:
            with contextlib.suppress(Exception):  # the driver may be dead already
                await asyncio.wait_for(playwright.stop(), _CLOSE_SECONDS)
