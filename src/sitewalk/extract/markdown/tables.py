"""Reshapes tables so that as many as possible fit Markdown's plain grid."""

import re

from turbohtml import Element, Text

from sitewalk.extract.markdown.main_content import HEADINGS

_PARTS = ("table", "thead", "tbody", "tfoot", "tr", "td", "th", "caption")
_MOST_FILLED = 20_000
_ALIGNING_SPACE = re.compile("^ |(?<= ) ")  # a code span would collapse these


def reshape_tables(content: Element) -> None:
    for grid in content.select("div.summary-table,div.details-table"):
        _from_grid(grid)
    for table in content.select("table"):
        rows = [row for row in table.select("tr") if row.closest("table") == table]
        cells = [_children(row) for row in rows]
        if _is_layout(table, cells):
            for part in [part for part in table.select(",".join(_PARTS)) if part.closest("table") == table]:
                part.tag = "div"
            table.tag = "div"
            continue
        for caption in _children(table):
            if caption.tag == "caption":
                caption.tag = "div"
                table.insert_before(caption)
        if table.select_one("[colspan],[rowspan]"):
            _fill_spans(rows, cells)
        if rows:  # the first row sets the number of columns
            rows[0].extend(
                [Element("th") for _ in range(max(map(len, map(_children, rows))) - len(_children(rows[0])))]
            )
    _keep_lines_in_cells(content)


def _keep_lines_in_cells(content: Element) -> None:
    """A cell is one line of Markdown, in which only <br> keeps paragraphs and lines of code apart."""
    for block in content.select("table :is(p,div,dt,dd,pre)"):
        before = next((node for node in block.previous_siblings if node.text.strip()), None)
        if before is not None:
            block.insert_before(Element("br"))
    for block in content.select("table pre"):
        lines = block.to_text().strip("\n").split("\n")
        block.clear()
        block.tag = "div"
        for number, line in enumerate(lines):
            code = Element("code", None, [Text(_ALIGNING_SPACE.sub("\xa0", line))])
            block.extend([Element("br"), code] if number else [code])


def _children(element: Element) -> list[Element]:
    return [child for child in element.children if isinstance(child, Element)]


def _from_grid(grid: Element) -> None:
    """Javadoc's tables are a flat run of <div> cells, which its style sheet lays out."""
    cells = _children(grid)
    if width := sum(cell.has_class("table-header") for cell in cells):
        grid.tag = "table"
        for start in range(0, len(cells), width):
            for cell in cells[start : start + width]:
                cell.tag = "td" if start else "th"
            grid.append(Element("tr", None, cells[start : start + width]))


def _is_layout(table: Element, cells: list[list[Element]]) -> bool:
    if table.attr("role") in ("presentation", "none") or sum(map(len, cells)) == 1:
        return True
    has_header = any(cell.tag == "th" for row in cells for cell in row)
    return not has_header and table.select_one(f"{HEADINGS},pre,table") is not None


def _fill_spans(rows: list[Element], cells: list[list[Element]]) -> None:
    """Empty cells take the places that a merged cell covers, so that the others stay in their columns."""
    if (
        sum(
            _span(cell, "colspan") * min(_span(cell, "rowspan"), len(rows)) - 1
            for row in cells
            for cell in row
        )
        > _MOST_FILLED
    ):
        return  # the converter keeps such a table as HTML
    covered: set[tuple[int, int]] = set()
    for line, (row, own) in enumerate(zip(rows, cells, strict=True)):
        column = 0
        for cell in own:
            while (line, column) in covered:
                cell.insert_before(Element(cell.tag))
                column += 1
            width, height = _span(cell, "colspan"), _span(cell, "rowspan")
            cell.attrs.pop("colspan", None)
            cell.attrs.pop("rowspan", None)
            lines = range(line, min(line + height, len(rows)))
            covered.update((y, x) for y in lines for x in range(column, column + width))
            column += 1
        while (line, column) in covered:
            row.append(Element(own[-1].tag if own else "td"))
            column += 1


def _span(cell: Element, name: str) -> int:
    digits = re.match(r"\s*([0-9]{1,5})", cell.attr(name) or "")
    return max(int(digits[1]), 1) if digits else 1
