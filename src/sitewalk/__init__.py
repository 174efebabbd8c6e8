"""Crawl one website: every page, every link, how often each page is linked, and what is broken."""

from sitewalk.errors import CrawlError, SitewalkError, UsageError
from sitewalk.version import __version__

TYPE_CHECKING = False  # even `typing` is worth not importing before the first worker has been started
if TYPE_CHECKING:
    from sitewalk.api import acrawl, crawl, open
    from sitewalk.records import Cause, Finding, Link, Page, Url
    from sitewalk.result import Crawl
    from sitewalk.rules import Rules

__all__ = [
    "Cause",
    "Crawl",
    "CrawlError",
    "Finding",
    "Link",
    "Page",
    "Rules",
    "SitewalkError",
    "Url",
    "UsageError",
    "__version__",
    "acrawl",
    "crawl",
    "open",
]


def __getattr__(name: str) -> object:
    """Workers and `--help` import this package too, and need none of these."""
    from importlib import import_module

    if name not in __all__:
        raise AttributeError(f"module 'sitewalk' has no attribute {name!r}")
    module = import_module("sitewalk.api")
    return getattr(module if hasattr(module, name) else import_module("sitewalk.records"), name)


def __dir__() -> list[str]:
    return __all__
