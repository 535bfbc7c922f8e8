"""The addresses that Git hosts give to a file's lines at one commit."""

import os
import re
from typing import Literal, NamedTuple
from urllib.parse import quote, urlsplit

Hosting = Literal["github", "gitlab", "bitbucket", "gitea"]


class _Layout(NamedTuple):
    route: str
    line: str
    range_end: str
    as_source: str


LAYOUTS: dict[str, _Layout] = {
    "github": _Layout("blob", "#L", "-L", "?plain=1"),
    "gitlab": _Layout("-/blob", "#L", "-", "?plain=1"),
    "bitbucket": _Layout("src", "#lines-", ":", ""),
    "gitea": _Layout("src/commit", "#L", "-L", "?display=source"),
}
_NAMES = {**{name: name for name in LAYOUTS}, "codeberg": "gitea", "forgejo": "gitea"}
# Hosts show these as documents, which have no line anchors.
_RENDERED = re.compile(
    r"\.(md|markdown|mdown|mkdn?|mdx|rmd|rst|adoc|asciidoc|org|textile|rdoc|pod|creole|(media)?wiki"
    r"|ipynb|csv|tsv|svg|geojson)\Z",
    re.IGNORECASE,
)


class Site(NamedTuple):
    """A repository on the web."""

    hosting: str
    base_url: str

    def url(self, commit: str, path: str, line: int | None = None, end_line: int | None = None) -> str:
        layout = LAYOUTS[self.hosting]
        url = f"{self.base_url.rstrip('/')}/{layout.route}/{commit}/{quote(os.fsencode(path))}"
        if line is None:
            return url
        url += f"{layout.as_source if _RENDERED.search(path) else ''}{layout.line}{line}"
        return f"{url}{layout.range_end}{end_line}" if end_line and end_line > line else url


def site_of(remote: str, hosting: str | None = None) -> Site | None:
    """The site behind a remote's URL, without its credentials. The host's name tells which kind it is."""
    if "://" not in remote:
        remote = re.sub(r"\A([^/:]+):/?", r"ssh://\1/", remote)
    try:
        parts = urlsplit(remote)
    except ValueError:
        return None
    name = parts.hostname or ""
    hosting = hosting or next((_NAMES[word] for word in re.split("[.-]", name) if word in _NAMES), None)
    if not name or hosting not in LAYOUTS:
        return None
    if parts.scheme in ("http", "https"):
        origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    else:
        # `ssh.github.com` and aliases such as `github.com-work` reach the public hosts over SSH.
        public = re.fullmatch(r"(?:(?:alt)?ssh\.)?(github\.com|gitlab\.com|bitbucket\.org)(?:-[\w-]+)?", name)
        origin = f"https://{public[1] if public else name}"
    path = parts.path.rstrip("/").removesuffix(".git")
    return Site(hosting, quote(origin + path, safe="/:%[]", errors="surrogateescape"))
