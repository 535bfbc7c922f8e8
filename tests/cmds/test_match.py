import pytest


def test_a_span_has_offsets_in_code_points(tree, sh):
    tree({"a": "x\n😀 retry retry\r\n"})
    assert sh("walk | match retry").records("span") == [
        {
            "type": "span",
            "path": "a",
            "line": 2,
            "end_line": 2,
            "text": "😀 retry retry",
            "ranges": [[2, 7], [8, 13]],
        }
    ]


def test_spans_are_narrowed_and_unknown_things_pass(tree, sh):
    tree({"a": "red tea\ngreen tea\n"})
    records = (
        '{"type":"note","x":1}\n{"type":"file","path":"a","tag":7}\n{"type":"span","text":"a\\ngreen"}\n'
    )
    assert sh("match 'tea|^g' | match green", records).records()[:3] == [
        {"type": "note", "x": 1},
        {
            "tag": 7,
            "type": "span",
            "path": "a",
            "line": 2,
            "end_line": 2,
            "text": "green tea",
            "ranges": [[0, 5]],
        },
        {"type": "span", "text": "a\ngreen", "ranges": [[2, 7]]},
    ]
    assert sh("match tea a | match -v green | render").out == "a:1:red tea\n"
    assert sh("match tea a | match -B1 green | render").out == "a-1-red tea\na:2:green tea\n"


def test_paths_can_be_the_target(tree, sh):
    tree({"tea/pot": "tea\n", "cup": "tea\n"})
    assert sh("walk --dirs | match --target path tea | render").lines == ["tea", "tea/pot"]
    both = "walk | match --target path --target content tea | render"
    assert sh(both).lines == ["cup:1:tea", "tea/pot", "tea/pot:1:tea"]


def test_a_file_that_vanishes_is_reported(tree, sh):
    tree({"a": "x\n", "b": "x\n", "c/d": "x\n"})
    done = sh("files=$(walk); rm -r a c; mkfifo a; match x <<<$files | render")
    assert (done.out, done.status) == ("b:1:x\n", 0)
    assert "1 special file (a), 1 unreadable file (c/d)" in done.err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("src/a.py", "line 2 is not a record: not JSON"),
        ("[1]", 'not an object with a "type"'),
        ('{"type":"file"}', 'a file needs "path"'),
        ('{"type":"span","text":"a","line":"1"}', '"line" is not of type int'),
        ("[" * 5000, "not JSON"),
    ],
    ids=range(5),
)
def test_a_line_that_is_not_a_record_fails_the_pipeline(sh, line, cause):
    done = sh("match a | rank | render; echo ${PIPESTATUS[@]}", f'{{"type":"x"}}\n{line}\n')
    assert done.out == "2 0 2\n"
    assert cause in done.err


def test_records_as_editors_save_them(tree, sh):
    tree({"a": "x\n"})
    records = b'\xef\xbb\xbf{"type": "file", "path": "a"}\r\n\r\n{"type":"span","text":"x"}'
    assert sh("match x | render", records).out == "a:1:x\nx\n"


def test_a_runaway_pattern_fails_the_pipeline(tree, sh):
    tree({"a": "a" * 60 + "b\n"})
    done = sh(r"match '^(a|a)*\1$' a | render; echo ${PIPESTATUS[@]}")
    assert done.out == "2 2\n"
    assert "simplify it" in done.err


def test_shards_add_up(tree, sh):
    tree({f"d/{n}": "x\ny\nx\n" for n in range(40)})
    whole = sh("walk | match x | render --format json").json()
    sharded = sh("walk | render -l -0 | xargs -0 -n 7 match x | render --format json").json()
    assert sharded["hits"] == whole["hits"]
    assert sharded["summary"]["match"] == whole["summary"]["match"] == {"files": 40, "hits": 80}
