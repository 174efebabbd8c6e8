"""An earlier crawl, as a cache for --since. It is opened read-only."""

from dataclasses import replace

from sitewalk.messages import Job, Purpose, Result
from sitewalk.settings import Settings
from sitewalk.store import file, results
from sitewalk.version import __version__


class Previous:
    def __init__(self, path: str, settings: Settings) -> None:
        self._path = path
        self._db = db = file.connect(path, writable=False)
        with file.damage_explained(path):
            meta = file.read_meta(db)
            old = meta["settings"]
            # An old page is only as good as a new one if it was read in the same way.
            self._has_pages = (
                meta["version"] == __version__
                and [tuple(field) for field in old["extract"]] == list(settings.extract)
                and (old["keep_html"] or not settings.keep_html)
                and not (old["render"] or settings.render)
            )
            db.execute(
                "CREATE TEMP TABLE cached (url TEXT PRIMARY KEY, id, purpose, etag, modified, is_page)"
            )
            db.execute(
                "INSERT INTO cached SELECT url, id, purpose, etag, modified, id IN (SELECT id FROM page) "
                "FROM url JOIN visit USING (id) "
                "WHERE status = 200 AND failure IS NULL AND coalesce(etag, modified) IS NOT NULL "
                "AND robots_header IS NULL"  # a 304 need not repeat it, and so cannot tell that it is gone
            )
        self._keep_html = settings.keep_html

    def _entry(self, job: Job) -> tuple[int, str | None, str | None] | None:
        row = self._db.execute("SELECT * FROM cached WHERE url = ?", (job.url,)).fetchone()
        if row is None:
            return None
        _, old_id, purpose, etag, modified, is_page = row
        read_alike = purpose == job.purpose or {purpose, job.purpose} == {Purpose.PAGE, Purpose.ASSET}
        return (old_id, etag, modified) if read_alike and (self._has_pages or not is_page) else None

    def conditional(self, job: Job) -> Job:
        with file.damage_explained(self._path):
            entry = self._entry(job)
        return job._replace(etag=entry[1], modified=entry[2]) if entry else job

    def completed(self, result: Result) -> Result:
        """A 304 answer becomes the result that a full answer would have been."""
        job, fresh = result.job, result.visit
        with file.damage_explained(self._path):
            if fresh.status != 304 or not (entry := self._entry(job)):
                return result
            old = results.read_outcome(self._db, entry[0])
            document = results.read_document(self._db, entry[0])
        visit = replace(
            old.visit,
            seconds=fresh.seconds,
            reach=fresh.reach,
            etag=fresh.etag or old.visit.etag,
            robots_header=fresh.robots_header,
        )
        if document and not self._keep_html:
            document = document._replace(html=None)
        return Result(job, visit, document, old.robots)

    def close(self) -> None:
        self._db.close()
