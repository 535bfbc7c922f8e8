"""Runs a search with ripgrep's messages and exit status. When all is well, stderr stays empty."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing

from siftline.console import Console
from siftline.display import ABOUT_IGNORE_FILES
from siftline.errors import SiftlineError
from siftline.records import Item, batches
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
_FAILURES = (
    *("decode_error", "directory_not_readable", "file_not_readable", "max_line_chars_exceeded"),
    *("preprocessor_failed", "regex_timeout", "symlink_broken", "symlink_loop"),
)
"""Beside the errors, the diagnostics which mean that something ripgrep would search was not searched."""
_NOTHING_SEARCHED = "No files were searched, which means ripgrep probably applied a filter you didn't expect."


def run(search: Search, tree: Tree, console: Console) -> int:
    """Gives 0 if there is a hit and 1 if not, but 2 if anything failed, unless a quiet search had a hit."""
    tally = Tally()
    codes: set[str] = set()
    try:
        with closing(find_for(console, search, tree)) as records:
            items = _reported(records, codes, console if search.messages else None)
            console.write_pieces(render(items, search.style, tally), search.buffering)
    except SiftlineError as error:
        if error.code not in _REFUSALS:
            raise
        message = error.message
        if error.details.get("needs") == "pcre":
            message = "the pattern needs PCRE2's syntax, as look-around and back-references do; add -P"
        ours, theirs = _REFUSALS[error.code]
        raise SiftlineError(error.code, theirs + message.removeprefix(ours)) from None
    failed = bool(tally.error or codes.intersection(_FAILURES))
    walked = tally.summaries.get("walk")
    if walked is not None and not walked["files"] and not search.paths and search.kind == "pattern":
        failed = True
        if search.messages:
            console.say(_NOTHING_SEARCHED)
            console.write_error(b"Running with --debug will show why files are being skipped.\n")
    # ripgrep does not list a binary file as one without a match, but its status counts it as one.
    found = tally.found or (search.query.without_match and "binary_file_skipped" in codes)
    if found and (search.style.quiet or not failed):
        return 0
    return 2 if failed else 1


def _reported(source: Iterable[Item], codes: set[str], console: Console | None) -> Iterator[Item]:
    """The same records. The code of each diagnostic goes into `codes`, and each failure to the console."""
    for item in batches(source):
        if isinstance(item, dict) and item["type"] == "diagnostic":
            codes.add(code := item["code"])
            if console and (item["severity"] == "error" or code in _FAILURES or code in ABOUT_IGNORE_FILES):
                number = item.get("details", {}).get("errno")
                cause = f"{os.strerror(number)} (os error {number})" if number else item["message"]
                console.say(f"{item['path']}: {cause}" if "path" in item else cause)
        yield item
