"""Which network an address belongs to, and which proxy a URL goes through."""

import ipaddress
import os
import socket
from functools import lru_cache

from sitewalk import urls
from sitewalk.messages import Reach

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


@lru_cache(1024)
def reach_of_address(text: str) -> Reach:
    address = ipaddress.ip_address(text.partition("%")[0])
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if address.is_link_local:
        return Reach.LINK_LOCAL
    return Reach.PUBLIC if address.is_global and not address.is_multicast else Reach.PRIVATE


@lru_cache(1024)
def reach_of_host(host: str) -> Reach:
    """As far as this machine can tell. For requests through a proxy, which does its own lookup."""
    host = host.strip("[]").rstrip(".")
    if host == "localhost" or host.endswith(".localhost"):
        return Reach.PRIVATE
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return Reach.PUBLIC
    return max(reach_of_address(str(entry[4][0])) for entry in found)


class Proxies:
    def __init__(self, chosen: str | None) -> None:
        self._chosen = chosen
        self._in_environment = any(name.lower().endswith("_proxy") for name in os.environ)

    def for_url(self, url: str) -> str:
        """The proxy's address, or "" for a direct connection."""
        if self._chosen is not None:
            return self._chosen
        return _proxy_from_environment(urls.origin(url) + "/") if self._in_environment else ""


@lru_cache(1024)
def _proxy_from_environment(url: str) -> str:
    from urllib import request  # slow to import

    proxies = request.getproxies_environment()
    if request.proxy_bypass_environment(urls.authority(url), proxies):  # type: ignore[attr-defined]
        return ""
    return proxies.get(url.partition(":")[0]) or proxies.get("all", "")
