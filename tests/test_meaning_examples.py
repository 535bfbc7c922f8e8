"""Runs the intentgrep examples, the commands in the agent skills, and the code in the SDK's page."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

pytest_plugins = ["jev_double"]

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"


def example(name):
    return "python " + shlex.quote(str(EXAMPLES / "intentgrep" / name))


def test_the_sdk_example(sh, jev):
    assert sh(example("sdk.py")).out.startswith("candidates: 3, requests: 1,") and not jev.raw
    assert sh(example("sdk.py") + " --live").lines == [f"{id} 0.9 {{'approved': 0.1}}" for id in ("m1", "m2")]


@pytest.mark.parametrize(("name", "found"), [("subprocess_pipeline.py", "r1"), ("metadata_filter.py", "e1")])
def test_the_examples_that_need_no_key(sh, name, found):
    assert sh(example(name)).lines == ["candidates: 2"]
    assert sh(example(name) + " --live").lines == [f"matches: ['{found}']"]


@pytest.mark.parametrize("name", ["siftline", "intentgrep", "intent-memory", "miku-grep"])
def test_each_command_of_a_skill_finds_something(sh, name):
    shutil.copytree(EXAMPLES / "teashop", ".", dirs_exist_ok=True)
    page = (EXAMPLES / "skills" / name / "SKILL.md").read_text()
    commands = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    assert page.startswith(f"---\nname: {name}\ndescription: ") and commands
    for command in commands:
        done = sh(command)
        assert done.status == 0 and re.search(r"\w\.(py|md|jsonl)", done.out), (command, done.err)


def test_the_sdk_page(sh, jev):
    synopsis = re.search(r"```python\n(.*?)```", (ROOT / "man/siftline-sdk.7.md").read_text(), re.DOTALL)[1]
    assert (sh("python -", stdin=synopsis).status, len(jev.raw)) == (0, 1)
