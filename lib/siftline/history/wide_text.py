"""The changed lines of a file in UTF-16 or UTF-32, which Git cannot split into lines."""

import os
import re
from collections.abc import Iterator

from siftline.git import Git
from siftline.history.changes import Change
from siftline.text import MAX_WHOLE_FILE, codec_for, split_lines
from siftline.tree.blobs import read_blobs

_DIFF = (
    "--no-index",
    "--text",
    "--no-color",
    "--unified=0",
    "--inter-hunk-context=0",
    "--diff-algorithm=myers",
)
_HUNK = re.compile(rb"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")

ChangedLine = tuple[Change, int, str]


def wide_changes(git: Git, commit: str, path: str, encoding: str) -> Iterator[ChangedLine] | None:
    """None unless the file is in such an encoding before or after the commit. `path` starts at the top."""
    entry, *_ = git.fields("diff-tree", "-r", "-z", "--root", "--no-commit-id", commit, "--", path)
    contents = read_blobs(git, entry.split()[2:4], MAX_WHOLE_FILE)
    sides = [content if isinstance(content, bytes) else b"" for content in contents]
    if not any(codec_for(side, encoding).startswith(("utf-16", "utf-32")) for side in sides):
        return None
    old, new = (split_lines(side.decode(codec_for(side, encoding), "replace")) for side in sides)
    return _changed_lines(git, old, new)


def _changed_lines(git: Git, old: list[str], new: list[str]) -> Iterator[ChangedLine]:
    for hunk in _HUNK.finditer(_patch(git, old, new)):
        old_start, removed, new_start, added = map(int, hunk.groups(b"1"))
        yield from (("removed", line, old[line - 1]) for line in range(old_start, old_start + removed))
        yield from (("added", line, new[line - 1]) for line in range(new_start, new_start + added))


def _patch(git: Git, old: list[str], new: list[str]) -> bytes:
    """Git compares copies in UTF-8, since difflib takes minutes on a long file with many changes."""
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        paths = [os.path.join(folder, name) for name in ("old", "new")]
        for path, lines in zip(paths, (old, new), strict=True):
            with open(path, "w", encoding="utf-8") as file:
                file.writelines(line + "\n" for line in lines)
        with git.start("diff", *_DIFF, "--", *paths) as process:
            patch = process.output.read()
            if not patch:  # Otherwise its status is 1, which says only that the files differ.
                process.finish()
    return patch
