"""Turns what the user typed, a URL, a folder or a list of URLs, into the plan of a crawl."""

import csv
import io
import os
import re
from pathlib import Path
from urllib.parse import unquote

from sitewalk import urls
from sitewalk.errors import UsageError
from sitewalk.messages import Plan
from sitewalk.settings import Settings
from sitewalk.store.file import SQLITE_HEADER

_HOST_LIKE = re.compile(
    r"(?i)(https?://|//)?(localhost|([\w-]+\.)+([^\W\d_]{2,}|xn--[\w-]+)|(\d+\.){3}\d+)(:\d+)?([/?#]|$)"
)
_FILE_ENDINGS = (".db", ".sqlite", ".sqlite3", ".html", ".htm", ".php", ".txt", ".csv", ".pdf")
_URL_HEADINGS = re.compile(r"(?i)(page[ _]?|old[ _]?)?(urls?|address(es)?|links?|loc)|(top )?pages?")
_LONGEST_LIST = 200_000_000


def plan_for(target: str | None, settings: Settings) -> Plan:
    if target is not None and os.path.isdir(target):
        base = start_url(settings.base_url or urls.PLACEHOLDER_ORIGIN, "--base-url ").partition("?")[0]
        base = base.removesuffix("/") + "/"
        listed = read_url_list(settings.urls, base) if settings.urls else []
        return Plan(base, listed, os.path.abspath(target), start_may_fail=True)
    if settings.base_url and target is not None and not urls.is_web(target.lower()):
        raise UsageError(f"--base-url is for a folder, and there is no folder {target}.")
    start = None if target is None else start_url(target)
    listed = read_url_list(settings.urls, start) if settings.urls else []
    if start is None and not listed:
        raise UsageError("Name a URL or a folder to crawl.")
    return Plan(start or listed[0], listed, start_may_fail=start is None)


def start_url(text: str, label: str = "") -> str:
    typed = text.strip()
    shown = label + repr(_without_password(typed))
    if label and "://" not in typed and not _HOST_LIKE.match(typed):
        raise UsageError(f"{shown} is not a whole URL, such as https://example.com/docs/.")
    if "://" not in typed:
        if os.path.isfile(typed):
            raise UsageError(f"{shown} is a file. Name a URL, or the folder of a built site.")
        host = typed.partition("/")[0]
        if not re.search(r"\w\.\w|:\d|^localhost$|^\[|^(https?|mailto):", host) or host.endswith(
            _FILE_ENDINGS
        ):
            raise UsageError(f"{shown} is neither a URL nor a file or folder that exists.")
    url = urls.absolute(urls.with_scheme(typed))
    if url is None:
        raise UsageError(f"{shown} is not a valid http or https URL.")
    return url


def _without_password(text: str) -> str:
    return re.sub(r"(?s)^(\w+://)?.*@", r"\1", text)


def credentials_in(target: str | None) -> str | None:
    """The user:password of a URL."""
    match = re.match(r"(?i)https?://([^/?#]*)@", urls.with_scheme(target or ""))
    if not match or os.path.exists(target or ""):
        return None
    user, _, password = match[1].partition(":")
    return f"{unquote(user)}:{unquote(password)}"


