"""Builds a back end from the settings of a command line, and refuses those that it cannot honour."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from siftline.errors import SiftlineError, usage_error
from siftline.judge.question import Backend, Layout

if TYPE_CHECKING:
    from siftline.judge.jev.wire import Evaluator

BackendName = Literal["local", "jev"]

_CAPS = ("max_requests", "max_input_bytes", "max_request_bytes")
"""Bounds on what is sent. The local judge sends nothing, so it keeps within them."""
_TRANSPORT = ("base_url", "layout", "batch_size", "concurrency", "timeout", "retries")


class Settings(NamedTuple):
    """None stands for the back end's default."""

    model: str | None = None
    cache: bool = True
    max_candidates: int | None = None
    base_url: str | None = None
    layout: Layout | None = None
    batch_size: int | None = None
    concurrency: int | None = None
    timeout: int | None = None
    retries: int | None = None
    max_requests: int | None = None
    max_input_bytes: int | None = None
    max_request_bytes: int | None = None

    def given(self, *names: str) -> dict[str, int]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def mention_jev(self) -> bool:
        return bool(self.given(*_CAPS, *_TRANSPORT)) or self.names_jev_model()

    def names_jev_model(self) -> bool:
        return self.model is not None and self.model.startswith("jev-") and "/" not in self.model


def make_backend(name: BackendName, settings: Settings, *, planning: bool = False) -> Backend:
    """A plan needs no key."""
    if settings.model is not None and not settings.model.strip():
        raise usage_error("--model is blank")
    return _jev(settings, planning) if name == "jev" else _local(settings)


def _local(settings: Settings) -> Backend:
    from siftline.judge.on_device import LocalBackend

    refused = [f"--{name.replace('_', '-')}" for name in settings.given(*_TRANSPORT)]
    if settings.names_jev_model():
        refused.append(f"--model {settings.model}")
    if refused:
        advice = "drop it, or set TYPESAFE_API_KEY and use --backend jev"
        raise SiftlineError("unsupported_option", f"{refused[0]} is for Jev, not the local judge; {advice}")
    return LocalBackend(settings.model, cache=settings.cache, max_candidates=settings.max_candidates)


def _jev(settings: Settings, planning: bool) -> Backend:
    from siftline.judge.jev import JevBackend
    from siftline.judge.jev.limits import Limits
    from siftline.judge.jev.service import api_key_from, endpoint_from
    from siftline.judge.jev.wire import MODEL

    url, _, timeout_ms, retries = endpoint_from(settings.base_url, settings.timeout, settings.retries)
    model = settings.model or MODEL
    if not planning:
        api_key_from()

    def connect() -> "Evaluator":
        from siftline.judge.jev.transport import JevClient

        return JevClient(base_url=url, model=model, timeout_ms=timeout_ms, retries=retries)

    limits = Limits(**settings.given(*Limits._fields))
    layout = settings.layout or "isolated"
    return JevBackend(connect, model, layout, limits, service=url if settings.cache else None)
