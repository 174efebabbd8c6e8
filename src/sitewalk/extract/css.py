"""The references in CSS: url(), @import and image-set(), outside comments and other strings."""

import re

from sitewalk.extract.links import LinkTable, Reference, References
from sitewalk.messages import Document

_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_TOKENS = re.compile(
    rf"""
      /\*.*?(?:\*/|\Z)
    | (?P<rule>@import|@namespace)\b
    | (?<![\w-])url\(\s*+(?:(?P<quoted>{_STRING})|(?P<bare>(?:[^)"'(\\]|\\.)*+)\))
    | (?P<opens>image-set\(|\btype\()
    | (?P<string>{_STRING})
    | (?P<ends>[;}}])
    | \\.
    """,
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_MAY_REFER = re.compile(r"url\(|@import|image-set\(", re.IGNORECASE)
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|\n|(.))", re.DOTALL)
_FONT = re.compile(r"\.(woff2?|ttf|otf|eot)([?#]|$)", re.IGNORECASE)


def read_css(url: str, text: str) -> Document:
    return LinkTable(References(css_references(text, 1, "css")), url, url).document("css")


def css_references(text: str, line: int, markup: str) -> list[Reference]:
    """The references in a style sheet or attribute that starts on `line`."""
    rows: list[Reference] = []
    if not _MAY_REFER.search(text):
        return rows
    counted = 0
    rule = ""  # the at-rule or function that gives the next string a meaning
    after_type = False
    for token in _TOKENS.finditer(text):
        match token.lastgroup:
            case "opens" if token[0].lower() == "type(":
                after_type = True
            case "rule" | "opens":
                rule = token[0].lower()
            case "ends":
                rule = ""
            case "string" if after_type or not rule:
                after_type = False
            case "string" | "quoted" | "bare" as form:
                written = (
                    token[form].strip() if form == "bare" else token[form][1:].removesuffix(token[form][0])
                )
                href = _ESCAPE.sub(_unescape, written)
                # "#id" names an element of whatever page uses the sheet.
                if href and rule != "@namespace" and not href.startswith("#"):
                    line += text.count("\n", counted, token.start())
                    counted = token.start()
                    kind = "style" if rule == "@import" else "font" if _FONT.search(href) else "image"
                    rows.append(Reference(href, line, kind, markup))
                if rule != "image-set(":
                    rule = ""
    return rows


def _unescape(match: re.Match[str]) -> str:
    if not match[1]:
        return match[2] or ""
    code = int(match[1], 16)
    return chr(code) if 0 < code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else "\ufffd"
