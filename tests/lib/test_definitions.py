import pytest

from siftline.definitions import find_definition
from siftline.errors import SiftlineError
from siftline.records import batch_files
from siftline.tree import DiskTree

FILES = {
    "Pot.java": "/** A pot. */\nclass Pot {\n  Pot() {}\n  void boil() {}\n}\n",
    "app.py": "Kettle().boil()\nPot()\n",
    "kettle.py": "class Kettle:\n    @timed\n    def boil(self):\n        return 100\n\ndef fill(): pass\n",
    "tea.h": "int steep(void);\nint fill(void);\n",
    "tea.lua": "function stir()\nend\n",
}


@pytest.fixture
def find(tree):
    root = str(tree({f"shop/{path}": text for path, text in FILES.items()}) / "shop")
    return lambda name, **options: list(
        find_definition(batch_files(FILES), name, tree=DiskTree(root), **options)
    )


def test_a_definition_comes_whole(find):
    span, *rest = find("Kettle.boil")
    assert span == {
        "type": "span",
        "path": "kettle.py",
        "line": 2,
        "end_line": 4,
        "text": "    @timed\n    def boil(self):\n        return 100",
        "ranges": [(19, 23)],
        "score": 99.02,
        "reasons": ["definition", "method", "source"],
        "symbol": "Kettle.boil",
    }
    assert {record["type"] for record in rest} == {"summary"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("boil", [("kettle.py", 2, 4), ("Pot.java", 4, 4)]),
        ("Pot::boil()", [("Pot.java", 4, 4)]),
        ("Pot", [("Pot.java", 1, 5)]),
        ("fill", [("kettle.py", 6, 6)]),
        ("kettle.fill", [("kettle.py", 6, 6)]),
        ("steep", [("tea.h", 1, 1)]),
        ("stir", [("tea.lua", 1, 2)]),
        ("Kettle.fill", []),
        ("timed", []),
    ],
)
def test_what_counts_as_a_definition(find, name, expected):
    assert [(r["path"], r["line"], r["end_line"]) for r in find(name) if r["type"] == "span"] == expected


def test_what_is_cut_is_counted(find):
    assert find("boil", top=1)[-1] == {"type": "summary", "stage": "rank", "ranked": 2, "cut": 1}


@pytest.mark.parametrize("name", ["", "a b", "Kettle."])
def test_a_name_is_needed(find, name):
    with pytest.raises(SiftlineError, match="is not a name"):
        find(name)
