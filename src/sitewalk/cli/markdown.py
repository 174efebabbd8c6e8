import os
import sys
from argparse import Namespace

from sitewalk.cli import DONE
from sitewalk.cli.common import opened
from sitewalk.output.markdown import write_markdown
from sitewalk.output.markdown.names import INDEX
from sitewalk.output.terminal import Terminal, counted


def run(arguments: Namespace) -> int:
    folder = arguments.output
    with opened(arguments.file, arguments) as crawl:
        pages, empty = write_markdown(crawl, folder)
    terminal = Terminal(sys.stdout)
    terminal.line(f"Wrote {counted(pages, 'page')} to {folder}, listed in {os.path.join(folder, INDEX)}")
    if empty:
        terminal.line(
            (f"No content on {counted(empty, 'page')}. If scripts build it, crawl with --render.", "warning")
        )
    return DONE
