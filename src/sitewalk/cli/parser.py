"""The commands and their arguments. Flags are made from the declared options."""

import argparse
import re
from typing import Any, NoReturn

from sitewalk.errors import UsageError
from sitewalk.options import declared, did_you_mean, flag
from sitewalk.rules import GateSettings
from sitewalk.settings import Settings
from sitewalk.version import __version__

COMMANDS = {
    "crawl": "crawl a site or a folder into one SQLite file (the default)",
    "check": "list what is wrong, by cause, and fail if it matters",
    "show": "print a crawl's summary again, or all about one URL",
    "export": "write a table, a sitemap or the link graph",
    "report": "write a self-contained HTML report",
    "diff": "compare two crawls",
    "markdown": "write each page's main content as Markdown",
    "extract": "extract other fields from stored pages, without crawling",
    "demo": "crawl a small example site, without any network",
}
TABLES = ("pages", "urls", "links", "findings")
_TARGET = "a URL, or a folder that holds a built site"
_EPILOG = """examples:
  sitewalk demo
  sitewalk example.com -o site.db
  sitewalk check dist/
  sitewalk export site.db links -o links.csv

`sitewalk COMMAND --help` lists a command's options.

exit status: 0 done, 1 check found problems, 2 bad usage or input,
3 the crawl could not run or finish, 130 interrupted"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if unknown := re.match(r"unrecognized arguments: (--[\w-]+)", message):
            flags = [name for action in self._actions for name in action.option_strings]
            raise UsageError(
                f"There is no option {unknown[1]}.{did_you_mean(unknown[1], flags)} See `{self.prog} --help`."
            )
        if message.startswith("unrecognized"):  # what was typed may be half of an unquoted secret
            message = "too many arguments; put quotes around a value that has spaces"
        raise UsageError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def parse(arguments: list[str]) -> argparse.Namespace:
    first = arguments[0] if arguments else "--help"
    if first in ("-h", "--help", "--version", "help"):
        overview().parse_args(["--help" if first == "help" else first])
    if first in COMMANDS:
        return command_parser(first).parse_intermixed_args(arguments[1:])
    import os

    if first.isalpha() and not os.path.exists(first) and (near := did_you_mean(first, COMMANDS)):
        raise UsageError(f"There is no command or folder {first!r}.{near}")
    return command_parser("crawl").parse_intermixed_args(arguments)


def overview() -> argparse.ArgumentParser:
    listing = "".join(f"\n  {name:<10}{purpose}" for name, purpose in COMMANDS.items())
    parser = _Parser(
        prog="sitewalk",
        usage="sitewalk TARGET [options]\n       sitewalk COMMAND ...",
        description=f"Crawl one website: every page, every link, how often each page is linked,\n"
        f"and what is broken. TARGET is {_TARGET}.\n\ncommands:{listing}",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"sitewalk {__version__}")
    return parser


def command_parser(name: str) -> argparse.ArgumentParser:
    purpose = COMMANDS[name].removesuffix(" (the default)")
    parser = _Parser(
        prog=f"sitewalk {name}", description=f"{purpose[0].upper()}{purpose[1:]}.", allow_abbrev=False
    )
    parser.set_defaults(command=name)
    add = parser.add_argument
    if name in ("show", "export", "report", "markdown", "extract"):
        add("file", metavar="FILE", help="a crawl file")
    match name:
        case "crawl":
            parser.usage = "sitewalk [crawl] TARGET [options]"
            add("target", metavar="TARGET", nargs="?", help=_TARGET)
        case "check":
            parser.usage = "sitewalk check TARGET [options]"
            add("target", metavar="TARGET", nargs="?", help=f"a crawl file, {_TARGET}")
            _add_options(parser, GateSettings)
        case "demo":
            parser.usage = "sitewalk demo [options]"
        case "show":
            add("url", metavar="URL", nargs="?", help="a URL of the crawl, or its path")
        case "export":
            add("table", metavar="TABLE", choices=(*TABLES, "sitemap", "graphml"), help="%(choices)s")
            add(
                "--format",
                choices=("csv", "jsonl", "json", "xlsx"),
                help="of a table (default: by OUT's ending, else csv)",
            )
            add("-o", "--output", metavar="OUT", help="the file to write (default: standard output)")
        case "report":
            add(
                "-o",
                "--output",
                metavar="OUT",
                help="the file to write (default: FILE's name, ending in .html)",
            )
            add("--against", metavar="OLD", help="also show what changed since this earlier crawl")
        case "diff":
            add("old", metavar="OLD", help="the earlier crawl file")
            add("new", metavar="NEW", help="the later crawl file")
            add("--format", choices=("text", "json"), default="text", help="(default: text)")
        case "markdown":
            add("-o", "--output", metavar="FOLDER", required=True, help="the folder to write into")
        case "extract":
            add(
                "--extract",
                metavar="NAME=SELECTOR",
                action="append",
                required=True,
                help=declared(Settings)["extract"].help,
            )
    if name in ("crawl", "check", "demo"):
        add("-v", "--verbose", action="store_true", help="print a line for every URL")
        add("-q", "--quiet", action="store_true", help="show no progress")
        _add_options(parser, Settings)
    if name not in ("markdown", "extract"):
        add(
            "--config", metavar="FILE", help="the settings file (default: sitewalk.toml, else pyproject.toml)"
        )
    return parser


def _add_options(parser: argparse.ArgumentParser, holder: type) -> None:
    groups: dict[str, Any] = {}
    for name, spec in declared(holder).items():
        if spec.group not in groups:
            groups[spec.group] = parser.add_argument_group(spec.group)
        default = getattr(holder, name)
        text = f"{spec.help} (default: {default})" if default and name != "user_agent" else spec.help
        details: dict[str, Any] = {"action": "store_true"}
        if spec.kind != "switch":
            repeats = spec.kind in ("texts", "pairs")
            details = {
                "action": "append" if repeats else "store",
                "metavar": spec.metavar or "|".join(spec.choices),
            }
            text += "; can be repeated" * repeats
        groups[spec.group].add_argument(
            *(spec.flags or [flag(name)]), dest=name, default=None, help=text, **details
        )
