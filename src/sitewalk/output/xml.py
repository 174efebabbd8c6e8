"""The site as a sitemap.xml and as a GraphML graph."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from email.utils import parsedate
from html import escape
from itertools import islice
from typing import BinaryIO
from urllib.parse import quote

from sitewalk import urls
from sitewalk.errors import UsageError
from sitewalk.graph.standing import page_aliases
from sitewalk.output.files import output_file
from sitewalk.result import Crawl

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SITEMAP_URLS = 50_000
_NODE_FIELDS = {"url": "string", "title": "string", "depth": "int", "inlinks": "int", "pagerank": "double"}


def xml_text(text: object) -> str:
    return escape(_NOT_XML.sub("\ufffd", str(text)))


def write_sitemap(crawl: Crawl, path: str | None) -> None:
    """The indexable pages. Beyond what one sitemap may hold, `path` becomes an index of numbered files."""
    home = crawl.meta["home"]
    if home.startswith(urls.PLACEHOLDER_ORIGIN):
        raise UsageError("A sitemap needs the site's real address. Crawl the folder with --base-url.")
    crawl.audit()
    pages = "FROM site_page p JOIN visit v USING (id) WHERE indexable AND coalesce(p.file, '') != '404.html'"
    (count,) = crawl.db.execute(f"SELECT count(*) {pages}").fetchone()
    entries = crawl.db.execute(f"SELECT url, modified {pages} ORDER BY position")
    if count <= _SITEMAP_URLS:
        return _write_list(path, "urlset", "url", entries)
    if path in (None, "-"):
        raise UsageError(f"{count:,} pages need several sitemap files. Name the index with -o.")
    stem, ending = os.path.splitext(path or "")
    parts = [f"{stem}-{number + 1}{ending}" for number in range(-(-count // _SITEMAP_URLS))]
    for part in parts:
        _write_list(part, "urlset", "url", islice(entries, _SITEMAP_URLS))
    names = ((urls.folder(home) + quote(os.path.basename(part)), None) for part in parts)
    return _write_list(path, "sitemapindex", "sitemap", names)


def _write_list(path: str | None, root: str, item: str, entries: Iterable[tuple[str, str | None]]) -> None:
    with output_file(path) as out:
        out.write(f'{DECLARATION}<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n'.encode())
        for url, modified in entries:
            date = parsedate(modified)
            lastmod = f"<lastmod>{date[0]:04}-{date[1]:02}-{date[2]:02}</lastmod>" if date else ""
            out.write(f"  <{item}><loc>{xml_text(url)}</loc>{lastmod}</{item}>\n".encode())
        out.write(f"</{root}>\n".encode())


def write_graphml(crawl: Crawl, out: BinaryIO) -> None:
    """A node per page, and an edge per pair of pages, weighted by its anchors."""
    crawl.audit()
    keys = [
        f'<key id="{name}" for="node" attr.name="{name}" attr.type="{kind}"/>\n'
        for name, kind in _NODE_FIELDS.items()
    ]
    out.write(
        f'{DECLARATION}<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n{"".join(keys)}'
        '<key id="weight" for="edge" attr.name="weight" attr.type="int"/>\n<graph edgedefault="directed">\n'.encode()
    )
    nodes: dict[int, int] = {}
    for url_id, *values in crawl.db.execute(
        f"SELECT id, {', '.join(_NODE_FIELDS)} FROM site_page ORDER BY position"
    ):
        nodes[url_id] = len(nodes)
        data = (
            f'<data key="{key}">{xml_text(value)}</data>'
            for key, value in zip(_NODE_FIELDS, values, strict=True)
            if value is not None
        )
        out.write(f'<node id="n{nodes[url_id]}">{"".join(data)}</node>\n'.encode())
    nodes |= {alias: nodes[page] for alias, page in page_aliases(crawl.db).items()}
    for page in crawl.rows.sources("same_as IS NULL AND kind = 'page'"):
        weights: Counter[int] = Counter()
        for target, count in zip(page.targets, page.counts, strict=True):
            if count and target in nodes:
                weights[nodes[target]] += count
        edges = (
            f'<edge source="n{nodes[page.id]}" target="n{node}"><data key="weight">{weight}</data></edge>\n'
            for node, weight in weights.items()
        )
        out.write("".join(edges).encode())
    out.write(b"</graph>\n</graphml>\n")
