"""Many HTTP requests at once, through one libcurl multi handle."""

import os
import select
import socket
import time
from base64 import b64encode
from collections.abc import Iterable
from typing import Any

import pycurl

from sitewalk import urls
from sitewalk.fetch import addresses
from sitewalk.fetch.cookies import Cookie, cookie_key, expired
from sitewalk.fetch.response import Response
from sitewalk.fetch.transfer import Transfer
from sitewalk.messages import Failure, Job, Purpose, Reach, Visit
from sitewalk.settings import Settings

_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8"
# An asset with such a name gets a HEAD request. Any other may be a page, which would need a second request.
_UNPARSED = frozenset(
    "avif bmp eot gif ico jpeg jpg js m4a mjs mov mp3 mp4 ogg ogv otf pdf png svg ttf vtt wasm wav webm "  # noqa: SIM905
    "webmanifest webp woff woff2".split()
)
_NATIVE_CA = 1 << 4  # CURLSSLOPT_NATIVE_CA
_MOST_CONNECTIONS = 300  # keeps every descriptor within the range of select()


class _Compartment:
    """The handles, headers and cookies of trusted requests, or of all the others."""

    def __init__(self, headers: dict[str, str]) -> None:
        self._own = headers
        self.headers = self.with_headers(())
        self.idle: list[pycurl.Curl] = []
        self.share = pycurl.CurlShare()
        self.share.setopt(pycurl.SH_SHARE, pycurl.LOCK_DATA_COOKIE)
        self.share.setopt(pycurl.SH_SHARE, pycurl.LOCK_DATA_SSL_SESSION)
        self._jar = pycurl.Curl()
        self._jar.setopt(pycurl.SHARE, self.share)
        self._reported: dict[tuple[str, str, str], str] = {}
        self.has_new_cookies = False

    def with_headers(self, of_a_page: Iterable[tuple[str, str]]) -> list[bytes]:
        """The user's headers win over a page's, and a page's Accept over the default."""
        merged = {name.lower(): (name, value) for name, value in self._own.items()}
        for name, value in of_a_page:
            if merged.get(name.lower(), ("", _ACCEPT))[1] == _ACCEPT:
                merged[name.lower()] = name, value
        return [(f"{name}: {value}" if value else f"{name};").encode() for name, value in merged.values()]

    def load_cookie(self, line: str) -> None:
        self._jar.setopt(pycurl.COOKIELIST, line.encode(errors="surrogateescape"))
        self._reported[cookie_key(line)] = line

    def changed_cookies(self) -> list[str]:
        if not self.has_new_cookies:
            return []
        lines = [
            raw.decode(errors="surrogateescape") for raw in self._jar.getinfo_raw(pycurl.INFO_COOKIELIST)
        ]
        before, self._reported = self._reported, {cookie_key(line): line for line in lines}
        self.has_new_cookies = False
        deleted = [expired(line) for key, line in before.items() if key not in self._reported]
        return deleted + [line for key, line in self._reported.items() if before.get(key) != line]


