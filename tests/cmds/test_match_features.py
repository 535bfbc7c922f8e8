"""ripgrep's features, as `siftline` and a pipe of stages have them."""

import gzip
import os
import unicodedata

import pytest

from siftline.match import Query, Reading, match, unpacking
from siftline.walk import walk

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR tea"


def test_a_match_across_lines_is_one_span_whatever_the_line_endings(tree, sh):
    tree({"a": "x\r\ndef f(\r\n    n):\r\n", "b": "def f(n):\n"})
    command = r"match -U 'f\(\n\s+n' ."
    [span] = sh(command).records("span")
    assert (span["line"], span["end_line"], span["text"]) == (2, 3, "def f(\n    n):")
    assert sh(f"siftline-index; {command} | render").lines[-2:] == ["a:2:def f(", "a:3:    n):"]


def test_replacements_and_offsets_travel_in_records(tree, sh):
    tree({"a": "é\nkey=1 other=2\n"})
    command = r"match -b -r '$2:${name}' '(?<name>\w+)=(\d)' a"
    [span] = sh(command).records("span")
    assert (span["text"], span["offset"], span["replacements"]) == ("key=1 other=2", 3, ["1:key", "2:other"])
    assert sh(f"{command} | render").out == "a:2:1:key 2:other\n"
    assert sh(f"{command} | render -o").out == "a:2:1:key\na:2:2:other\n"


def test_a_pattern_may_ask_for_raw_bytes(tree, sh):
    tree({"a": "café ".encode() + b"caf\xe9\n"})
    [span] = sh(r"match '(?-u:\xe9)' a").records("span")
    assert (span["text"], span["ranges"]) == ("café caf\ufffd", [[8, 9]])


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("flags", ["", "-F", "-i", "-w"])
def test_composed_and_decomposed_text_find_each_other(tree, sh, form, flags):
    words = "café ガイド 한글"
    tree(
        {name: unicodedata.normalize(name, words) for name in ("NFC", "NFD")} | {"other": "cafe カイト 하그"}
    )
    search = f"siftline -l {flags} '{unicodedata.normalize(form, words)}'"
    assert sh(f"{search}; siftline-index >/dev/null; {search}").lines == ["NFC", "NFD"] * 2


def test_ripgrep_keeps_the_forms_apart_and_a_class_does_not(tree, sh):
    tree({name: unicodedata.normalize(name, "cafés") for name in ("NFC", "NFD")})
    assert sh("siftline-rg -l cafés").lines == ["NFC"]
    assert sh("siftline -l 'caf[éè]s'").lines == ["NFC", "NFD"]


@pytest.mark.parametrize("setup", [":", "siftline-index >/dev/null 2>&1"])
def test_a_nul_in_text_is_never_passed_over_in_silence_but_an_image_is(tree, sh, setup):
    tree({"a.txt": "tea\n", "logo": PNG})
    assert sh(f"{setup}; siftline tea").err == ""
    assert "1 binary file" in sh("siftline coffee").err
    tree({"keys.js": 'tea + "\0" + cup\n'})
    assert "keys.js" in sh(f"{setup}; siftline tea").err
    assert sh("siftline tea keys.js").out == 'keys.js:1:tea + "\0" + cup\n'
    assert sh("siftline tea logo").out == 'logo: binary file matches (found "\\0" byte around offset 8)\n'
    assert sh("siftline -al tea").lines == ["a.txt", "keys.js", "logo"]


@pytest.mark.parametrize("codec", ["gbk", "shift_jis", "euc-jp", "big5"])
def test_a_file_in_another_encoding_brings_a_hint(tree, sh, codec):
    tree({"tea.c": "// 表示 tea\n".encode(codec), "ok.c": "// 水\n"})
    for setup in (":", "siftline-index >/dev/null 2>&1"):
        notice = sh(f"{setup}; siftline 表示").err
        assert "--encoding" in notice and "tea.c" in notice and "ok.c" not in notice
    assert sh("siftline tea").err == ""
    assert sh(f"match --encoding {codec} 表示 tea.c | match -C1 tea | render").out == "tea.c:1:// 表示 tea\n"


def test_piped_text_beside_a_file(tree, sh):
    tree({"a": "nothing to see here at all\n", "b": "needle 2\n"})
    assert sh("siftline needle - a b", "needle\n").lines == ["1:needle", "b:1:needle 2"]


