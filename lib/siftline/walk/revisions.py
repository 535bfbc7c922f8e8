"""`--tracked` and `--changed`: the files that Git names, in submodules too."""

import os
from collections.abc import Iterator
from itertools import chain

from siftline.errors import SiftlineError
from siftline.git import Git, git_directory, split_range

_SUBMODULE = "160000"


def named_by_git(directory: str, tracked: bool, changed: str | None) -> set[str]:
    """The files, and the directories above them, relative to `directory`."""
    git = Git.at(directory)
    prefix = git.prefix(directory)
    if changed is None:
        paths = _all_files(git, prefix, untracked=False)
    else:
        old, new = _compared(git, changed)
        paths = _changed_files(git, prefix, old, new, untracked=not tracked)
        if new and not tracked:  # Beside a range, edits count as untracked files do.
            paths = chain(paths, _differing_on_disk(git, prefix, git.resolve("HEAD", "tree")))
    named = set()
    for path in paths:
        path = path[len(prefix) :]
        while path and path not in named:
            named.add(path)
            path = path.rpartition("/")[0]
    return named


def _compared(git: Git, revision: str) -> tuple[str | None, str | None]:
    """The old and new sides, as `git diff` reads a revision. None is nothing, or the working tree."""
    if revision == "HEAD" and not git.commit_at("HEAD"):
        return None, None  # Before the first commit, every file is new.
    if not (sides := split_range(revision)):
        return git.resolve(revision, "tree"), None
    old, dots, new = git.resolve(sides[0]), sides[1], git.resolve(sides[2])
    if dots == "..." and not (old := git.answer("merge-base", old, new)):
        advice = "if the clone is shallow, `git fetch --unshallow` brings it"
        raise SiftlineError(
            "unknown_revision", f"the sides of {revision!r} have no common ancestor; {advice}"
        )
    return old, new


def _under(prefix: str) -> tuple[str, ...]:
    return ("--", prefix) if prefix else ("--",)


def _nested(git: Git, path: str) -> Git | None:
    """The repository at a path in another, if it is checked out."""
    top = os.path.join(git.top, path)
    return Git(top) if not os.path.islink(top) and git_directory(top) else None


def index_entries(git: Git, prefix: str = "") -> tuple[list[str], list[str]]:
    """The tracked files and the submodules."""
    files: list[str] = []
    submodules: list[str] = []
    for entry in git.fields("ls-files", "-z", "--stage", *_under(prefix)):
        (submodules if entry.startswith(_SUBMODULE) else files).append(entry.partition("\t")[2])
    return files, submodules


def _all_files(git: Git, prefix: str, *, untracked: bool) -> Iterator[str]:
    files, submodules = index_entries(git, prefix)
    yield from files
    for path in submodules:
        yield from _all_in_nested(git, path, untracked=untracked)
    if untracked:
        yield from _untracked_files(git, prefix)


def _all_in_nested(git: Git, path: str, *, untracked: bool) -> Iterator[str]:
    if nested := _nested(git, path):
        yield from (f"{path}/{name}" for name in _all_files(nested, "", untracked=untracked))


def _untracked_files(git: Git, prefix: str) -> Iterator[str]:
    for path in git.fields("ls-files", "-z", "--others", "--exclude-standard", *_under(prefix)):
        if path.endswith("/"):  # Git does not enter a repository that it does not track.
            yield from _all_in_nested(git, path[:-1], untracked=True)
        else:
            yield path


def _changed_files(
    git: Git, prefix: str, old: str | None, new: str | None, *, untracked: bool
) -> Iterator[str]:
    if old is None:
        yield from _all_files(git, prefix, untracked=untracked)
        return
    if new is None:
        yield from _differing_on_disk(git, prefix, old)
    else:
        yield from git.fields(
            "diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new, *_under(prefix)
        )
    if untracked:
        yield from _untracked_files(git, prefix)
    for path in index_entries(git, prefix)[1]:
        if nested := _nested(git, path):
            sides = [side and _submodule_commit(git, side, path, nested) for side in (old, new)]
            if new is None or sides[1]:
                yield from (
                    f"{path}/{name}" for name in _changed_files(nested, "", *sides, untracked=untracked)
                )


def _submodule_commit(git: Git, tree: str, path: str, submodule: Git) -> str | None:
    """The commit that a tree records for a submodule, if it has that submodule."""
    entry = git.text("ls-tree", tree, "--", path)
    if not entry.startswith(_SUBMODULE):
        return None
    commit = entry.split()[2]
    if not submodule.commit_at(commit):
        message = f"the submodule {submodule.top} lacks commit {commit[:12]}; run `git fetch` in it"
        raise SiftlineError("missing_objects", message)
    return commit


def _differing_on_disk(git: Git, prefix: str, tree: str) -> Iterator[str]:
    """`git diff` would rewrite the index to learn which files were only touched, so they are hashed here."""
    fields = git.fields("diff-index", "-z", "--raw", "--no-renames", tree, *_under(prefix))
    touched = {}
    for entry, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, _ = entry[1:].split()
        is_plain = old_mode == new_mode and new_mode.startswith("100")
        if is_plain and not new_blob.strip("0") and os.access(os.path.join(git.top, path), os.R_OK):
            touched[path] = old_blob
        else:
            yield path
    # A blob may have been stored with its line ends converted, or as it was.
    for conversion in ((), ("--no-filters",)):
        if touched:
            listed = b"".join(map(_quoted_line, touched))
            blobs = git.run("hash-object", *conversion, "--stdin-paths", stdin=listed).decode().split()
            pairs = zip(touched.items(), blobs, strict=True)
            touched = {path: old_blob for (path, old_blob), blob in pairs if blob != old_blob}
    yield from touched


def _quoted_line(path: str) -> bytes:
    """Git reads a line that starts with a quotation mark as a string of C."""
    escaped = os.fsencode(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
    return b'"%b"\n' % escaped
