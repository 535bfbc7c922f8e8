"""Checks a request, in the same order as the original miku-grep, and fills in its defaults."""

from collections.abc import Collection
from typing import Any

from siftline.errors import SiftlineError
from siftline.miku.safety import check_regex
from siftline.miku.utf16 import length

Json = dict[str, Any]
IGNORE_FILES = (".gitignore", ".ignore", ".git/info/exclude")
TARGETS = {"filepath": "file", "directory": "dir", "content": "content"}
"""What the match stage calls each."""

_EXCLUDES = {
    "excludeFileNamePatterns": "*.class *.jar *.zip *.png *.jpg *.jpeg *.gif *.pdf .classpath .project",
    "excludeDirNamePatterns": (
        ".git .svn node_modules target build dist .gradle .idea .vscode .settings vendor"
    ),
}
# The least value, the default, the greatest, and the code for one above that.
_SEARCH_LIMITS = {
    "maxDepth": (0, 20, 50, "max_depth_too_large"),
    "maxFileBytes": (0, 10 << 20, 100 << 20, "max_file_bytes_too_large"),
    "maxLineChars": (1, 1_000_000, 10_000_000, "max_line_chars_too_large"),
    "maxFilesVisited": (1, 100_000, 1_000_000, "max_files_visited_too_large"),
    "maxDirectoriesVisited": (1, 10_000, 100_000, "max_directories_visited_too_large"),
}
_OUTPUT_LIMITS = {
    "maxMatches": (1, 200, 10_000, "max_matches_too_large"),
    "maxMatchesPerFile": (1, 20, 1000, "max_matches_per_file_too_large"),
    "maxLineLength": (1, 240, 4000, "max_line_length_too_large"),
    "maxSnippetsPerFile": (1, 3, 100, "max_snippets_per_file_too_large"),
}
_CONTEXT = (0, 0, 20, "context_lines_too_large")
_SIDES = ("contextLinesBefore", "contextLinesAfter")
_ENCODINGS = ("utf-8", "shift_jis")
_PATTERN_KEYS = ("pathPattern", "fileNamePattern")
_SECTIONS = {
    "query": ("type", "text", "case"),
    "search": ("targets", "recursive", *_SEARCH_LIMITS, "includeFileNamePatterns", *_EXCLUDES),
    "output": ("mode", "sort", *_OUTPUT_LIMITS, "includeReadfileRequestHints", "contextLines", *_SIDES),
    "encoding": ("preset", "default", "rules", "onDecodeError"),
    "ignore": ("mode", "sources", "useGlobalGitignore"),
}
_MAX_REGEX_UNITS = 1000
_MAX_INTEGER = 2**53 - 1


class _Section:
    """An object of the request. For most fields, null selects the default."""

    def __init__(self, name: str, fields: Json) -> None:
        self.name = name
        self.fields = fields

    def error(self, code: str, key: str, expected: str) -> SiftlineError:
        field = f"{self.name}.{key}" if self.name else key
        return SiftlineError(code, f"{field} must be {expected}")

    def get(self, key: str, default: object) -> Any:
        return default if self.fields.get(key) is None else self.fields[key]

    def check_keys(self, known: Collection[str]) -> None:
        for key in self.fields:
            if key not in known:
                message = f"{self.name or 'the request'} has no field {key!r}; it has {', '.join(known)}"
                raise SiftlineError("unknown_field", message)

    def section(self, key: str) -> "_Section":
        if not isinstance(fields := self.get(key, {}), dict):
            raise self.error("invalid_request", key, "an object")
        return _Section(key, fields)

    def choice(self, key: str, values: tuple[str, ...], code: str, *, required: bool = False) -> str:
        """The first value is the default."""
        value = self.get(key, None if required else values[0])
        if value not in values:
            raise self.error(code, key, " or ".join(values))
        return str(value)

    def flag(self, key: str, default: bool) -> bool:
        if not isinstance(value := self.get(key, default), bool):
            raise self.error("invalid_request", key, "true or false")
        return value

    def integer(
        self, key: str, limits: tuple[int, int | None, int, str], code: str = "invalid_request"
    ) -> int:
        least, default, most, too_large = limits
        value = self.get(key, default)
        if type(value) not in (int, float) or not least <= value <= _MAX_INTEGER or value != int(value):
            raise self.error(code, key, f"an integer from {least} to {most}")
        if value > most:
            raise self.error(too_large, key, f"at most {most}")
        return int(value)

    def strings(self, key: str, value: object, code: str) -> list[str]:
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise self.error(code, key, "a list of strings")
        return value

    def subset(
        self, key: str, values: list[str], known: tuple[str, ...], unknown: str, repeated: str
    ) -> None:
        if not set(values) <= set(known):
            raise self.error(unknown, key, f"made of {', '.join(known)}")
        if len(set(values)) < len(values):
            raise self.error(repeated, key, "free of repeats")


def effective_request(request: object) -> Json:
    """The request with every default filled in. Raises `SiftlineError` with miku-grep's code."""
    if not isinstance(request, dict):
        raise SiftlineError("invalid_request", "the request must be a JSON object")
    top = _Section("", request)
    top.check_keys(("version", "root", "detectGitRoot", "mode", *_SECTIONS))
    for name, keys in _SECTIONS.items():
        if isinstance(request.get(name), dict):
            top.section(name).check_keys(keys)
    if request.get("version") != 1 or request["version"] is True:
        raise top.error("invalid_version", "version", "1")
    if not isinstance(root := request.get("root"), str) or not root:
        raise top.error("invalid_request", "root", "a non-empty string")
    effective: Json = {"requestedRoot": root, "root": root, "detectGitRoot": top.flag("detectGitRoot", False)}
    mode = effective["mode"] = top.choice("mode", ("search", "listFiles"), "invalid_mode")
    if mode == "search" or "query" in request:
        if not isinstance(request.get("query"), dict):
            raise top.error("invalid_request", "query", "an object with type and text")
        effective["query"] = _query(top.section("query"), mode)
    search, output, encoding, ignore = map(top.section, ("search", "output", "encoding", "ignore"))
    return effective | {
        "search": _search(search, mode == "search" and effective["query"]["type"] == "glob"),
        "output": _output(output),
        "encoding": _encoding(encoding),
        "ignore": _ignore(ignore),
    }


