"""The directory that a request searches."""

import os

from siftline.errors import SiftlineError
from siftline.git import find_root


def resolve_root(root: str, detect_git_root: bool) -> str:
    path = "/" + os.path.abspath(root).lstrip("/")
    if detect_git_root and os.path.exists(path):
        return find_root(path) or path
    return path


def check_root(path: str) -> None:
    home = os.environ.get("HOME") or os.path.expanduser("~")
    try:
        if {path, os.path.realpath(path)} & {"/", os.path.abspath(home), os.path.realpath(home)}:
            raise SiftlineError("root_too_broad", "the root is / or the home directory; name a project in it")
        os.scandir(path).close()
    except FileNotFoundError:
        raise SiftlineError("root_not_found", "the root does not exist") from None
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise SiftlineError("root_not_accessible", f"the root cannot be listed: {cause}") from None
