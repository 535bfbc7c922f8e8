"""Runs Git for a sync: with the secret in the environment only, and never past the sync's end."""

import os
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import BinaryIO, NamedTuple
from urllib.parse import unquote, urlsplit

from siftline.codesearch.config_files import Repository, Secret
from siftline.errors import SiftlineError
from siftline.serve.endpoint import TOKEN_VARIABLE, is_loopback
from siftline.serve.log import hide

_SHORTEST_TOKEN = 20
_USER_NAMES = {"bitbucket": "x-token-auth", "gitlab": "oauth2"}
_CREDENTIAL_HELPER = (
    '!f() { printf "username=%s\\npassword=%s\\n" "$SIFTLINE_GIT_USER" "$SIFTLINE_GIT_PASSWORD"; }; f'
)
_QUIET = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS": "false",
    "SSH_ASKPASS_REQUIRE": "force",
    "GCM_INTERACTIVE": "never",
}
_SETTINGS = [
    ("gc.autoDetach", "false"),
    ("maintenance.autoDetach", "false"),
    ("core.fsmonitor", ""),
    ("core.hooksPath", os.devnull),
    ("core.splitIndex", "false"),
    ("user.name", "codesearch-sync"),  # A stash needs an author.
    ("user.email", "codesearch-sync@localhost"),
]
# A Git hook that runs a sync has these set, for its own repository.
_ANOTHER_REPOSITORY = re.compile(
    r"GIT_(DIR|(IMPLICIT_)?WORK_TREE|(INDEX|SHALLOW|GRAFT)_FILE|COMMON_DIR|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES)"
    r"|QUARANTINE_PATH|NAMESPACE|PREFIX|CONFIG)"
)
# Leads Git's process group, and kills it when our end of its stdin closes, however we die.
_GUARD = "import os; os.read(0, 1); os.killpg(0, 9)"


class Remote(NamedTuple):
    url: str
    """With no credentials in it."""
    environment: dict[str, str]


def remote_of(repository: Repository, secret: Secret | None) -> Remote:
    url, settings = repository.remote, list(_SETTINGS)
    inherited = {name: value for name, value in os.environ.items() if not _ANOTHER_REPOSITORY.fullmatch(name)}
    environment = {"LC_ALL": "C.UTF-8", **inherited, **_QUIET}
    environment.pop(TOKEN_VARIABLE, None)
    if url.lower().startswith(("http://", "https://")):
        try:
            parts = urlsplit(url)
        except ValueError:
            raise SiftlineError("sync_failed", "the remote is not a valid URL") from None
        origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        url = origin + url[len(parts.scheme) + 3 + len(parts.netloc) :]
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        if secret and secret.auth_type == "token" and secret.token:
            user = secret.username or _USER_NAMES.get(repository.hosting, "x-access-token")
            password = secret.token
        if password:
            hide(password)
            exposed = parts.scheme == "http" and not is_loopback(parts.hostname or "")
            if exposed and not (secret and secret.allow_insecure_http):
                advice = "use https, or set allow_insecure_http = true in its secrets table"
                raise SiftlineError("sync_failed", f"a token is not sent over plain HTTP; {advice}")
            # The empty helper drops the account's own, which would store the token.
            settings += [("credential.helper", ""), (f"credential.{origin}.helper", _CREDENTIAL_HELPER)]
            environment |= {"SIFTLINE_GIT_USER": user, "SIFTLINE_GIT_PASSWORD": password}
        elif user:
            # A lone name is either a token, or the account that the user's own helper should look up.
            hide(user if len(user) >= _SHORTEST_TOKEN else None)
            settings.append((f"credential.{origin}.username", user))
            settings.append((f"credential.{origin}.helper", _CREDENTIAL_HELPER))
            environment |= {"SIFTLINE_GIT_USER": user, "SIFTLINE_GIT_PASSWORD": ""}
    elif os.path.exists(local := os.path.expanduser(url)):
        url = os.path.abspath(local)
    if secret and secret.auth_type == "ssh_key" and secret.ssh_key_path:
        key = os.path.abspath(os.path.expanduser(secret.ssh_key_path))
        hide(key)
        options = "-o IdentitiesOnly=yes -o StrictHostKeyChecking=accept-new -o BatchMode=yes"
        environment["GIT_SSH_COMMAND"] = f"ssh -i {shlex.quote(key)} {options}"
    count = environment.get("GIT_CONFIG_COUNT", "")
    for number, (name, value) in enumerate(settings, int(count) if count.isdecimal() else 0):
        environment[f"GIT_CONFIG_KEY_{number}"], environment[f"GIT_CONFIG_VALUE_{number}"] = name, value
        environment["GIT_CONFIG_COUNT"] = str(number + 1)
    return Remote(url, environment)


