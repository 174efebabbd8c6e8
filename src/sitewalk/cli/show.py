import sys
from argparse import Namespace

from sitewalk.cli import DONE
from sitewalk.cli.common import opened
from sitewalk.output.summary import print_summary, print_url
from sitewalk.output.terminal import Terminal


def run(arguments: Namespace) -> int:
    with opened(arguments.file, arguments, warn=arguments.url is not None) as crawl:
        if arguments.url is None:
            print_summary(Terminal(sys.stdout), crawl)
        else:
            print_url(Terminal(sys.stdout), crawl, arguments.url)
    return DONE
