"""The parts of a URL that a site can vary without end: dates, session ids and page numbers."""

import re

SESSION = re.compile(r";\w+=[^/?]*|(?<=/)\(\w\(\w+\)\)|\b(?=[a-zA-Z]*\d)[a-zA-Z0-9]{16,}\b")
PAGE_NUMBER = re.compile(r"(?i)[?&](?:page|paged|pagenum|offset|start)=\d")
_DATED = re.compile(
    r"(?<!\d)(?:\d{4}[-/._]\d\d?|\d\d?[-/._]\d{4}|(?:19|2\d)\d\d[01]\d(?:[0-3]\d)?|(?<==)[12]\d{9})(?!\d)"
    r"|\b(?:cal|calendar|kalender|agenda|year|month|week|day|date)(?![a-z])\D{0,20}\d",
    re.IGNORECASE,
)
_DIGIT = re.compile(r"[0-9]")


def is_dated(path_and_query: str) -> bool:
    """Whether it looks like a page of a calendar."""
    return _DIGIT.search(path_and_query) is not None and _DATED.search(path_and_query) is not None


def may_repeat(path_and_query: str) -> bool:
    """Whether the page could be another one again, under a new query, date or session id."""
    if "?" in path_and_query or ";" in path_and_query:
        return True
    return _DIGIT.search(path_and_query) is not None and bool(
        _DATED.search(path_and_query) or SESSION.search(path_and_query)
    )
