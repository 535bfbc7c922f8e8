"""Checks on the options that a program passes to a stage."""

import os
from collections.abc import Collection

from siftline.errors import SiftlineError


def invalid_option(message: str) -> SiftlineError:
    return SiftlineError("invalid_option", message)


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise invalid_option(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def check_count(name: str, value: object) -> None:
    if type(value) is not int or value < 0:
        raise invalid_option(f"{name} must be a whole number from 0 up, not {value!r}")


def check_directory(path: str) -> None:
    if not os.path.isdir(path):
        raise SiftlineError("path_not_found", f"{path} is not a directory; name the top of a tree")


def check_string(name: str, value: object) -> None:
    if not isinstance(value, str):
        raise invalid_option(f"{name} must be a string, not {value!r}")


def check_strings(name: str, value: object) -> None:
    """A lone string is refused, because it would be taken for a list of its characters."""
    if isinstance(value, str):
        raise invalid_option(f"{name} must be a list of strings; write [{value!r}]")
    if not isinstance(value, Collection) or not all(isinstance(item, str) for item in value):
        raise invalid_option(f"{name} must be a list of strings, not {value!r}")
