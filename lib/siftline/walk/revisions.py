"""`--tracked` and `--changed`: the files that Git names."""

from siftline.errors import SiftlineError
from siftline.git import git, git_paths


def named_by_git(directory: str, tracked: bool, changed: str | None) -> set[str]:
    """The files, and the directories above them, relative to `directory`."""
    if changed is None:
        paths = git_paths(directory, "ls-files", "-z", "--recurse-submodules")
    else:
        git(directory, "rev-parse", "--git-dir")
        try:
            git(directory, "rev-parse", "--revs-only", "--end-of-options", changed, "--")
            paths = git_paths(
                directory, "diff", "--name-only", "-z", "--relative", "--end-of-options", changed, "--"
            )
        except SiftlineError:
            message = f"Git knows no revision {changed!r} in {directory}; try HEAD or a branch name"
            raise SiftlineError("unknown_revision", message) from None
        if not tracked:
            paths += git_paths(directory, "ls-files", "-z", "--others", "--exclude-standard")
    named = set()
    for path in paths:
        while path and path not in named:
            named.add(path)
            path = path.rpartition("/")[0]
    return named
