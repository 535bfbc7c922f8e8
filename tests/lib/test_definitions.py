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


def places(sh, name):
    spans = sh(f"siftline --def '{name}' --format ndjson").records("span")
    return [f"{span['path']}:{span['line']}-{span['end_line']}" for span in spans]


@pytest.mark.parametrize(
    ("name", "path", "text", "expected"),
    [
        ("FindTea", "a.cs", "class Shop {\n  public Tea? FindTea(int id) { return null; }\n}\n", "2-2"),
        ("tea::brew", "a.cc", "namespace tea {\nvoid brew() {}\n}\nvoid brew(int) {}\n", "2-2"),
        ("empty?", "a.rb", "def empty\nend\ndef empty?\nend\n", "3-4"),
        (
            "Pot.refill",
            "Pot.vue",
            "<p/>\n<script>\nexport default {\n  refill() {\n  },\n}\n</script>\n",
            "4-5",
        ),
        ("pour-tea", "run", "#!/bin/sh\npour-tea() {\n  :\n}\n", "2-4"),
        ("pour", "a.ts", "/** Pours. */\nfunction pour(n: 1): 1;\nfunction pour(n) {}\n", "1-3"),
        ("Pot.cups", "a.c", "struct Pot {\n  int lids, cups;\n};\n", "2-2"),
        ("Pot.cups", "a.cc", "class Pot {\n  int pour();\n  int cups = 0;\n};\n", "3-3"),
        ("Pot.Cups", "a.go", "package a\ntype Pot struct {\n\tLids, Cups int\n}\n", "3-3"),
        ("cups", "a.rs", "struct Pot {\n    cups: u8,\n}\nfn cups() {}\n", "4-4"),
        ("Pot.cups", "a.ts", "class Pot {\n  constructor(private cups: number) {}\n}\n", "2-2"),
        ("Pot.cups", "a.py", "class Pot:\n  def f(self):\n    self.cups = 1\n    self.cups = 2\n", "3-3"),
        ("$pot", "a.js", "export const $pot = 1;\n", "1-1"),
        ("IO.*>", "a.scala", "class IO {\n  def *>(b: IO) = b\n  def *(b: IO) = b\n}\n", "2-2"),
        ("(.:)", "a.hs", "(.:) :: A -> A -> A\na .: b = a\na .:? b = a\n", "1-2"),
        ("Pot#==", "a.rb", "class Pot\n  def ==(a)\n  end\n  def ===(a)\n  end\nend\n", "2-3"),
        ("[]=", "a.rb", "def [](a)\nend\ndef []=(a, b)\nend\n", "3-4"),
        ("Pot::operator<<", "a.cc", "Pot& Pot::operator<<(int a) {}\n", "1-1"),
        ("operator()", "a.cc", "struct Pot {\n  int operator()(int a) {}\n};\n", "2-2"),
        ("pour(_:to:)", "a.swift", "func pour(_ a: Int, to: Int) {}\n", "1-1"),
        ("Pot.pour/1", "a.ex", "defmodule Pot do\n  def pour(a), do: a\nend\n", "2-2"),
        (
            "pour",
            "a.scala",
            "def fill =\n  1\n\n/** Pours.\n */\ndef pour =\n  2\n\n// Lid\nval b = 1\n",
            "4-7",
        ),
        ("lock", "a.c", "static DEFINE_MUTEX(lock);\n", "1-1"),
        ("pour", "a.pl", "pour();\nsub pour {\n  1;\n}\nsub fill {}\n", "2-4"),
    ],
)
def test_names_as_each_language_writes_them(tree, sh, name, path, text, expected):
    tree({path: text})
    assert places(sh, name) == [f"{path}:{expected}"]


def test_the_method_of_an_interface_follows_its_implementations(tree, sh):
    tree({"a.rs": "trait Brew {\n    fn steep();\n}\nimpl Brew for Pot {\n    fn steep() {}\n}\n"})
    assert places(sh, "steep") == ["a.rs:5-5", "a.rs:2-2"]


