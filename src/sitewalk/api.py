"""The library's three entry points."""

import inspect
import os
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

from sitewalk.errors import UsageError
from sitewalk.messages import Result
from sitewalk.records import Page
from sitewalk.result import Crawl
from sitewalk.rules import Rules, checked_rules

Target = str | os.PathLike[str] | None


def crawl(
    target: Target = None,
    *,
    on_page: Callable[[Page], object] | None = None,
    rules: Rules | None = None,
    **options: Any,
) -> Crawl:
    """Crawl a URL or a folder. The options are the command's flags, with underscores.

    Without `output`, the crawl lives in a temporary file until it is closed. `on_page` is called with each
    page while the crawl runs, in crawl order. Raises `UsageError` or `CrawlError`.
    """
    if inspect.iscoroutinefunction(on_page):
        raise UsageError("on_page is a coroutine function, which needs `await sitewalk.acrawl(...)`.")
    return crawl_watched(target, options, checked_rules(rules), [], on_page)


async def acrawl(
    target: Target = None,
    *,
    on_page: Callable[[Page], object] | None = None,
    rules: Rules | None = None,
    **options: Any,
) -> Crawl:
    """`crawl`, leaving the event loop free. `on_page` runs on the loop, and may be a coroutine function."""
    import asyncio

    loop, canceller = asyncio.get_running_loop(), _Canceller()

    async def announce(page: Page) -> None:
        if on_page and inspect.isawaitable(result := on_page(page)):
            await result

    def announce_from_thread(page: Page) -> None:
        asyncio.run_coroutine_threadsafe(announce(page), loop).result()

    announcer = announce_from_thread if on_page else None
    running = loop.run_in_executor(
        None, crawl_watched, target, options, checked_rules(rules), [canceller], announcer
    )
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        canceller.cancelled = True
        await asyncio.gather(running, return_exceptions=True)  # until the file is closed and the workers gone
        raise


def open(path: str | os.PathLike[str], *, rules: Rules | None = None) -> Crawl:
    """Read a crawl file, be it finished, interrupted or still being written."""
    return Crawl(path, rules)


def crawl_watched(
    target: Target,
    options: dict[str, Any],
    rules: Rules,
    watchers: list[Any],
    on_page: Callable[[Page], object] | None = None,
) -> Crawl:
    from sitewalk.session import Session

    folder = tempfile.mkdtemp(prefix="sitewalk-")
    cleanup = partial(shutil.rmtree, folder, ignore_errors=True)
    try:
        typed = None if target is None else os.fspath(target)
        session = Session(typed, options, rules, lambda name: os.path.join(folder, f"{name}.db"))
        session.run(watchers, on_page)
        return Crawl(session.path, rules, cleanup=cleanup)
    except BaseException:
        cleanup()
        raise


class _Canceller:
    cancelled = False

    def arrived(self, result: Result) -> None:
        pass

    def tick(self, queued: int, notice: str) -> None:
        if self.cancelled:
            raise InterruptedError
