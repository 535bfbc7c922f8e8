import random

import pytest

from siftline.errors import SiftlineError
from siftline.match.syntax import MAX_NESTED, match_syntax
from siftline.records import batch_files
from siftline.tree import DiskTree

CALLS = (
    "# requests.get(url, verify=False)\nrequests.get(url)\né = requests.get(url,\n    verify=False)  # 茶\n"
    "note = 'requests.get(url, verify=False)'\n"
)


def found(pattern, *paths, **options):
    return list(match_syntax(batch_files(paths), pattern, **options))


def matched(records):
    return [r["text"][a:b] for r in records if r["type"] == "span" for a, b in r["ranges"]]


@pytest.mark.parametrize(
    "text", [CALLS, "\ufeff" + CALLS.replace("\n", "\r\n"), CALLS.encode("utf-16")], ids=len
)
def test_a_match_is_a_span_of_whole_lines(tree, text):
    tree({"a.py": text})
    assert found("requests.get($$$, verify=False)", "a.py")[:-1] == [
        {
            "type": "span",
            "path": "a.py",
            "line": 3,
            "end_line": 4,
            "text": "é = requests.get(url,\n    verify=False)  # 茶",
            "ranges": [(4, 39)],
        }
    ]


@pytest.mark.parametrize(
    ("path", "text", "pattern", "expected"),
    [
        ("a.c", "void f() { free(p); x = free(q); }", "free($A)", ["free(p)", "free(q)"]),
        ("a.c", "void f() { if (!p) return 1; }", "if (!$A) return $B;", ["if (!p) return 1;"]),
        ("a.go", "package a\nfunc f() { fmt.Println(1) }\n", "fmt.Println($A)", ["fmt.Println(1)"]),
        ("a.go", "package a\nfunc f() {}\n", "func $F() { $$$ }", ["func f() {}"]),
        ("a.py", "class A: pass\n", "class $NAME", ["class A: pass"]),
        ("a.py", "a == a\na == b\n", "$A == $A", ["a == a"]),
        ("a.ts", "const a = b as any;", "$A as any", ["b as any"]),
        ("a.js", "f({ a: 1, b: 2 });", "f({ $$$ })", ["f({ a: 1, b: 2 })"]),
        ("a.rs", "fn f() { a.b().unwrap(); }", "$A.unwrap()", ["a.b().unwrap()"]),
        ("A.java", "class A { int n; }", "class $A { $$$ }", ["class A { int n; }"]),
        ("A.java", "class A { void f() { a.get(1); } }", "$A.get($B)", ["a.get(1)"]),
        ("A.cs", "class A { void F() { x = new B(1); } }", "new B($$$)", ["new B(1)"]),
        ("a.php", "<?php $a = strlen($b);", "strlen($A)", ["strlen($b)"]),
        ("a.rb", "puts(1)\n", "puts($A)", ["puts(1)"]),
        ("a.py", "n = 1\nf(n=2, m=3)\n", "n=$A", ["n = 1", "n=2"]),
        ("a.js", "f({ n: 1, m: 2 })", "n: $A", ["n: 1"]),
        ("a.py", "try: f()\nexcept E: pass\n", "except $E: $$$", ["except E: pass"]),
        ("a.py", "@cache(1)\ndef f(): cache(2)\n", "@cache($A)", ["@cache(1)"]),
        ("A.java", "class A { @Test void f() {} }", "@Test", ["@Test"]),
        ("a.js", "try {} catch (e) {}", "catch ($E) {}", ["catch (e) {}"]),
        ("a.kt", "fun f() { g(a!!) }", "$A!!", ["a!!"]),
    ],
)
def test_patterns_in_each_language(tree, path, text, pattern, expected):
    tree({path: text})
    assert matched(found(pattern, path)) == expected


