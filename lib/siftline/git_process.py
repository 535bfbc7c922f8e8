"""A running Git command: the environment that it gets, and the error that its failure becomes."""

import os
from typing import BinaryIO, Self

from siftline.errors import SiftlineError

# These say where Git's programs and the account's settings are. Every other `GIT_` variable is dropped.
_INHERITED = ("GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_ATTR_NOSYSTEM", "GIT_TEST_ASSUME_DIFFERENT_OWNER")
_VARIABLES = {
    "LC_ALL": "C",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",  # For a Git that is older than the variable above: no transport is allowed.
    "SIFTLINE_GIT_EMPTY": "",
    # A series of diffs takes a fifth less time if glibc does not hand memory back after each one.
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
}
_SIGKILL, _SIGPIPE = 9, 13  # POSIX's numbers. Importing `signal` would slow every start.


class GitProcess:
    """A running command. Leaving its `with` block ends it.

    It is spawned directly, since importing `subprocess` takes longer than most of these commands.
    """

    def __init__(self, top: str, name: str, command: list[str], stdin: bytes | int) -> None:
        self._top, self._name = top, name
        self._errors = _scratch_file()
        reader, writer = os.pipe()
        self.output = open(reader, "rb")  # noqa: SIM115
        self._pid: int | None = None
        try:
            with _scratch_file() as given:
                if isinstance(stdin, bytes):
                    given.write(stdin)
                    given.seek(0)
                    stdin = given.fileno()
                streams = enumerate((stdin, writer, self._errors.fileno()))
                actions = [(os.POSIX_SPAWN_DUP2, ours, theirs) for theirs, ours in streams]
                self._pid = os.posix_spawnp(
                    "git", command, _environment(top), file_actions=actions, setsigdef=[_SIGPIPE]
                )
        except OSError as error:
            self.close()
            if isinstance(error, FileNotFoundError):
                raise SiftlineError("git_missing", "cannot run git: it is not on PATH; install Git") from None
            raise SiftlineError("git_failed", f"cannot run git: {error.strerror}", {"status": None}) from None
        finally:
            os.close(writer)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def finish(self) -> None:
        """Wait for the command, whose output has been read, and raise if it failed."""
        if self._pid is None:
            return
        status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        self._pid = None
        if status:
            self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - 4096))
            raise self._failure(status, self._errors.read().decode(errors="replace"))

    def close(self) -> None:
        if self._pid is not None:
            os.kill(self._pid, _SIGKILL)
            os.waitpid(self._pid, 0)
        self.disown()

    def disown(self) -> None:
        """Let go of the command and leave it running, as the child of a fork must."""
        self._pid = None
        self.output.close()
        self._errors.close()

    def _failure(self, status: int, errors: str) -> SiftlineError:
        """Git has no exit status of its own for these causes. It runs in the C locale, so its words do."""
        top = self._top
        if "safe.directory" in errors:
            import shlex

            advice = f"if you trust it, run `git config --global --add safe.directory {shlex.quote(top)}`"
            message = f"Git refuses the repository at {top}, which belongs to another user; {advice}"
            return SiftlineError("unsafe_repository", message)
        if "promisor remote" in errors or "lazy fetching disabled" in errors:
            message = f"the partial clone at {top} lacks objects that this needs, and a search never fetches"
            return SiftlineError("missing_objects", f"{message}; bring them with Git first")
        causes = [line for line in errors.splitlines() if line.startswith(("fatal: ", "error: "))]
        cause = causes[0].partition(" ")[2] if causes else errors.strip() or f"exit status {status}"
        message = f"git {self._name} failed in {top}: {' '.join(cause.split())}"
        return SiftlineError("git_failed", message, {"status": status})


def _environment(top: str) -> dict[str, str]:
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_INHERITED)
    }
    return {**kept, **_VARIABLES, "GIT_CEILING_DIRECTORIES": os.path.dirname(top)}


def _scratch_file() -> BinaryIO:
    """A file with no name. Unlike a pipe, it never makes its writer wait."""
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("git"), "w+b")
    import tempfile

    return tempfile.TemporaryFile()
