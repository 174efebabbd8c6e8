import sys
from argparse import Namespace

from sitewalk.cli import DONE
from sitewalk.cli.common import opened
from sitewalk.compare import compare
from sitewalk.output import diff as output
from sitewalk.output.terminal import Terminal


def run(arguments: Namespace) -> int:
    warn = arguments.format == "json"
    with (
        opened(arguments.old, arguments, warn=warn) as old,
        opened(arguments.new, arguments, warn=warn) as new,
    ):
        diff = compare(old, new)
    if arguments.format == "json":
        output.write_json(diff, sys.stdout.buffer)
    else:
        output.print_text(diff, Terminal(sys.stdout), arguments.old)
    return DONE
