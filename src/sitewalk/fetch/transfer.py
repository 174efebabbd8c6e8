"""One HTTP exchange as libcurl delivers it: what to keep of the body, and what a failure means."""

from sitewalk.fetch.response import (
    SNIFF_BYTES,
    Content,
    Response,
    content_to_read,
    describe,
    is_html,
    media_type,
)
from sitewalk.messages import Failure, Job, Visit

_ROBOTS_BYTES = 512 * 1024  # RFC 9309 asks for at least 500 KiB; the rest is disregarded
_SITEMAP_BYTES = 50 * 1024 * 1024  # the limit of sitemaps.org
# Stopping a body closes an HTTP/1.1 connection, which costs the server more than a short body does.
_DRAIN_BYTES = 16 * 1024
_KNOWN_CODINGS = {"gzip", "x-gzip", "deflate", "br", "zstd", "identity"}
_STOP = 0  # from a write callback, any count but the chunk's length ends the transfer

# By the numbers of libcurl-errors(3).
_FAILURES = {
    Failure.DNS: (6,),
    Failure.REFUSED: (7,),
    Failure.TIMEOUT: (28,),
    Failure.PROXY: (5, 97),
    Failure.TLS: (35, 53, 54, 58, 59, 60, 66, 77, 80, 82, 83, 90, 91, 98),
    Failure.MALFORMED: (1, 3, 8, 61),
    Failure.TOO_LARGE: (63, 100),
}
_FAILURE_OF_CODE = {code: failure for failure, codes in _FAILURES.items() for code in codes}
_UNWRITTEN, _BAD_CODING = 23, 61


class Transfer:
    def __init__(self, job: Job, max_body: int, *, head: bool, decode: bool) -> None:
        self.job = job
        self.head = head
        self.decode = decode
        self.proxied = False
        self.refused_address = False
        self.header_lines: list[bytes] = []
        self._status = 0
        self._headers: dict[str, str] | None = None
        self._content: Content | None = None
        self._chunks: list[bytes] = []
        self._size = 0
        self._limit = max_body

    def write(self, chunk: bytes) -> int | None:
        if self._headers is None:
            self._read_headers()
        self._chunks.append(chunk)
        self._size += len(chunk)
        if self._content == "unknown" and self._size >= SNIFF_BYTES:
            self._sniff()
        return _STOP if self._size > self._limit else None

    def _read_headers(self) -> dict[str, str]:
        headers: dict[str, str] = {}
        name = ""
        for line in b"".join(self.header_lines).decode("latin-1").split("\n"):
            if line.startswith("HTTP/"):  # interim and proxy answers come first
                headers = {}
                code = line.partition(" ")[2].lstrip()[:3]
                self._status = int(code) if code.isdecimal() else 0
            elif line.startswith((" ", "\t")) and name in headers:
                headers[name] += " " + line.strip(" \t\r")
            elif ":" in line:
                name, _, value = line.partition(":")
                name, value = name.strip().lower(), value.strip(" \t\r")
                headers[name] = f"{headers[name]}\n{value}" if name in headers else value
        self._headers = headers
        self._content = content_to_read(self.job.purpose, self._status, media_type(headers))
        if self._content == "robots" and media_type(headers) != "text/html":  # that may be a page too
            self._limit = _ROBOTS_BYTES
        elif self._content == "sitemap":
            self._limit = max(self._limit, _SITEMAP_BYTES)
        elif self._content is None:
            length = headers.get("content-length", "")
            short = length.isdecimal() and len(length) < 6 and int(length) <= _DRAIN_BYTES
            self._limit = _DRAIN_BYTES if short or self._status >= 300 else 0
        return headers

    def _sniff(self) -> None:
        if is_html(None, b"".join(self._chunks)):
            self._content = "html"
        else:
            self._content, self._limit = None, 0

    def response(self, code: int, message: str) -> Response:
        """The response, given libcurl's error code, which is 0 for a transfer that ran to its end."""
        answered = self._headers is not None or not code or self.header_lines[-1:] in ([b"\r\n"], [b"\n"])
        headers = self._read_headers() if self._headers is None else self._headers
        if not answered or self._status < 200:
            return Response(self.job, self._fail(Visit(), code, message))
        if self._content == "unknown" and not self.head:
            self._sniff()
        body = b"".join(self._chunks)
        visit = describe(self.job.url, self._status, headers, body)
        if self.proxied and self._status == 407:
            visit.failure, visit.detail = Failure.PROXY, "it asks for a user and password"
        if self._content is None or self.head:
            return Response(self.job, visit, headers)  # the headers are the whole answer
        if self._size > self._limit and self._content == "robots":
            body = body[: body.rfind(b"\n", 0, self._limit) + 1]
        elif self._size > self._limit:
            visit.failure, visit.detail = Failure.TOO_LARGE, f"over {self._limit / 1e6:g} MB (--max-body)"
            return Response(self.job, visit, headers)
        elif code and not (code == _UNWRITTEN and "content-encoding" in headers):  # bytes after the gzip
            return Response(self.job, self._fail(visit, code, message), headers)
        visit.size = len(body)
        return Response(self.job, visit, headers, body)

    def _fail(self, visit: Visit, code: int, message: str) -> Visit:
        visit.failure = _FAILURE_OF_CODE.get(code, Failure.CONNECTION)
        if self.refused_address:
            visit.failure, visit.detail = Failure.PRIVATE, "--allow-private requests it"
        elif self.proxied and (visit.failure in (Failure.REFUSED, Failure.PROXY) or "CONNECT" in message):
            visit.failure, visit.detail = Failure.PROXY, "it gave no connection to the host"
        elif visit.failure in (Failure.TLS, Failure.MALFORMED, Failure.CONNECTION):
            # The other messages hold timings, which would differ from run to run.
            visit.detail = message.partition(" after ")[0].strip()
        return visit

    def settles_nothing(self, response: Response) -> bool:
        """Whether this HEAD request leaves a GET to be made: it failed, or there is a body to read."""
        visit = response.visit
        if not self.head or visit.retry_after is not None or visit.status == 429:
            return False
        if visit.status is None:
            return visit.failure in (Failure.CONNECTION, Failure.MALFORMED, Failure.TIMEOUT)
        return visit.failure is not None or visit.status >= 400 or self._content is not None

    def names_no_coding(self, code: int) -> bool:
        """Whether it failed on a header such as `Content-Encoding: UTF-8`, which browsers disregard."""
        if code != _BAD_CODING or not self.decode or self._content is None:
            return False
        named = (self._headers or {}).get("content-encoding", "").lower().replace(",", " ").split()
        return not _KNOWN_CODINGS.issuperset(named)
