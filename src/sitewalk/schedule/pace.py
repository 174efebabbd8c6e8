"""How soon the next request may go to one host."""

from collections import deque

_SLOWEST_BACK_OFF = 1.0  # seconds between requests; a longer wait is the server's to ask for
_FIRST_BACK_OFF = 0.25
_RECOVERY = 0.96  # of the interval, with each good answer
_RECOVERED = 0.001


class Pace:
    def __init__(self, interval: float) -> None:
        self._asked_for = interval  # by --rate or Crawl-delay
        self._backed_off = 0.0
        self._last_start = float("-inf")
        self._last_slowed = float("-inf")
        self._good_times: deque[float] = deque(maxlen=1000)
        self.paused_until = 0.0

    @property
    def interval(self) -> float:
        return max(self._asked_for, self._backed_off)

    @property
    def is_backing_off(self) -> bool:
        return self._backed_off > self._asked_for

    @property
    def next_start(self) -> float:
        return max(self._last_start + self.interval, self.paused_until)

    def keep_apart(self, seconds: float) -> None:
        self._asked_for = max(self._asked_for, seconds)

    def started(self, when: float) -> None:
        self._last_start = max(self._last_start, when)

    def answered_well(self, now: float) -> None:
        self._good_times.append(now)
        self._backed_off = self._backed_off * _RECOVERY if self._backed_off > _RECOVERED else 0

    def throttled(self, started: float, now: float, pause: float, slow_down: bool) -> None:
        self.paused_until = max(self.paused_until, now + pause)
        # The requests that were in flight together are refused together, and that is one signal.
        if slow_down and started > self._last_slowed:
            self._last_slowed = now
            accepted = sum(time > now - 1 for time in self._good_times)
            half_rate = min(2 / max(accepted, 1), _FIRST_BACK_OFF)
            self._backed_off = min(max(half_rate, 2 * self._backed_off), _SLOWEST_BACK_OFF)
