"""From a remote's URL to its site on the web. Where the address cannot be known, there is none."""

import glob
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from urllib.parse import quote, urlsplit

from siftline.links.hosts import HOSTINGS, Site

_KIND_BY_WORD = {
    "github": "github",
    "ghe": "github",
    "gitlab": "gitlab",
    "bitbucket": "bitbucket",
    "gitea": "gitea",
    "codeberg": "gitea",
    "forgejo": "gitea",
}
# `ssh.github.com`, and aliases such as `github.com-work` or `work.github.com`, reach a public host.
_PUBLIC = re.compile(r"(?:[\w-]+\.)?(github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)(?:[-_][\w-]+)?")
_AZURE_SSH = re.compile(r"ssh\.dev\.azure\.com|vs-ssh\.visualstudio\.com")
_NO_LINE_LINKS = re.compile(r"\.wiki\Z|\.git/wiki\Z|/snippets/(\d+|[^/]+/[^/]+/[^/]+)\Z")
_BITBUCKET_SERVER_PORT = 7999
_MAX_INCLUDE_DEPTH = 4


def site_of(remote: str, hosting: str | None = None) -> Site | None:
    """The site behind a remote's URL, without its credentials. The host's name tells which kind it is."""
    if "://" not in remote:
        remote = re.sub(r"\A([^/:]+):/?", r"ssh://\1/", remote)
    try:
        parts = urlsplit(remote)
        port = parts.port
    except ValueError:
        return None
    host, path = parts.hostname or "", parts.path.rstrip("/").removesuffix(".git")
    is_web = parts.scheme in ("http", "https")
    if not is_web:
        host = _ssh_host(host)
    if not host or parts.scheme == "file" or host.startswith("gist.") or _NO_LINE_LINKS.search(path):
        return None
    if is_web:
        origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    elif _AZURE_SSH.match(host) and (found := re.fullmatch(r"/v3/([^/]+/[^/]+)/([^/]+)", path)):
        origin, path = "https://dev.azure.com", f"/{found[1]}/_git/{found[2]}"
    elif public := _PUBLIC.fullmatch(host):
        host = public[1]
        origin = f"https://{host}"
    elif "." in host:
        origin = f"https://{host}"
    else:
        return None  # An alias that only SSH can look up.
    hosting = hosting or _kind(host, port, path)
    if hosting not in HOSTINGS or not (page := _page(hosting, host, path, is_web)):
        return None
    return Site(hosting, quote(origin + page, safe="/:%[]", errors="surrogateescape"))


def _kind(host: str, port: int | None, path: str) -> str:
    if "/_git/" in path:
        return "azure"
    if port == _BITBUCKET_SERVER_PORT:
        return "bitbucket"
    return next((_KIND_BY_WORD[word] for word in re.split("[.-]", host) if word in _KIND_BY_WORD), "")


def _page(hosting: str, host: str, path: str, is_web: bool) -> str | None:
    """The path of a repository's page, from the path that it is cloned by."""
    if hosting == "github":
        return path if path.count("/") == 2 and not path.startswith("/gist/") else None
    if hosting != "bitbucket" or host.removeprefix("www.") == "bitbucket.org":
        return path
    # Bitbucket Server and Data Center.
    if re.search(r"/(projects|users)/[^/]+/repos/[^/]+\Z", path):
        return path
    found = re.fullmatch(r"(.*)/scm/([^/]+)/([^/]+)" if is_web else r"()/([^/]+)/([^/]+)", path)
    if not found:
        return None
    context, project, name = found.groups()
    owner = f"users/{project[1:]}" if project.startswith("~") else f"projects/{project.upper()}"
    return f"{context}/{owner}/repos/{name}"


def _ssh_host(alias: str) -> str:
    """The host that the account's SSH settings give a name. `ssh -G` would run their `Match exec` lines."""
    applies = True
    for keyword, values in _ssh_settings(os.path.expanduser("~/.ssh/config")):
        if keyword == "host":
            matching = [value for value in values if fnmatchcase(alias, value.lower().removeprefix("!"))]
            applies = bool(matching) and not any(value.startswith("!") for value in matching)
        elif keyword == "match":
            applies = False
        elif keyword == "hostname" and applies:
            host = values[0].lower().replace("%h", alias)
            is_address = re.fullmatch(r"[\d.]+|.*:.*|localhost", host)
            return alias if is_address else host
    return alias


def _ssh_settings(path: str, depth: int = 0) -> Iterator[tuple[str, list[str]]]:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            lines = file.readlines()
    except OSError:
        return
    for line in lines:
        keyword, *values = re.findall(r'[^\s="]+', line.partition("#")[0]) or [""]
        if keyword.lower() == "include" and depth < _MAX_INCLUDE_DEPTH:
            for value in values:
                pattern = os.path.join(os.path.expanduser("~/.ssh"), os.path.expanduser(value))
                for included in sorted(glob.glob(pattern)):
                    yield from _ssh_settings(included, depth + 1)
        elif values:
            yield keyword.lower(), values
