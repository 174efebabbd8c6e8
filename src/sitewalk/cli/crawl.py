import contextlib
import glob
import os
import sys
import time
from argparse import Namespace
from collections.abc import Callable
from itertools import count

from sitewalk.cli import DONE
from sitewalk.cli.common import given
from sitewalk.config import Config, load_config
from sitewalk.engine import Watcher
from sitewalk.errors import CrawlError, UsageError
from sitewalk.output.progress import Progress
from sitewalk.output.summary import print_summary
from sitewalk.output.terminal import Terminal, quoted
from sitewalk.result import Crawl
from sitewalk.session import Session
from sitewalk.settings import Settings


def run(arguments: Namespace) -> int:
    config = load_config(arguments.config)
    resuming = arguments.resume or config.values.get("resume")
    path = crawl(arguments, config, _latest_file if resuming else new_file)
    with Crawl(path, config.rules) as stored:
        print_summary(Terminal(sys.stdout), stored)
    return DONE


def crawl(
    arguments: Namespace, config: Config, default_path: Callable[[str], str], *, keeps_default: bool = True
) -> str:
    """Crawl with progress on stderr, and return the file's path."""
    target = config.values.get("target") if arguments.target is None else arguments.target
    session = Session(target, given(arguments, config, Settings), config.rules, default_path)
    progress = Progress(verbose=arguments.verbose or config.values.get("verbose", False))
    watchers: list[Watcher] = [] if arguments.quiet or config.values.get("quiet") else [progress]
    try:
        with contextlib.closing(progress):
            session.run(watchers, audit_any_size=arguments.command == "check")
    except (KeyboardInterrupt, CrawlError) as error:
        if not session.has_file or not (keeps_default or session.settings.output):
            raise
        why = str(error) or "Interrupted."
        command = f"sitewalk --resume -o {quoted(session.path)}"
        command += " and the same credentials" * session.settings.has_credentials
        raise type(error)(f"{why} The crawl is partial, and saved so far. To go on: {command}") from None
    return session.path


def new_file(site: str) -> str:
    stem = f"{site}-{time.strftime('%Y%m%d-%H%M%S')}"
    names = (f"{stem}.db" if number == 1 else f"{stem}_{number}.db" for number in count(1))
    return next(name for name in names if not os.path.exists(name) and not os.path.exists(f"{name}-lock"))


def _latest_file(site: str) -> str:
    if names := glob.glob(f"{site}-{'[0-9]' * 8}-*.db"):
        return max(names)
    raise UsageError(f"There is no crawl of {site} in this folder to resume. Name its file with -o.")
