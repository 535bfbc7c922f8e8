import hashlib
import os

import pytest


def texts(done):
    return [span["text"] for span in done.records("span")]


def test_a_span_names_its_source(sh, tree):
    tree({"a.txt": "one\ntwo\n"})
    source = {"type": "span", "path": "a.txt", "sha256": hashlib.sha256(b"one\ntwo\n").hexdigest()}
    assert sh("chunk --context-lines 1 a.txt").records() == [
        {**source, "line": 1, "end_line": 1, "text": "one", "before": [], "after": ["two"]},
        {**source, "line": 2, "end_line": 2, "text": "two", "before": ["one"], "after": []},
        {"type": "summary", "stage": "chunk", "files": 1, "spans": 2},
    ]


def test_operands_and_piped_text(sh, tree):
    tree({"b": "b\n", "d/a": "a\n"})
    assert texts(sh("chunk d - ./b", stdin="piped\n")) == ["a", "piped", "b"]


def test_unknown_records_and_keys_pass(sh, tree):
    tree({"a": "x\n"})
    note, span, _ = sh("chunk", stdin='{"type":"note"}\n{"type":"file","path":"a","mine":1}\n').records()
    assert (note, span["mine"], span["text"]) == ({"type": "note"}, 1, "x")


def test_what_cannot_be_read_is_reported(sh, tree):
    tree({"bin": b"\0", "ok": "x\n"})
    os.mkfifo("fifo")
    done = sh(
        "chunk", stdin="".join(f'{{"type":"file","path":"{p}"}}\n' for p in ("bin", "fifo", "gone", "ok"))
    )
    codes = [record["code"] for record in done.records("diagnostic")]
    assert (codes, texts(done)) == (
        ["binary_file_skipped", "special_file_skipped", "file_not_readable"],
        ["x"],
    )


def test_encodings(sh, tree):
    tree({"sjis": "お茶\n".encode("shift_jis"), "wide": "お茶\r\n".encode("utf-16")})
    assert texts(sh("chunk --encoding shift_jis sjis wide")) == ["お茶", "お茶"]


def test_workers_keep_the_order(sh, tree):
    tree({f"m{n:03}.py": "".join(f"def f{n}_{k}():\n    pass\n" for k in range(20)) for n in range(60)})
    done = sh("walk | SIFTLINE_WORKERS=3 chunk --unit symbol")
    assert [s["symbol"] for s in done.records("span")] == [f"f{n}_{k}" for n in range(60) for k in range(20)]


def test_a_hit_widens_to_its_row(sh, tree):
    tree({"a.jsonl": '{"id": 1, "text": "tea"}\n{"id": 2, "text": "coffee"}\n'})
    assert [s["id"] for s in sh("match coffee a.jsonl | chunk --input jsonl").records("span")] == [2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("< a", "`chunk -` cuts piped text"),
        ("missing", "missing: No such file"),
        ("--unit window --lines 2 --overlap 2 a", "--overlap"),
        ("--input jsonl a", "a line 1 is not JSON"),
        ("--input jsonl --unit window a", "--unit does not apply"),
        ("--text-field body a", "needs --input jsonl"),
        ("--encoding klingon a", "unknown encoding"),
    ],
)
def test_bad_input(sh, tree, arguments, cause):
    tree({"a": "x\n"})
    done = sh(f"chunk {arguments}")
    assert (done.status, done.err.count("\n"), done.records()[-1]["severity"]) == (2, 1, "error")
    assert cause in done.err


def test_symbols_in_another_encoding_are_decoded_or_left_alone(sh, tree):
    source = 'def brew():\n    return "お茶"'
    tree({"a.py": source.encode("shift_jis")})
    assert texts(sh("chunk --unit symbol --encoding shift_jis a.py")) == [source]
    widened = "match --encoding shift_jis お茶 a.py | chunk --unit symbol"
    assert texts(sh(f"{widened} --encoding shift_jis")) == [source]
    assert texts(sh(widened)) == [source]
    done = sh(widened.replace("|", """| sed 's/,"encoding":"cp932"//' |"""))
    assert texts(done) == ['    return "お茶"'] and "--encoding" in done.records("diagnostic")[0]["message"]


def test_a_named_text_file_is_cut_despite_a_nul(tree, sh):
    tree({"a.js": "const end = '\0'\nfunction pour() {\n  steep()\n}\n"})
    assert len(sh("chunk a.js").records("span")) == 4
    assert sh("siftline steep a.js --unit symbol -IN").lines == ["function pour() {", "  steep()", "}"]