def test_only_files_that_can_match_are_parsed_and_the_rest_are_counted(tree):
    root = tree({"d/a.py": "f(x)\n", "d/b.py": "g(x)\n", "d/c.txt": "f(x)\n", "d/e.py": b"f(x)\0"})
    records = found("f($A)", "a.py", "b.py", "c.txt", "e.py", "gone.py", tree=DiskTree(str(root / "d")))
    assert [record.get("code") for record in records[1:-1]] == [
        "binary_file_skipped",
        "file_not_readable",
        "no_grammar",
    ]
    assert records[-1] == {
        "type": "summary",
        "stage": "match",
        "files": 2,
        "parsed": 1,
        "unparsed": 1,
        "hits": 1,
    }


def test_embedded_code_and_scripts_are_searched(tree):
    tree(
        {
            "a.vue": "<p>f(0)</p>\n<script>f(1)</script>\n",
            "run": "#!/usr/bin/python3\nf(2)\n",
            "NOTES": "f(3)\n",
        }
    )
    assert matched(found("f($A)", "a.vue", "run", "NOTES")) == ["f(1)", "f(2)"]


def test_a_match_far_down_a_c_file_has_its_line(tree):
    tree({"a.c": "void f(void)\n{\n}\n" * 1000 + "void g(void) { free(p); }\n"})
    assert found("free($A)", "a.c")[0]["line"] == 3001


def test_a_long_sum_gives_a_bounded_answer(tree):
    tree({"a.js": "x = " + " +\n".join(["a"] * 5000)})
    records = found("$A + $B", "a.js")
    assert sum(record["type"] == "span" for record in records) == MAX_NESTED
    assert (records[0]["end_line"], records[-2]["code"]) == (5000, "nested_matches_merged")


def test_files_are_read_in_the_encoding_of_the_tree(tree, sh):
    tree({"a.py": "表示(1)\n".encode("cp932")})
    assert sh("siftline --encoding shift_jis --ast '表示($A)'").lines == ["a.py:1:表示(1)"]


def test_hits_in_piped_text_have_no_path(sh):
    assert sh("siftline --ast 'len($A)' --lang python -", "x = len(y)\n").out == "1:x = len(y)\n"


def test_a_language_narrows_the_files(tree):
    tree({"a.py": "f(1)\n", "a.tsx": "f(2)\n"})
    assert matched(found("f($A)", "a.py", "a.tsx", language="TS")) == ["f(2)"]


def test_spans_are_narrowed():
    span = {"type": "span", "path": "a.py", "line": 10, "end_line": 11, "text": "def f():\n    g(1)", "id": 7}
    assert next(match_syntax([span], "g($A)")) == span | {"line": 11, "text": "    g(1)", "ranges": [(4, 8)]}


@pytest.mark.parametrize(
    "pattern", ["", "f(", "$$$", "a\nb", ")(", "fn $F() -> $T { $$$ }", "f" * 3000], ids=len
)
def test_a_bad_pattern_is_an_error_and_not_an_empty_answer(tree, pattern):
    tree({"a.py": "f(1)\n"})
    with pytest.raises(SiftlineError) as error:
        found(pattern, "a.py")
    assert error.value.code == "invalid_pattern"
    assert "\n" not in error.value.message


def test_an_unknown_language_is_an_error():
    with pytest.raises(SiftlineError, match="unknown language 'cobol'; try one of python, "):
        found("f($A)", language="cobol")


def test_no_pattern_ends_in_a_traceback(tree):
    files = dict.fromkeys(("a.py", "a.c", "a.go", "a.php", "a.kt", "a.rb"), "f(a, b);\n")
    tree(files)
    pieces = [
        "$A",
        "$$$",
        "$",
        "$$B",
        "f",
        "(",
        ")",
        ",",
        " ",
        "{",
        "}",
        "\n",
        '"',
        "%s",
        "茶",
        ";",
        "#",
        "\udc80",
    ]
    outcomes = set()
    for seed in range(150):
        chance = random.Random(seed)
        try:
            outcomes.add(found("".join(chance.choices(pieces, k=chance.randrange(1, 6))), *files)[-1]["type"])
        except SiftlineError as error:
            outcomes.add(error.code)
    assert outcomes == {"summary", "invalid_pattern"}
