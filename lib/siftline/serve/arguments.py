"""The tools' arguments. Each class is both the check and the schema that clients are shown."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from siftline.serve.answers import read_cursor

ID_PATTERN = "[a-zA-Z0-9._-]+"
ALL_REPOSITORIES = "*"


def _check_cursor(cursor: str | None) -> str | None:
    read_cursor(cursor)
    return cursor


_Id = Annotated[str, Field(min_length=1, max_length=64)]
_Path = Annotated[
    str | None, Field(max_length=4096, description="A directory or file, from the repository root")
]
_Glob = Annotated[
    str | None,
    Field(max_length=256, description="One glob, from the repository root: *.py, src/**/*.{ts,tsx}, !tests"),
]
_Type = Annotated[
    str | None, Field(max_length=64, description="A ripgrep file type: py, js, ts, go, rust...")
]
_Cursor = Annotated[
    str | None,
    Field(max_length=8192, description="next_cursor from the same call's last answer"),
    AfterValidator(_check_cursor),
]
_Budget = Annotated[int, Field(ge=200, le=50_000, description="The most tokens in the answer")]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _OfOne(Arguments):
    repository: _Id = Field(description="An id from list_repositories")


class _OfSeveral(Arguments):
    repository: _Id = Field(description=f"An id from list_repositories, or {ALL_REPOSITORIES} for all")
    more_repositories: list[_Id] | None = Field(None, max_length=100, description="Further ids to include")


class SearchCode(_OfSeveral):
    pattern: str = Field(min_length=1, max_length=1024, description="A regular expression, as in ripgrep")
    path: _Path = None
    glob: _Glob = None
    type: _Type = None
    case_sensitive: bool = False
    output_mode: Literal["content", "files_with_matches", "count"] = "content"
    context_before: int = Field(0, ge=0, le=20)
    context_after: int = Field(0, ge=0, le=20)
    max_results: int = Field(50, ge=1, le=500, description="Lines in content mode, otherwise files")
    include_symbol: bool = Field(False, description="Add the function or class around each line")
    cursor: _Cursor = None


class ListFiles(_OfSeveral):
    pattern: str = Field(min_length=1, max_length=256, description="A glob, from the repository root")
    path: _Path = None
    max_results: int = Field(100, ge=1, le=500)
    cursor: _Cursor = None


class ListTree(_OfOne):
    path: _Path = None
    max_depth: int = Field(2, ge=1, le=5, description="1 shows the direct children")
    show_files: bool = True
    max_entries: int = Field(200, ge=1, le=1000)


class ReadFile(_OfOne):
    file_path: str = Field(min_length=1, max_length=4096, description="From the repository root")
    start_line: int = Field(1, ge=1)
    num_lines: int = Field(100, ge=1, le=2000)


class Outline(_OfOne):
    path: _Path = None
    glob: _Glob = None
    type: _Type = None
    budget: _Budget = 2000


class FindDefinition(Outline):
    name: str = Field(min_length=1, max_length=256, description="The exact name: boil, or Kettle.boil")
    max_results: int = Field(5, ge=1, le=50)


class AskCode(Outline):
    question: str = Field(min_length=1, max_length=1000, description="In plain words, in any language")
    max_results: int = Field(10, ge=1, le=50)
    budget: _Budget = 4000
