"""Marks for tests that need another program. `.ci/run` installs them all."""

import os
import re
import shutil
import subprocess

import pytest


def find(name):
    return shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


def needs(*names):
    return pytest.mark.skipif(not all(map(find, names)), reason=f"needs {' and '.join(names)}")


_RIPGREP = subprocess.check_output(["rg", "--version"], text=True) if find("rg") else "0"
needs_ripgrep = pytest.mark.skipif(
    int(re.search(r"\d+", _RIPGREP)[0]) < 14, reason="needs ripgrep 14 or later"
)
