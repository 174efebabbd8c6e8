"""Which URLs belong to the site, and which of them may see the user's credentials."""

from sitewalk import urls
from sitewalk.settings import Settings


class Site:
    def __init__(self, start: str, settings: Settings) -> None:
        self._start = start
        self._settings = settings
        self.settle(start)

    def settle(self, home: str) -> None:
        """Take in where the start URL's redirects have led."""
        self.home = home
        self._home_root = urls.origin(home) + "/"
        self._names = {urls.site_name(self._start), urls.site_name(home)}
        self._https_only = "https" in (self._start[:5], home[:5])
        self._domains = tuple(map(_domain, self._names)) if self._settings.scope == "domain" else ()
        # /docs/ that leads to /docs/en/ still means /docs/, but /docs that leads to /docs/ is not all of /.
        typed, reached = urls.path(self._start), urls.path(urls.folder(home))
        self.folder = typed if typed.endswith("/") and reached.startswith(typed) else reached

    def __contains__(self, url: object) -> bool:
        assert isinstance(url, str)
        if url.startswith(self._home_root):  # nearly every one
            return True
        name = urls.site_name(url)
        return name in self._names or f".{name}".endswith(self._domains)

    def trusts(self, url: str) -> bool:
        if not self._settings.has_credentials:
            return url in self
        return urls.site_name(url) in self._names and (url.startswith("https:") or not self._https_only)


def _domain(name: str) -> str:
    """The ending that a host shares with the rest of its registered domain, port included."""
    from publicsuffixlist import PublicSuffixList

    host = urls.hostname(f"http://{name}/")
    if host.endswith(".localhost"):
        return ".localhost" + name[len(host) :]
    is_address = host.endswith("]") or host.rpartition(".")[2].isdecimal()
    domain = None if is_address else PublicSuffixList().privatesuffix(host)
    return f".{domain or host}{name[len(host) :]}"
