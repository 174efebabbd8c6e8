"""What several commands share."""

import contextlib
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from sitewalk.config import Config, load_config
from sitewalk.options import declared
from sitewalk.output.terminal import printable, tell
from sitewalk.result import Crawl


def given(arguments: Namespace, config: Config, holder: type) -> dict[str, Any]:
    """The options of `holder` that were set. A flag wins over the settings file."""
    flags = {name: value for name, value in vars(arguments).items() if value is not None}
    return {name: value for name, value in (config.values | flags).items() if name in declared(holder)}


@contextlib.contextmanager
def opened(path: str, arguments: Namespace, *, warn: bool = True) -> Iterator[Crawl]:
    """A crawl file, under the settings file's rules. Output that cannot say so itself warns of a partial one."""
    rules = load_config(arguments.config).rules if "config" in arguments else None
    with Crawl(path, rules) as crawl, crawl.reading():
        if warn and crawl.partial:
            tell(printable(f"sitewalk: {path} is partial: {crawl.partial[0]}."))
        yield crawl
