"""A crawl as a folder of Markdown files, with an llms.txt index."""

import contextlib
import re
import sqlite3
from collections import defaultdict
from functools import partial
from typing import NamedTuple
from urllib.parse import quote

import orjson

from sitewalk import urls
from sitewalk.extract.markdown import page_markdown
from sitewalk.extract.markdown.links import Place
from sitewalk.extract.markdown.main_content import repeated_texts
from sitewalk.graph.standing import page_aliases
from sitewalk.output.markdown.folder import SIGNATURE, Folder
from sitewalk.output.markdown.names import INDEX, Names
from sitewalk.output.terminal import shortened
from sitewalk.packing import unpack
from sitewalk.reextract import require_html
from sitewalk.result import Crawl, gc_paused
from sitewalk.store.rows import Rows
from sitewalk.workers.pool import spread

_SAMPLE = 40  # pages, to learn what the site repeats
# YAML reads JSON's strings, except with these characters left as they are.
_NOT_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_MARKUP = re.compile(r"[\\`*_\[\]<]|&(?=#?\w+;)")


class _Page(NamedTuple):
    id: int
    url: str
    title: str
    description: str
    file: str


def write_markdown(crawl: Crawl, root: str) -> tuple[int, int]:
    """Returns how many pages were written, and how many of them have no content."""
    require_html(crawl.path, crawl.meta)
    db, names = crawl.db, Names()
    query = "SELECT id, url, title, heading, description FROM site_page ORDER BY position"
    pages = [
        _Page(page_id, url, title or heading, description, names.file_for(url))
        for page_id, url, title, heading, description in db.execute(query)
    ]
    folder = Folder(root, [INDEX, *(page.file for page in pages)])
    addresses = _addresses(db, pages)
    fragments = _linked_fragments(db, {url_id: file for url_id, _, file in addresses})
    empty = 0
    with crawl.reading():
        size = min(len(pages), _SAMPLE)
        sample = (_html(db, pages[step * len(pages) // size]) for step in range(size))
        repeated = repeated_texts(unpack(html).decode() for html in sample)
        convert = partial(_convert, {url: file for _, url, file in addresses}, repeated)
        rows = ((page, fragments[page.file], _html(db, page)) for page in pages)
        with contextlib.closing(spread(convert, rows)) as results:
            for file, front_matter, body in results:
                folder.write(file, front_matter + body)
                empty += not body
    folder.write(INDEX, _index(crawl.meta["home"], pages).encode())
    return len(pages), empty


def _html(db: sqlite3.Connection, page: _Page) -> bytes:
    (html,) = db.execute("SELECT html FROM content WHERE id = ?", (page.id,)).fetchone()
    return html or b""


def _addresses(db: sqlite3.Connection, pages: list[_Page]) -> list[tuple[int, str, str]]:
    """The id, text and file of each URL that leads to a page, also by a redirect or as another spelling."""
    files = {page.id: page.file for page in pages}
    files |= {alias: files[page_id] for alias, page_id in page_aliases(db).items()}
    rows = db.execute("SELECT id, url FROM site_url")
    return [(url_id, url, files[url_id]) for url_id, url in rows if url_id in files]


def _linked_fragments(db: sqlite3.Connection, files: dict[int, str]) -> defaultdict[str, set[str]]:
    """By file, the fragments that other pages link to. Only those need an anchor in the Markdown."""
    fragments: defaultdict[str, set[str]] = defaultdict(set)
    with gc_paused():
        for source in Rows(db).sources():
            targets, own = source.targets, files.get(source.id, "")
            for row in source.rows:
                if "#" in row[1] and type(row[0]) is int and (file := files.get(targets[row[0]], own)) != own:
                    fragments[file].add(urls.fragment(row[1]) or "")
    return fragments


def _convert(
    files: dict[str, str], repeated: frozenset[str], page: _Page, fragments: set[str], html: bytes
) -> tuple[str, bytes, bytes]:
    place = Place(page.url, page.file, files, fragments)
    body = page_markdown(unpack(html).decode(), place, repeated)
    front_matter = f"---\nurl: {_yaml(page.url)}\ntitle: {_yaml(page.title)}\n---\n"
    return page.file, front_matter.encode(), f"\n{body}\n".encode() if body else b""


def _yaml(text: str) -> str:
    return _NOT_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", orjson.dumps(text).decode())


def _index(home: str, pages: list[_Page]) -> str:
    """The llms.txt format: a title, a summary, and sections that list links. Here, one per top folder."""
    sections: defaultdict[str, list[str]] = defaultdict(list)
    for page in pages:
        top, slash, _ = page.file.partition("/")
        note = f": {_escaped(shortened(page.description))}" if page.description else ""
        sections[top + slash if slash else "Pages"].append(
            f"- [{_escaped(page.title or page.url)}]({quote(page.file)}){note}\n"
        )
    title = shortened((pages and pages[0].title) or urls.authority(home))
    lists = "".join(f"\n## {_escaped(name)}\n\n{''.join(lines)}" for name, lines in sections.items())
    return f"# {_escaped(title)}\n\n> {SIGNATURE} from <{home}>.\n{lists}"


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)
