"""Whether a sync may rewrite what it finds at a repository's place in the workspace.

It may if a sync made the clone, or if that is a clone of the configured remote with nothing local in it.
"""

import filecmp
import os
from collections.abc import Iterator
from contextlib import suppress

from siftline.codesearch.remote import GitRunner, same_remote
from siftline.codesearch.workspace import Clone
from siftline.errors import SiftlineError
from siftline.walk.revisions import index_entries

_MARKER = "siftline-clone"


def mark_as_ours(git_dir: str) -> None:
    with open(os.path.join(git_dir, _MARKER), "w", encoding="ascii") as file:
        file.write("codesearch-sync manages this clone, and resets it to its remote.\n")


def refusal(clone: Clone, reason: str, code: str = "sync_failed") -> SiftlineError:
    name = clone.repository.id
    message = f"{name} exists in the workspace and {reason}, so nothing was changed; move it away"
    return SiftlineError(code, message)


def check_replaceable(clone: Clone, fresh: str | None = None) -> None:
    """For a place with no repository. It must be empty, or be the remains of a clone that equal `fresh`."""
    place = clone.checkout()
    if not os.path.lexists(place) or (os.path.isdir(place) and not os.listdir(place)):
        return
    if not os.path.isdir(clone.git_dir) or os.path.islink(place):
        raise refusal(clone, "is not a clone")
    for folder, dirs, files in os.walk(place) if fresh else ():
        for name in files + [name for name in dirs if os.path.islink(os.path.join(folder, name))]:
            path = os.path.join(folder, name)
            copy = os.path.join(fresh or "", os.path.relpath(path, place))
            if not (os.path.isfile(path) and os.path.isfile(copy) and filecmp.cmp(path, copy, shallow=False)):
                raise refusal(clone, "is not a clone")


def take_over(clone: Clone, runner: GitRunner, url: str) -> None:
    """Raises, with the code `foreign_clone` if it is of another remote, unless the clone may be rewritten."""
    if os.path.exists(os.path.join(clone.git_dir, _MARKER)):
        return
    if not _is_in_status_file(clone):
        try:
            origin = clone.git.answer("config", "--local", "--get", "remote.origin.url")
        except SiftlineError:
            raise refusal(clone, "is not a repository that Git can read") from None
        if not same_remote(origin, url):
            raise refusal(clone, "is not a clone of the configured remote", "foreign_clone")
        if local := next(_local_work(clone, runner, url), None):
            raise refusal(clone, f"has {local}")
    mark_as_ours(clone.git_dir)


def _is_in_status_file(clone: Clone) -> bool:
    """A status file can vouch for a clone with no marker: it names the commit that a sync fetched there."""
    commit = clone.stored().commit
    return commit in clone.git.shallow_commits() and not os.path.islink(clone.checkout())


def _local_work(clone: Clone, runner: GitRunner, url: str) -> Iterator[str]:
    """Whatever the remote could not give back."""
    git = clone.git
    if not os.path.isdir(clone.git_dir) or git.text("worktree", "list", "--porcelain").count("\nworktree "):
        yield "linked working trees"
    if git.text("remote") != "origin":
        yield "other remotes"
    refs = clone.refs()
    tags = [ref for ref in refs if ref.startswith("refs/tags/")]
    theirs = runner.list_remote(url) if tags else {}
    for ref in refs:
        name = ref.removeprefix("refs/heads/")
        is_followed = name == clone.repository.branch or f"refs/remotes/origin/{name}" in refs
        if not is_followed and not ref.startswith("refs/remotes/origin/") and theirs.get(ref) != refs[ref]:
            yield f"the local ref {ref}"
    pushed = "--remotes=origin", "--tags", *git.shallow_commits()
    if git.text("rev-list", "-1", "--all", "--reflog", "--not", *pushed, "--"):
        yield "commits that were never pushed"
    if _has_edits(clone, runner):
        yield "edited or untracked files"


def _has_edits(clone: Clone, runner: GitRunner) -> bool:
    """A missing file is no edit: a checkout that was cut off looks like that."""
    git = clone.git
    head = git.commit_at("HEAD")
    staged = (
        ("diff-index", "--cached", "--name-only", "--diff-filter=d", head, "--") if head else ("ls-files",)
    )
    if git.run(*staged):
        return True
    submodules = index_entries(git)[1]
    if any(os.path.lexists(os.path.join(clone.checkout(), path, ".git")) for path in submodules):
        return True
    # An index of our own, since the clone's may be missing, or may have been told to overlook edits.
    index = clone.own("check.index")
    place = {"GIT_DIR": clone.git_dir, "GIT_WORK_TREE": clone.checkout(), "GIT_INDEX_FILE": index}
    try:
        runner.run("read-tree", head or "--empty", place=place)
        entries = runner.run("status", "--porcelain", "--ignored", "--untracked-files=normal", place=place)
    finally:
        for path in (index, index + ".lock"):
            with suppress(FileNotFoundError):
                os.remove(path)
    return any(not line.startswith(" D") for line in entries.splitlines())
