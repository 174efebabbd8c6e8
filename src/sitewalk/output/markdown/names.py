"""File names that mirror URLs, and are valid and distinct on Linux, macOS and Windows alike."""

import re
import unicodedata
from urllib.parse import unquote

from xxhash import xxh3_64_hexdigest

from sitewalk import urls

INDEX = "llms.txt"
_NAME_BYTES = 100
_FOLDER_BYTES = 120  # with a name, this stays under Windows' 260 characters
_PAGE_ENDING = re.compile(r"(?i)(?<=.)\.(?:x?html?|md)$")
_DEVICE = re.compile(r"(?i)(?:con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³])(?:\.|$)")
# A first dot hides a file, Windows drops a last one, and NAME~1 may be its short name for another file.
_RISKY = re.compile(r"^[.-]|\.$|~(?=\d)")


class Names:
    """Whoever asks first gets the plain name, so URLs must come in a stable order."""

    def __init__(self) -> None:
        self._taken = {INDEX}
        self._folders: dict[tuple[str, str], str] = {}

    def file_for(self, url: str) -> str:
        """A relative path, with forward slashes."""
        path, _, query = urls.path_and_query(url).partition("?")
        *segments, last = path.split("/")
        stem = _PAGE_ENDING.sub("", last) or "index"
        folder = ""
        for at, segment in enumerate(segments):
            if not segment:
                continue
            if len((folder + _safe(segment)).encode()) > _FOLDER_BYTES:
                stem = "_".join((*segments[at:], stem))
                break
            if (folder, segment) not in self._folders:
                self._folders[folder, segment] = self._claim(folder, _safe(segment), "", segment) + "/"
            folder = self._folders[folder, segment]
        return self._claim(folder, _safe(f"{stem}_{query}" if query else stem), ".md", url)

    def _claim(self, folder: str, stem: str, ending: str, owner: str) -> str:
        path, attempt = folder + stem + ending, 0
        while _folded(path) in self._taken:
            path = f"{folder}{_marked(stem, owner, attempt)}{ending}"
            attempt += 1
        self._taken.add(_folded(path))
        return path


def _safe(segment: str) -> str:
    text = unicodedata.normalize("NFC", unquote(segment))
    name = "".join(c if c in "-.,=+@~" or unicodedata.category(c)[0] in "LMN" else "_" for c in text)
    name = _RISKY.sub("_", name)
    name = f"_{name}" if _DEVICE.match(name) else name
    return name if len(name.encode()) <= _NAME_BYTES else _marked(name, segment)


def _marked(name: str, owner: str, attempt: int = 0) -> str:
    start = name.encode()[: _NAME_BYTES - 9].decode(errors="ignore")
    return f"{start}-{xxh3_64_hexdigest(owner.encode(), attempt)[:8]}"


def _folded(path: str) -> str:
    """Equal for any two paths that some file system takes for one. Windows compares in upper case."""
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", path).upper().casefold())