def test_only_a_stream_that_reached_its_end_is_complete(tree, sh):
    tree({"a": "tea\ntea\n"})
    cuts = [sh(f"walk | match tea | head -n {n} | render --format json").json()["complete"] for n in range(5)]
    assert cuts == [False, False, False, False, True]
    assert sh("walk | match coffee | head -n 1 | render --format json").json()["complete"] is False


def test_a_chained_stage_reports_its_last_count(tree, sh):
    tree({"tea": "tea a\ntea b\ntea c\n"})
    for chain in ("match tea | match -v b | match -v c", "match --target path tea | match 'a$'"):
        assert sh(f"walk | {chain} | render --format json").json()["summary"]["match"] == {
            "files": 1,
            "hits": 1,
        }


def test_concatenated_walks_name_each_path_once(tree, sh):
    tree({"a": "", "b": ""})
    assert sh("(walk; walk) | render -l").lines == ["a", "b"]


def test_a_line_that_is_too_hard_is_reported_and_the_search_goes_on(tree, sh):
    tree({"a": "aa\n" + "a" * 60 + "b\naaaa\n", "b": "aa\n"})
    done = sh(r"siftline '^(a|a)*\1$'")
    assert (done.lines, done.status) == (["a:1:aa", "a:3:aaaa", "b:1:aa"], 2)
    assert "a: the pattern ran out of time on line 2" in done.err


def test_a_minified_bundle_is_matched_in_linear_time(tree, sh):
    line = "/* © */" + "".join(f"var é{n}=function(e){{return e.data&&a{n}}};" for n in range(5000))
    tree({"bundle.js": line, "z.js": "var x = data + a7\n"})
    spans = sh(r"match 'var.*data.*\ba7\b' .").records("span")
    assert [span["ranges"] for span in spans] == [[[7, line.index("a7}") + 2]], [[0, 17]]]


def test_wide_context_takes_bounded_memory(tree, sh):
    tree({"log": "".join(f"INFO request {n} ok\n" for n in range(30_000))})
    for command in ("siftline -C 99999 INFO log", "match -C 99999 INFO log | render"):
        assert sh(f"ulimit -v 1500000; {command} | wc -l", timeout=60).out.strip() == "30000"


def test_a_small_file_may_not_unpack_without_end(tree, monkeypatch):
    tree({"a.gz": gzip.compress(b"tea\n" * 100_000), "b.gz": b"damaged", "c.gz": gzip.compress(b"tea\n")})
    monkeypatch.setattr(unpacking, "MAX_UNPACKED_BYTES", 1000)
    monkeypatch.setattr(unpacking, "MAX_RATIO", 10)
    records = [each for each in match(walk(), Query(["tea"]), Reading(unzip=True)) if "path" in each]
    assert [(each["path"], each.get("code", each["type"])) for each in records] == [
        ("a.gz", "max_unpacked_bytes_exceeded"),
        ("b.gz", "unpack_failed"),
        ("c.gz", "span"),
    ]


def test_a_file_too_large_for_a_pattern_across_lines_is_an_error_and_not_a_miss(tree, sh):
    tree({"huge": "tea\n" * (3 << 20)})
    result = sh("truncate -s 2G huge; siftline -U 'tea\\ncup'")
    assert result.status == 2
    assert "huge: it has over 1,073,741,824 bytes" in result.err


def test_a_preprocessor_that_fails_is_an_error(tree, sh):
    tree(
        {
            "a.up": "tea\n",
            "b.up": "bad\n",
            "c": "TEA\n",
            "pre": '#!/bin/sh\ngrep -q bad "$1" && exit 3; tr a-z A-Z',
        }
    )
    os.chmod("pre", 0o755)
    done = sh("siftline --pre ./pre --pre-glob '*.up' TEA")
    assert (done.lines, done.status) == (["a.up:1:TEA", "c:1:TEA"], 2)
    assert "b.up: ./pre failed with status 3" in done.err


def test_chunk_reads_every_line_that_match_does(tree, sh):
    tree({"a": "x" * 20_000_000 + "\n" + "y" * 40_000_000 + "\ntea\n"})
    done = sh("chunk a")
    assert [span["line"] for span in done.records("span")] == [3]
    assert [each["code"] for each in done.records("diagnostic")] == [
        "unit_too_long",
        "max_line_chars_exceeded",
    ]