def read_url_list(path: str, base: str | None) -> list[str]:
    """A URL on each line, or a table with a column of them. Paths are relative to `base`."""
    from w3lib.encoding import html_to_unicode

    try:
        with Path(path).open("rb") as stream:
            data = stream.read(len(SQLITE_HEADER))
            if data == SQLITE_HEADER:
                return _pages_of_crawl(path, base)
            data += stream.read(_LONGEST_LIST)
    except OSError as error:
        raise UsageError(f"Cannot read the URL list {path}: {error.strerror}.") from None
    if len(data) > _LONGEST_LIST:
        raise UsageError(f"The URL list {path} is larger than {_LONGEST_LIST // 1_000_000} MB.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UsageError(f"The URL list {path} is a spreadsheet. Save it as CSV.")
    found: dict[str, None] = {}
    for number, cell in _url_cells(path, html_to_unicode("text/plain", data)[1]):
        url = _listed_url(cell, base)
        if url:
            found[url] = None
        elif found or "://" in cell or cell.startswith("/"):  # anything else above the first URL is a heading
            advice = " Name the site too, so that paths have a host." if cell.startswith("/") else ""
            raise UsageError(
                f"Line {number} of {path} is not an http or https URL: {_without_password(cell)[:80]!r}.{advice}"
            )
    if not found:
        raise UsageError(f"The URL list {path} holds no URL.")
    return list(found)


def _pages_of_crawl(path: str, base: str | None) -> list[str]:
    """An old crawl's pages, moved to the new host: the list to check after a migration."""
    from sitewalk.result import Crawl

    with Crawl(path) as old, old.reading():
        pages = [url for (url,) in old.db.execute("SELECT url FROM site_page ORDER BY position")]
        moved = (urls.without_host(url, old.own_hosts if base else ()) for url in pages)
        return [urls.origin(base) + url if base and url.startswith("/") else url for url in moved]


def _listed_url(cell: str, base: str | None) -> str | None:
    if base and cell.startswith("/"):
        return urls.resolve(base, cell)
    return urls.absolute(urls.with_scheme(cell)) if _HOST_LIKE.match(cell) or "://" in cell else None


def _looks_like_url(cell: str) -> bool:
    return cell.startswith("/") or bool(_HOST_LIKE.match(cell)) or cell.lower().startswith("http://")


def _url_cells(path: str, text: str) -> list[tuple[int, str]]:
    lines = [(number, line) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1) if line.strip()]
    lines = [(number, line) for number, line in lines if not line.lstrip().startswith("#") or "," in line[:2]]
    delimiter = _delimiter([line for _, line in lines[:100]])
    if delimiter is None:
        return [(number, line.strip().removeprefix('"').removesuffix('"').strip()) for number, line in lines]
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [
            (reader.line_num, [cell.strip() for cell in row]) for row in reader if row and row[0][:2] != "# "
        ]
    except csv.Error as error:
        raise UsageError(f"Line {reader.line_num} of {path} is not valid CSV: {error}.") from None
    column = _url_column([cells for _, cells in rows[:100]])
    return [(number, cells[column]) for number, cells in rows if len(cells) > column and cells[column]]


def _delimiter(lines: list[str]) -> str | None:
    """None for one URL a line. URLs hold commas and semicolons too, so a table has to show that it is one."""
    first_url = next((index for index, line in enumerate(lines) if re.search(r"/|\w\.[a-z]{2}", line)), 0)
    heading, body = lines[max(first_url - 1, 0) : first_url], lines[first_url:]
    if sum("\t" in line.strip() for line in heading + body) * 2 > len(heading + body):
        return "\t"
    for mark in sorted(",;|", key=lambda mark: -sum(line.count(mark) for line in heading or body)):
        in_every_line = bool(body) and all(mark in line for line in body)
        # Without a heading, /a,b on every line could be URLs, unless something else gives the table away.
        only_urls = all(
            _looks_like_url(line.strip()) and not re.search(rf'[\s"]|\{mark}(http|/|$)', line.strip())
            for line in body
        )
        same_width = len(body) > 1 and len({line.count(mark) for line in body}) == 1
        named_by_heading = any(mark in line for line in heading) and sum(
            mark in line for line in body
        ) * 2 > len(body)
        if named_by_heading or (
            in_every_line and (same_width or not only_urls) and not (heading and only_urls)
        ):
            return mark
    return None


def _url_column(rows: list[list[str]]) -> int:
    def score(column: int) -> tuple[bool, bool, int, int]:
        cells = [row[column] for row in rows if len(row) > column]
        count = sum(map(_looks_like_url, cells))
        named = any(_URL_HEADINGS.fullmatch(cell) for cell in cells[:5])
        return (
            named and count > 0,
            any("/" in cell and _looks_like_url(cell) for cell in cells),
            count,
            -column,
        )

    return max(range(max(map(len, rows), default=1)), key=score)
