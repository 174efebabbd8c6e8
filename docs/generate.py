"""Writes the two pages that come from the code: `python docs/generate.py`. A test checks that they are current."""

from pathlib import Path

from sitewalk.audit.catalogue import TOPICS
from sitewalk.options import declared, flag
from sitewalk.rules import GateSettings, Thresholds
from sitewalk.settings import Settings

NOTE = "<!-- Made by docs/generate.py. Edit the source, not this page. -->\n"


def cell(text: object) -> str:
    return str(text).replace("|", "\\|").replace("<", "&lt;")


def checks() -> str:
    lines = [
        f"{NOTE}# Checks\n",
        "An **error** is certainly broken. A **warning** is probably a mistake. A **notice** may be intended, and "
        "never fails a check. [CI and settings](ci.md) shows how to change a severity or ignore a finding.\n",
        "A check marked * needs the whole site, and does not run on a partial crawl or on one that `--scope path`, "
        "`--include` or `--exclude` narrowed. Pages that say noindex, name another canonical or only forward are "
        "left out of the checks on duplicates, descriptions and length.",
    ]
    for topic, members in TOPICS.items():
        lines += [
            f"\n## {topic}\n",
            "| Check | Severity | Finds | Why it matters | Fix |",
            "|---|---|---|---|---|",
        ]
        lines += [
            f"| `{c.id}`{' *' * c.needs_whole_site} | {c.severity} | {cell(c.title)} | {cell(c.why)} | {cell(c.fix)} |"
            for c in members
        ]
    lines += ["\n## Thresholds\n", "| Name | Default | Meaning |", "|---|---|---|"]
    lines += [
        f"| `{name}` | {getattr(Thresholds, name)} | {spec.help} |"
        for name, spec in declared(Thresholds).items()
    ]
    return "\n".join(lines) + "\n"


def options() -> str:
    lines = [
        f"{NOTE}# Options\n",
        "`crawl`, `check` and `demo` take these, and `-v` (a line for every URL), `-q` (no progress) and `--config`. "
        "The library takes them as keywords with underscores, and the settings file as keys. The last group is for "
        "`check` alone.",
    ]
    group = ""
    for holder in (Settings, GateSettings):
        for name, spec in declared(holder).items():
            if spec.group != group:
                group = spec.group
                lines += [f"\n## {group.capitalize()}\n", "| Flag | Default | Meaning |", "|---|---|---|"]
            usage = (
                f"{', '.join(spec.flags or [flag(name)])} {spec.metavar or '|'.join(spec.choices)}".strip()
            )
            default = getattr(holder, name)
            repeats = "; can be repeated" * (spec.kind in ("texts", "pairs"))
            lines.append(
                f"| `{cell(usage)}` | {f'`{default}`' if default else ''} | {cell(spec.help)}{repeats} |"
            )
    return "\n".join(lines) + "\n"


PAGES = {"checks.md": checks, "options.md": options}

if __name__ == "__main__":
    for page, make in PAGES.items():
        Path(__file__).with_name(page).write_text(make(), encoding="utf-8")
