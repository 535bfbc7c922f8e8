"""The tools as a model meets them: their descriptions, and the check of a call's arguments."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from pydantic import ValidationError

from siftline.errors import SiftlineError
from siftline.serve.answer_settings import Settings
from siftline.serve.protocol import arguments, schemas
from siftline.serve.runtime.calls import ALL_REPOSITORIES, Task
from siftline.serve.tools.ask_code import ask_code
from siftline.serve.tools.find_definition import find_definition
from siftline.serve.tools.find_references import find_references
from siftline.serve.tools.list_files import list_files
from siftline.serve.tools.list_repositories import list_repositories
from siftline.serve.tools.list_tree import list_tree
from siftline.serve.tools.outline_code import outline
from siftline.serve.tools.read_file import read_file
from siftline.serve.tools.search_code import search_code
from siftline.serve.tools.search_history import search_history


class Tool(NamedTuple):
    task: Task
    arguments: type[arguments.Arguments]
    output_schema: schemas.Schema
    description: str
    about_json: str = ""
    """What the description adds when answers are JSON."""
    compact_defaults: tuple[tuple[str, int], ...] = ()
    """The defaults that differ when answers are compact."""


_TOOLS = [
    Tool(
        Task(search_code, 10),
        arguments.SearchCode,
        schemas.MATCHES,
        "Search file contents with a ripgrep regex, or with plain text if literal. Case is ignored by "
        "default. Narrow with path, glob (*.py, src/**, !tests) and type (py, ts, go). Ignored and "
        "credential files are never searched. budget is in tokens; pass cursor to go on.",
        "There is no look-around or back-reference. output_mode content gives the matching lines in path "
        "order, with an exact total_matches; files_with_matches gives only paths, and count gives "
        "occurrences per file, most first: start with these for a common word. When truncated is true, pass "
        "next_cursor as cursor. notices says what was not searched. Cite git_url.",
        compact_defaults=(("max_results", 500),),
    ),
    Tool(
        Task(list_files, 5, needs="times"),
        arguments.ListFiles,
        schemas.FILES,
        "Find files by a glob, such as *.toml or src/**/test_*.py. The newest come first.",
        "A glob with no slash matches a name at any depth; one with a slash starts at the repository root. "
        "In a synced repository last_modified is the commit time of the last change that the server has "
        "seen, so after a first clone all files have the same; in a working tree it is the time of the last "
        "write.",
    ),
    Tool(
        Task(list_tree, 5),
        arguments.ListTree,
        schemas.TREE,
        "Draw a directory as a tree, two levels deep by default.",
        "When there are more than max_entries, the shallow levels are filled first and truncated is true.",
    ),
    Tool(
        Task(list_repositories, 1, runs_in="server"),
        arguments.ListRepositories,
        schemas.REPOSITORIES,
        "List the repositories, with their ids and status.",
        "Call it when you do not know which id to pass, or after REPO_NOT_READY.",
    ),
    Tool(
        Task(read_file, 3),
        arguments.ReadFile,
        schemas.LINES,
        "Read numbered lines: 100 from start_line, or several ranges (src/a.py:10-40), or a whole symbol by "
        "name (Kettle.boil).",
        "total_lines says how many the file has, and git_url links to the range. Ranges after the first are "
        "in more_ranges. Binary files and files over 10 MiB are refused.",
    ),
    Tool(
        Task(find_definition, 10),
        arguments.FindDefinition,
        schemas.TEXT,
        "Get the whole definition of a function, type or constant by its exact name (boil or Kettle.boil), "
        "or the one around a hit (src/a.py:12), in place of a read.",
        "text is Markdown with paths, line numbers and links, best first and within the budget.",
    ),
    Tool(
        Task(outline, 25),
        arguments.Outline,
        schemas.TEXT,
        "List the signatures and line ranges in a file or directory. With no path, a map of the repository.",
        "Inner symbols are dropped first to fit the budget, and the last line says what was left out.",
    ),
    Tool(
        Task(find_references, 25),
        arguments.FindReferences,
        schemas.REFERENCES,
        "List the callers and other uses of a name (boil or Kettle.boil), each with its role and enclosing "
        "symbol, sure ones first. Comments and strings are left out.",
    ),
    Tool(
        Task(search_history, 25, needs="history"),
        arguments.SearchHistory,
        schemas.CHANGES,
        "Find when and why lines were added or removed, newest first. revision may be a range (v1..main). "
        "messages searches commit messages instead.",
    ),
    Tool(
        Task(
            ask_code, 25, runs_in="model", if_too_slow="the files read so far are stored, so a retry goes on"
        ),
        arguments.AskCode,
        schemas.TEXT,
        "Find code by what it does, from a question or a whole bug report. It ranks, and cannot prove that "
        "something is absent.",
        "text is Markdown with paths, line numbers and links, best first and within the budget. When you "
        "know a name, find_definition or search_code is faster and exact.",
    ),
]


class Catalog:
    """The tools of one server."""

    def __init__(self, ids: Collection[str], settings: Settings) -> None:
        self._ids = ids
        self._compact = settings.answers == "compact"
        offered = (tool for tool in _TOOLS if settings.enable_ask or tool.task.runs_in != "model")
        self.tools = {tool.task.name: tool for tool in offered}

    def describe(self, tool: Tool) -> dict[str, Any]:
        """The fields of a tool's entry in `tools/list`."""
        if self._compact:
            schema = schemas.brief_schema(tool.arguments, self._ids, dict(tool.compact_defaults))
            return {"description": tool.description, "input_schema": schema}
        return {
            "description": f"{tool.description} {tool.about_json}".strip(),
            "input_schema": schemas.full_schema(tool.arguments, self._ids),
            "output_schema": tool.output_schema,
        }

    def instructions(self) -> str:
        served = f" ({', '.join(self._ids)})" if len(self._ids) <= 10 else ""
        choice = f" Pass a repository{served}, or * for all." if len(self._ids) > 1 else ""
        by_meaning = ", ask_code when you know only what the code does" if "ask_code" in self.tools else ""
        citing = (
            "Cite code by filling in an answer's link."
            if self._compact
            else "Cite code by its git_url, which is null for a file that the Git host does not have."
        )
        return (
            f"Read-only search of source code.{choice} Get your bearings with outline or list_tree. Use "
            f"search_code for text, find_definition for a name, find_references for its uses{by_meaning}, "
            f"and read_file for the lines that matter. revision reads a branch, tag or commit. {citing}"
        )

    def check(self, name: str, given: dict[str, Any]) -> tuple[Task, dict[str, Any]]:
        """What to run, and all its arguments. Raises `SiftlineError` with the code `invalid_arguments`."""
        if not (tool := self.tools.get(name)):
            message = f"Unknown tool: {name[:100]}; the tools are {', '.join(self.tools)}"
            raise SiftlineError("invalid_arguments", message)
        defaults: dict[str, Any] = dict(tool.compact_defaults if self._compact else ())
        if len(self._ids) == 1 and "repository" in tool.arguments.model_fields:
            (defaults["repository"],) = self._ids
        given = given | {key: value for key, value in defaults.items() if given.get(key) is None}
        try:
            checked = tool.arguments.model_validate(given).model_dump()
        except ValidationError as error:
            faults = [self._explain(tool, fault) for fault in error.errors(include_input=False)[:8]]
            raise _invalid(name, "; ".join(faults)) from None
        id = checked.get("repository", ALL_REPOSITORIES)
        if not (id in self._ids or id == ALL_REPOSITORIES or re.fullmatch(arguments.ID_PATTERN, id)):
            rule = "must be an id from list_repositories, of letters, digits, dots, underscores and hyphens"
            raise _invalid(name, f"repository: {rule}")
        return tool.task, checked

    def _explain(self, tool: Tool, fault: Any) -> str:
        cause: str = fault["msg"].removeprefix("Value error, ")
        if not fault["loc"]:
            return cause
        name = str(fault["loc"][0])[:100]
        properties = tool.arguments.model_json_schema()["properties"]
        if name not in properties:
            return f"{name}: unknown argument; the arguments are {', '.join(properties)}"
        if "maximum" in (bounds := properties[name]):
            cause += f" (allowed: {bounds['minimum']} to {bounds['maximum']})"
        elif name == "repository" and len(self._ids) <= 10:
            cause += f" (allowed: {', '.join(self._ids)}, {ALL_REPOSITORIES})"
        elif name == "ranges":
            cause = "must be a list of up to 50 ranges such as 10-40 or src/a.py:10-40"
        return f"{name}: {cause}"


def _invalid(tool: str, cause: str) -> SiftlineError:
    return SiftlineError("invalid_arguments", f"Invalid arguments for {tool}: {cause}")