def test_a_package_stands_for_the_files_below_it_unless_one_is_nearer(tree, sh):
    tree({"tea-shop/src/pot/lid.rs": "fn lift() {}\nfn pour() {}\n", "tea_shop.rs": "fn pour() {}\n"})
    assert places(sh, "tea_shop::lift") == ["tea-shop/src/pot/lid.rs:1-1"]
    assert places(sh, "tea_shop::pour") == ["tea_shop.rs:1-1"]


def test_it_is_said_that_nothing_was_found(tree, sh):
    tree(FILES)
    assert sh("siftline --def coffee").err == "siftline: no definition of coffee was found\n"


def test_a_ranked_definition_is_shown_from_its_name(tree, sh):
    tree(FILES)
    assert sh("siftline --def Pot --format ranked").lines[1] == "  2: class Pot {"


def test_no_guess_hides_the_only_definition(tree, sh):
    tree({f"a{n}.js": "x = pour();\n" + "// tea\n" * 10_000 for n in range(5)})
    tree({"z.js": "x = tea || function pour() {};\n"})
    assert places(sh, "pour") == ["z.js:1-1"]


def test_a_nested_worktree_adds_only_what_differs(tree, sh):
    tree({"tea.py": "def steep(): pass\ndef pour(): pass\n"})
    sh("git init -q && git add . && git -c user.name=t -c user.email=t@example.org commit -qm tea")
    sh("git worktree add -q a/one")
    tree({"a/one/tea.py": "def steep(): pass\ndef pour(): return 1\n"})
    assert places(sh, "steep") == ["tea.py:1-1"]
    assert places(sh, "pour") == ["tea.py:2-2", "a/one/tea.py:2-2"]


@pytest.mark.parametrize(
    ("name", "near"),
    [
        ("boyl", ["Kettle.boil"]),
        ("Pot.boil", ["Kettle.boil"]),
        ("dropOutliers", ["drop_outliers"]),
        ("drop_otuliers", ["drop_outliers"]),
        ("coffee", []),
    ],
)
def test_a_name_that_is_not_found_gets_its_near_spellings(tree, name, near):
    files = {
        "a.py": "assert boil(boyle)\n" * 50,
        "z.py": "class Kettle:\n    def boil(self): pass\ndef drop_outliers(): pass\n",
    }
    tree(files)
    (notice,) = [r for r in find_definition(batch_files(files), name) if r["type"] != "summary"]
    assert (notice["code"], notice["details"]["near"]) == ("no_definition", near)


def test_a_file_that_is_named_is_searched_despite_a_nul(tree, sh):
    tree({"a.js": "const end = '\0'\nfunction pour() {}\npour()\n"})
    assert sh("siftline --def pour a.js -H").lines == ["a.js:2:function pour() {}"]
    assert sh("siftline --refs pour a.js -H -B1").lines == [
        "a.js-2-function pour() {}",
        "a.js:3:pour()\t[call]",
    ]


def test_a_tree_may_mix_composed_and_decomposed_names(tree, sh):
    tree(
        {"a.py": "def cafe\u0301(): pass\ncaf\u00e9()\n", "b.py": "caf\u00e9()\ncaf\u00e9()\ncafe\u0301()\n"}
    )
    assert places(sh, "caf\u00e9") == ["a.py:1-1"]
    assert sh("siftline --refs caf\u00e9 -c").lines == ["a.py:1", "b.py:3"]


@pytest.mark.parametrize(
    ("written", "asked"), [("cafe\u0301", "caf\u00e9"), ("caf\u00e9", "cafe\u0301"), ("चाय", "चाय")]
)
def test_a_name_may_have_combining_marks(tree, sh, written, asked):
    tree({"a.py": f"def {written}(): pass\ndef cafe(): pass\n{written}()\n"})
    assert sh(f"siftline --def {asked}").lines == [f"a.py:1:def {written}(): pass"]
    assert [span["line"] for span in sh(f"siftline --refs {asked} --format ndjson").records("span")] == [3]
