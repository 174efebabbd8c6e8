"""A small tea shop with a few planted faults, served on loopback so that the first crawl needs no network."""

import contextlib
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from sitewalk.fetch.folder import Folder
from sitewalk.messages import Job, Purpose

SITE = Path(__file__).with_name("site")


@contextlib.contextmanager
def served() -> Iterator[str]:
    """The site's URL, for as long as it is served."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            visit = folder.answer(Job(0, url + self.path[1:], Purpose.OUTSIDE), 0).visit
            body = (SITE / visit.file).read_bytes() if visit.file else b""
            self.send_response(visit.status or 404)
            headers = {
                "Content-Type": visit.content_type,
                "Location": visit.location,
                "Content-Length": str(len(body)),
            }
            for name, value in headers.items():
                if value:
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, format: str, *args: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 256

    with Server(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}/"
        folder = Folder(str(SITE), url)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield url
        finally:
            server.shutdown()
