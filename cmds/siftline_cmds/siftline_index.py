"""`siftline-index`: builds or refreshes the index that searches then use by themselves."""

import os
import sys
import time
from typing import Annotated

import typer

from siftline.errors import SiftlineError, usage_error
from siftline.index import store
from siftline.text import printable
from siftline_cmds.cli.typer_apps import new_app, start

app = new_app()


@app.command()
def siftline_index(
    path: Annotated[str, typer.Argument(metavar="[PATH]", help="The top of the tree.")] = ".",
    status: Annotated[
        bool, typer.Option("--status", help="Show its size, its age and what has changed.")
    ] = False,
    clear: Annotated[bool, typer.Option("--clear", help="Remove it.")] = False,
) -> int:
    """Build or refresh the index of a tree. Answers are the same with it and without it, only faster."""
    if status and clear:
        raise usage_error("give --status or --clear, not both")
    if status:
        return _show_status(path)
    shown = printable(os.path.realpath(path))
    if clear:
        print(f"{shown}: {'index removed' if store.files_of(path) else 'no index'}")
        store.clear(path)
        return 0
    from siftline.index.build import refresh

    started = time.monotonic()
    if sys.stderr.isatty():
        from tqdm import tqdm

        tqdm.monitor_interval = 0  # Its thread would keep the build from forking.
        with tqdm(unit=" files", leave=False) as bar:

            def progress(done: int, total: int) -> None:
                bar.total = total
                bar.update(done - bar.n)

            files, read = refresh(path, progress=progress)
    else:
        files, read = refresh(path)
    print(f"{shown}: {files:,} files, {read:,} read, {time.monotonic() - started:.1f} s")
    return 0


def _show_status(path: str) -> int:
    from datetime import timedelta

    from siftline.index.status import status

    if not os.path.isdir(path):
        raise SiftlineError("path_not_found", f"{path} is not a directory; name the top of a tree")
    if not (found := status(path)):
        print(f"{printable(os.path.realpath(path))}: no index; `siftline-index` builds one")
        return 1
    print(f"root     {printable(found.root)}")
    print(f"files    {found.files:,}")
    print(f"size     {found.bytes / 1e6:,.1f} MB")
    print(f"age      {timedelta(seconds=round(max(found.age, 0)))}")
    print(f"changed  {found.changed:,} ({found.changed / max(found.files, found.changed, 1):.1%})")
    return 0


def main() -> None:
    start(app)
