"""A scriptable site on loopback, and the command as a real process."""

import contextlib
import socket
import subprocess
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMAND = [sys.executable, "-m", "sitewalk"]


@dataclass
class Reply:
    body: object = b""  # text, bytes, or an iterator of bytes to stream
    status: int = 200
    type: str | None = "text/html; charset=utf-8"
    headers: dict = field(default_factory=dict)
    delay: float = 0


HANG_UP = Reply(status=0)


@dataclass
class Request:
    method: str
    path: str
    headers: object
    time: float
    port: int  # the client's


def redirect(location, status=302, **headers):
    return Reply(status=status, headers={"Location": location, **headers})


def text(body, type="text/plain"):
    return Reply(body, type=type)


def links(*hrefs):
    return "".join(f'<a href="{href}">to {href}</a>\n' for href in hrefs)


def sitemap(*locations, index=False):
    root, item = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    entries = "".join(f"<{item}><loc>{location}</loc></{item}>\n" for location in locations)
    return text(
        f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n{entries}</{root}>', "text/xml"
    )


class Site:
    """`routes` maps a request target to HTML, a `Reply`, or a function of the `Request` that gives either."""

    def __init__(self, routes, fallback=None):
        self.routes, self.fallback = routes, fallback
        self.log = []
        self.peak = self.sent = self._active = 0
        self._lock = threading.Lock()
        self._connections = set()
        self.port = 0
        self.start()
        self.origin = f"http://127.0.0.1:{self.port}"
        self.url = self.origin + "/"

    def start(self):
        self._server = _Server(("127.0.0.1", self.port), _Handler)
        self._server.site = self
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    @property
    def paths(self):
        """What was requested, apart from robots.txt and sitemap.xml."""
        return [r.path for r in self.log if not r.path.endswith(("/robots.txt", "/sitemap.xml"))]

    def short(self, url):
        return url and url.removeprefix(self.origin)

    def pages(self, crawl):
        return {self.short(page.url): page for page in crawl.pages()}

    def urls(self, crawl):
        return {self.short(url.url): url for url in crawl.urls()}

    def reply_to(self, request):
        with self._lock:
            self.log.append(request)
            self._active += 1
            self.peak = max(self.peak, self._active)
        try:
            is_probe = request.path.endswith(("/robots.txt", "/sitemap.xml"))
            reply = self.routes.get(request.path, None if is_probe else self.fallback)
            reply = reply(request) if callable(reply) else reply
            reply = (
                Reply(status=404) if reply is None else reply if isinstance(reply, Reply) else Reply(reply)
            )
            time.sleep(reply.delay)
            return reply
        finally:
            with self._lock:
                self._active -= 1


class _Server(ThreadingHTTPServer):
    request_queue_size = 512

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # clients hang up on purpose
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.site._connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.site._connections.discard(self.connection)

    def do_GET(self):
        site = self.server.site
        reply = site.reply_to(
            Request(
                self.command,
                self.requestline.split()[1],
                self.headers,
                time.monotonic(),
                self.client_address[1],
            )
        )
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        streamed = not isinstance(body, bytes)
        self.close_connection |= streamed or not reply.status
        if not reply.status:
            return
        self.send_response(reply.status)
        length = {"Connection": "close"} if streamed else {"Content-Length": len(body)}
        for name, value in ({"Content-Type": reply.type} | length | reply.headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        for chunk in () if self.command == "HEAD" else body if streamed else [body]:
            self.wfile.write(chunk)
            site.sent += len(chunk)

    do_HEAD = do_POST = do_GET

    def log_message(self, *_):
        pass


def run(*arguments, **options):
    """The finished command. No input may end in a traceback."""
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def tables(crawl):
    """Everything that has to be equal between two crawls of one site."""
    return [list(rows()) for rows in (crawl.pages, crawl.urls, crawl.links, crawl.findings)]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder
