"""The manual's examples run, its links lead somewhere, and it names every flag."""

import importlib
import re
import shutil
import tomllib
from pathlib import Path

import pytest
import typer

from siftline_cmds.cli.command import COMMON
from siftline_cmds.cli.functions import command_of

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted(ROOT.glob("man/*.md"))]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
LAUNCHERS = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["hooks"]["custom"]["launchers"]
COMMANDS = PROJECT["project"]["scripts"] | {
    name: f"siftline_cmds.{name.replace('-', '_')}" for name in LAUNCHERS
}
EXAMPLES = [
    pytest.param(block, id=f"{page.name}-{number}")
    for page in PAGES
    for number, block in enumerate(re.findall(r"(?ms)^```console\n(.*?)^```$", page.read_text()), 1)
]


@pytest.mark.parametrize("block", EXAMPLES)
def test_an_example_prints_what_it_shows(sh, block):
    shutil.copytree(
        ROOT / "examples" / "teashop", ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("__*")
    )
    for command, expected in re.findall(r"(?m)^\$ ((?:.*[\\|]\n)*.*)\n((?:(?!\$ ).*\n)*)", block):
        if "jq " in command and not shutil.which("jq"):
            pytest.skip("needs jq")
        assert sh(command).out.rstrip("\n") == expected.rstrip("\n"), command


def test_the_python_examples_run(sh):
    shutil.copytree(ROOT / "examples" / "teashop", ".", dirs_exist_ok=True)
    page = (ROOT / "man" / "siftline-python.7.md").read_text()
    examples = re.findall(r"(?ms)^```python\n(.*?)^```\n\n```text\n(.*?)^```$", page)
    assert examples
    for source, expected in examples:
        assert sh("python -", source).out == expected


def flags_of(command):
    for option in command.params:
        yield from (flag for flag in (*option.opts, *option.secondary_opts) if flag.startswith("-"))
    for subcommand in getattr(command, "commands", {}).values():
        yield from flags_of(subcommand)


@pytest.mark.parametrize("name", sorted(COMMANDS.keys() - {"jevgrep", "miku-grep"}))
def test_a_commands_page_names_every_flag(name):
    module = importlib.import_module(COMMANDS[name].partition(":")[0])
    if hasattr(module, "app"):
        flags = set(flags_of(typer.main.get_command(module.app)))
    else:
        flags = set((getattr(module, "command", None) or command_of(getattr(module, name))).flags)
    flags -= {spelling for flag in COMMON.flags for spelling in flag.spellings}
    page = (ROOT / "man" / f"{name}.1.md").read_text()
    if name == "match":  # Its page says that it also takes the flags of walk.
        page += (ROOT / "man" / "walk.1.md").read_text()
    assert [flag for flag in flags if not re.search(rf"(?<![\w-]){re.escape(flag)}(?![\w-])", page)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```$", "", page.read_text())
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("man/*.md") if f"(man/{page.name})" not in readme] == []
