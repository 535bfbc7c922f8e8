import pytest

from siftline.language.kinds import file_kinds, is_code


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("src/contest.py", []),
        ("src/Latest.java", []),
        ("src/build/plan.go", []),
        ("src/PotTest.java", ["test"]),
        ("src/pot.spec.ts", ["test"]),
        ("t/smoke/tasks.py", ["test"]),
        ("Examples/Pot.swift", ["example"]),
        ("locale/messages.pot", ["document"]),
        ("CMakeLists.txt", []),
        ("docs/conf.py", ["example"]),
        ("playground/app.ts", ["example"]),
        ("web/app.min.js", ["generated"]),
        ("node_modules/a/test/b.js", ["vendored", "test"]),
    ],
)
def test_kinds(path, expected):
    assert file_kinds([path]) == {path: expected}


def test_where_the_tree_itself_lies_does_not_count():
    assert list(file_kinds(["/vendor/x/a.py", "/vendor/x/tests/b.py"]).values()) == [[], ["test"]]


def test_code_needs_no_parser():
    paths = ["a.erl", "a.py", "a.md", "a.json", "c"]
    assert [path for path in paths if is_code(path)] == ["a.erl", "a.py"]
