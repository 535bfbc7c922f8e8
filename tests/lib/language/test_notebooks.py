import json

import pytest

from siftline.definitions import find_definition
from siftline.language import notebooks
from siftline.language.symbols import symbols
from siftline.language.units import symbol_units
from siftline.records import batch_files

CODE = ["%matplotlib inline\n", "def trim(df):\n", '\treturn df["é"]']


def notebook(source=CODE, **layout):
    picture = {"output_type": "display_data", "data": {"image/png": "QUJD" * 100, "source": "def no(): pass"}}
    cells = [
        {"cell_type": "markdown", "source": ["# Prices"]},
        {"cell_type": "code", "outputs": [picture], "source": source},
        {"source": "%%bash\ndef neither(): pass", "cell_type": "code"},
        {"cell_type": "code", "source": "x = 1\ntrim(x)"},
    ]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, **layout)


@pytest.mark.parametrize(
    "text",
    [
        notebook(indent=1),
        notebook(),
        notebook("".join(CODE), indent=1),
        "\ufeff" + notebook(indent=1).replace("\n", "\r\n"),
    ],
    ids=["as Jupyter saves it", "one line", "one string", "bom and crlf"],
)
def test_lookups_give_code_and_the_line_of_the_file(tree, sh, text):
    tree({"a.ipynb": text})
    (span,) = sh("siftline --def trim --format ndjson").records("span")
    assert (span["text"], span["cell"]) == ('def trim(df):\n\treturn df["é"]', 2)
    assert "def trim" in text.split("\n")[span["line"] - 1]
    (use,) = sh("siftline --refs trim --format ndjson").records("span")
    assert (use["text"], use["cell"], use["sure"]) == ("trim(x)", 4, True)
    assert [symbol.name for symbol in symbols("a.ipynb", text)] == ["Prices", "trim", "x"]


@pytest.mark.parametrize("text", [notebook(indent=1), notebook()], ids=["as Jupyter saves it", "one line"])
def test_units_have_code_and_no_json(tree, sh, text):
    tree({"a.ipynb": text})
    texts = [span["text"] for span in sh("chunk --unit symbol a.ipynb").records("span")]
    assert 'def trim(df):\n\treturn df["é"]' in "".join(texts)
    assert "QUJD" not in "".join(texts)


def test_a_widened_hit_keeps_its_range(tree, sh):
    tree({"a.ipynb": notebook(indent=1)})
    (span,) = sh("siftline return --unit symbol --format ndjson").records("span")
    assert (span["text"], span["ranges"]) == ('def trim(df):\n\treturn df["é"]', [[15, 21]])


def test_a_notebook_in_a_language_with_no_grammar_is_looked_up_by_its_lines(tree, sh):
    cells = [{"cell_type": "code", "source": ["trim <- function(x) {\n", "  x\n", "}\n", "trim(1)"]}]
    tree({"a.ipynb": json.dumps({"cells": cells, "metadata": {"kernelspec": {"language": "R"}}}, indent=1)})
    assert sh("siftline --def trim -IN").lines == ["trim <- function(x) {", "  x", "}"]
    assert "trim(1)" in sh("siftline --refs trim").out


def test_no_unit_holds_an_output():
    text = notebook(indent=1)
    held = "".join(
        "".join(text.split("\n")[first - 1 : last]) for first, last, _ in symbol_units("a.ipynb", text)
    )
    assert "def trim" in held
    assert "QUJD" not in held


@pytest.mark.parametrize(
    "text",
    ["", "[]", notebook()[:-9], '{"cells": [{"source": [1]}]}', '{"cells": [], "metadata": 1}', "{" * 99_999],
    ids=len,
)
def test_what_is_no_notebook_has_no_symbols(text):
    assert symbols("a.ipynb", text) is None


def test_a_broken_notebook_is_reported_by_a_syntax_search(tree, sh):
    tree({"a.ipynb": notebook()[:-9]})
    assert "not JSON in notebook format 4" in sh("siftline --ast 'trim($A)'").err


def test_a_notebook_over_the_limit_is_reported(tree, monkeypatch):
    tree({"a.ipynb": notebook(indent=1)})
    monkeypatch.setattr(notebooks, "MAX_NOTEBOOK", 100)
    codes = [record.get("code") for record in find_definition(batch_files(["a.ipynb"]), "trim")]
    assert "notebook_not_read" in codes
