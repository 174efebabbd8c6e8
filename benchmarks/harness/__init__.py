"""What the suites share: installing, serving, timing and printing. Standard library only."""

from pathlib import Path

HERE = Path(__file__).resolve().parent.parent
PROGRAMS = HERE / "programs"
WORK = HERE / ".work"
