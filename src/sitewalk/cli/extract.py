import sys
from argparse import Namespace

from sitewalk.cli import DONE
from sitewalk.options import checked, declared
from sitewalk.output.terminal import Terminal, counted, quoted
from sitewalk.reextract import extract_again
from sitewalk.settings import Settings


def run(arguments: Namespace) -> int:
    written = checked("extract", declared(Settings)["extract"], arguments.extract)
    matches, pages = extract_again(arguments.file, written)
    terminal = Terminal(sys.stdout)
    for name, count in matches.items():
        terminal.line((f"{name}: {count:,} of {counted(pages, 'page')}", "" if count else "warning"))
    terminal.line(f"To see them: sitewalk export {quoted(arguments.file)} pages -o pages.csv")
    return DONE
