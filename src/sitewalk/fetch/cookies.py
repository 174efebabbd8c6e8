"""Cookies as lines in Netscape's format. libcurl applies RFC 6265; this only moves them between processes."""

from collections.abc import Iterable
from pathlib import Path

from sitewalk.errors import UsageError

# Trusted requests and all others have separate jars, because cookies disregard ports and, unless marked
# Secure, schemes: one jar would hand the user's session to another port, or to plain http.
Cookie = tuple[bool, str]
_MOST_COOKIES = 6000


def cookie_key(line: str) -> tuple[str, str, str]:
    domain, _, path, _, _, name, *_ = line.split("\t")
    return domain.removeprefix("#HttpOnly_"), path, name


def expired(line: str) -> str:
    """The line that deletes this cookie."""
    fields = line.split("\t")
    fields[4] = "1"
    return "\t".join(fields)


class CookieJar:
    """The coordinator's cookies, ordered by their last change."""

    def __init__(self, cookies: Iterable[Cookie] = ()) -> None:
        self._entries: dict[tuple[bool, tuple[str, str, str]], tuple[int, Cookie]] = {}
        self.version = 0
        self.update(cookies)

    def update(self, cookies: Iterable[Cookie]) -> None:
        for trusted, line in cookies:
            self.version += 1
            key = trusted, cookie_key(line)
            self._entries.pop(key, None)
            self._entries[key] = self.version, (trusted, line)
            if len(self._entries) > _MOST_COOKIES:
                del self._entries[min(self._entries, key=lambda key: key[0])]  # other sites' go first

    def take_from_worker(self, cookies: Iterable[Cookie], its_version: int) -> int:
        """Returns the version that the worker now has. One that was up to date needs no echo of its own."""
        up_to_date = its_version == self.version
        self.update(cookies)
        return self.version if up_to_date else its_version

    def since(self, version: int) -> list[Cookie]:
        changed = []
        for changed_at, cookie in reversed(self._entries.values()):
            if changed_at <= version:
                break
            changed.append(cookie)
        return changed[::-1]


def read_cookie_file(path: str) -> list[Cookie]:
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"Cannot read the cookie file {path}: {error}.") from None
    cookies = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or (line.startswith("#") and not line.startswith("#HttpOnly_")):
            continue
        # Pasting turns tabs into spaces.
        fields = line.split("\t") if "\t" in line else line.split(None, 6)
        if len(fields) not in (6, 7):
            raise UsageError(
                f"Line {number} of {path} is not in the Netscape cookies.txt format: "
                "domain, subdomains, path, secure, expiry, name and value, separated by tabs."
            )
        fields[4] = fields[4].partition(".")[0] or "0"
        cookies.append((True, "\t".join([*fields, ""][:7])))
    return cookies
