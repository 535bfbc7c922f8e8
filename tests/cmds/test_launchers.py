"""A command made from cmds/launcher starts the installer's interpreter, however it is reached."""

import shutil
import sys
from pathlib import Path

import pytest

# How pip and uv begin an entry point's script. The second form is for a path that has a space or is long.
PLAIN = "#!{python}\n"
THROUGH_SH = "#!/bin/sh\n'''exec' \"{python}\" \"$0\" \"$@\"\n' '''\n"


@pytest.mark.parametrize(("environment", "opening"), [("plain", PLAIN), ("a b", THROUGH_SH)])
@pytest.mark.parametrize("command", ["'scripts here/siftline-rg'", "links/rg"])
def test_the_interpreter_is_that_of_the_entry_points(tree, sh, environment, opening, command):
    root = tree({"a.txt": "green tea\n", "links/siftline-index": "#!/another/installation\n"})
    (root / environment).symlink_to(sys.prefix)
    python = root / environment / "bin" / Path(sys.executable).name
    tree({"scripts here/siftline-index": opening.format(python=python)})
    shutil.copy(shutil.which("siftline-rg"), root / "scripts here")
    (root / "links" / "rg").symlink_to("../scripts here/siftline-rg")
    done = sh(f"PATH=/nowhere PYTHONVERBOSE=1 {command} 'green tea' a.txt")
    assert done.out == "green tea\n"
    assert f"{root}/{environment}/lib" in done.err
