"""One run of a crawl, from the user's options to a closed file. It wires the stages together for the engine."""

import contextlib
import os
import re
import sqlite3
import time
from collections.abc import Callable, Iterator
from typing import Any

from sitewalk import engine, urls
from sitewalk.errors import CrawlError, UsageError
from sitewalk.fetch.cookies import CookieJar, read_cookie_file
from sitewalk.graph.standing import derive_standing
from sitewalk.messages import Plan
from sitewalk.options import build
from sitewalk.records import Page
from sitewalk.result import gc_paused
from sitewalk.rules import Rules
from sitewalk.schedule.frontier import Frontier
from sitewalk.settings import Settings, require_secrets, resumed
from sitewalk.store import file
from sitewalk.store.previous import Previous
from sitewalk.store.rows import Rows
from sitewalk.store.writer import Writer
from sitewalk.targets import credentials_in, plan_for
from sitewalk.version import __version__
from sitewalk.workers.interface import Brief, Workers
from sitewalk.workers.local import LocalWorkers

# Up to this many links, every check runs at the end of the crawl. A larger site is audited when that is
# first asked for, since it would add half again to the time of its crawl.
AUDIT_AT_ONCE_LINKS = 20_000
_FOLDER_CONCURRENCY = 64  # with no server to spare, larger batches keep the workers busier


class Session:
    def __init__(
        self, target: str | None, options: dict[str, Any], rules: Rules, default_path: Callable[[str], str]
    ) -> None:
        """Checks all input. `default_path` names the file, given the site's name, if no option does."""
        self._rules = rules
        given = {name: value for name, value in options.items() if value is not None}
        if credentials := credentials_in(target):
            given.setdefault("auth", credentials)
        if given.get("resume") and target and os.path.isfile(target):
            target, given["output"] = None, target
        if (
            target
            and os.path.isdir(target)
            and not (given.get("external") or given.get("urls") or given.get("render"))
        ):
            given.setdefault("concurrency", _FOLDER_CONCURRENCY)
        self.settings = settings = build(Settings, given)
        self._given = given
        named = target is not None or settings.urls is not None or not (settings.resume and settings.output)
        self._plan = plan_for(target, settings) if named else None
        self.path = settings.output or default_path(_short_name(self._plan))
        self._writer: Writer | None = None
        self._started = time.monotonic()
        self._earlier_seconds = 0.0

    @property
    def has_file(self) -> bool:
        """Whether this run has anything in the file to resume."""
        return self._writer is not None and self._writer.on_disk

    def run(
        self,
        watchers: list[engine.Watcher],
        on_page: Callable[[Page], object] | None = None,
        *,
        audit_any_size: bool = False,
    ) -> None:
        with file.locked(self.path), contextlib.ExitStack() as stack:
            stored = self._stored_meta()
            if stored and not self._take_over(stored):
                return
            plan, settings = self._plan, self.settings
            if plan is None:
                raise UsageError(f"There is no crawl in {self.path} to resume.")
            self._check_inputs(plan)
            workers = stack.enter_context(contextlib.closing(_start_workers(plan, settings)))
            previous = (
                stack.enter_context(contextlib.closing(Previous(settings.since, settings)))
                if settings.since
                else None
            )
            with file.damage_explained(self.path):
                self._writer = writer = Writer(self.path, resume=bool(stored))
            stack.callback(writer.close)
            with self._keeping_the_work(writer):
                self._note_start(writer, plan, first_time=not stored)
                if on_page:
                    writer.on_place = _page_announcer(writer, on_page)
                engine.run(
                    Frontier(plan, settings, writer, _files(plan)), workers, writer, previous, watchers
                )
                workers.close()
                self._finish(writer, audit_any_size)

    def _stored_meta(self) -> dict[str, Any] | None:
        path, settings = self.path, self.settings
        if (
            settings.since
            and os.path.exists(path)
            and os.path.exists(settings.since)
            and os.path.samefile(path, settings.since)
        ):
            raise UsageError(
                f"--since never alters the old crawl, so it needs another file than {path} to write."
            )
        if os.path.exists(path) and not (os.path.isfile(path) and os.access(path, os.W_OK)):
            raise UsageError(f"Cannot write {path}: it is read-only, or not a regular file.")
        if not os.path.exists(path) or not os.path.getsize(path) or settings.overwrite:
            return None
        if not settings.resume:
            raise UsageError(
                f"{path} already exists. Add --resume to go on with it, or --overwrite to replace it."
            )
        with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(path)) as db:
            if not db.execute("PRAGMA page_count").fetchone()[0]:
                return None  # killed while the file was being made
        with contextlib.closing(file.connect(path, writable=True)) as db:
            return file.read_meta(db)

    def _take_over(self, stored: dict[str, Any]) -> bool:
        """Adopt the stored crawl's plan and settings. Returns whether it has anything left to do."""
        plan = Plan(*(stored[name] for name in Plan._fields))
        named = self._plan
        if named and (named.folder != plan.folder or (not plan.folder and named.start != plan.start)):
            raise UsageError(
                f"{self.path} holds a crawl of {plan.folder or plan.start}, not of {named.folder or named.start}."
            )
        self._plan = plan
        self.settings, raised = resumed(stored["settings"], self._given)
        self._earlier_seconds = stored.get("seconds", 0)
        if stored["state"] == file.FINISHED and not raised:
            return False
        require_secrets(stored["settings"], self.settings)
        return True

    def _check_inputs(self, plan: Plan) -> None:
        settings = self.settings
        if settings.cacert and not os.path.isfile(settings.cacert):
            raise UsageError(f"--cacert {settings.cacert} is not a file.")
        if settings.extract:
            from sitewalk.extract.fields import Fields

            Fields(settings.extract)
        if self._rules.named_checks:
            from sitewalk.audit.catalogue import require_known_checks

            require_known_checks(self._rules)
        if plan.folder and next(_files(plan), None) is None:
            raise UsageError(
                f"The folder {plan.folder} holds no HTML file. Name the folder of the built site."
            )

    def _note_start(self, writer: Writer, plan: Plan, first_time: bool) -> None:
        if first_time:
            writer.note(
                **plan._asdict(), home=plan.start, started=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
            )
        writer.note(state=file.RUNNING, stopped=None, version=__version__, settings=self.settings.storable())

    @property
    def _seconds(self) -> float:
        return self._earlier_seconds + time.monotonic() - self._started

    @contextlib.contextmanager
    def _keeping_the_work(self, writer: Writer) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            if file.is_storage_error(error):
                raise CrawlError(f"Cannot write {self.path}: {error}.") from None
            why = str(error).rstrip(".") if isinstance(error, CrawlError) else "it was interrupted"
            with contextlib.suppress(sqlite3.Error):
                writer.stop(stopped=why, seconds=self._seconds)
            raise

    def _finish(self, writer: Writer, audit_any_size: bool) -> None:
        from sitewalk.audit.run import audit

        if not writer.on_disk:
            writer.take_file()
        writer.end_walk()
        db = writer.db
        writer.note(state=file.FINISHED)
        with gc_paused():
            derive_standing(db, file.read_meta(db)["start_id"])
            (links,) = db.execute("SELECT total(link_count) FROM source").fetchone()
            audit(db, self._rules, complete=audit_any_size or links <= AUDIT_AT_ONCE_LINKS)
        writer.note(seconds=self._seconds)
        writer.commit()


