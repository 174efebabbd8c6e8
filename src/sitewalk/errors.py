"""Errors that end a run. What goes wrong with one of a site's URLs is a value, never an exception."""


class SitewalkError(Exception):
    """The root of every error that sitewalk raises. Its text is written for the user."""


class UsageError(SitewalkError, ValueError):
    """An option, a target or an input file cannot be used."""


class CrawlError(SitewalkError):
    """The crawl could not start or finish. Whatever was crawled before is in the file."""
