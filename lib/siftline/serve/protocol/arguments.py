"""The tools' arguments. Each class is both the check and the schema that clients are shown."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from siftline.serve.tools.read_file import RANGE

ID_PATTERN = "[a-zA-Z0-9._-]+"


def _as_text(value: object) -> object:
    """Models often send a cursor that looks like a number as one."""
    return str(value) if type(value) is int else value


_Id = Annotated[str, Field(min_length=1, max_length=64)]
_Pattern = Annotated[str, Field(min_length=1, max_length=1024)]
_Name = Annotated[str, Field(min_length=1, max_length=256)]
_Cursor = Annotated[Annotated[str, Field(max_length=8192)] | None, BeforeValidator(_as_text)]
_Budget = Annotated[int, Field(ge=200, le=50_000)]
_Range = Annotated[str, Field(max_length=4200, pattern=RANGE)]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {
            key: value for key, value in given.items() if value is not None or key not in cls.model_fields
        }


class ListRepositories(Arguments):
    cursor: _Cursor = None


class _OfRepository(Arguments):
    repository: _Id
    revision: str | None = Field(None, max_length=256)


class _OfPath(_OfRepository):
    path: str | None = Field(None, max_length=4096)


class _OfFiles(_OfPath):
    glob: str | None = Field(None, max_length=256)
    type: str | None = Field(None, max_length=64)


class SearchCode(_OfFiles):
    pattern: _Pattern
    literal: bool = False
    multiline: bool = False
    case_sensitive: bool = False
    output_mode: Literal["content", "files_with_matches", "count"] = "content"
    context_before: int = Field(0, ge=0, le=20)
    context_after: int = Field(0, ge=0, le=20)
    include_symbol: bool | None = None
    max_results: int = Field(50, ge=1, le=500)
    budget: _Budget = 2000
    cursor: _Cursor = None
    more_repositories: list[_Id] | None = Field(None, max_length=100)


class ListFiles(_OfPath):
    pattern: _Name
    max_results: int = Field(100, ge=1, le=500)
    cursor: _Cursor = None
    more_repositories: list[_Id] | None = Field(None, max_length=100)


class ListTree(_OfPath):
    max_depth: int = Field(2, ge=1, le=5)
    show_files: bool = True
    max_entries: int = Field(200, ge=1, le=1000)


class ReadFile(_OfRepository):
    file_path: str | None = Field(None, min_length=1, max_length=4096)
    start_line: int = Field(1, ge=1)
    num_lines: int = Field(100, ge=1, le=2000)
    ranges: list[_Range] | None = Field(None, max_length=50)
    symbol: str | None = Field(None, max_length=256)

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.file_path or self.symbol or self.ranges):
            raise ValueError("give file_path, ranges or symbol")
        if not self.file_path and not all(":" in each for each in self.ranges or ()):
            raise ValueError("give file_path, or put a path in each of the ranges, as in src/a.py:10-40")
        return self


class Outline(_OfFiles):
    budget: _Budget = 2000


class FindDefinition(Outline):
    name: str = Field(min_length=1, max_length=4200)
    max_results: int = Field(5, ge=1, le=50)


class FindReferences(Outline):
    name: _Name
    cursor: _Cursor = None


class SearchHistory(Outline):
    pattern: _Pattern
    literal: bool = False
    case_sensitive: bool = False
    messages: bool = False
    cursor: _Cursor = None


class AskCode(_OfFiles):
    question: str = Field(min_length=1, max_length=100_000)
    max_results: int = Field(10, ge=1, le=50)
    budget: _Budget = 4000
