"""What every part of the report needs to know about the site as a whole."""

import os
from datetime import datetime
from typing import Any

from sitewalk import urls
from sitewalk.output.terminal import shortened
from sitewalk.result import Crawl
from sitewalk.rules import SEVERITIES
from sitewalk.store.file import work_table

# A cause on this share of the pages, and on at least this many, sits in a template.
_SITE_WIDE_SHARE, _SITE_WIDE_PAGES = 0.8, 10


def crawled_on(crawl: Crawl) -> str:
    when = datetime.fromisoformat(crawl.meta["started"])
    return f"{when.day} {when:%B %Y, %H:%M} UTC"


class Site:
    """Also fills the temporary table `tally`, with the number of findings at each URL."""

    def __init__(self, crawl: Crawl) -> None:
        self.crawl, self.db = crawl, crawl.db
        self.origin = urls.origin(crawl.meta["home"])
        self.date = crawled_on(crawl)
        self.folder: str | None = crawl.meta["folder"]
        # A folder's URLs are made up unless a base URL was given. Where the folder lies is nobody's business.
        self.is_online = not self.folder or bool(crawl.meta["settings"]["base_url"])
        self.name = (
            crawl.meta["home"].partition("://")[2].removesuffix("/")
            if self.is_online
            else os.path.basename(self.folder or "") + "/"
        )
        self.fields = [name for name, _ in crawl.meta["settings"]["extract"]]
        self.pages = self.count("SELECT count(*) FROM site_page")
        self.links = self.count("SELECT total(link_count) FROM source WHERE same_as IS NULL")
        self.site_wide = max(_SITE_WIDE_PAGES, _SITE_WIDE_SHARE * self.pages)
        self.causes = dict.fromkeys(SEVERITIES, 0)
        self.causes.update(self.db.execute("SELECT severity, count(*) FROM cause GROUP BY severity"))
        self._tally()
        self.pages_with_errors = self.count(
            "SELECT count(*) FROM tally JOIN site_page USING (id) WHERE errors"
        )

    def count(self, query: str, *values: object) -> int:
        return int(self.db.execute(query, values).fetchone()[0])

    def short(self, url: str) -> str:
        """Only the path of a URL on the site's own origin. It still names exactly one URL."""
        return url[len(self.origin) :] if url.startswith(self.origin + "/") else url

    def text(self, text: str | None, most: int = 300) -> str:
        """Words that may mention the site's URLs."""
        return shortened((text or "").replace(self.origin + "/", "/"), most)

    def facts(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "origin": self.origin,
            "isOnline": self.is_online,
            "isPartial": bool(self.crawl.partial),
            "fields": self.fields,
            "pageCount": self.pages,
        }

    def _tally(self) -> None:
        work_table(
            self.db, "tally", "id INTEGER PRIMARY KEY, errors, warnings, notices, own_errors, own_warnings"
        )
        self.db.execute(
            """INSERT INTO tally
               SELECT url_id, sum(severity = 'error'), sum(severity = 'warning'), sum(severity = 'notice'),
                      sum(severity = 'error' AND pages < :wide), sum(severity = 'warning' AND pages < :wide)
               FROM finding CROSS JOIN cause ON cause.id = cause_id GROUP BY url_id""",
            {"wide": self.site_wide},
        )
