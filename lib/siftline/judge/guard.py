"""Which files a remote judge must not see."""

import os
from contextlib import suppress

from siftline.credentials import HEAD_BYTES, is_credential_content, is_credential_path
from siftline.records import Record, diagnostic
from siftline.text import Skipped
from siftline.tree import HERE, Tree


def held_back(path: str, tree: Tree = HERE) -> Record | None:
    """The diagnostic for a file that is a symbolic link or holds credentials."""
    location = tree.location(path)
    if tree.commit is None and os.path.islink(location):
        return diagnostic("warning", "symlink_held_back", "a symbolic link; name its target instead", path)
    named = is_credential_path(path) or is_credential_path(os.path.realpath(location))
    if named or _starts_with_credentials(path, tree):
        return diagnostic(
            "warning", "credential_held_back", "looks like credentials, so it is not judged", path
        )
    return None


def _starts_with_credentials(path: str, tree: Tree) -> bool:
    with suppress(OSError, Skipped), tree.open(path) as file:
        return is_credential_content(file.read(HEAD_BYTES))
    return False
