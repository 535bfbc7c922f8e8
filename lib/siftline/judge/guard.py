"""Which files must not be sent to a remote judge.

This catches the obvious. It is not a secret scanner: an ordinary file can hold a secret too.
"""

import os
import re
from contextlib import suppress
from fnmatch import translate
from functools import cache

from siftline.records import Record, diagnostic
from siftline.text import Skipped, open_regular

CREDENTIAL_DIRS = (".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".password-store", ".secrets")
_NAMES = """
    .env .env.* .env-* .env_* *.env .envrc .dev.vars .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .htpasswd
    .git-credentials .dockercfg .s3cfg .boto .vault-token kubeconfig *.kubeconfig id_rsa* id_dsa* id_ecdsa*
    id_ed25519* *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx *.tfvars *.tfstate *.tfstate.*
    credentials .credentials* *credentials.json credentials.toml credentials.y*ml credentials.ini auth.json
    secret.json secret.y*ml secrets secrets.json secrets.toml secrets.y*ml secrets.ini secrets.txt
    client_secret*.json service-account*.json service_account*.json
"""
_TEMPLATES = (".example", ".sample", ".template")
_PATHS = ("/.git/config", "/.config/gh/hosts.yml")
_HEAD_BYTES = 8192

# A header with a body after it, so that code which only names the header is still searched.
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:\s|\\[rn]){1,80}"
    r"(?:[A-Za-z0-9+/]{40}|Proc-Type:|Version:|Comment:)"
)


def held_back(path: str, root: str = "") -> Record | None:
    """The diagnostic for a file that is a symbolic link or holds credentials."""
    place = os.path.join(root, path)
    if os.path.islink(place):
        return diagnostic("warning", "symlink_held_back", "a symbolic link; name its target instead", path)
    named = is_credential_path(path) or is_credential_path(os.path.realpath(place))
    return credential(path) if named or _starts_with_key(place) else None


def credential(path: str | None) -> Record:
    return diagnostic("warning", "credential_held_back", "looks like credentials, so it is not judged", path)


def is_credential_path(path: str) -> bool:
    path = "/" + path.lower()
    *folders, name = path.split("/")
    return (
        path.endswith(_PATHS)
        or any(folder in CREDENTIAL_DIRS for folder in folders)
        or (bool(_credential_names().match(name)) and not name.endswith(_TEMPLATES))
    )


@cache
def _credential_names() -> re.Pattern[str]:
    return re.compile("|".join(map(translate, _NAMES.split())))


def _starts_with_key(place: str) -> bool:
    with suppress(OSError, Skipped), open_regular(place) as file:
        return bool(re.search(_PRIVATE_KEY, file.read(_HEAD_BYTES).decode("latin-1")))
    return False
