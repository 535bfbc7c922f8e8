"""Diagnostics in miku-grep's shape."""

from siftline.miku.request import Json
from siftline.miku.utf16 import order

_LIMITS = {
    "maxMatches": ("max_matches", "matches"),
    "maxMatchesPerFile": ("max_matches_per_file", "matches in a file"),
    "maxSnippetsPerFile": ("max_snippets_per_file", "snippets in a file"),
    "maxFilesVisited": ("max_files_visited", "files"),
    "maxDirectoriesVisited": ("max_directories_visited", "directories"),
}
TRUNCATING = {"max_line_chars_exceeded", "regex_timeout", *(code for code, _ in _LIMITS.values())}


def skipped(severity: str, code: str, message: str, where: Json, **rest: object) -> Json:
    return {"severity": severity, "code": code, "message": message, **where, "skipped": True, **rest}


def limit_reached(field: str, settings: Json, file: str | None = None) -> Json:
    code, what = _LIMITS[field]
    message = f"there are more than {settings[field]} {what}; raise {field} or narrow the search"
    details = ({"file": file} if file else {}) | {field: settings[field]}
    return {"severity": "info", "code": code, "message": message, "details": details}


def in_order(notices: list[Json]) -> list[Json]:
    return sorted(
        notices, key=lambda n: (order(n.get("file") or n.get("path", "")), n.get("line", 0), n["code"])
    )
