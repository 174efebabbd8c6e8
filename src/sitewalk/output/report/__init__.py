"""A crawl as one HTML file.

The overview is plain HTML, so it shows at once and in a mail preview. Scripts draw the other views from
compressed blocks of JSON, each of which is unpacked only when a view needs it.
"""

import base64
import hashlib
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import jinja2
import orjson

from sitewalk.output.report import charts, overview
from sitewalk.output.report.changes import Changes
from sitewalk.output.report.limits import Limits
from sitewalk.output.report.listing import Listing
from sitewalk.output.report.problems import Problems
from sitewalk.output.report.sections import sections
from sitewalk.output.report.site import Site
from sitewalk.output.terminal import counted
from sitewalk.result import Crawl
from sitewalk.version import __version__

_HERE = Path(__file__).parent
_STYLES = ("base", "overview", "views", "map")
# They are joined into one scope, in this order.
_SCRIPTS = ("dom", "address", "data", "table", "problems", "pages", "page", "map", "changes", "main")


def write_report(
    crawl: Crawl, out: BinaryIO, *, against: Crawl | None = None, limits: Limits | None = None
) -> None:
    limits = limits or Limits()
    crawl.audit()
    site = Site(crawl)
    changes = Changes(site, against, limits) if against else None
    listing = Listing(site, limits)
    problems = Problems(site, listing, limits, changes.new_by_cause if changes else {})
    core = site.facts() | listing.facts() | problems.facts()
    core |= {"sections": sections(site, limits), "times": charts.TIMES, "deepest": charts.DEEPEST}
    blocks = {
        "core": _packed([core]),
        "urls": _packed(listing.rows()),
        "findings": _packed(problems.occurrences()),
        "links": _packed(listing.links()),
    }
    if changes:
        blocks["changes"] = _packed([changes.lists])
    style = "".join(_read(f"styles/{name}.css") for name in _STYLES)
    own = "".join(_read(f"scripts/{name}.js") for name in _SCRIPTS)
    scripts = [
        f"/*\n{_read('vendor/d3-hierarchy.LICENSE')}*/\n{_read('vendor/d3-hierarchy.min.js')}",
        f'(() => {{\n"use strict";\n{own}}})();',
    ]
    page = _template().generate(
        site=site,
        verdict=overview.verdict(site),
        first=overview.to_fix_first(problems.causes),
        unchecked=list(overview.unchecked(site)),
        charts=[charts.statuses(site), charts.depths(site), charts.times(site)],
        changes=changes,
        left_out=[*listing.left_out(), *problems.left_out(), *(changes.left_out() if changes else ())],
        version=__version__,
        policy=_policy(style, scripts),
        style=style,
        scripts=scripts,
        blocks=blocks,
    )
    out.writelines(part.encode() for part in page)


def _read(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(counted=counted, number="{:,}".format)
    return environment.get_template("report.html")


def _packed(items: Iterable[object]) -> str:
    """A JSON list, deflated as it is made. Base64 has no character that could end the element holding it."""
    packer = zlib.compressobj()
    packed = bytearray(packer.compress(b"["))
    for number, item in enumerate(items):
        packed += packer.compress(b"," * bool(number) + orjson.dumps(item))
    return base64.b64encode(packed + packer.compress(b"]") + packer.flush()).decode()


def _policy(style: str, scripts: list[str]) -> str:
    """The browser may run exactly these, fetch nothing, and turn no string into markup."""

    def source(text: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

    return (
        f"default-src 'none'; script-src {' '.join(map(source, scripts))}; style-src {source(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
