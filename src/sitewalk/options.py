"""How an option is declared once, and checked the same way for the CLI, the API and the settings file."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeVar

from sitewalk.errors import UsageError

T = TypeVar("T")
Kind = Literal["switch", "integer", "number", "text", "path", "texts", "pairs"]


@dataclass(frozen=True)
class Option:
    kind: Kind
    help: str
    group: str
    metavar: str = ""
    flags: tuple[str, ...] = ()
    minimum: float = 0
    maximum: float = math.inf
    choices: tuple[str, ...] = ()
    separator: str = "="  # between the name and the value of a pair
    # What a resumed crawl does with it: keep the stored value, take a new one, take a higher one,
    # forget it, or ask for it again because it is a secret that was never stored.
    on_resume: Literal["fixed", "free", "raise", "forget", "secret"] = "fixed"


def option(default: T, kind: Kind, help: str, group: str, metavar: str = "", **details: Any) -> T:
    """Declare a dataclass field as an option."""
    return field(default=default, metadata={"option": Option(kind, help, group, metavar, **details)})


def declared(holder: type) -> dict[str, Option]:
    return {item.name: item.metadata["option"] for item in fields(holder) if "option" in item.metadata}


def flag(name: str, spec: Option | None = None) -> str:
    return spec.flags[-1] if spec and spec.flags else "--" + name.replace("_", "-")


def did_you_mean(word: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    near = get_close_matches(word, list(known), n=1)
    return f" Did you mean {near[0]!r}?" if near else ""


def build(holder: type[T], values: Mapping[str, Any]) -> T:
    """Make `holder` from loosely typed values, where None stands for the default."""
    specs = declared(holder)
    for name in values.keys() - specs.keys():
        raise UsageError(f"There is no option {name!r}.{did_you_mean(name, specs)}")
    return holder(
        **{name: checked(name, specs[name], value) for name, value in values.items() if value is not None}
    )


def checked(name: str, spec: Option, value: Any) -> Any:
    """The value in its stored form."""
    shown = flag(name, spec) if spec.group else name  # without a group it has no flag
    match spec.kind, value:
        case "switch", bool():
            return value
        case "switch", _:
            raise UsageError(f"{shown} must be true or false.")
        case "integer" | "number", _:
            return _number(shown, spec, value)
        case "path", str() | os.PathLike() if os.fspath(value):
            return os.path.expanduser(value)
        case "text", str() if not spec.choices or value in spec.choices:
            return value
        case "texts", str():
            return (value,)
        case "texts", list() | tuple() if all(isinstance(item, str) for item in value):
            return tuple(value)
        case "pairs", Mapping():
            return tuple(_pair(shown, spec, item) for item in value.items())
        case "pairs", str():
            return (_pair(shown, spec, value),)
        case "pairs", list() | tuple():
            return tuple(_pair(shown, spec, item) for item in value)
    # The value stays out of the message: it may be a secret.
    raise UsageError(f"{shown} takes {' or '.join(spec.choices) or spec.metavar}.")


def _number(shown: str, spec: Option, value: Any) -> float:
    whole = spec.kind == "integer"
    try:
        number = int(str(value)) if whole else float(str(value))
    except ValueError:
        number = math.nan
    if spec.minimum <= number <= spec.maximum and number < math.inf:
        return number
    bounds = (
        f"from {spec.minimum:g} to {spec.maximum:g}"
        if spec.maximum < math.inf
        else f"of at least {spec.minimum:g}"
    )
    raise UsageError(f"{shown} must be a {'whole ' if whole else ''}number {bounds}, not {value!r}.")


def _pair(shown: str, spec: Option, item: Any) -> tuple[str, str]:
    match item.split(spec.separator, 1) if isinstance(item, str) else item:
        case (str(name), str() | int() | float() as value) if name.strip():
            return name.strip(), str(value).strip()
    raise UsageError(f"{shown} takes {spec.metavar}.")
