"""The crawl as it happens, on stderr."""

import sys
import time
from collections import deque
from typing import TYPE_CHECKING

from sitewalk.messages import Purpose, Result
from sitewalk.output.terminal import printable, shortened, tell

if TYPE_CHECKING:
    from rich.live import Live

_FIRST_LINES = 100
_LINE_SECONDS = 5
_FRAME_SECONDS = 0.1
_LATEST = 5


class Progress:
    """A live display on a terminal. Elsewhere, or if `verbose`, lines for a log."""

    def __init__(self, verbose: bool) -> None:
        self._verbose = verbose
        self._on_terminal = sys.stderr.isatty() and not verbose
        self._live: Live | None = None
        self._latest: deque[str] = deque(maxlen=_LATEST)
        self._lines: list[str] = []
        self._done = self._errors = self._pages = 0
        self._shown = self._noticed = time.monotonic()
        self._samples = deque([(self._shown, 0)], maxlen=30)
        self._notice = ""

    def arrived(self, result: Result) -> None:
        job, visit = result.job, result.visit
        if job.purpose in (Purpose.ROBOTS, Purpose.SITEMAP) and visit.status != 200 and not self._verbose:
            return  # most sites have none, and that is no error
        self._done += 1
        self._pages += result.document is not None and result.document.kind == "page"
        outcome, reason = visit.verdict(job.purpose)
        self._errors += outcome == "broken" and job.purpose not in (Purpose.ROBOTS, Purpose.SITEMAP)
        if self._on_terminal or self._verbose or self._done <= _FIRST_LINES:
            note = f" -> {visit.location}" if visit.location else f" ({reason})" if visit.failure else ""
            (self._latest if self._on_terminal else self._lines).append(
                f"{visit.status or '---'} {job.url}{note}"
            )

    def tick(self, queued: int, notice: str) -> None:
        now = time.monotonic()
        if self._on_terminal:
            # The first frame waits a little: a quick crawl is over before the display would have loaded.
            if now - self._shown >= (_FRAME_SECONDS if self._live else 4 * _FRAME_SECONDS):
                self._draw(self._status(now, queued), notice)
            return
        if notice and notice[:-8] != self._notice[:-8] and (not self._notice or now - self._noticed >= 1):
            self._lines.append(notice)
            self._notice, self._noticed = notice, now
        if now - self._shown >= _LINE_SECONDS:
            self._lines.append(self._status(now, queued) + (f"; {notice}" if notice else ""))
        self._write_lines()

    def _status(self, now: float, queued: int) -> str:
        since, pages_then = self._samples[0] if self._on_terminal else self._samples[-1]
        self._samples.append((now, self._pages))
        self._shown = now
        rate = (self._pages - pages_then) / (now - since)
        return f"{self._done:,} done, {queued:,} queued, {self._errors:,} errors, {rate:,.{rate < 10:d}f} pages/s"

    def _write_lines(self) -> None:
        if self._lines:
            tell("\n".join(printable(shortened(line, 2000)) for line in self._lines))
            self._lines.clear()

    def _draw(self, status: str, notice: str) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        if self._live is None:
            self._live = Live(
                console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
            )
            self._live.start()
        frame = Text(no_wrap=True, overflow="ellipsis")
        frame.append(status, "bold")
        if notice:
            frame.append("\n" + printable(notice), "yellow")
        for line in self._latest:
            frame.append(
                "\n" + printable(shortened(line, self._live.console.width)),
                "dim" if line[0] in "23" else "red",
            )
        self._live.update(frame, refresh=True)

    def close(self) -> None:
        self._write_lines()
        if self._live:
            self._live.stop()
