"""The addresses that Git hosts give to a commit, and to a file's lines in it."""

import os
import re
from typing import Literal, NamedTuple, get_args
from urllib.parse import quote

Hosting = Literal["github", "gitlab", "bitbucket", "gitea", "azure"]
HOSTINGS: tuple[str, ...] = get_args(Hosting)


class _Layout(NamedTuple):
    """Templates for what follows a repository's address."""

    commit: str
    file: str
    line: str
    lines: str
    as_source: str = ""
    """Asks for a document's text, since its rendering has no line anchors."""


_AZURE_LINES = "&line={first}&lineEnd={after}&lineStartColumn=1&lineEndColumn=1&_a=contents"
_LAYOUTS = {
    "github": _Layout("/commit/", "/blob/{commit}/{path}", "#L{first}", "#L{first}-L{last}", "?plain=1"),
    "gitlab": _Layout("/-/commit/", "/-/blob/{commit}/{path}", "#L{first}", "#L{first}-{last}", "?plain=1"),
    "bitbucket": _Layout("/commits/", "/src/{commit}/{path}", "#lines-{first}", "#lines-{first}:{last}"),
    "gitea": _Layout(
        "/commit/", "/src/commit/{commit}/{path}", "#L{first}", "#L{first}-L{last}", "?display=source"
    ),
    "azure": _Layout("/commit/", "?path=/{path}&version=GC{commit}", _AZURE_LINES, _AZURE_LINES),
}
_BITBUCKET_SERVER = _Layout("/commits/", "/browse/{path}?at={commit}", "#{first}", "#{first}-{last}")
_BITBUCKET_SERVER_ADDRESS = re.compile(r"/(projects|users)/[^/]+/repos/[^/]+/*\Z")
_RENDERED = re.compile(
    r"\.(md|markdown|mdown|mkdn?|mdx|rmd|rst|adoc|asciidoc|org|textile|rdoc|pod|creole|(media)?wiki"
    r"|ipynb|csv|tsv|svg|geojson)\Z",
    re.IGNORECASE,
)


class Site(NamedTuple):
    """A repository on the web."""

    hosting: str
    base_url: str

    @property
    def _layout(self) -> _Layout:
        if self.hosting == "bitbucket" and _BITBUCKET_SERVER_ADDRESS.search(self.base_url):
            return _BITBUCKET_SERVER
        return _LAYOUTS[self.hosting]

    def url(self, commit: str, path: str, line: int | None = None, end_line: int | None = None) -> str:
        layout = self._layout
        url = self.base_url.rstrip("/") + layout.file.format(commit=commit, path=quote(os.fsencode(path)))
        if line is None:
            return url
        if _RENDERED.search(path):
            url += layout.as_source
        last = max(line, end_line or line)
        return url + (layout.lines if last > line else layout.line).format(
            first=line, last=last, after=last + 1
        )

    def commit_url(self, commit: str) -> str:
        return self.base_url.rstrip("/") + self._layout.commit + commit
