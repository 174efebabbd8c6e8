import sys
from argparse import Namespace

from sitewalk import demo
from sitewalk.cli import DONE
from sitewalk.cli.crawl import crawl, new_file
from sitewalk.config import Config, load_config
from sitewalk.output.summary import print_summary
from sitewalk.output.terminal import Terminal
from sitewalk.result import Crawl
from sitewalk.rules import Rules


def run(arguments: Namespace) -> int:
    # The folder's settings file is about some other site.
    config = load_config(arguments.config) if arguments.config else Config({}, Rules())
    config.values["proxy"] = ""
    with demo.served() as arguments.target:
        path = crawl(arguments, config, lambda site: new_file("demo"))
    with Crawl(path, config.rules) as stored:
        print_summary(Terminal(sys.stdout), stored)
    return DONE
