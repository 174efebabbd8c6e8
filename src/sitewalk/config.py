"""The settings file: sitewalk.toml, or [tool.sitewalk] in pyproject.toml."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from sitewalk.errors import UsageError
from sitewalk.options import checked, declared, did_you_mean, flag
from sitewalk.rules import GateSettings, Rules
from sitewalk.settings import Settings

_RULE_KEYS = ("severity", "thresholds", "ignore")
_PLAIN_KEYS = {"target": str, "verbose": bool, "quiet": bool}


class Config(NamedTuple):
    values: dict[str, Any]  # by option name
    rules: Rules


def load_config(path: str | None) -> Config:
    """From `path`, or else from the current folder."""
    found = path or next((name for name in ("sitewalk.toml", "pyproject.toml") if os.path.isfile(name)), None)
    if found is None:
        return Config({}, Rules())
    try:
        text = Path(found).read_text(encoding="utf-8-sig")
        shared = os.path.basename(found) == "pyproject.toml"
        if shared and not path and "sitewalk" not in text:
            return Config({}, Rules())
        import tomllib

        table = tomllib.loads(text)
        if shared or table.keys() == {"tool"}:
            tools = table.get("tool", {})
            table = tools.get("sitewalk", {}) if isinstance(tools, dict) else tools
        if not isinstance(table, dict):
            raise UsageError("tool.sitewalk must be a table.")
        return _config(table, os.path.dirname(found))
    except OSError as error:
        raise UsageError(f"Cannot read {found}: {error.strerror}.") from None
    except UnicodeError:
        raise UsageError(f"{found} is not UTF-8, as TOML must be. Save it as UTF-8.") from None
    except ValueError as error:  # ours, or TOML's
        raise UsageError(
            f"{found}: {str(error).removesuffix('.')}{'' if str(error).endswith('?') else '.'}"
        ) from None


def _config(table: dict[str, Any], folder: str) -> Config:
    specs = declared(Settings) | declared(GateSettings)
    names = {flag(name, spec)[2:]: name for name, spec in specs.items()} | {"headers": "headers"}
    values: dict[str, Any] = {}
    for written, value in table.items():
        key = written.replace("_", "-")
        if key in names:
            name, spec = names[key], specs[names[key]]
            values[name] = checked(name, spec, value)
            if spec.kind == "path" and name != "browser":  # that one may be a name on PATH
                values[name] = os.path.join(folder, values[name])
        elif key in _PLAIN_KEYS:
            if not isinstance(value, _PLAIN_KEYS[key]):
                raise UsageError(f"{key} must be {'text' if key == 'target' else 'true or false'}.")
            beside = os.path.join(folder, str(value)) if key == "target" else ""
            values[key] = beside if os.path.exists(beside) else value
        elif key not in _RULE_KEYS:
            raise UsageError(
                f"There is no setting {written!r}.{did_you_mean(key, [*names, *_PLAIN_KEYS, *_RULE_KEYS])}"
            )
    rules = Rules.of(*map(table.get, _RULE_KEYS))
    if rules.named_checks:
        from sitewalk.audit.catalogue import require_known_checks

        require_known_checks(rules)
    return Config(values, rules)
