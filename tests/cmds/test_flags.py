import random

import pytest
import typer

from siftline_cmds.command import new_app
from siftline_cmds.flags import declare, parameters, quick_parse
from siftline_cmds.match import match
from siftline_cmds.render import render
from siftline_cmds.siftline import siftline
from siftline_cmds.walk import walk


@pytest.mark.parametrize("command", [siftline, walk, match, render])
def test_what_is_read_quickly_is_read_as_typer_reads_it(command, monkeypatch):
    rng = random.Random(0)
    names = [name for each in parameters(command) for name in each.spellings()]
    others = [
        "a",
        "",
        "-",
        "--",
        "0",
        "2",
        "-1",
        "²",
        "json",
        "never",
        "symbol",
        "-iw",
        "-C3",
        "-ea",
        "--glo",
        "=",
        "-h",
    ]
    parser = typer.main.get_command(declare(new_app(), command))
    defaults = {each.name: each.default for each in parameters(command)}
    read = 0
    for _ in range(3000):
        monkeypatch.setenv("POSIXLY_CORRECT" if rng.random() < 0.1 else "UNRELATED", "1")
        words = [rng.choice(rng.choice([names, others])) for _ in range(rng.randint(0, 4))]
        words = [word + "=" + rng.choice(others) if rng.random() < 0.1 else word for word in words]
        if (values := quick_parse(command, words)) is not None:
            parsed = parser.make_context("name", words[:]).params
            expected = {
                key: list(parsed[key]) or None if isinstance(parsed[key], tuple) else parsed[key]
                for key in defaults
            }
            assert defaults | values == expected, words
            read += 1
        monkeypatch.delenv("POSIXLY_CORRECT", raising=False)
    assert read > 500
