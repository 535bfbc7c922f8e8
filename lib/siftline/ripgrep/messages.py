"""Runs a search with ripgrep's messages and exit status. When all is well, stderr stays empty."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any, cast

from siftline.console import Console
from siftline.display import ABOUT_IGNORE_FILES
from siftline.errors import SiftlineError
from siftline.records import Item, Record, batches
from siftline.render import Tally, render
from siftline.search import Search, find_for
from siftline.tree import Tree

_REFUSALS = {
    "invalid_color": ("", "error parsing flag --colors: "),
    "invalid_glob": ("invalid glob ", "error parsing glob "),
    "invalid_pattern": ("invalid ", "regex parse error: "),
    "unknown_type": ("unknown file type ", "unrecognized file type: "),
}
"""Our opening words and ripgrep's. Without the latter, Claude Code tells its model that nothing matched."""
_FAILURES = frozenset(
    {
        "decode_error",
        "directory_not_readable",
        "file_not_readable",
        "max_line_chars_exceeded",
        "preprocessor_failed",
        "regex_timeout",
        "symlink_broken",
        "symlink_loop",
    }
)
"""Beside the errors, the diagnostics which mean that something ripgrep would search was not searched."""
_NOTHING_SEARCHED = "No files were searched, which means ripgrep probably applied a filter you didn't expect."


def run(search: Search, tree: Tree, console: Console) -> int:
    """Gives 0 if there is a hit and 1 if not, but 2 if anything failed, unless a quiet search had a hit."""
    tally = Tally()
    messages = _Messages(console, search.messages)
    try:
        with closing(find_for(console, search, tree)) as records:
            console.write_pieces(render(messages.watch(records), search.style, tally), search.buffering)
    except SiftlineError as error:
        if error.code not in _REFUSALS:
            raise
        message = error.message
        if error.details.get("needs") == "pcre":
            message = "the pattern needs PCRE2's syntax, as look-around and back-references do; add -P"
        ours, theirs = _REFUSALS[error.code]
        raise SiftlineError(error.code, theirs + message.removeprefix(ours)) from None
    if messages.walked_nothing and not search.paths and search.kind == "pattern":
        messages.failed = True
        if search.messages:
            console.say(_NOTHING_SEARCHED)
            console.write_error(b"Running with --debug will show why files are being skipped.\n")
    # ripgrep does not list a binary file as one without a match, but its status counts it as one.
    found = tally.found or (search.query.without_match and messages.met_binary)
    if found and (search.style.quiet or not messages.failed):
        return 0
    return 2 if messages.failed else 1


class _Messages:
    def __init__(self, console: Console, enabled: bool) -> None:
        self._console, self._enabled = console, enabled
        self.failed = False
        self.walked_nothing = self.met_binary = False

    def watch(self, source: Iterable[Item]) -> Iterator[Item]:
        for item in batches(source):
            if isinstance(item, dict):
                if item["type"] == "diagnostic":
                    self._report(item)
                elif item["type"] == "summary" and item.get("stage") == "walk":
                    self.walked_nothing = not cast(dict[str, Any], item)["files"]
            yield item

    def _report(self, record: Record) -> None:
        is_failure = record["severity"] == "error" or record["code"] in _FAILURES
        self.failed |= is_failure
        self.met_binary |= record["code"] == "binary_file_skipped"
        if self._enabled and (is_failure or record["code"] in ABOUT_IGNORE_FILES):
            number = record.get("details", {}).get("errno")
            cause = f"{os.strerror(number)} (os error {number})" if number else record["message"]
            self._console.say(f"{record['path']}: {cause}" if "path" in record else cause)
