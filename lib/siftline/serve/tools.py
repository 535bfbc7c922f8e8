"""The tools as a model meets them: names, descriptions, schemas and time limits."""

import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from siftline.serve import arguments, browse, search, symbols
from siftline.serve.answers import Answer

Schema = dict[str, Any]
_TEXT, _NUMBER, _FLAG = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
_MAYBE_TEXT = {"type": ["string", "null"]}
_TEXTS = {"type": "array", "items": _TEXT}


class Tool(NamedTuple):
    name: str
    function: Callable[..., Answer] | None
    """What a worker runs. `list_repositories` needs none."""
    seconds: int
    arguments: type[arguments.Arguments]
    description: str
    output_schema: Schema
    uses_models: bool = False
    tally: Callable[..., object] | None = None
    """A first step that free workers share. `function` gets their results, or with none takes it itself."""

    def input_schema(self, ids: Collection[str]) -> Schema:
        schema = self.arguments.model_json_schema()
        properties = schema["properties"]
        for part in (schema, *properties.values()):
            del part["title"]
        # A working tree's id is its folder's name, whatever that holds.
        if "repository" in properties and all(re.fullmatch(arguments.ID_PATTERN, id) for id in ids):
            star = r"|\*" if "more_repositories" in properties else ""
            properties["repository"]["pattern"] = f"^({arguments.ID_PATTERN}{star})$"
        return schema


def _object(optional: Schema | None = None, /, **required: Schema) -> Schema:
    return {"type": "object", "properties": required | (optional or {}), "required": list(required)}


def _rows(*keys: str) -> Schema:
    """Clients check each item against its schema, and typed keys would cost them more than the search."""
    return {"type": "array", "items": {"required": ["repository", "file_path", *keys, "git_url"]}}


_EXTRAS = {"commit": _MAYBE_TEXT, "notices": _TEXTS}
_PAGE = {**_EXTRAS, "commits": {"type": "object"}, "next_cursor": _TEXT}
_MATCHES = _rows("line_number", "line_content", "context_before", "context_after")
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
_WITHIN_BUDGET = _object(_EXTRAS, repository=_TEXT, total=_NUMBER, text=_TEXT)

_TOOLS = [
    Tool(
        "search_code",
        search.search_code,
        10,
        arguments.SearchCode,
        "Search the text of files with a regular expression, a line at a time. Use it when you know a word, "
        "name or message that the code contains. The syntax is ripgrep's: escape ( [ { . to mean them "
        "literally; there is no look-around or back-reference. Case is ignored unless case_sensitive is set. "
        "output_mode content gives the matching lines in path order, with an exact total_matches; "
        "files_with_matches gives only paths, and count gives occurrences per file, most first: start with "
        "these for a common word. Narrow with path, glob and type. When truncated is true, pass next_cursor "
        "as cursor. notices says what was not searched. Cite git_url.",
        {
            **_object(_PAGE, truncated=_FLAG),
            "anyOf": [
                _object(matches=_MATCHES, total_matches=_NUMBER),
                _object(files=_rows()),
                _object(files=_rows("match_count")),
            ],
        },
        tally=search.tally,
    ),
    Tool(
        "list_files",
        browse.list_files,
        5,
        arguments.ListFiles,
        "Find files by name with a glob, such as *.toml, **/test_*.py or src/**/*.{ts,tsx}. A glob with no "
        "slash matches a name at any depth; one with a slash starts at the repository root. The newest come "
        "first, then by path. In a synced repository last_modified is the commit time of the last change "
        "that the server has seen, so after a first clone all files have the same; in a working tree it is "
        "the time of the last write. To search inside files, use search_code.",
        _object(_PAGE, files=_rows("last_modified"), truncated=_FLAG),
    ),
    Tool(
        "list_tree",
        browse.list_tree,
        5,
        arguments.ListTree,
        "Draw a directory as a tree. Use it first in a repository that you do not know, then again with path "
        "to go deeper. show_files false gives only directories. When there are more than max_entries, the "
        "shallow levels are filled first and truncated is true.",
        _object(_EXTRAS, repository=_TEXT, root_path=_TEXT, tree=_TEXT, truncated=_FLAG, entry_count=_NUMBER),
    ),
    Tool(
        "list_repositories",
        None,
        1,
        arguments.Arguments,
        "List the repositories that the other tools can read, with each one's id, description, branch and "
        "sync status. Call it when you do not know which id to pass, or after REPO_NOT_READY.",
        _object(repositories={"type": "array", "items": _ENTRY}),
    ),
    Tool(
        "read_file",
        browse.read_file,
        3,
        arguments.ReadFile,
        "Read a range of a text file's lines, each with its number. Use it after a search, with start_line a "
        "little above the hit, and ask only for the lines that you need; total_lines says how many there "
        "are. git_url links to the range. Binary files and files over 10 MiB are refused.",
        _object(
            {**_EXTRAS, "truncated": _FLAG, "clipped_lines": {"type": "array", "items": _NUMBER}},
            **dict.fromkeys(("repository", "file_path", "content"), _TEXT),
            **dict.fromkeys(("start_line", "end_line", "total_lines"), _NUMBER),
            git_url=_MAYBE_TEXT,
        ),
    ),
    Tool(
        "find_definition",
        symbols.find_definition,
        10,
        arguments.FindDefinition,
        "Get the whole definition of a function, method, class, type or constant by its exact name, in one "
        "call instead of a search and a read. Qualify a common name with its owner, as in Kettle.boil. text "
        "is Markdown with paths, line numbers and links, best first and within the budget. To find where a "
        "name is used, call search_code.",
        _WITHIN_BUDGET,
    ),
    Tool(
        "outline",
        symbols.outline,
        10,
        arguments.Outline,
        "List the signatures of the classes and functions in a file or directory, with their line ranges, "
        "and the headings of Markdown. Use it to learn what a file holds before you read part of it. Inner "
        "symbols are dropped first to fit the budget, and the last line says what was left out.",
        _WITHIN_BUDGET,
    ),
    Tool(
        "ask_code",
        symbols.ask_code,
        25,
        arguments.AskCode,
        "Find code by what it does, when you do not know its names: 'where do we retry failed uploads?'. A "
        "small model on the server picks the best functions; text is Markdown with paths, line numbers and "
        "links, best first and within the budget. It reads only a shortlist, so it cannot prove that "
        "something is absent. When you know a name, find_definition or search_code is faster and exact.",
        _WITHIN_BUDGET,
        uses_models=True,
    ),
]


def tools(ask: bool) -> list[Tool]:
    return [tool for tool in _TOOLS if ask or not tool.uses_models]


def instructions(ids: Collection[str], names: Collection[str]) -> str:
    served = f" ({', '.join(ids)})" if len(ids) <= 10 else ""
    by_meaning = ", ask_code when you know only what the code does" if "ask_code" in names else ""
    return (
        f"Read-only search of source code. Choose a repository{served} with list_repositories, and get your "
        "bearings with list_tree or outline. Then use search_code for text, find_definition for a name"
        f"{by_meaning}, and list_files for file names. Read the lines that matter with read_file. Cite code "
        "by its git_url, which is pinned to a commit; it is null for a file that the Git host does not have."
    )
