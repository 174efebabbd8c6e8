"""The command: arguments in, exit status out. What a command needs is imported only when it runs."""

import gc
import os
import signal
import sys
from importlib import import_module

from sitewalk.errors import CrawlError, UsageError
from sitewalk.output.terminal import discard, printable, tell

DONE, PROBLEMS_FOUND, BAD_USAGE, COULD_NOT_FINISH, INTERRUPTED = 0, 1, 2, 3, 130


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    # Set before NumPy loads: its matrix library would start a thread per core, and nothing here uses them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    # Crawls and audits make millions of small objects in no cycles, which the collector would walk again and again.
    gc.set_threshold(200_000)
    status = DONE
    try:
        if _names_a_site(arguments):
            from sitewalk.workers import child

            child.start_ahead(child.CRAWL_WORKER)
        from sitewalk.cli.parser import parse

        parsed = parse(arguments)
        status = import_module(f"sitewalk.cli.{parsed.command}").run(parsed)
        sys.stdout.flush()
    except UsageError as error:
        return _fail(str(error), BAD_USAGE)
    except CrawlError as error:
        return _fail(str(error), COULD_NOT_FINISH)
    except KeyboardInterrupt as interrupt:
        return _fail(str(interrupt) or "Interrupted.", INTERRUPTED)
    except BrokenPipeError:
        discard(sys.stdout)
    except OSError as error:
        discard(sys.stdout)
        return _fail(f"{error.filename or 'Cannot write the output'}: {error.strerror}.", COULD_NOT_FINISH)
    gc.freeze()  # spares the collection at exit
    return status


def _names_a_site(arguments: list[str]) -> bool:
    """A guess, made before anything is loaded. A wrong one only costs time."""
    target = next((word for word in arguments[:2] if word not in ("crawl", "check")), "")
    return "://" in target or target == "demo" or os.path.isdir(target)


def _fail(message: str, status: int) -> int:
    tell(f"sitewalk: {printable(message)}")
    return status