def _short_name(plan: Plan | None) -> str:
    assert plan
    return re.sub(
        r"[^\w.-]+", "_", os.path.basename(plan.folder) if plan.folder else urls.authority(plan.start)
    )


def _files(plan: Plan) -> Iterator[list[str]]:
    if plan.folder:
        from sitewalk.fetch.folder import Folder

        yield from Folder(plan.folder, plan.start).pages()


def _start_workers(plan: Plan, settings: Settings) -> Workers:
    brief = Brief(settings, plan.start, plan.folder)
    jar = CookieJar(read_cookie_file(settings.cookies) if settings.cookies else ())
    if settings.scheduler:
        from sitewalk.workers.dask import DaskWorkers

        return DaskWorkers(brief, jar)
    return LocalWorkers(brief, jar)


def _page_announcer(writer: Writer, on_page: Callable[[Page], object]) -> Callable[[int], None]:
    seen: set[int] = set()

    def announce(url_id: int) -> None:
        row = writer.db.execute(
            "SELECT identity, file FROM page JOIN visit USING (id) WHERE id = ?", (url_id,)
        ).fetchone()
        if row and (spelling := hash((row[0], row[1] or urls.spelling(writer.url(url_id))))) not in seen:
            seen.add(spelling)
            writer.flush()
            for page in list(Rows(writer.db).pages("id = ?", url_id)):
                on_page(page)

    return announce
