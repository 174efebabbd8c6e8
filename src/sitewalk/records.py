"""The rows of a crawl, as the library hands them out and the exports write them."""

from typing import Any, NamedTuple


class Page(NamedTuple):
    """A page of the site. The numbers that need the whole site are None while it is being crawled."""

    url: str
    depth: int | None
    inlinks: int | None
    unique_inlinks: int | None
    content_inlinks: int | None
    pagerank: float | None
    title: str
    heading: str
    first_paragraph: str
    description: str
    lang: str
    canonical: str | None
    indexable: bool | None
    words: int | None
    size: int
    outgoing_links: list[str]
    image_urls: list[str]
    extracted: dict[str, list[Any]]


class Url(NamedTuple):
    """Any http(s) URL that the crawl met."""

    url: str
    internal: bool
    outcome: str
    reason: str | None
    status: int | None
    content_type: str | None
    redirect_to: str | None
    same_as: str | None
    inlinks: int
    unique_inlinks: int
    depth: int | None
    size: int | None


class Link(NamedTuple):
    """One reference in a page or a style sheet."""

    source: str
    target: str | None
    href: str
    fragment: str | None
    kind: str
    text: str
    line: int | None
    rel: str


class Finding(NamedTuple):
    """One problem in one place."""

    check: str
    severity: str
    url: str
    target: str | None
    line: int | None
    detail: str
    href: str | None
    text: str | None
    suggestion: str | None
    file: str | None  # within the crawled folder
    cause: str


class Cause(NamedTuple):
    """Findings that one change would probably fix."""

    id: int
    check: str
    severity: str
    summary: str
    suggestion: str | None
    occurrences: int
    pages: int
    targets: int
