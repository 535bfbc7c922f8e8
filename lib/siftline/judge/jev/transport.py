"""The HTTP client for Jev."""

import random
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from threading import Event
from typing import Any, Self

import httpx
import orjson
from socksio import SOCKSError

from siftline import __version__
from siftline.errors import SiftlineError
from siftline.judge.background import in_background
from siftline.judge.jev import wire
from siftline.judge.jev.service import RETRIES, TIMEOUT_MS, api_key_from, endpoint_from, proxy_for

MAX_RESPONSE_BYTES = 8 << 20
MAX_WAIT_SECONDS = 30
_ADVICE = {
    401: "check TYPESAFE_API_KEY",
    403: "check what the key may use",
    404: "check the base URL",
    413: "lower --max-request-bytes",
    429: "lower --concurrency, or try later",
}


class _Transient(SiftlineError):
    """A failure that another attempt may not meet."""

    wait: float | None = None


class JevClient:
    """Arguments default to `$TYPESAFE_API_KEY` and `$TYPESAFE_BASE_URL`. `timeout_ms` is for each attempt."""

    def __init__(
        self,
        api_key: str | None = None,
        *,
        base_url: str | None = None,
        model: str = wire.MODEL,
        timeout_ms: int = TIMEOUT_MS,
        retries: int = RETRIES,
    ) -> None:
        self.endpoint = endpoint_from(base_url, timeout_ms, retries)
        self.model = model
        self._key = api_key_from(api_key)
        headers = {
            "Authorization": f"Bearer {self._key}",
            "Content-Type": "application/json",
            "Accept": "application/json",
            "Accept-Encoding": "identity",
            "User-Agent": f"siftline/{__version__}",
        }
        try:
            verify = httpx.create_ssl_context() if self.endpoint.url.lower().startswith("https:") else True
        except OSError as error:
            message = f"cannot read the certificates in SSL_CERT_FILE: {error.strerror}"
            raise SiftlineError("invalid_setting", message) from None
        try:
            # httpx cannot be left to read the environment: it fails on an IPv6 range in NO_PROXY.
            self._http = httpx.Client(
                headers=headers,
                timeout=timeout_ms / 1000,
                verify=verify,
                proxy=proxy_for(self.endpoint),
                trust_env=False,
            )
        except (ValueError, httpx.InvalidURL):
            message = "the proxy in HTTPS_PROXY or ALL_PROXY must be an http, https, socks5 or socks5h URL"
            raise SiftlineError("invalid_setting", message) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def evaluate(
        self,
        state: Any,
        questions: wire.Questions,
        *,
        before_attempt: Callable[[], None] | None = None,
        cancel: Event | None = None,
    ) -> Mapping[str, Any]:
        """The checked response to `noul`, `choice` and `score` questions about `state`."""
        body = wire.request_body(self.model, state, questions)
        cancel = cancel or Event()
        attempts = 0
        while not cancel.is_set():
            if before_attempt:
                before_attempt()
            try:
                return self._attempt(body, questions)
            except _Transient as failure:
                attempts += 1
                wait = failure.wait
                if wait is None:
                    wait = min(0.25 * 2**attempts, 5) * random.uniform(0.75, 1)
                if attempts > self.endpoint.retries or wait > MAX_WAIT_SECONDS:
                    message = f"{failure} (attempts: {attempts})"
                    raise SiftlineError(failure.code, message, failure.details) from None
                cancel.wait(wait)
        raise wire.cancelled()

    def _attempt(self, body: bytes, questions: wire.Questions) -> Mapping[str, Any]:
        response, data = self._post(body)
        if not response.is_success:
            raise self._refusal(response, data)
        try:
            answer: Mapping[str, Any] = orjson.loads(data)
        except orjson.JSONDecodeError:
            raise wire.invalid_response("it is not JSON") from None
        wire.check_response(answer, questions)
        return answer

    def _post(self, body: bytes) -> tuple[httpx.Response, bytes]:
        """httpx times each read alone, so a thread makes the request while this one keeps the deadline."""
        url, _, timeout_ms, _ = self.endpoint
        deadline = time.monotonic() + timeout_ms / 1000
        try:
            return in_background(lambda: self._exchange(body, deadline)).result(timeout_ms / 1000)
        except (TimeoutError, httpx.TimeoutException):
            raise _Transient("timeout", f"Jev timed out after {timeout_ms:,} ms; raise --timeout") from None
        except (httpx.HTTPError, httpx.InvalidURL, SOCKSError, UnicodeError) as error:
            raise _Transient("network_error", f"cannot reach {url}: {self._quoted(str(error))}") from None

    def _exchange(self, body: bytes, deadline: float) -> tuple[httpx.Response, bytes]:
        data = bytearray()
        with self._http.stream("POST", self.endpoint.url + "/v1/systemone", content=body) as response:
            for block in response.iter_bytes():
                data += block
                if len(data) > MAX_RESPONSE_BYTES:
                    raise wire.invalid_response(f"it is over {MAX_RESPONSE_BYTES >> 20} MiB")
                if time.monotonic() > deadline:
                    raise TimeoutError
        return response, bytes(data)

    def _refusal(self, response: httpx.Response, data: bytes) -> SiftlineError:
        status = response.status_code
        message = f"Jev answered HTTP {status}"
        if reason := self._quoted(_reason(data)):
            message += f": {reason}"
        if request_id := self._quoted(response.headers.get("x-typesafe-request-id", "")):
            message += f" (request {request_id})"
        if advice := "redirects are not followed" if 300 <= status < 400 else _ADVICE.get(status):
            message += f"; {advice}"
        if status not in (408, 429) and status < 500:
            return SiftlineError("http_error", message, {"status": status})
        failure = _Transient("http_error", message, {"status": status})
        failure.wait = _named_wait(response.headers)
        return failure

    def _quoted(self, text: str) -> str:
        """The server's words on one short line, without the key."""
        return " ".join(text.replace(self._key, "[key]").split())[:200]


def _reason(data: bytes) -> str:
    try:
        body = orjson.loads(data)
    except orjson.JSONDecodeError:
        return data.decode(errors="replace")
    match body:
        case (
            {"error": str(reason)}
            | {"error": {"message": str(reason)}}
            | {"message": str(reason)}
            | {"detail": str(reason)}
            | {"detail": {"message": str(reason)}}
            | {"detail": {"error_type": str(reason)}}
            | {"detail": [{"msg": str(reason)}, *_]}
        ):
            return reason
    # Other fields can repeat the user's text.
    return ""


def _named_wait(headers: httpx.Headers) -> float | None:
    """The seconds that the server asks us to wait."""
    for name, scale in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if (wait := float(headers[name]) / scale) >= 0:
                return wait
    with suppress(KeyError, ValueError, OverflowError):
        when = parsedate_to_datetime(headers["retry-after"])
        if (wait := when.replace(tzinfo=when.tzinfo or UTC).timestamp() - time.time()) >= 0:
            return wait
    return None
