"""What the command line asks of the suites."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    """None leaves the choice to each suite."""

    runs: int | None
    sites: list[str] | None
    peers: list[str] | None
    pages: list[int] | None

    def peers_among(self, known: list[str], default: list[str]) -> list[str]:
        return default if self.peers is None else [peer for peer in self.peers if peer in known]
