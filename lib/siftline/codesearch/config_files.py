"""What the three TOML files may hold, and how one is read. No message quotes a value: it may be a secret."""

import difflib
import re
import tomllib
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from siftline.errors import SiftlineError
from siftline.links.hosts import Hosting
from siftline.serve.answer_settings import ANSWER_BYTES, MAX_ANSWER_BYTES, MIN_ANSWER_BYTES, AnswerStyle
from siftline.serve.endpoint import Transport
from siftline.text import Skipped, codec_for, codec_name, read_bytes

MAX_FILE_BYTES = 4 << 20
MAX_KEY_PARTS = 32
# tomllib takes time and memory that grow with the square of a dotted key's length.
_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_LONG_KEY = re.compile(rf"(?m)(?:^|[{{,])[ \t\[]*+(?:{_PART}[ \t]*+\.[ \t]*+){{{MAX_KEY_PARTS}}}")


def config_error(message: str) -> SiftlineError:
    return SiftlineError("invalid_config", message)


def _rule(pattern: str, rule: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(rule)
        return value

    return AfterValidator(check)


def _check_encodings(rules: dict[str, str]) -> dict[str, str]:
    from siftline.walk.filters import PathFilter

    try:
        PathFilter(list(rules))
        return {glob: codec_name(encoding) for glob, encoding in rules.items()}
    except SiftlineError as error:
        raise ValueError(error.message) from None


def _check_depth(depth: object) -> object:
    if depth != "all" and (type(depth) is not int or not 1 <= depth <= 10**9):
        raise ValueError('must be a number of commits, from 1 up, or "all"')
    return depth


Line = Annotated[str, _rule(r"[^\x00-\x1f\x7f]+", "must not be empty or hold a control character")]
_Path = Annotated[str, _rule(r"[^\x00-\x1f]*", "must not hold a control character")]
_Id = Annotated[
    str,
    _rule(r"[A-Za-z0-9._-]{1,64}", "must be 1 to 64 letters, digits, dots, underscores or hyphens"),
    _rule(
        r"(?i)(?!(\.\.?|\.git|\.siftline|\.serve\.pid(\.tmp)?)\Z).*", "is a name that the workspace reserves"
    ),
]
_Branch = Annotated[Line, _rule(r"(?!-|.*(\.\.|@\{))[^ ~^:?*\[\\]+", "is not a valid branch name")]
_Prefix = Annotated[
    Line,
    _rule(r"(?!/|(.*/)?\.\.(/|\Z)).*", "must be relative to the repository's root, with no `..`"),
    _rule(r"[^\\]*", "must use / between directories"),
]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class Repository(_Table):
    id: _Id
    remote: Line = Field(repr=False)
    branch: _Branch
    hosting: Hosting
    hosting_base_url: Line
    branches: list[Annotated[Line, _rule(r"[^ ~^:\\]+", "is not a name of a branch or tag, or a glob")]] = []
    history_depth: Annotated[int | Literal["all"], BeforeValidator(_check_depth)] = 1
    refresh_interval_seconds: int = Field(900, ge=60, le=10**9)
    exclude_paths: list[_Prefix] = []
    description: str | None = Field(None, max_length=8192)
    encodings: Annotated[dict[Line, Line], AfterValidator(_check_encodings)] = {}


class ReposFile(_Table):
    workspace_root: _Path | None = None
    secrets: _Path | None = None
    repository: list[Repository] = Field(min_length=1)

    @model_validator(mode="after")
    def _ids_differ(self) -> Self:
        seen = set()
        for repository in self.repository:
            if repository.id.lower() in seen:
                raise ValueError(f"duplicate id {repository.id}; ids must differ in more than letter case")
            seen.add(repository.id.lower())
        return self


class Secret(_Table):
    auth_type: Literal["token", "ssh_key", "none"]
    token: Line | None = Field(None, repr=False)
    ssh_key_path: Line | None = Field(None, repr=False)
    username: Line | None = None
    allow_insecure_http: bool = False

    @model_validator(mode="after")
    def _keys_fit_type(self) -> Self:
        for auth_type, key in (("token", "token"), ("ssh_key", "ssh_key_path")):
            if self.auth_type == auth_type and not getattr(self, key):
                raise ValueError(f"auth_type {auth_type} needs the key {key}")
            if self.auth_type == "none" and getattr(self, key):
                raise ValueError(f"auth_type none takes no {key}")
        return self


class SecretsFile(_Table):
    model_config = ConfigDict(extra="allow")
    secrets: dict[str, Secret] = {}


class ServerFile(_Table):
    transport: Transport = "stdio"
    host: Line = "127.0.0.1"
    port: int = Field(default=8000, ge=1, le=65535)
    enable_scheduler: bool = False
    enable_ask: bool = False
    answers: AnswerStyle = "json"
    max_answer_bytes: int = Field(default=ANSWER_BYTES, ge=MIN_ANSWER_BYTES, le=MAX_ANSWER_BYTES)
    serve_credentials: bool = False
    token_file: _Path | None = None
    allowed_hosts: list[Line] = []
    allowed_origins: list[Line] = []
    proxy_authenticates: bool = False


_File = TypeVar("_File", bound=_Table)
_KEYS = [key for table in (Repository, ReposFile, Secret, ServerFile) for key in table.model_fields]


def read_file(path: str, kind: type[_File]) -> _File:
    try:
        data = read_bytes(path, MAX_FILE_BYTES)
        text = data.decode(codec_for(data))
        if _LONG_KEY.search(text):
            raise config_error(f"{path}: a key has more than {MAX_KEY_PARTS} dotted parts")
        return kind.model_validate(tomllib.loads(text))
    except Skipped as error:
        cause = error.message
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        cause = f"line {line} is not UTF-8; save the file as UTF-8"
    except ValidationError as error:
        cause = "; ".join(map(_explain, error.errors(include_input=False)[:5]))
    except RecursionError:
        cause = "arrays or tables are nested too deeply"
    except ValueError as error:
        cause = f"not valid TOML: {error}"
    raise config_error(f"{path}: {cause}")


def _explain(fault: Any) -> str:
    where = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])[1:]
    cause = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "missing":
        cause = "this key is required"
    elif fault["type"] == "extra_forbidden":
        key = str(fault["loc"][-1])
        close = difflib.get_close_matches(key.lower(), _KEYS, 1)
        hint = " in this table" if key in _KEYS else f" (did you mean {close[0]}?)" if close else ""
        if key in ("workspace_root", "secrets"):
            hint += "; it goes at the top of the catalogue, before the first table"
        elif where == "server":
            hint = "; write the settings with no table around them"
        cause = f"unknown key{hint}"
    elif fault["type"] == "list_type" and where == "repository":
        cause = "write [[repository]], with two pairs of brackets"
    return f"{where}: {cause}" if where else str(cause)
