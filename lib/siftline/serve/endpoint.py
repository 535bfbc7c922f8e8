"""Where a server listens, and whom it lets in."""

import ipaddress
import os
from collections.abc import Sequence
from typing import Literal, NamedTuple

from siftline.errors import SiftlineError
from siftline.serve.log import hide
from siftline.text import Skipped, read_text

Transport = Literal["stdio", "http"]
TOKEN_VARIABLE = "SIFTLINE_MCP_TOKEN"
_MAX_TOKEN_BYTES = 4096


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Endpoint(NamedTuple):
    transport: Transport = "stdio"
    host: str = "127.0.0.1"
    port: int = 8000
    token_file: str | None = None
    allowed_hosts: Sequence[str] = ()
    allowed_origins: Sequence[str] = ()
    proxy_authenticates: bool = False

    def token(self) -> str | None:
        """The bearer token that clients must send. Only loopback or a proxy's back end may go without."""
        token = bearer_token(self.token_file)
        if not (token or self.proxy_authenticates or is_loopback(self.host)):
            raise SiftlineError(
                "invalid_config",
                f"{self.host} is open to other machines and no token is set; set {TOKEN_VARIABLE}, "
                "give --token-file, or give --proxy-authenticates if a proxy checks every client",
            )
        return token


def bearer_token(file: str | None) -> str | None:
    """The token in a file, or else in the environment."""
    try:
        text = read_text(os.path.expanduser(file), limit=_MAX_TOKEN_BYTES) if file else None
    except Skipped as error:
        raise SiftlineError("invalid_config", f"the token file: {error.message}") from None
    token = (os.environ.get(TOKEN_VARIABLE, "") if text is None else text).strip()
    if (file and not token) or not all("!" <= character <= "~" for character in token):
        raise SiftlineError("invalid_config", "the bearer token must be one word of printable ASCII")
    hide(token)
    return token or None
