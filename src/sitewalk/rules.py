"""The settings of the audit and of the CI gate."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sitewalk.errors import UsageError
from sitewalk.options import build, did_you_mean, option
from sitewalk.settings import check_regex
from sitewalk.version import __version__

SEVERITIES = ("error", "warning", "notice")
_GATE = "the gate"


# fmt: off
@dataclass(frozen=True)
class GateSettings:
    fail_on: str = option(
        "error", "text", "the least severity that fails the check", _GATE, choices=("error", "warning"))
    allow_partial: bool = option(
        False, "switch", "judge a crawl that did not reach the whole site", _GATE)
    format: str = option(
        "text", "text", "how to print the findings", _GATE, choices=("text", "json", "junit", "sarif", "github"))
    baseline: str | None = option(
        None, "path", "fail only on findings that are not in this file", _GATE, "FILE")
    write_baseline: str | None = option(
        None, "path", "accept today's errors and warnings into this file", _GATE, "FILE")


@dataclass(frozen=True)
class Thresholds:
    title_length: int = option(70, "integer", "characters in a title", "")
    description_length: int = option(160, "integer", "characters in a description", "")
    thin_words: int = option(50, "integer", "words of its own that a page should have", "")
    similarity: float = option(0.9, "number", "how alike near duplicates are", "", minimum=0.8, maximum=1)
    slow_seconds: float = option(3, "number", "seconds to download a page", "")
    heavy_bytes: int = option(2_000_000, "integer", "bytes of HTML in a page", "")
    depth: int = option(6, "integer", "clicks from the start page", "")
# fmt: on


class Ignore(NamedTuple):
    """Findings that match every part given are dropped. `url` and `target` are regular expressions."""

    check: str = ""
    url: str = ""
    target: str = ""


@dataclass(frozen=True)
class Rules:
    """How a crawl is audited."""

    severity: Mapping[str, str] = field(default_factory=dict)  # by check id; "off" turns a check off
    thresholds: Thresholds = field(default_factory=Thresholds)
    ignore: tuple[Ignore, ...] = ()

    @classmethod
    def of(cls, severity: Any = None, thresholds: Any = None, ignore: Any = None) -> "Rules":
        """From plain values, as a settings file holds them."""
        for name, table in (("severity", severity), ("thresholds", thresholds)):
            if not isinstance(table, Mapping | None):
                raise UsageError(f"{name} must be a table.")
        rules = cls(
            dict(sorted((severity or {}).items())),
            build(Thresholds, {key.replace("-", "_"): value for key, value in (thresholds or {}).items()}),
            tuple(map(_ignore, ignore if isinstance(ignore, list | tuple) else [ignore] if ignore else [])),
        )
        for check, level in rules.severity.items():
            if level not in (*SEVERITIES, "off"):
                raise UsageError(
                    f"The severity of {check} must be error, warning, notice or off, not {level!r}."
                )
        return rules

    @property
    def named_checks(self) -> list[str]:
        return [*self.severity, *(entry.check for entry in self.ignore if entry.check)]

    @property
    def fingerprint(self) -> str:
        return f"{__version__} {self!r}"


def checked_rules(rules: object) -> Rules:
    if not isinstance(rules, Rules | None):
        raise UsageError(
            "rules must be made with sitewalk.Rules.of(severity=..., thresholds=..., ignore=...)."
        )
    return rules or Rules()


def _ignore(entry: Any) -> Ignore:
    entry = {"check": entry} if isinstance(entry, str) else entry
    if (
        not isinstance(entry, Mapping)
        or not entry
        or not all(isinstance(value, str) and value for value in entry.values())
    ):
        raise UsageError("Each ignore entry is a check id, or a table of check, url and target as text.")
    for key, value in entry.items():
        if key not in Ignore._fields:
            raise UsageError(f"An ignore entry has no key {key!r}.{did_you_mean(key, Ignore._fields)}")
        check_regex(f"The ignored {key}", value)
    return Ignore(**entry)