class HttpFetcher:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._proxies = addresses.Proxies(settings.proxy)
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_MAXCONNECTS, _MOST_CONNECTIONS)
        self._running: dict[pycurl.Curl, Transfer] = {}
        self._ended: list[Response] = []
        common = {"User-Agent": settings.user_agent, "Accept": _ACCEPT}
        secret = dict(settings.headers)
        if settings.auth:
            secret["Authorization"] = "Basic " + b64encode(settings.auth.encode()).decode()
        overridden = {name.title() for name in secret}
        trusted = {name: value for name, value in common.items() if name not in overridden} | secret
        self._compartments = {False: _Compartment(common), True: _Compartment(trusted)}

    def load_cookies(self, cookies: Iterable[Cookie]) -> None:
        for trusted, line in cookies:
            self._compartments[trusted].load_cookie(line)

    def changed_cookies(self) -> list[Cookie]:
        return [
            (trusted, line) for trusted, part in self._compartments.items() for line in part.changed_cookies()
        ]

    def start(self, job: Job) -> None:
        head = (
            job.purpose == Purpose.ASSET
            and not job.again
            and urls.path(job.url).rpartition(".")[2].lower() in _UNPARSED
        )
        self._start(job, head=head)

    def _start(self, job: Job, *, head: bool = False, decode: bool = True) -> None:
        transfer = Transfer(job, int(self._settings.max_body * 1e6), head=head, decode=decode)
        proxy = self._proxies.for_url(job.url)
        transfer.proxied = bool(proxy)
        if proxy and addresses.reach_of_host(urls.hostname(job.url)) > job.reach:
            self._ended.append(Response(job, Visit(None, Failure.PRIVATE, "--allow-private requests it")))
            return
        compartment = self._compartments[job.trusted]
        handle = compartment.idle.pop() if compartment.idle else self._new_handle(compartment)
        validators = (("If-None-Match", job.etag), ("If-Modified-Since", job.modified))
        conditions = [f"{name}: {value}".encode("latin-1") for name, value in validators if value]
        # libcurl would upper-case percent escapes, which some servers answer with a redirect back.
        to_http_proxy = proxy and job.url.startswith("http:") and not proxy.startswith("socks")
        handle.setopt(pycurl.REQUEST_TARGET, job.url if to_http_proxy else urls.path_and_query(job.url))
        handle.setopt(pycurl.URL, job.url)
        handle.setopt(pycurl.PROXY, proxy.encode())
        handle.setopt(pycurl.NOBODY if head else pycurl.HTTPGET, 1)
        handle.setopt(pycurl.HTTP_CONTENT_DECODING, int(decode))
        headers = compartment.with_headers(job.headers) if job.headers else compartment.headers
        handle.setopt(pycurl.HTTPHEADER, headers + conditions)
        handle.setopt(pycurl.HEADERFUNCTION, transfer.header_lines.append)
        handle.setopt(pycurl.WRITEFUNCTION, transfer.write)
        self._running[handle] = transfer
        self._multi.add_handle(handle)

    def _new_handle(self, compartment: _Compartment) -> pycurl.Curl:
        settings, handle = self._settings, pycurl.Curl()
        handle.setopt(pycurl.SHARE, compartment.share)
        handle.setopt(pycurl.COOKIEFILE, "")
        handle.setopt(pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS)
        handle.setopt(pycurl.NOSIGNAL, 1)
        handle.setopt(pycurl.NOPROXY, "")
        handle.setopt(pycurl.ACCEPT_ENCODING, "")
        handle.setopt(pycurl.BUFFERSIZE, 128 * 1024)
        handle.setopt(pycurl.TIMEOUT_MS, int(settings.timeout * 1000))
        handle.setopt(pycurl.OPENSOCKETFUNCTION, lambda _, address: self._open_socket(handle, address))
        # libcurl leaves the usual variables to the program that uses it.
        bundle = settings.cacert or os.environ.get("SSL_CERT_FILE") or os.environ.get("CURL_CA_BUNDLE")
        if settings.insecure:
            handle.setopt(pycurl.SSL_VERIFYPEER, 0)
            handle.setopt(pycurl.SSL_VERIFYHOST, 0)
        elif bundle:
            handle.setopt(pycurl.CAINFO, os.fsencode(bundle))
        elif os.name == "nt":
            handle.setopt(pycurl.SSL_OPTIONS, _NATIVE_CA)
        return handle

    def _open_socket(self, handle: pycurl.Curl, address: Any) -> socket.socket | int:
        """Called with the looked-up address before any packet is sent, so no DNS answer can get around it."""
        transfer = self._running[handle]
        if not transfer.proxied and addresses.reach_of_address(address.addr[0]) > transfer.job.reach:
            transfer.refused_address = True
            return pycurl.SOCKET_BAD
        try:
            return socket.socket(address.family, address.socktype, address.protocol)
        except OSError:  # such as IPv6 on a machine without it; libcurl tries the next address
            return pycurl.SOCKET_BAD

    def finished(self) -> list[Response]:
        self._multi.perform()
        _, succeeded, failed = self._multi.info_read()
        for handle in succeeded:
            self._end(handle, 0, "")
        for handle, code, message in failed:
            self._end(handle, code, message)
        ended, self._ended = self._ended, []
        return ended

    def _end(self, handle: pycurl.Curl, code: int, message: str) -> None:
        transfer = self._running.pop(handle)
        if not handle.getinfo(pycurl.RESPONSE_CODE):
            transfer.header_lines.clear()  # at most a proxy's answer to CONNECT
        job, response = transfer.job, transfer.response(code, message)
        response.visit.seconds = handle.getinfo(pycurl.TOTAL_TIME)
        if transfer.proxied:
            response.visit.reach = addresses.reach_of_host(urls.hostname(job.url))
        elif job.reach > Reach.PUBLIC and (peer := handle.getinfo(pycurl.PRIMARY_IP)):
            response.visit.reach = addresses.reach_of_address(peer)
        self._multi.remove_handle(handle)
        compartment = self._compartments[job.trusted]
        compartment.idle.append(handle)
        compartment.has_new_cookies |= any(
            line[:11].lower() == b"set-cookie:" for line in transfer.header_lines
        )
        if transfer.settles_nothing(response):
            self._ended.append(Response(job, Visit(None, Failure.NEEDS_GET, seconds=response.visit.seconds)))
        elif transfer.names_no_coding(code):
            self._start(job, decode=False)
        else:
            self._ended.append(response)

    def wait(self, wake: socket.socket | None) -> None:
        readers, writers, errors = self._multi.fdset()
        readers += [wake.fileno()] if wake else []
        milliseconds = self._multi.timeout()
        seconds = 0 if self._ended else 1 if milliseconds < 0 else min(milliseconds / 1000, 1)
        if self._running and len(readers) + len(writers) == bool(wake):
            seconds = min(seconds, 0.005)  # libcurl is busy with something that has no socket yet
        if readers or writers:
            select.select(readers, writers, errors, seconds)
        else:
            time.sleep(seconds)

    def close(self) -> None:
        for handle in self._running:
            self._multi.remove_handle(handle)
        self._multi.close()
