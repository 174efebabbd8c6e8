"""The one gate for the start URL, links, sitemap entries and redirect hops.

It judges a URL by itself and by the way to it. Rules that count belong to the frontier, which knows the order.
"""

import re
from typing import NamedTuple

from sitewalk import urls
from sitewalk.messages import Outcome, Purpose, Refusal, Rule
from sitewalk.schedule.actions import acts
from sitewalk.schedule.robots import Robots
from sitewalk.schedule.site import Site
from sitewalk.schedule.traps import NO_TRAIL, Trail
from sitewalk.settings import DEPTH_BACKSTOP, Settings

ACTION = Refusal(Rule.ACTION, "a link that acts (--follow-actions requests it)")


class Way(NamedTuple):
    """How the crawl came to a URL. The links of one page share theirs."""

    purpose: Purpose
    depth: int = 0
    hops: int = 0
    trail: Trail = NO_TRAIL
    given: bool = False  # the user named it
    unlinked: bool = False  # known only from a sitemap or a folder

    def leads_on(self, outcome: Outcome) -> bool:
        """Whether its links are followed. HTML in place of an image is a server's catch-all, not a page."""
        return outcome.kind == "css" or (outcome.kind == "page" and self.purpose == Purpose.PAGE)


class Gate:
    def __init__(self, site: Site, settings: Settings) -> None:
        self._site, self._settings = site, settings
        self._include = [re.compile(pattern) for pattern in settings.include]
        self._exclude = [re.compile(pattern) for pattern in settings.exclude]
        self._max_depth = DEPTH_BACKSTOP if settings.max_depth is None else settings.max_depth
        self.robots: dict[str, Robots] = {}  # by origin

    def awaits_robots(self, url: str) -> bool:
        return urls.origin(url) not in self.robots and url in self._site and not self._settings.ignore_robots

    def refusal(self, url: str, way: Way) -> Refusal | None:
        """Why this URL may not be requested, by all that is known now."""
        settings, inside = self._settings, url in self._site
        if way.hops > settings.max_redirects:
            return Refusal(Rule.REDIRECTS, f"more than {settings.max_redirects} redirects in a row")
        if len(url) > settings.max_url_length:
            return Refusal(Rule.LENGTH, f"longer than --max-url-length {settings.max_url_length}")
        if way.purpose == Purpose.ROBOTS:
            return None
        if not (inside or settings.external or way.given):
            return Refusal(Rule.OUTSIDE, "outside the site (--external checks it)")
        if not way.given and (refusal := self._unwanted(url, way, inside)):
            return refusal
        robots = self.robots.get(urls.origin(url)) if inside and not settings.ignore_robots else None
        if robots and not robots.allows(url):
            why = f"robots.txt could not be read ({robots.unreadable})" if robots.unreadable else None
            return Refusal(Rule.ROBOTS, why or "forbidden by robots.txt")
        if inside and way.purpose == Purpose.PAGE:
            if way.depth > self._max_depth:
                return Refusal(Rule.DEPTH, f"deeper than --max-depth {self._max_depth}")
            if way.unlinked and settings.max_depth is not None:
                return Refusal(Rule.DEPTH, f"not linked within --max-depth {self._max_depth}")
        return None

    def permits(self, url: str) -> bool:
        """For what a page asks for in a browser, which cannot wait for another robots.txt."""
        if self.awaits_robots(url):
            home = self._site.home
            if urls.site_name(url) != urls.site_name(home):
                return False
            url = urls.origin(home) + urls.path_and_query(
                url
            )  # a twin of the site is taken to have its rules
        return self.refusal(url, Way(Purpose.ASSET)) is None

    def trusts(self, url: str) -> bool:
        return self._site.trusts(url)

    def _unwanted(self, url: str, way: Way, inside: bool) -> Refusal | None:
        settings = self._settings
        for pattern in self._exclude:
            if pattern.search(url):
                return Refusal(Rule.SCOPE, f"matches --exclude {pattern.pattern}")
        if not settings.follow_actions and acts(
            urls.path_and_query(url), inside and settings.has_credentials
        ):
            return ACTION
        if not inside or way.purpose != Purpose.PAGE:
            return None
        if self._include and not any(pattern.search(url) for pattern in self._include):
            return Refusal(Rule.SCOPE, "matches no --include")
        if settings.scope == "path" and not (urls.path(url) + "/").startswith(self._site.folder):
            return Refusal(Rule.SCOPE, f"outside {self._site.folder} (--scope path)")
        return None
