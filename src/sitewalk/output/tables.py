"""The four tables as CSV, JSON Lines, JSON or a workbook. They stream, a batch of columns at a time."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

import orjson

from sitewalk.records import Finding, Link, Page, Url
from sitewalk.result import Crawl

Columns = Sequence[Sequence[Any]]
_BATCH = 200
# A spreadsheet runs a cell that begins with one of these. An apostrophe before it keeps it text.
_FORMULA = re.compile(r"\0(?=[ \n]*[=+\-@\t\r])")
_SHEET_ROWS, _CELL_CHARACTERS = 1_048_576, 32_767


class Table(NamedTuple):
    name: str
    fields: Sequence[str]
    batches: Iterator[Columns]


def table(crawl: Crawl, name: str, *, flat: bool) -> Table:
    """If `flat`, each --extract field is a column of its own."""
    if name == "links":
        return Table(
            name, Link._fields, (source.link_columns() for source in crawl.rows.sources() if source.rows)
        )
    if name == "urls":
        return Table(name, Url._fields, _batched(crawl.urls()))
    if name == "findings":
        return Table(name, Finding._fields, _batched(crawl.findings()))
    if not flat:
        return Table(name, Page._fields, _batched(crawl.pages()))
    extracted = [field for field, _ in crawl.meta["settings"]["extract"]]
    headings = [f"extracted.{field}" if field in Page._fields else field for field in extracted]
    rows = ((*page[:-1], *(page.extracted.get(field, []) for field in extracted)) for page in crawl.pages())
    return Table(name, (*Page._fields[:-1], *headings), _batched(rows))


def _batched(rows: Iterator[Sequence[Any]]) -> Iterator[Columns]:
    while batch := list(islice(rows, _BATCH)):
        yield list(zip(*batch, strict=True))


def _cell(value: Any) -> Any:
    """A list is one cell, with a line for each item."""
    if not isinstance(value, list):
        return value
    return "\n".join([item if type(item) is str else orjson.dumps(item).decode() for item in value])


def _csv_column(values: Sequence[Any]) -> Sequence[str]:
    """The cells, quoted. Done to the whole column as one string, which is several times quicker than `csv`."""
    sample = next((value for value in values if value is not None), "")
    if not isinstance(sample, str | list):
        return orjson.dumps(values).decode()[1:-1].replace("null", "").split(",")
    if isinstance(sample, list):
        values = [_cell(value) for value in values]
    elif None in values:
        values = [value or "" for value in values]
    joined = "\0" + "\0".join(values)
    if joined.count("\0") != len(values):
        joined = "\0" + "\0".join(value.replace("\0", "\ufffd") for value in values)
    # Some spreadsheets split at semicolons or tabs, which would start a new cell inside an unquoted one.
    quote = any(mark in joined for mark in '",\n\r;\t')
    joined = _FORMULA.sub("\0'", joined)[1:]
    if quote:
        joined = '"' + joined.replace('"', '""').replace("\0", '"\0"') + '"'
    return joined.split("\0")


def write_csv(table: Table, out: BinaryIO) -> None:
    # Excel needs the byte order mark to read UTF-8, and the next program in a pipe does not want it.
    if stat.S_ISREG(os.fstat(out.fileno()).st_mode):
        out.write(b"\xef\xbb\xbf")
    out.write((",".join(_csv_column(table.fields)) + "\r\n").encode())
    for columns in table.batches:
        out.write("\r\n".join(map(",".join, zip(*map(_csv_column, columns), strict=True))).encode())
        out.write(b"\r\n")


def _json_lines(table: Table, separator: bytes) -> Iterable[bytes]:
    fields, dumps = table.fields, orjson.dumps
    for columns in table.batches:
        yield separator.join([dumps(dict(zip(fields, row))) for row in zip(*columns)])  # noqa: B905 (per row)


def write_jsonl(table: Table, out: BinaryIO) -> None:
    for lines in _json_lines(table, b"\n"):
        out.writelines((lines, b"\n"))


def write_json(table: Table, out: BinaryIO) -> None:
    out.write(b"[")
    for number, lines in enumerate(_json_lines(table, b",\n")):
        out.writelines((b",\n" if number else b"\n", lines))
    out.write(b"\n]\n")


def write_xlsx(table: Table, out: BinaryIO) -> None:
    import shutil
    import tempfile

    with tempfile.TemporaryFile() as draft:  # the library hides a failed write behind errors of its own
        _write_workbook(table, draft)
        draft.seek(0)
        shutil.copyfileobj(draft, out)


def _write_workbook(table: Table, out: BinaryIO) -> None:
    import xlsxwriter

    options = {
        "constant_memory": True,
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "use_zip64": True,
    }
    with xlsxwriter.Workbook(out, options) as book:
        bold = book.add_format({"bold": True})

        def new_sheet() -> Any:
            number = len(book.worksheets()) + 1
            sheet = book.add_worksheet(table.name if number == 1 else f"{table.name} {number}")
            sheet.freeze_panes(1, 0)
            for column, field in enumerate(table.fields):
                sheet.set_column(column, column, 60 if field in ("url", "source", "target", "title") else 16)
                sheet.write_string(0, column, field, bold)
            return sheet

        sheet, line = new_sheet(), 0
        for row in (row for columns in table.batches for row in zip(*columns, strict=True)):
            line += 1
            if line == _SHEET_ROWS:
                sheet, line = new_sheet(), 1
            for column, value in enumerate(map(_cell, row)):
                if not isinstance(value, str):
                    sheet.write(line, column, value)
                elif value:  # never `write`, which takes "{=...}" for a formula whatever the options say
                    fits = len(value) <= _CELL_CHARACTERS
                    sheet.write_string(line, column, value if fits else value[: _CELL_CHARACTERS - 1] + "…")


WRITERS: dict[str, Callable[[Table, BinaryIO], None]] = {
    "csv": write_csv,
    "jsonl": write_jsonl,
    "json": write_json,
    "xlsx": write_xlsx,
}
