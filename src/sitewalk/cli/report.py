import contextlib
import os
from argparse import Namespace

from sitewalk.cli import DONE
from sitewalk.cli.common import opened
from sitewalk.output.files import output_file
from sitewalk.output.report import write_report
from sitewalk.output.terminal import printable, tell
from sitewalk.result import gc_paused


def run(arguments: Namespace) -> int:
    path = arguments.output or os.path.splitext(arguments.file)[0] + ".html"
    with contextlib.ExitStack() as stack:
        old = stack.enter_context(opened(arguments.against, arguments)) if arguments.against else None
        crawl = stack.enter_context(opened(arguments.file, arguments))
        with output_file(path) as out, gc_paused():
            write_report(crawl, out, against=old)
    if path != "-":
        tell(printable(f"Wrote {path}. Open it in a browser."))
    return DONE
