import json
import random
from pathlib import Path

import pytest

from random_trees import folders_here, grow
from siftline.index.build import refresh
from siftline.miku import answer
from siftline.miku.request import effective_request


def request(text="tea", kind="literal", **sections):
    return {"version": 1, "root": ".", "query": {"type": kind, "text": text}, **sections}


def codes(result):
    return [each["code"] for each in result["diagnostics"]]


def test_a_result_is_indented_unescaped_and_in_order(tree, sh):
    tree({"茶.md": "😀 tea\n"})
    done = sh("miku-grep", "\ufeff" + json.dumps(request(output={"mode": "detail"})))
    assert done.out == json.dumps(done.json(), indent=2, ensure_ascii=False) + "\n"
    assert list(done.json()) == [
        "version",
        "ok",
        "error",
        "effectiveRequest",
        "matches",
        "summary",
        "diagnostics",
    ]
    assert done.json()["matches"] == [
        {"type": "content", "file": "茶.md", "line": 1, "column": 4, "matchedText": "tea", "text": "😀 tea"}
        | {"trimmed": False, "encoding": "utf-8", "encodingRule": {"type": "default"}}
    ]


@pytest.mark.parametrize(
    "stdin", ["", "{} {}", "NaN", "[" * 100_000, b"\xff", " " * (17 << 20)], ids=range(6)
)
def test_malformed_stdin(sh, stdin):
    done = sh("miku-grep", stdin)
    assert (done.status, done.out, done.err[:16]) == (2, "", "malformed stdin:")


def test_arguments(sh):
    assert sh("miku-grep --version").out.startswith("miku-grep 0.")
    assert sh("miku-grep -h x").err.startswith("usage: miku-grep")
    manual = sh("miku-grep -h").out
    for section in ("query", "search", "output", "encoding"):
        assert all(f"{section}.{key}" in manual for key in effective_request(request())[section])


@pytest.mark.parametrize(
    ("bad", "code"),
    [
        (request(version=True), "invalid_version"),
        (request(version=2, search={"constructor": 1}), "unknown_field"),
        (request(kind=["literal"]), "invalid_query_type"),
        (request("(?i)a", "regex"), "invalid_regex"),
        (request(r"(\w+\s?)+", "regex"), "unsafe_regex"),
        (request("😀" * 501, "regex"), "regex_too_large"),
        (request("*", "glob"), "invalid_search_target"),
        (request(search={"maxDepth": 2.5}), "invalid_request"),
        (request(search={"maxDepth": 51}), "max_depth_too_large"),
        (request(search={"excludeDirNamePatterns": None}), "invalid_request"),
        (request(output={"contextLines": 0}), "invalid_context_lines"),
        (request(output={"mode": "detail", "contextLines": None}), "invalid_context_lines"),
        (request(encoding={"rules": [{"encoding": "utf-8", "pathPattern": ""}]}), "invalid_encoding_rule"),
        (request(ignore={"mode": "none", "sources": None}), "invalid_ignore_sources"),
        (request(root="/"), "root_too_broad"),
        (request(root="nowhere"), "root_not_found"),
        (request(root="a\0"), "root_not_accessible"),
    ],
)
def test_a_refusal_has_the_contracts_code(sh, bad, code):
    done = sh("miku-grep", json.dumps(bad))
    assert (done.status, done.json()["error"]["code"], codes(done.json())) == (1, code, [code])


def test_counters_stop_where_the_search_does(tree):
    tree({f"d{n // 100}/f{n % 100:02}": "tea\n" for n in range(900)} | {"z": "\0", "d0/.gitignore": "f00"})
    result = answer(request(output={"maxMatches": 250}))
    summary = result["summary"]
    assert (summary["filesVisited"], summary["filesScanned"], summary["filesIgnored"]) == (253, 252, 1)
    assert (summary["directoriesVisited"], summary["matches"], codes(result)) == (4, 250, ["max_matches"])
    assert codes(answer(request(search={"maxFilesVisited": 902}, output={"maxMatches": 899}))) == [
        "binary_file_skipped"
    ]
    assert codes(answer(request(search={"maxDirectoriesVisited": 2}))) == ["max_directories_visited"]


def test_entries_are_taken_by_name_in_utf16_order(tree):
    tree(dict.fromkeys(["a.txt", "a/b", "Ａ", "😀"], "tea"))
    kept = [
        [item["file"] for item in answer(request(output={"maxMatches": n}))["matches"]] for n in (1, 3, 4)
    ]
    assert kept == [["a/b"], ["a.txt", "a/b", "😀"], ["a.txt", "a/b", "😀", "Ａ"]]


def test_what_is_skipped_is_reported(tree):
    tree({"big": "tea" * 99, "bin": "tea\0", "latin": b"tea \xe9", "long": "x" * 11 + "\rtea\r\n" + "😀" * 6})
    limits = {"maxFileBytes": 200, "maxLineChars": 10}
    result = answer(request(search=limits, output={"mode": "detail", "contextLines": 1}))
    skips = [
        "max_file_bytes_exceeded",
        "binary_file_skipped",
        "decode_error",
        *["max_line_chars_exceeded"] * 2,
    ]
    assert codes(result) == skips
    assert [(hit["line"], hit["contextBefore"], hit["contextAfter"]) for hit in result["matches"]] == [
        (2, [], [])
    ]


