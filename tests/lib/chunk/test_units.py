import hashlib
import io
import random

import pytest

from siftline.chunk import Chunking, chunk, chunk_file
from siftline.errors import SiftlineError
from siftline.text import BINARY_PROBE, split_lines

CODE = "import os\n\n\ndef one():\n    return 1\n\n\ndef two():\n    a = 2\n    return a\n"


def cut(data, path="a.txt", **options):
    data = data if isinstance(data, bytes) else data.encode()
    return list(chunk_file(path, io.BytesIO(data), Chunking(**options)))


def shape(records):
    return [(r["line"], r["end_line"], r["text"]) for r in records if r["type"] == "span"]


def hit(line, text, path="a.py", **keys):
    return {"type": "span", "path": path, "line": line, "end_line": line, "text": text, **keys}


def test_lines_keep_blanks_and_end_only_at_lf():
    assert shape(cut("\ufeffa\r\n\nb\fc\u2028d\re")) == [(1, 1, "a"), (2, 2, ""), (3, 3, "b\fc\u2028d\re")]


def test_paragraphs():
    assert shape(cut("\na\nb\n \n\nc\n", unit="paragraph")) == [(2, 3, "a\nb"), (6, 6, "c")]


def test_the_last_window_has_a_new_line():
    assert [s[:2] for s in shape(cut("x\n" * 22, unit="window"))] == [(1, 12), (11, 22)]
    assert [s[:2] for s in shape(cut("x\n" * 23, unit="window"))] == [(1, 12), (11, 22), (21, 23)]


def test_a_document_is_whole_or_reported():
    assert shape(cut("a\n\nb\n", unit="document")) == [(1, 3, "a\n\nb")]
    assert [r["code"] for r in cut("a\n\nb\n", unit="document", max_chars=3)] == ["unit_too_long"]


def test_a_long_line_is_reported_and_a_long_paragraph_is_split():
    first, second = cut("😀😀😀😀\n😀😀😀\n", max_chars=3)
    assert (first["code"], first["line"], second["text"]) == ("unit_too_long", 1, "😀😀😀")
    pieces = shape(cut("a\nb\ncdefg\n", unit="paragraph", max_chars=3))
    assert pieces == [(1, 2, "a\nb"), (3, 3, "cde"), (3, 3, "fg")]


def test_symbols():
    spans = cut(CODE, "a.py", unit="symbol")
    assert [(s["line"], s["end_line"], s.get("symbol")) for s in spans] == [
        (1, 1, None),
        (4, 5, "one"),
        (8, 10, "two"),
    ]


def test_a_file_larger_than_the_probe_has_the_right_hash_and_lines():
    data = ("あ" * 1000 + "\n").encode() * (BINARY_PROBE // 3000 + 10)
    spans = cut(data)
    assert {(s["text"], s["sha256"]) for s in spans} == {("あ" * 1000, hashlib.sha256(data).hexdigest())}
    assert len(spans) == data.count(b"\n")


@pytest.mark.parametrize("unit", ["line", "paragraph", "window", "symbol"])
def test_every_unit_agrees_with_the_file(unit):
    rng = random.Random(1)
    for _ in range(200):
        text = "".join(rng.choices(["a", "bcd", "\n", "\n", "\r\n", " ", "あ"], k=rng.randrange(60)))
        lines, height, context = split_lines(text), rng.randint(1, 6), rng.randrange(4)
        limit = 999 if unit == "line" else max([1, *map(len, lines)]) + rng.randrange(9)
        options = {"lines": height, "overlap": rng.randrange(height), "context": context, "max_chars": limit}
        covered = set()
        for span in cut(text, unit=unit, **options):
            start, end = span["line"] - 1, span["end_line"]
            assert span["text"] == "\n".join(lines[start:end]) and len(span["text"]) <= limit
            assert span.get("before", []) == lines[max(0, start - context) : start]
            assert span.get("after", []) == lines[end : end + context]
            covered.update(range(start, end))
        assert covered >= {at for at, line in enumerate(lines) if line.strip()}


def test_jsonl_as_people_save_it():
    saved = '\ufeff{"id": 7, "body": "a", "metadata": {"k": 1}, "other": 0}\r\n\r\n{"body": "b"}'
    first, second = cut(saved, input="jsonl", text_field="body")
    assert (first["id"], first["text"], first["metadata"], "other" in first) == (7, "a", {"k": 1}, False)
    assert (second["line"], second["text"]) == (3, "b")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("{", "is not JSON"),
        ("[" * 100_000, "is not JSON"),
        ("[]", "is not a JSON object"),
    ],
    ids=range(3),
)
def test_a_bad_row_is_named(row, cause):
    with pytest.raises(SiftlineError, match=f"a.txt line 2 {cause}"):
        cut('{"text": ""}\n' + row, input="jsonl")


@pytest.mark.parametrize("row", ["{}", '{"text": 1}'])
def test_a_row_without_text_is_counted_and_is_an_error_only_if_all_are(row):
    span, warning = cut(f'{row}\n{{"text": "tea"}}\n{row}', input="jsonl")
    assert (span["line"], warning["code"], warning["count"]) == (2, "rows_without_text", 2)
    with pytest.raises(SiftlineError, match='line 1 has no "text" string'):
        cut(row, input="jsonl")


def test_random_bytes_give_spans_diagnostics_or_a_message():
    rng = random.Random(2)
    parts = [
        b'{"text":',
        b'"a"',
        b"}",
        b"\n",
        b"\xff\xfe",
        b"\xef\xbb\xbf",
        b"\0",
        b'"\\ud800"',
        b"[",
        b"1e999",
    ]
    for _ in range(2000):
        try:
            records = cut(
                b"".join(rng.choices(parts, k=rng.randrange(8))), input=rng.choice(["text", "jsonl"])
            )
            assert {r["type"] for r in records} <= {"span", "diagnostic"}
        except SiftlineError as error:
            assert error.code == "invalid_jsonl"


def test_hits_in_one_symbol_become_one_span(tree):
    tree({"a.py": CODE})
    hits = [hit(9, "    a = 2", ranges=[(4, 5)], mine=1), hit(10, "    return a", ranges=[(11, 12)])]
    span, _ = chunk(hits, Chunking("symbol"))
    assert (span["line"], span["end_line"], span["symbol"], span["mine"]) == (8, 10, "two", 1)
    assert [span["text"][start:end] for start, end in span["ranges"]] == ["a", "a"]


def test_widening_keeps_a_ranked_order_without_repeats(tree):
    tree({"a.py": CODE, "b.py": "x\n"})
    hits = [hit(9, "    a = 2"), hit(1, "import os"), hit(1, "x", "b.py"), hit(10, "    return a")]
    assert [s[:2] for s in shape(chunk(hits, Chunking("paragraph")))] == [(8, 10), (1, 1), (1, 1)]


def test_a_hit_with_no_unit_is_kept(tree):
    tree({"a.py": CODE})
    hits = [hit(2, ""), hit(99, "gone"), {"type": "span", "text": "loose"}, hit(1, "x", "missing.py")]
    out = list(chunk(hits, Chunking("paragraph")))
    assert [r for r in out if r["type"] == "span"] == hits
    assert [r["code"] for r in out if r["type"] == "diagnostic"] == ["file_not_readable"]
