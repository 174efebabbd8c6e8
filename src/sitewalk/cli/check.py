import contextlib
import os
import re
import sys
import tempfile
from argparse import Namespace

from sitewalk.audit.baseline import apply_baseline, baseline_text, read_baseline
from sitewalk.cli import COULD_NOT_FINISH, DONE, PROBLEMS_FOUND
from sitewalk.cli.common import given
from sitewalk.config import load_config
from sitewalk.errors import CrawlError, UsageError
from sitewalk.options import build, declared, flag
from sitewalk.output import gate
from sitewalk.output.files import output_file
from sitewalk.output.terminal import Terminal, counted, discard, tell
from sitewalk.result import Crawl
from sitewalk.rules import SEVERITIES, GateSettings
from sitewalk.settings import Settings


def run(arguments: Namespace) -> int:
    config = load_config(arguments.config)
    settings = build(GateSettings, given(arguments, config, GateSettings))
    if re.search(r"\.(json|xml|sarif|txt)$", arguments.output or ""):
        raise UsageError(f"-o names the crawl file to keep. For the findings, use > {arguments.output}.")
    known = read_baseline(settings.baseline) if settings.baseline and not settings.write_baseline else None
    with contextlib.ExitStack() as stack:
        path = arguments.target or config.values.get("target")
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="sitewalk-"))
        if path and os.path.isfile(path) and not arguments.resume:
            _refuse_crawl_flags(arguments, path)
        else:
            from sitewalk.cli.crawl import crawl as crawl_target

            path = crawl_target(
                arguments, config, lambda name: os.path.join(scratch, "crawl.db"), keeps_default=False
            )
        crawl = stack.enter_context(Crawl(path, config.rules))
        stack.enter_context(crawl.reading())
        crawl.audit()
        blocked = bool(crawl.partial) and not settings.allow_partial
        if settings.write_baseline:
            return _write_baseline(crawl, settings.write_baseline, blocked)
        accepted, fixed = 0, list[str]()
        if known is not None:
            crawl.detach_findings()
            accepted, fixed = apply_baseline(crawl.rows, known, crawl.own_hosts, crawl.can_judge)
        failing = SEVERITIES[: SEVERITIES.index(settings.fail_on) + 1]
        verdict = gate.Verdict(
            crawl,
            failing,
            blocked,
            accepted,
            tuple(fixed),
            not path.startswith(scratch),
        )
        _print(verdict, settings.format)
        return COULD_NOT_FINISH if blocked else PROBLEMS_FOUND if verdict.has_problems else DONE


def _refuse_crawl_flags(arguments: Namespace, path: str) -> None:
    for name, spec in declared(Settings).items():
        if getattr(arguments, name) is not None:
            raise UsageError(f"{flag(name, spec)} applies to a new crawl, and {path} is read as it is.")


def _write_baseline(crawl: Crawl, path: str, blocked: bool) -> int:
    if blocked:
        raise CrawlError(
            f"No baseline was written, since the crawl is partial: {crawl.partial[0]}. "
            "Add --allow-partial to accept that."
        )
    text = baseline_text(crawl.rows, crawl.own_hosts)
    with output_file(path) as out:
        out.write(text.encode())
    tell(f"Wrote {counted(len(text.splitlines()) - 1, 'finding')} to {path}.")
    return DONE


def _print(verdict: gate.Verdict, format: str) -> None:
    try:
        if format == "text":
            gate.print_text(verdict, Terminal(sys.stdout))
        else:
            gate.WRITERS[format](verdict, sys.stdout.buffer)
        sys.stdout.flush()
    except BrokenPipeError:  # the exit status still has to tell the truth
        discard(sys.stdout)
