"""A folder of built files, answered as a static host would answer for it."""

import mimetypes
import os
import select
import socket
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote, unquote

from sitewalk import urls
from sitewalk.fetch.response import Fetcher, Response, content_to_read, describe
from sitewalk.messages import Failure, Job, Visit

_INDEX_FILES = ("index.html", "index.htm")
# Python's own table, without the system's, so that every machine gives the same types.
_TYPES = mimetypes.types_map | {".js": "text/javascript", ".xhtml": "application/xhtml+xml"}
_PATH_CHARACTERS = "/!$&'()*+,:;=@[]|"


class Folder:
    def __init__(self, root: str, base_url: str) -> None:
        self._root = os.path.realpath(root)
        self._base_url = base_url
        self._base_path = urls.path(base_url)
        self._entries = lru_cache(4096)(self._list)

    def _list(self, folder: str) -> dict[str, bool]:
        """Whether each name is a folder. Names are matched here, since some file systems ignore case."""
        try:
            with os.scandir(os.path.join(self._root, folder)) as entries:
                return {
                    entry.name: entry.is_dir()
                    for entry in entries
                    if (not entry.is_symlink() or self._holds(entry.path))
                    and (entry.is_dir() or entry.is_file())
                }
        except OSError:
            return {}

    def _holds(self, path: str) -> bool:
        return (os.path.realpath(path) + os.sep).startswith(os.path.join(self._root, ""))

    def _locate(self, path: str) -> str | None:
        """The file for a URL path below the base, a name ending in "/" for a folder, or None."""
        *parents, name = (unquote(part, errors="surrogateescape") for part in path.split("/"))
        folder = ""
        for parent in filter(None, parents):
            if not self._entries(folder).get(parent):
                return None
            folder += parent + "/"
        entries = self._entries(folder)
        for candidate in (name, name + ".html") if name else _INDEX_FILES:
            if entries.get(candidate) is False:
                return folder + candidate
        return folder + name + "/" if entries.get(name) else None

    def answer(self, job: Job, max_body: int) -> Response:
        path = urls.path(job.url)
        if path + "/" == self._base_path:
            file: str | None = "/"
        elif path.startswith(self._base_path):
            file = self._locate(path[len(self._base_path) :])
        elif path == "/robots.txt" or (path != "/" and self._locate(path)):
            file = None  # a link that forgot the base path
        else:
            return Response(job, Visit(None, Failure.OUTSIDE_FOLDER, f"not under {self._base_path}"))
        if file is None:
            return Response(job, Visit(404))
        if file.endswith("/"):
            _, mark, query = job.url.partition("?")
            return Response(job, Visit(301, location=f"{urls.origin(job.url)}{path}/{mark}{query}"))
        try:
            return self._read(job, file, max_body)
        except OSError as error:
            return Response(job, Visit(403, Failure.CRASH, error.strerror or ""))

    def _read(self, job: Job, file: str, max_body: int) -> Response:
        headers = {"content-type": _TYPES.get(os.path.splitext(file)[1].lower(), "application/octet-stream")}
        visit = describe(job.url, 200, headers)
        visit.file = os.fsencode(file).decode(errors="replace")
        with open(os.path.join(self._root, file), "rb", buffering=0) as stream:
            visit.size = os.fstat(stream.fileno()).st_size
            if content_to_read(job.purpose, 200, visit.content_type) is None:
                return Response(job, visit, headers)
            if visit.size > max_body:
                visit.failure, visit.detail = Failure.TOO_LARGE, f"over {max_body / 1e6:g} MB (--max-body)"
                return Response(job, visit, headers)
            return Response(job, visit, headers, stream.read())

    def pages(self, folder: str = "") -> Iterator[list[str]]:
        """For each HTML file in name order, the URLs that lead to it, the usual one first."""
        for name, is_folder in sorted(self._entries(folder).items()):
            if name.startswith(".") and name != ".well-known":
                continue
            if is_folder and not os.path.islink(os.path.join(self._root, folder, name)):
                yield from self.pages(f"{folder}{name}/")
            elif not is_folder and name.endswith((".html", ".htm")):
                url = self._base_url + quote(os.fsencode(folder + name), safe=_PATH_CHARACTERS)
                spellings = [url, url.removesuffix(".html")]
                yield (
                    [urls.folder(url), *spellings]
                    if self._locate(quote(os.fsencode(folder))) == folder + name
                    else spellings
                )


class FolderFetcher:
    """Answers the folder's own host from disk, and leaves every other host to the network."""

    def __init__(self, root: str, base_url: str, max_body: int, network: Fetcher | None) -> None:
        self._folder = Folder(root, base_url)
        self._site = urls.site_name(base_url)
        self._max_body = max_body
        self._network = network
        self._waiting: list[Job] = []

    def start(self, job: Job) -> None:
        if self._network and urls.site_name(job.url) != self._site:
            self._network.start(job)
        else:
            self._waiting.append(job)

    def finished(self) -> list[Response]:
        jobs, self._waiting = self._waiting, []
        answers = [self._folder.answer(job, self._max_body) for job in jobs]
        return answers + self._network.finished() if self._network else answers

    def wait(self, wake: socket.socket | None) -> None:
        if self._waiting:
            return
        if self._network:
            self._network.wait(wake)
        elif wake:
            select.select([wake], [], [], 1)

    def close(self) -> None:
        if self._network:
            self._network.close()
