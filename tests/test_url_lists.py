"""--urls takes a list as people really save it."""

from pathlib import Path

import pytest

from sitewalk import UsageError
from sitewalk.targets import read_url_list

A, B = "https://example.com/a,b", "https://example.com/caf%C3%A9?x=1;y"
CAFE = "https://example.com/café?x=1;y"


@pytest.mark.parametrize(
    "saved",
    [
        f"{A}\n{CAFE}".encode(),
        f"\ufeffURL\r\n\r\n  {A} \r\n# a note\r\n{CAFE}#part\r\n{A}\r\n\r\n".encode(),
        f"{A}\r{CAFE}\r".encode("cp1252"),
        "example.com/a,b\n/café?x=1;y".encode(),
        f'"{A}"\n"{CAFE}"\n'.encode(),
        f'Title,Address,Status\n"One, two","{A}",200\n,,\nThree,{CAFE},404\n'.encode(),
        f'Export of 2 pages\n\nId;Source;URL\n1;https://example.org/;{A}\n2;https://example.org/;"{CAFE}"\n'.encode(),
        f'"{A}",5\n{CAFE},7\n'.encode(),
        f"Page\tClicks\n{A}\t1,5\n{CAFE}\t2\n".encode("utf-16"),
    ],
    ids=range(9),
)
def test_forms(saved):
    Path("list").write_bytes(saved)
    assert read_url_list("list", "https://example.com/") == [A, B]


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (f"{A}\n\nnot one\n", "Line 3"),
        ("/a\n", "Name the site"),
        ("URL\n", "no URL"),
        ("PK\x03\x04", "Save it as CSV"),
    ],
)
def test_refusals(saved, message):
    Path("list").write_text(saved)
    with pytest.raises(UsageError, match=message):
        read_url_list("list", None)
