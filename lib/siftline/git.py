"""Questions to Git about a working tree."""

import os

from siftline.errors import SiftlineError


def find_root(path: str) -> str | None:
    """The nearest directory at or above an absolute path that holds a `.git`."""
    while not os.path.exists(os.path.join(path, ".git")):
        path, name = os.path.split(path)
        if not name:
            return None
    return path


def git(directory: str, *arguments: str) -> bytes:
    """What a local Git command prints. It never prompts, and writes nothing in the repository."""
    import subprocess

    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", directory, *arguments]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except OSError as error:
        raise SiftlineError("git_failed", f"cannot run git: {error.strerror}; install Git") from None
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise SiftlineError("git_failed", f"git {arguments[0]} failed in {directory}: {reason}")
    return done.stdout


def git_paths(directory: str, *arguments: str) -> list[str]:
    """The paths that a Git command with `-z` prints."""
    return os.fsdecode(git(directory, *arguments)).split("\0")[:-1]


def excludes_file(directory: str) -> str | None:
    """The account's own ignore file, which need not exist. None outside a repository."""
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    default = os.path.join(config, "git", "ignore")
    if not (root := find_root(directory)):
        return None
    try:
        return os.path.join(root, git_paths(root, "config", "-z", "--path", "--get", "core.excludesFile")[0])
    except SiftlineError:  # It is not set.
        return default