def _host_and_path(remote: str) -> tuple[str, str]:
    """A remote without its scheme, its credentials and its `.git`. A local one has no host."""
    if found := re.fullmatch(r"(?:\w+://(?:[^/]*@)?([^/]*)|(?:[^/]*@)?([^/:]+):)(.*)", remote, re.DOTALL):
        host, path = (found[1] or found[2] or "").lower(), found[3]
    else:
        host, path = "", remote
    path = path.lstrip("/") if host else os.path.realpath(os.path.expanduser(path))
    return host, path.rstrip("/").removesuffix(".git").rstrip("/")


def same_remote(one: str, other: str) -> bool:
    return bool(one) and _host_and_path(one) == _host_and_path(other)


def without_remote(message: str, remote: str) -> str:
    """An error as clients may see it: they are not told where a repository is fetched from."""
    host, path = _host_and_path(remote)
    names = [name for name in (remote, os.path.abspath(remote), path) if "/" in name or ":" in name]
    names += [host, host.rpartition(":")[0]]
    known = [re.escape(name) for name in sorted(filter(None, names), key=len, reverse=True)]
    pattern = rf"(?<![\w.-])(?:\w+://[^\s']+|(?:[\w.-]+@)?/?(?:{'|'.join(known)})(?:\.git)?(?![\w-]))"
    return re.sub(pattern, "<remote>", message, flags=re.IGNORECASE)


class GitRunner:
    """Git commands in one process group, which holds the sync's lock until the last of them is dead."""

    def __init__(self, environment: dict[str, str], lock: BinaryIO) -> None:
        self._environment = environment
        self._guard = subprocess.Popen(
            [sys.executable, "-IS", "-c", _GUARD],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
            pass_fds=[lock.fileno()],
        )

    def close(self) -> None:
        with suppress(OSError):
            os.killpg(self._guard.pid, signal.SIGKILL)
        self._guard.communicate()

    def list_remote(self, url: str) -> dict[str, str]:
        """The remote's branches and tags, by their full names, with their ids."""
        # With no repository named, Git would take settings from one that holds the working directory.
        lines = self.run("ls-remote", "--heads", "--tags", "--refs", "--", url, place={"GIT_DIR": os.devnull})
        return {ref: name for name, _, ref in (line.partition("\t") for line in lines.split("\n")) if ref}

    def run(self, *arguments: str, place: Mapping[str, str] = {}, stdin: str = "", seconds: int = 600) -> str:
        """`place` holds the variables that say which repository, work tree and index to use."""
        try:
            done = subprocess.run(
                ["git", *arguments],
                input=os.fsencode(stdin),
                capture_output=True,
                cwd=place.get("GIT_WORK_TREE"),
                env={**self._environment, **place},
                process_group=self._guard.pid,
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            raise SiftlineError("sync_failed", f"git {arguments[0]} took more than {seconds} s") from None
        if done.returncode:
            reason = " ".join(done.stderr[-65536:].decode(errors="replace").split())
            raise SiftlineError("sync_failed", f"git {arguments[0]} failed ({done.returncode}): {reason}")
        return os.fsdecode(done.stdout)
