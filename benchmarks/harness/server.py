"""Serve one site from nginx on loopback, and tell from its access log what a tool really fetched."""

import http.client
import os
import resource
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from string import Template

from harness import PROGRAMS, install, process


@dataclass(frozen=True)
class Traffic:
    pages: frozenset[str]  # paths that answered a GET with 200 and HTML; a folder counts as its index.html
    unchanged: int  # answers with status 304
    requests: int
    bytes_sent: int  # headers included


@dataclass(frozen=True)
class Server:
    port: int
    pid: int
    log: Path

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/"

    def connect(self) -> closing[http.client.HTTPConnection]:
        return closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30))

    def get(self, path: str) -> bytes:
        with self.connect() as connection:
            connection.request("GET", path)
            return connection.getresponse().read()

    def traffic(self) -> Traffic:
        """What was served since the last call."""
        self.get("/.ready")  # nginx is one process: once it answers, earlier requests are in the log
        pages = set()
        unchanged = requests = bytes_sent = 0
        with self.log.open(errors="replace") as lines:
            for line in lines:
                method, status, size, content_type, path = line.rstrip("\n").split("\t")
                requests += 1
                bytes_sent += int(size)
                unchanged += status == "304"
                if method == "GET" and status == "200" and content_type.startswith("text/html"):
                    pages.add(path)
        os.truncate(self.log, 0)
        return Traffic(frozenset(pages), unchanged, requests, bytes_sent)

    def cpu_seconds(self) -> float:
        return process.cpu_seconds(self.pid)


@contextmanager
def serve(site: str) -> Iterator[Server]:
    """Run nginx on a free port, with `site` as the directives of its root location."""
    install.apt("nginx")
    install.apt("libnginx-mod-http-lua")
    _, open_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (open_files, open_files))  # nginx and the tools inherit it
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with process.scratch() as home:
        template = Template((PROGRAMS / "nginx.conf").read_text())
        (home / "nginx.conf").write_text(template.safe_substitute(PORT=port, SITE=site, PROGRAMS=PROGRAMS))
        with subprocess.Popen(["/usr/sbin/nginx", "-p", home, "-c", "nginx.conf"]) as nginx:
            try:
                server = Server(port, nginx.pid, home / "access.log")
                while not (home / "nginx.pid").exists():  # written once it listens
                    if nginx.poll() is not None:
                        sys.exit("nginx did not start.")
                    time.sleep(0.02)
                server.get("/.ready")
                yield server
            finally:
                nginx.terminate()
