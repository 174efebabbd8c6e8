"""The command: arguments in, exit status out. What a command needs is imported only when it runs."""

import gc
import os
import signal
import sys

from sitewalk.errors import CrawlError, UsageError
from sitewalk.output.terminal import discard, printable, tell

DONE, PROBLEMS_FOUND, BAD_USAGE, COULD_NOT_FINISH, INTERRUPTED = 0, 1, 2, 3, 130


def main(arguments: list[str] | None = None) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Set before NumPy loads: its matrix library would start a thread per core, and nothing here uses them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    # Crawls and audits make millions of small objects in no cycles, which the collector would walk again and again.
    gc.set_threshold(200_000)
    status = DONE
    try:
        from importlib import import_module

        from sitewalk.cli.parser import parse

        parsed = parse(sys.argv[1:] if arguments is None else arguments)
        if parsed.command in ("crawl", "demo", "check") and not os.path.isfile(
            getattr(parsed, "target", 0) or ""
        ):
            from sitewalk.workers import child

            child.start_ahead(child.CRAWL_WORKER)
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


def _fail(message: str, status: int) -> int:
    tell(f"sitewalk: {printable(message)}")
    return status
