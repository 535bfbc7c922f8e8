"""Where requests go, and with which key."""

import os
from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import NamedTuple
from urllib.parse import urlsplit

from siftline.errors import SiftlineError, usage_error

BASE_URL = "https://api.typesafe.ai"
TIMEOUT_MS = 30_000
RETRIES = 2


class Endpoint(NamedTuple):
    url: str
    loopback: bool
    timeout_ms: int
    retries: int


def endpoint_from(
    base_url: str | None = None, timeout_ms: int | None = None, retries: int | None = None
) -> Endpoint:
    timeout_ms = TIMEOUT_MS if timeout_ms is None else timeout_ms
    retries = RETRIES if retries is None else retries
    if not 1 <= timeout_ms <= 3_600_000:
        raise usage_error("--timeout must be from 1 to 3,600,000 ms")
    if not 0 <= retries <= 100:
        raise usage_error("--retries must be from 0 to 100")
    if base_url is None:
        base_url = os.environ.get("TYPESAFE_BASE_URL", "").strip() or BASE_URL
    url = base_url.strip().rstrip("/")
    try:
        parts = urlsplit(url)
        host, is_plain = parts.hostname or "", parts.port != 0 and "@" not in parts.netloc
    except ValueError:
        host, is_plain = "", False
    # The URL is not repeated, since it may hold a password.
    if not host or not is_plain or not url.isprintable() or any(mark in url for mark in "?# \\"):
        message = "the base URL must look like https://HOST[/PATH], with no user, query or fragment"
        raise SiftlineError("invalid_base_url", message)
    loopback = _is_loopback(host)
    if parts.scheme != "https" and not (parts.scheme == "http" and loopback):
        raise SiftlineError("invalid_base_url", "the base URL must be HTTPS, or HTTP on a loopback address")
    return Endpoint(url, loopback, timeout_ms, retries)


def proxy_for(endpoint: Endpoint) -> str | None:
    """The proxy that the environment names. A loopback request, and its key, never leave the machine."""
    from urllib.request import getproxies, proxy_bypass

    parts = urlsplit(endpoint.url)
    proxies = getproxies()
    if (
        endpoint.loopback
        or proxy_bypass(parts.netloc)
        or _in_ranges(parts.hostname or "", proxies.get("no", ""))
    ):
        return None
    proxy = proxies.get("https") or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _in_ranges(host: str, no_proxy: str) -> bool:
    """Whether NO_PROXY has the host's address, alone or in a range such as fd00::/8."""
    for entry in no_proxy.split(","):
        with suppress(ValueError):
            if ip_address(host) in ip_network(entry.strip(" []"), strict=False):
                return True
    return False


def api_key_from(api_key: str | None = None) -> str:
    key = (os.environ.get("TYPESAFE_API_KEY", "") if api_key is None else api_key).strip()
    if not key:
        raise SiftlineError(
            "missing_api_key", "Jev needs TYPESAFE_API_KEY; the local judge and --plan do not"
        )
    if not key.isascii() or not key.isprintable() or " " in key:
        raise SiftlineError("invalid_api_key", "the API key may hold only printable ASCII, with no spaces")
    return key


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
