"""The JSON Schemas of the tools' arguments, and those of their answers in the JSON style."""

import re
from collections.abc import Collection
from typing import Any

from siftline.serve.protocol.arguments import ID_PATTERN, Arguments

Schema = dict[str, Any]
_TEXT, _NUMBER, _FLAG = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
_MAYBE_TEXT = {"type": ["string", "null"]}
_TEXTS = {"type": "array", "items": _TEXT}
_MEANINGS = {
    "repository": "An id from list_repositories, or * for all",
    "more_repositories": "Further ids to include",
    "revision": "A branch, tag or commit",
    "path": "A directory or file, from the repository root",
    "file_path": "From the repository root",
    "glob": "One glob, from the repository root: *.py, src/**/*.{ts,tsx}, !tests",
    "type": "A ripgrep file type: py, js, ts, go, rust...",
    "include_symbol": "Add the function or class around each line",
    "max_depth": "1 shows the direct children",
    "budget": "The most tokens in an answer that is text",
    "cursor": "next_cursor from the same call's last answer",
}


def full_schema(arguments: type[Arguments], ids: Collection[str]) -> Schema:
    """With every bound, default and meaning."""
    schema = arguments.model_json_schema()
    properties = schema["properties"]
    del schema["title"]
    for name, part in properties.items():
        del part["title"]
        if name in _MEANINGS:
            part["description"] = _MEANINGS[name]
    # A working tree's id is its folder's name, whatever that holds.
    if "repository" in properties and all(re.fullmatch(ID_PATTERN, id) for id in ids):
        properties["repository"]["pattern"] = rf"^({ID_PATTERN}|\*)$"
    return schema


def brief_schema(arguments: type[Arguments], ids: Collection[str], defaults: dict[str, int]) -> Schema:
    """As little as a model needs, since it pays for this in every turn. An error gives any other bound."""
    full = arguments.model_json_schema()
    properties = {}
    for name, part in full["properties"].items():
        kind = part.get("anyOf", [part])[0]
        brief = {key: kind[key] for key in ("type", "enum", "items", "maximum") if key in kind}
        if default := defaults.get(name, part.get("default")):
            brief["default"] = default
        properties[name] = brief | {"items": _TEXT} if "items" in brief else brief
    required = full.get("required", [])
    if len(ids) == 1:
        properties.pop("more_repositories", None)
        required = [name for name in required if name != "repository"]
    return {"type": "object", "properties": properties, **({"required": required} if required else {})}


def _object(optional: Schema | None = None, /, **required: Schema) -> Schema:
    return {"type": "object", "properties": required | (optional or {}), "required": list(required)}


def _rows(*keys: str) -> Schema:
    """Clients check each item against its schema, and typed keys would cost them more than the search."""
    return {"type": "array", "items": {"required": ["repository", "file_path", *keys, "git_url"]}}


_EXTRAS = {"commit": _MAYBE_TEXT, "commits": {"type": "object"}, "notices": _TEXTS}
_PAGE = {**_EXTRAS, "truncated": _FLAG, "next_cursor": _TEXT}
_STATUS = _object(
    repository=_TEXT,
    state={"enum": ["uninitialized", "ready", "failed"]},
    **dict.fromkeys(("last_sync_at", "last_outcome", "last_error", "last_commit"), _MAYBE_TEXT),
)
_ENTRY = _object(
    id=_TEXT,
    **dict.fromkeys(("branch", "hosting", "hosting_base_url"), _MAYBE_TEXT),
    exclude_paths=_TEXTS,
    refresh_interval_seconds=_NUMBER,
    description=_MAYBE_TEXT,
    status=_STATUS,
)

MATCHES = {
    **_object(_PAGE, truncated=_FLAG),
    "anyOf": [
        _object(
            matches=_rows("line_number", "line_content", "context_before", "context_after"),
            total_matches=_NUMBER,
        ),
        _object(files=_rows()),
        _object(files=_rows("match_count")),
    ],
}
FILES = _object(_PAGE, files=_rows("last_modified"), truncated=_FLAG)
TREE = _object(_EXTRAS, repository=_TEXT, root_path=_TEXT, tree=_TEXT, truncated=_FLAG, entry_count=_NUMBER)
REPOSITORIES = _object(_PAGE, repositories={"type": "array", "items": _ENTRY})
LINES = _object(
    {
        **_EXTRAS,
        "truncated": _FLAG,
        "clipped_lines": {"type": "array", "items": _NUMBER},
        "more_ranges": _rows("start_line", "end_line", "content"),
    },
    **dict.fromkeys(("repository", "file_path", "content"), _TEXT),
    **dict.fromkeys(("start_line", "end_line", "total_lines"), _NUMBER),
    git_url=_MAYBE_TEXT,
)
TEXT = _object(_EXTRAS, repository=_TEXT, total=_NUMBER, text=_TEXT)
REFERENCES = _object(
    _PAGE, references=_rows("line_number", "line_content", "role", "sure"), total=_NUMBER, truncated=_FLAG
)
CHANGES = _object(_PAGE, changes=_rows("commit", "date", "subject", "line_content"), truncated=_FLAG)