def _query(query: _Section, mode: str) -> Json:
    kind = query.choice("type", ("literal", "regex", "glob"), "invalid_query_type", required=True)
    if not isinstance(text := query.fields.get("text"), str):
        raise query.error("invalid_request", "text", "a string")
    if not text:
        raise query.error("empty_query", "text", "non-empty")
    case = query.choice("case", ("sensitive", "insensitive"), "invalid_query_case")
    if mode == "listFiles" and kind != "glob":
        raise query.error("invalid_query_type", "type", "glob when mode is listFiles")
    if kind == "regex":
        if length(text) > _MAX_REGEX_UNITS:
            raise query.error("regex_too_large", "text", f"at most {_MAX_REGEX_UNITS} characters")
        check_regex(text, case)
    return {"type": kind, "text": text, "case": case}


def _search(search: _Section, paths_only: bool) -> Json:
    targets = search.strings("targets", search.get("targets", ["content"]), "invalid_search_targets")
    if not targets:
        raise search.error("invalid_search_targets", "targets", "non-empty")
    search.subset("targets", targets, tuple(TARGETS), "invalid_search_target", "duplicate_search_target")
    if paths_only and "content" in targets:
        raise search.error("invalid_search_target", "targets", "filepath or directory for a glob query")
    effective: Json = {"targets": targets, "recursive": search.flag("recursive", True)}
    effective |= {key: search.integer(key, limits) for key, limits in _SEARCH_LIMITS.items()}
    if not effective["recursive"]:
        effective["maxDepth"] = 0
    lists = {"includeFileNamePatterns": search.get("includeFileNamePatterns", [])}
    lists |= {key: search.fields.get(key, default.split()) for key, default in _EXCLUDES.items()}
    return effective | {key: search.strings(key, value, "invalid_request") for key, value in lists.items()}


def _output(output: _Section) -> Json:
    effective: Json = {
        "mode": output.choice("mode", ("summary", "detail", "agent"), "invalid_output_mode"),
        "sort": output.choice("sort", ("path", "relevance"), "invalid_output_sort"),
    }
    hints = output.flag("includeReadfileRequestHints", False)
    code = "invalid_context_lines"
    given = [key for key in ("contextLines", *_SIDES) if key in output.fields]
    if given and effective["mode"] != "detail":
        raise output.error(code, given[0], "left out unless output.mode is detail")
    if "contextLines" in given and len(given) > 1:
        raise output.error(code, given[1], "left out when contextLines is given")
    effective |= {key: output.integer(key, limits) for key, limits in _OUTPUT_LIMITS.items()}
    effective["includeReadfileRequestHints"] = hints
    for side in _SIDES:
        if "contextLines" in given:  # It has no default, so null is refused.
            effective[side] = output.integer("contextLines", (0, None, *_CONTEXT[2:]), code)
        else:
            effective[side] = output.integer(side, _CONTEXT, code)
    return effective


def _encoding(encoding: _Section) -> Json:
    preset = encoding.fields.get("preset")
    if preset is not None:
        encoding.choice("preset", ("japanese-legacy",), "invalid_encoding_preset")
    default = encoding.choice("default", _ENCODINGS, "invalid_encoding")
    on_error = encoding.choice("onDecodeError", ("skip",), "invalid_request")
    if not isinstance(rules := encoding.get("rules", []), list):
        raise encoding.error("invalid_encoding_rule", "rules", "a list")
    for at, fields in enumerate(rules):
        if not isinstance(fields, dict):
            raise encoding.error("invalid_encoding_rule", f"rules[{at}]", "an object")
        rule = _Section(f"encoding.rules[{at}]", fields)
        rule.choice("encoding", _ENCODINGS, "invalid_encoding_rule", required=True)
        patterns = [fields[key] for key in _PATTERN_KEYS if key in fields]
        if not any(patterns) or not all(isinstance(pattern, str) for pattern in patterns):
            raise rule.error("invalid_encoding_rule", " or ".join(_PATTERN_KEYS), "a non-empty string")
        rule.check_keys((*_PATTERN_KEYS, "encoding"))
    rules = [{key: rule[key] for key in (*_PATTERN_KEYS, "encoding") if key in rule} for rule in rules]
    return {"preset": preset, "default": default, "rules": rules, "onDecodeError": on_error}


def _ignore(ignore: _Section) -> Json:
    mode = ignore.choice("mode", ("auto", "none"), "invalid_ignore_mode")
    for key in ("sources", "useGlobalGitignore"):
        if mode == "none" and key in ignore.fields:
            raise ignore.error("invalid_ignore_sources", key, "left out when ignore.mode is none")
    default = list(IGNORE_FILES) if mode == "auto" else []
    sources = ignore.strings("sources", ignore.get("sources", default), "invalid_ignore_sources")
    ignore.subset("sources", sources, IGNORE_FILES, "invalid_ignore_source", "invalid_ignore_sources")
    if ignore.get("useGlobalGitignore", False) is not False:
        raise ignore.error("invalid_ignore_global", "useGlobalGitignore", "false")
    return {"mode": mode, "sources": sources, "useGlobalGitignore": False, "loadedSources": []}
