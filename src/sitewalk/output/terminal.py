"""Text for a terminal: safe from a site's escape codes, coloured only where that is wanted."""

import os
import re
import shlex
import sys
from typing import TextIO

# Control characters, line separators, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_CODES = {"bold": "1", "dim": "2", "error": "1;31", "warning": "33", "notice": "36", "good": "32"}
WIDTH = 80


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def shortened(text: str, most: int = 200) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}…{text[most // 2 + 1 - most :]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def quoted(path: str) -> str:
    """For a command that the user can paste."""
    return f'"{path}"' if os.name == "nt" else shlex.quote(path)


def discard(stream: TextIO) -> None:
    """Whoever read it has stopped, as `head` does. Python would complain of that again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def tell(text: str) -> None:
    """A line on stderr. That nobody listens there never stops a command or changes its exit status."""
    try:
        print(text, file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)


class Terminal:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        understands = os.environ.get("TERM") != "dumb" and (os.name != "nt" or "WT_SESSION" in os.environ)
        self._colour = stream.isatty() and understands and not os.environ.get("NO_COLOR")
        self.lines = 0

    def line(self, *parts: str | tuple[str, str]) -> None:
        """A part is text, or (text, style)."""
        for part in parts:
            text, style = (part, "") if isinstance(part, str) else part
            text = printable(text)
            self._stream.write(f"\x1b[{_CODES[style]}m{text}\x1b[0m" if style and self._colour else text)
        self._stream.write("\n")
        self.lines += 1

    def fitted(self, indent: int, *parts: str | tuple[str, str]) -> None:
        """Like `line`, but a part that would run over the width goes on an indented line of its own."""
        line: list[str | tuple[str, str]] = []
        width = 0
        for part in parts:
            text, style = (part, "") if isinstance(part, str) else part
            if width > indent and width + len(text) > WIDTH:
                self.line(*line)
                line, width, text = [], 0, " " * indent + text.lstrip()
            line.append((text, style))
            width += len(text)
        self.line(*line)

    def heading(self, text: str) -> None:
        self.line()
        self.line((text, "bold"))

    def paragraph(self, text: str, style: str = "", indent: str = "") -> None:
        for line in wrapped(text, indent):
            self.line((line, style))


def wrapped(text: str, indent: str = "") -> list[str]:
    """URLs and paths are never split, so that they can be copied."""
    import textwrap

    return textwrap.wrap(
        text,
        WIDTH - 1,
        initial_indent=indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
