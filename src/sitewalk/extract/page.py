"""An HTML page becomes its facts, its text and its links."""

import re
from collections.abc import Iterable, Iterator

import orjson
import turbohtml
from turbohtml import Element
from xxhash import xxh3_64_intdigest

from sitewalk import urls
from sitewalk.extract.fields import Fields
from sitewalk.extract.gist import gist
from sitewalk.extract.links import LinkTable
from sitewalk.extract.references import header_references, html_references
from sitewalk.extract.text import text_lines, without_permalinks
from sitewalk.messages import Document, PageFacts
from sitewalk.packing import pack
from sitewalk.settings import PRODUCT

_MOUNT_POINTS = {"app", "root", "__next", "__nuxt", "___gatsby", "svelte", "swagger-ui", "q-app"}
_BUILDS_ELEMENTS = re.compile(
    r"innerHTML|insertAdjacentHTML|document\.write|createElement\(\s*.(?!script|link|style)"
)
_SETS_IDS = re.compile(r"""\.id\s*=[^=]|\sid=|setAttribute\(\s*["']id""")
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe|a)(\s[^<>]*)?/>")
_SHELL_BYTES = 100


def parse(html: str) -> turbohtml.Document:
    """The tree that a browser builds, without the templates that it never shows."""
    tree = turbohtml.parse(html, scripting=True, allow_declarative_shadow_roots=False)
    for template in tree.select("template"):
        if template.attr("shadowrootmode") is None:
            template.extract()
    return tree


def base_url(tree: turbohtml.Document, url: str) -> str:
    href = next((href for base in tree.select("base") if (href := base.attr("href")) is not None), None)
    base = None if href is None else urls.resolve(url, href)
    return url if base is None or base.startswith(("data:", "javascript:")) else base


def read_page(
    url: str, html: str, encoding: str, headers: dict[str, str], fields: Fields, keep_html: bool
) -> Document:
    if "xhtml" in headers.get("content-type", ""):  # as HTML, <script/> would swallow the rest of the page
        html = _SELF_CLOSED.sub(r"<\1\2></\1>", html)
    tree = parse(html)
    extracted = fields.as_json(tree)
    references = html_references(tree)
    references.extend(header_references(headers))
    links = LinkTable(references, url, base_url(tree, url), encoding)
    anchors = [element.attr("id") or "" for element in tree.select("[id]")]
    anchors += [element.attr("name") or "" for element in tree.select("a[name]")]
    title, meta, h1s, scripts = _title(tree), _meta(tree), tree.select("h1"), tree.select("script")
    heading = next(_shown(h1s), None) or next(_shown(tree.select("h2")), None)
    paragraphs = (tree.select("main p") if tree.select("main") else []) + tree.select("p")
    # Only from here on is the tree changed: each change makes the next search index it again.
    for element in tree.select("noscript"):
        element.extract()
    text = text_lines(tree).encode()
    facts = PageFacts(
        title=title,
        heading=without_permalinks(heading) if heading else "",
        first_paragraph=next(filter(None, map(without_permalinks, _shown(paragraphs))), ""),
        description=meta.get("description", ""),
        lang=((tree.root and (tree.root.attr("lang") or tree.root.attr("xml:lang"))) or "").strip(),
        robots=meta.get("robots", "").lower(),
        h1_count=len(h1s),
        has_viewport="viewport" in meta,
        scripted=_is_scripted(tree, scripts, text, anchors),
        identity=xxh3_64_intdigest(f"{title}\0{links.shown}".encode(), xxh3_64_intdigest(text)) >> 1,
        gist=gist(url, title, text, references),
        extracted=extracted,
    )
    stored_html = pack(html.encode()) if keep_html else None
    return links.document(
        "page", facts=facts, anchors=orjson.dumps(anchors), text=pack(text), html=stored_html
    )


def _shown(elements: Iterable[Element]) -> Iterator[Element]:
    return (element for element in elements if not element.closest("[hidden]"))


def _title(tree: turbohtml.Document) -> str:
    titles = (title for title in tree.select("title") if not title.closest("svg"))
    return next((" ".join(title.text.split()) for title in titles), "")


def _meta(tree: turbohtml.Document) -> dict[str, str]:
    found: dict[str, str] = {}
    for element in tree.select("meta"):
        name = (element.attr("name") or "").strip().lower()
        content = " ".join((element.attr("content") or "").split())
        if name in ("robots", "googlebot", PRODUCT):
            found["robots"] = f"{found['robots']}, {content}" if "robots" in found else content
        else:
            found.setdefault(name, content)
    return found


def _is_scripted(tree: turbohtml.Document, scripts: list[Element], text: bytes, anchors: list[str]) -> bool:
    scripts = [script for script in scripts if "json" not in (script.attr("type") or "")]
    if not scripts:
        return False
    return (
        (len(text) < _SHELL_BYTES and any(script.attr("src") for script in scripts))
        # Nearly every site has a snippet that makes some element. It matters if the page has little else.
        or any(
            len(text) < _SHELL_BYTES or _SETS_IDS.search(code)
            for script in scripts
            if _BUILDS_ELEMENTS.search(code := script.text)
        )
        or any(
            not mount.text.strip()
            for name in _MOUNT_POINTS.intersection(anchors)
            for mount in tree.select(f"div#{name},main#{name}")
        )
    )