def test_a_snippet_never_holds_half_a_character(tree):
    tree({"a": "😀😀😀tea😀😀😀"})
    [snippet] = answer(request(output={"maxLineLength": 9}))["matches"][0]["snippets"]
    assert snippet == {"type": "content", "line": 1, "text": "😀tea😀", "trimmed": True, "textStartColumn": 5}


def test_a_runaway_pattern_stops_the_search_and_says_so(tree):
    tree({"a": "a" * 60 + "b\n", "b": "aa\n"})
    result = answer(request(r"^(a|a)*\1$", "regex"))
    assert (result["matches"], result["summary"]["truncatedReason"]) == ([], "regex_timeout")


def test_no_request_ends_in_a_traceback(tree):
    tree({"a/b.txt": "tea\n", ".gitignore": "[x"})
    rng = random.Random(0)
    odd = [
        None,
        True,
        0,
        1,
        2.0,
        1e400,
        "",
        "*",
        "**/",
        "\0",
        "\ud800",
        "detail",
        "glob",
        [],
        {},
        [""],
        ["/"],
        [{}],
    ]
    odd += [
        ["directory"],
        [{"encoding": "shift_jis", "pathPattern": "a//**"}],
        ["*" * 5000 + "?"],
        "listFiles",
    ]
    shape = effective_request(request())
    outcomes = set()
    for _ in range(3000):
        given = request()
        for key in rng.sample(list(shape), 2):
            inner = shape[key]
            given[key] = (
                {**given.get(key, {}), rng.choice(list(inner)): rng.choice(odd)}
                if isinstance(inner, dict)
                else rng.choice(odd)
            )
        outcomes.add(answer(given)["ok"])
    assert outcomes == {True, False}


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_what_the_pipeline_that_it_explains_finds(tree, sh, seed):
    rng = random.Random(seed)
    names = [
        f"r/{d}{n}"
        for d in ("", "tea/", "tea/x/", "build/", "a.zip/")
        for n in ("a.txt", "tea.md", "dist", "[b")
    ]
    bodies = ["tea\rTEA 茶\n", "x\nteatea\n", "tea\0", "茶 tea\n".encode("cp932")]
    tree({name: rng.choice(bodies) for name in names} | {".gitignore": "*.md", "r/.ignore": "x/"})
    for _ in range(6):
        text, kind = rng.choice([("tea", "literal"), (r"^t\w+|茶", "regex"), ("**/t?a*", "glob")])
        targets = rng.sample(["filepath", "directory"] + ["content"] * 2 * (kind != "glob"), 2)
        search = {"targets": sorted(set(targets)), "maxDepth": rng.choice([1, 9])}
        search["includeFileNamePatterns"] = rng.choice([[], ["*.txt", "[b"]])
        given = request(text, kind, root="r", search=search, output={"mode": "detail"})
        given["query"]["case"] = rng.choice(["sensitive", "insensitive"])
        given["encoding"] = rng.choice([{}, {"preset": "japanese-legacy"}, {"default": "shift_jis"}])
        given["ignore"] = rng.choice([{}, {"mode": "none"}, {"sources": [".gitignore"]}])
        [line] = sh("miku-grep --explain", json.dumps(given)).lines
        hits = {(hit.get("file") or hit["path"], hit.get("line")) for hit in answer(given)["matches"]}
        shown = [each.split(":") for each in sh(line).lines]
        assert {(each[0], int(each[1]) if each[1:] else None) for each in shown} == hits, line


@pytest.mark.parametrize("seed", range(4))
def test_limits_stop_and_count_alike_inside_a_replayed_subtree(tree, seed):
    rng = random.Random(seed)
    grow(rng, tree({}), 4)
    folders = folders_here()
    for folder in rng.choices(folders, k=4):
        (folder / ".gitignore").write_text(rng.choice(["a.py", "b\n[", "ab/"]))
    (rng.choice(folders) / "link").symlink_to("a")
    for file in (path for path in Path().rglob("*[ab]") if path.is_file()):
        file.write_text("tea\n")
    requests = [
        {
            "version": 1,
            "root": ".",
            "query": {"type": "regex", "text": rng.choice(["tea", "b$"])},
            "search": {
                "targets": rng.choice([["content"], ["filepath", "directory"]]),
                "excludeFileNamePatterns": rng.choice([[], ["*.txt", "b"]]),
                "maxFilesVisited": rng.randint(1, 150),
                "maxDirectoriesVisited": rng.randint(1, 60),
            },
            "output": {"maxMatches": rng.randint(1, 30)},
        }
        for _ in range(60)
    ]
    expected = list(map(answer, requests))
    assert len({each["summary"]["truncatedReason"] for each in expected}) > 2
    refresh(".")
    assert list(map(answer, requests)) == expected
