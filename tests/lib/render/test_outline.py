from siftline.render.outline import outline
from siftline.tree import DiskTree

POT = (
    "import os\n\nclass Pot:\n    size = 1\n\n"
    "    def pour(self, to='\x1b[2J'):\n        os.sync()\n\ndef fill(): pass\n"
)


def test_a_tree(tree, sh):
    tree({"a.py": POT, "b.txt": "tea\n", "c.py": "))) (((", "d.c": "typedef struct {\n  int n;\n} cup;\n"})
    assert sh("walk | render --format outline").lines == [
        "a.py",
        "  3-7: class Pot",
        "    6-7: def pour(self, to='\\x1b[2J')",
        "  9: def fill()",
        "b.txt",
        "c.py (could not be parsed)",
        "d.c",
        "  1-3: typedef struct {…} cup",
    ]


def test_a_variable_is_listed_once_and_a_field_only_for_its_members(tree, sh):
    tree({"a.py": "n = 1\nn = 2\n", "b.scala": "object A:\n  val b = 1\n  val c = new C:\n    def d = 1\n"})
    assert sh("walk | render --format outline").lines == [
        *("a.py", "  1: n = 1"),
        *("b.scala", "  1-4: object A", "    3-4: val c = new C", "      4: def d"),
    ]


def test_hits_show_the_symbols_around_them(tree, sh):
    tree({"a.py": POT})
    assert sh("walk | match -w os | render --format outline").lines == [
        "a.py",
        "  1: import os",
        "  3-7: class Pot",
        "    6-7: def pour(self, to='\\x1b[2J')",
    ]


def test_paths_open_from_the_root_and_links_are_kept(tree):
    root = str(tree({"d/a.py": "def f(): pass\n"}) / "d")
    files = [
        {"type": "file", "path": "a.py", "url": "https://example.org/a"},
        {"type": "file", "path": "b.py"},
    ]
    assert list(outline(files, tree=DiskTree(root))) == [
        "a.py https://example.org/a",
        "  1: def f()",
        "b.py (cannot read the file: No such file or directory)",
    ]


def test_ranked_hits_give_each_file_once():
    hits = [("b", 1), ("a", 1), ("b", 2)]
    spans = [{"type": "span", "path": path, "line": line, "text": "x", "score": 1} for path, line in hits]
    assert list(outline(spans)) == ["b", "  1: x", "  2: x", "a", "  1: x"]
