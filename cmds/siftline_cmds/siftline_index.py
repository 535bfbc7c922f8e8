"""`siftline-index`: builds, watches, shows and removes the indexes that searches use by themselves."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

import siftline_cmds.cli  # noqa: F401  # It prepares the process for the imports that follow.
from siftline.checks import check_directory
from siftline.console import Console
from siftline.errors import usage_error
from siftline.index import catalog, store
from siftline.text import printable
from siftline.tree import DiskTree, Tree
from siftline_cmds.cli.command import Command
from siftline_cmds.cli.command_line import CommandLine, Flag, Group
from siftline_cmds.resident import marks

WATCH = Flag("--watch", "Index the tree, and let a resident process answer its searches.")
NO_WATCH = Flag("--no-watch", "End that process, and start none again. The index stays.")
STATUS = Flag("--status", "Show its size, its age, what has changed and whether it is watched.")
LIST = Flag("--list", "Show every index, with its size and last use.")
CLEAR = Flag("--clear", "Remove it, and stop watching the tree.")
HISTORY = Flag("--history", "Index Git's history, for `siftline --history`. Only new commits are read.")
WORDS = Flag("--words", "Store the words of the files, which the first `siftline --ask` otherwise does.")
GROUPS = [
    Group("What to do, in place of only building the index", None, WATCH, NO_WATCH, STATUS, LIST, CLEAR),
    Group("What to index, in place of patterns", None, HISTORY, WORDS),
]


def siftline_index(line: CommandLine, tree: Tree, console: Console) -> int:
    """Build or refresh the index of a tree. Answers are the same with it and without it, only faster.

    Examples:
      siftline-index --watch     the fastest searches, with nothing more to run
      siftline-index ~/linux     an index with no resident process
    """
    actions = [flag for flag in (WATCH, NO_WATCH, STATUS, LIST, CLEAR) if line.has(flag)]
    if len(actions) > 1:
        raise usage_error("give only one of --watch, --no-watch, --status, --list and --clear")
    action = actions[0] if actions else None
    if len(line.operands) > (0 if action is LIST else 1):
        raise usage_error("name one tree at most, and none with --list")
    if line.has(WORDS) and action not in (None, WATCH):
        raise usage_error("--words goes alone, or with --history or --watch")
    if line.has(HISTORY) and action not in (None, WATCH, CLEAR):
        raise usage_error("--history goes alone, or with --watch or --clear")
    path = line.operands[0] if line.operands else "."

    if action is LIST:
        _list(console)
    elif action is NO_WATCH:
        root = marks.watched_root(path) or path
        _report(console, root, "no longer watched" if marks.unwatch(root) else "not watched")
    elif action is CLEAR and not line.has(HISTORY):
        marks.unwatch(path)
        _report(console, path, "index removed" if store.files_of(path) else "no index")
        store.clear(path)
    else:
        check_directory(path)
        if action is STATUS:
            return _show_status(path, console)
        if line.has(WORDS):
            _index_words(path, console)
        if line.has(HISTORY):
            _index_history(path, console, clear=action is CLEAR)
        if action is WATCH or not (line.has(WORDS) or line.has(HISTORY)):
            _index_patterns(path, console, watch=action is WATCH)
    return 0


def _report(console: Console, root: str, outcome: str) -> None:
    console.print(f"{printable(os.path.realpath(root))}: {outcome}")


def _index_patterns(path: str, console: Console, *, watch: bool) -> None:
    from siftline.index.build import refresh

    started = time.monotonic()
    with _progress_bar("files") as progress:
        files, read = refresh(path, progress=progress)
    if watch:
        marks.watch(path)
    outcome = f"{files:,} files, {read:,} read, {time.monotonic() - started:.1f} s"
    _report(console, path, f"{outcome}; watched" if watch else outcome)


def _index_words(path: str, console: Console) -> None:
    from siftline.ask import prepare
    from siftline.walk import walk

    tree, started = DiskTree(os.path.realpath(path)), time.monotonic()
    with _progress_bar("files") as progress:
        files = prepare(walk(tree=tree), tree=tree, progress=progress)
    _report(console, path, f"the words of {files:,} files, {time.monotonic() - started:.1f} s")


def _index_history(path: str, console: Console, *, clear: bool) -> None:
    from siftline.git import Git
    from siftline.history import indexing

    git, started = Git.at(path, bare=True), time.monotonic()
    if clear:
        outcome = "index of history removed" if indexing.clear(git) else "no index of history"
    else:
        with _progress_bar("commits") as progress:
            commits, read, lacking = indexing.refresh(git, progress)
        outcome = f"{commits:,} commits, {read:,} read, {time.monotonic() - started:.1f} s"
        if lacking:
            outcome += f"; {lacking:,} left out, since this partial clone lacks their files"
    _report(console, git.top, outcome)


@contextmanager
def _progress_bar(unit: str) -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # Its thread would keep the build from forking.
    with tqdm(unit=f" {unit}", leave=False) as bar:

        def progress(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield progress


def _list(console: Console) -> None:
    for root, size, last_used, _ in catalog.entries():
        name = printable(root) if root else "(an unknown tree)"
        watched = "  (watched)" if root and os.path.exists(marks.mark_of(root)) else ""
        console.print(f"{size / 1e6:9,.1f} MB  {datetime.fromtimestamp(last_used):%F %R}  {name}{watched}")


def _show_status(path: str, console: Console) -> int:
    from siftline.index.status import status

    if not (found := status(path)):
        _report(console, path, "no index for patterns; `siftline-index` builds one")
        return 1
    rows = {
        "root": printable(found.root),
        "files": f"{found.files:,}",
        "size": f"{found.bytes / 1e6:,.1f} MB",
        "age": timedelta(seconds=round(max(found.age, 0))),
        "watched": marks.describe(found.root),
        "changed": f"{found.changed:,} ({found.changed / max(found.files, found.changed, 1):.1%})",
    }
    console.print("\n".join(f"{name:9}{value}" for name, value in rows.items()))
    return 0


command = Command(siftline_index, "[PATH]", GROUPS)
main = command.main
