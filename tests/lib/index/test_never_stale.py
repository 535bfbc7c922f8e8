import json
import mmap
import os
import random
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import regex

import random_text
from changing_tree import WORDS, change, plant
from siftline.index import signatures, store
from siftline.index.build import refresh
from siftline.index.plan import ANYTHING, plan
from siftline.index.reader import Index
from siftline.match import Query, Reading, Strict, match
from siftline.match.contents import ContentSearch
from siftline.pattern import compile_query
from siftline.records import Files
from siftline.tree import HERE, stamps
from siftline.walk import Scope, walk

SCOPES = [
    Scope(),
    Scope(),
    Scope(globs=["!r", "*.txt"]),
    Scope(max_depth=2),
    Scope(globs=["!r", "!f1*"], dirs=True, trace=True),
    Scope(hidden=False, types=["log"]),
]
SCOPES += [Scope(dirs=True, trace=True), Scope(dirs=True, trace=True, sort="utf-16", parents=False)]


def candidates_for(index, query):
    needs = plan(compile_query(query).tree)
    blocks = None if needs == ANYTHING else index.blocks(needs)
    return None if blocks is None else sorted({index.paths[index.block_files[block]] for block in blocks})


@pytest.mark.parametrize("seed", range(3))
def test_commands_print_the_same_with_and_without_it(tree, sh, seed):
    rng = random.Random(seed)
    plant(tree, rng)
    for _ in range(7):
        for _ in range(4):
            change(rng)
        word, start = rng.choice(WORDS), rng.choice([".", ".", "p"])
        request = {"version": 1, "root": ".", "query": {"type": "literal", "text": word}}
        request["search"] = {
            "maxLineChars": rng.choice([200, 10**6]),
            "maxFileBytes": rng.choice([999, 10**7]),
        }
        commands = (
            f"siftline {word}; walk | match -i {word}; echo {shlex.quote(json.dumps(request))} | miku-grep"
        )
        indexed = sh(f"cd {start}; {commands}")
        scanned = sh(f"cd {start}; export XDG_CACHE_HOME=/nonexistent; {commands}")
        assert (indexed.out, indexed.err) == (scanned.out, scanned.err)


@pytest.mark.parametrize("seed", range(6))
def test_stages_give_the_same_records_after_every_change(tree, seed):
    rng = random.Random(seed)
    plant(tree, rng)
    for _ in range(120):
        change(rng)
        query = Query(
            [rng.choice(WORDS)], case=rng.choice(["sensitive", "insensitive"]), after=rng.choice([0, 0, 1])
        )
        how = rng.choice([Reading(), Reading(), Reading(strict=Strict(10**6, 200)), Reading("shift_jis")])
        start = [rng.choice([".", "p", os.getcwd()])]
        scope = rng.choice(SCOPES)
        scanned = list(match(walk(start, scope._replace(use_index=False)), query, how, use_index=False))
        assert list(match(walk(start, scope), query, how)) == scanned


@pytest.mark.parametrize("dialect", ["regex", "rust", "ecma", "fixed", "ecma-fixed"])
def test_the_planner_never_rules_out_a_file_that_matches(tree, monkeypatch, dialect):
    monkeypatch.setattr(signatures, "_BLOCK", 40)
    rng = random.Random(dialect)
    words = [random_text.word(rng, 7) for _ in range(14)]
    tree({f"f{n:03}": random_text.text(rng, rng.sample(words, 3), 8) for n in range(60)})
    refresh(".")
    index = Index.open(".")
    narrowed = 0
    for _ in range(500):
        count = rng.choice([1, 1, 2])
        patterns = [random_text.pattern(rng, words, extended=dialect != "rust") for _ in range(count)]
        patterns = rng.sample(words, count) if "fixed" in dialect else patterns
        query = Query(patterns, dialect, rng.choice(["sensitive", "insensitive"]), word=rng.random() < 0.1)
        scanned = list(match(walk(), query, use_index=False))
        assert list(match(walk(), query)) == scanned, query
        if (candidates := candidates_for(index, query)) is not None:
            assert {record["path"] for record in scanned if record["type"] == "span"} <= set(candidates), (
                query
            )
            narrowed += len(candidates) < 60
    assert narrowed > 100


def test_a_file_written_in_the_tick_of_the_build_is_not_trusted(tree, monkeypatch):
    tree({"a": "alpha\n"})
    monkeypatch.setattr(stamps.time, "time_ns", lambda: os.stat("a").st_ctime_ns)
    refresh(".")
    assert Index.open(".").stale(["a"]) == ["a"]


def test_a_refresh_reads_only_what_changed_and_stays_small(tree):
    rng = random.Random(0)
    tree({f"f{n}": rng.randbytes(300).hex() for n in range(200)})
    assert refresh(".") == (200, 200)
    size = sum(map(os.path.getsize, store.files_of(".")))
    for _ in range(30):
        tree({f"f{n}": rng.randbytes(300).hex() for n in rng.sample(range(200), 7)})
        assert refresh(".") == (200, 7)
    assert sum(map(os.path.getsize, store.files_of("."))) < 1.4 * size
    index = Index.open(".")
    for n in range(200):
        assert candidates_for(index, Query([Path(f"f{n}").read_text()[:40]])) == [f"f{n}"]


def test_damage_anywhere_changes_no_answer(tree):
    rng = random.Random(0)
    plant(tree, rng)
    queries = [Query([word]) for word in WORDS]
    expected = [list(match(walk(), query, use_index=False)) for query in queries]
    for _ in range(60):
        path = Path(rng.choice([path for path in store.files_of(".") if not path.endswith(".lock")]))
        data = path.read_bytes()
        at, size = rng.randrange(len(data)), rng.choice([1, 100, 10**5])
        damaged = rng.choice([data[:at], (data[:at] + bytes(size) + data[at + size :])[: len(data)], None])
        path.unlink()
        if damaged is not None:
            path.write_bytes(damaged)
        assert [list(match(walk(), query)) for query in queries] == expected
        refresh(".")
        assert all(segment.is_whole() for segment in Index.open(".").segments)


RACING_WRITER = """
import itertools, os, sys
for turn in itertools.count():
    text = "pad\\n" * (turn % 7 * 1000) + "filler of some length\\n" * 9000 + f"needle {turn % 7}\\n"
    with open("../draft", "w") as file:
        file.write(text)
    os.replace("../draft", sys.argv[1])
"""


def test_a_file_that_is_being_saved_is_read_as_one_of_its_versions(tree):
    os.chdir(tree({"t/a": "filler of some length\n" * 9000 + "needle 0\n"}) / "t")
    writer = subprocess.Popen([sys.executable, "-c", RACING_WRITER, "a"])
    try:
        for turn in range(150):
            if turn % 10 == 0:
                refresh(".")
            (hit,) = [record for record in match(walk(), Query(["needle"])) if record["type"] == "span"]
            assert hit["line"] == 9001 + 1000 * int(hit["text"].split()[1])
    finally:
        writer.kill()
        writer.wait()


def test_offsets_are_not_used_on_a_file_that_was_saved_after_its_stamp_was_taken(tree):
    tree({"a": "needle\n", "b": "filler of some length\n" * 9000 + "needle\n"})
    refresh(".")
    search = ContentSearch(Query(["needle"]), Reading(), HERE, True)
    candidates = search.filter.narrow(Files("", ["a", "b"]))
    assert candidates.extents[1]
    tree({"b": "new\n" * 30_000 + "needle\n"})
    assert [hits.lines for hits in search.candidates(candidates)] == [[1], [30_001]]


def test_only_the_matching_block_of_a_crlf_file_is_read(tree):
    tree({"log": b"filler of some length\r\n" * 9000 + b"needle\r\n"})
    refresh(".")
    search = ContentSearch(Query(["needle$"]), Reading(), HERE, True)
    candidates = search.filter.narrow(Files("", ["log"]))
    ((_, [(offset, _, _)]),) = candidates.extents
    assert offset > 0
    assert [(hits.lines, hits.texts) for hits in search.candidates(candidates)] == [([9001], ["needle"])]


def test_a_commit_whose_files_are_all_indexed_needs_no_blob(tree, sh):
    tree({"bom": b"\xef\xbb\xbftea\r\ncup", "logo.png": b"\x89PNG\0tea", "plain": "pot\ntea\n"})
    sh("git init -q; git add .; git commit -qm one; siftline-index")
    searches = "siftline --rev HEAD tea; siftline --rev HEAD -C1 tea; siftline --rev HEAD zebra"
    expected = sh(searches.replace("siftline", "siftline --no-index"))
    sh("git ls-tree HEAD | cut -c13-52 | sed 's,..,.git/objects/&/,' | xargs rm -f")
    found = sh(searches)
    assert (found.out, found.err) == (expected.out, expected.err)
    assert "bom:1:tea" in found.out


def test_a_file_written_through_a_memory_map_is_not_stale(tree):
    tree({"a": "alpha\n"})
    with open("a", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[:5] = b"bravo"
        refresh(".")
        mapped[:5] = b"delta"
        assert next(match(walk(), Query(["delta"])))["type"] == "span"
    refresh(".")
    assert next(match(walk(), Query(["delta"])))["type"] == "span"


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("udp", ["three"]),
        ("RESUME", ["upper"]),
        ("(?i)resume", ["lower", "upper"]),
        ("[A-Z]{6}-[0-9]{4}", ["ticket"]),
        (r"[A-Z]{6}-\d{4}", ["ticket", "wide"]),
    ],
)
def test_short_words_letter_case_and_shapes_narrow_the_candidates(tree, pattern, expected):
    texts = {
        "three": "udp",
        "upper": "RESUME",
        "lower": "resume",
        "ticket": "KETTLE-2041",
        "wide": "KETTLE-٢٠٤١",
    }
    tree({name: f"{text}\n" for name, text in texts.items()})
    refresh(".")
    assert candidates_for(Index.open("."), Query([pattern])) == expected


def test_the_planner_never_rules_out_a_shape_that_matches(tree):
    rng = random.Random(0)
    tree({f"f{n}": "".join(rng.choices("AAAAbb0000077-_ é٣", k=300)) + "\n" for n in range(150)})
    refresh(".")
    pieces = [
        "[A-Z]",
        "[a-z]",
        "[0-9]",
        r"\d",
        "[0-7]",
        "-",
        "A",
        "7",
        r"\w",
        "[-_]",
        ".",
        r"\b",
        "(A|[0-9])",
    ]
    narrowed = 0
    for _ in range(400):
        parts = [rng.choice(pieces) + rng.choice(["", "{2}", "{3}", "+", "{1,2}", "?"]) for _ in range(5)]
        parts.insert(rng.randint(1, 4), rng.choice(["[0-9]{3}", r"\d{4}", "[A-Z]{3}[0-9]{4,}"]))
        query = Query(["".join(parts)], case=rng.choice(["sensitive", "insensitive"]), count_only=True)
        assert list(match(walk(), query)) == list(match(walk(), query, use_index=False)), query
        narrowed += candidates_for(Index.open("."), query) is not None
    assert narrowed > 20


def test_a_script_narrows_the_candidates_and_loses_no_line(tree):
    texts = {
        "greek": "λ Ω",
        "han": "茶 𠮷",
        "latin": "café",
        "russian": "чай",
        "ohm": "\u2126",
        "plain": "tea",
    }
    tree({name: f"a {text} z\n" for name, text in texts.items()} | {"broken": b"a \xe2 \xce\xbb \xff\n"})
    refresh(".")
    assert candidates_for(Index.open("."), Query([r"\p{Cyrillic}"])) == ["han", "russian"]
    for pattern in (
        r"\p{Greek}",
        r"\p{Han}+ z",
        r"a [а-я]{3} ",
        r"\p{Greek} \p{Greek}",
        r"[^\x00-\x7f]",
        r"\p{So}",
    ):
        query, finds = Query([pattern]), regex.compile(pattern).search
        expected = [name for name in sorted(os.listdir()) if finds(Path(name).read_text(errors="replace"))]
        for use_index in (True, False):
            found = match(walk(), query, use_index=use_index)
            assert [record["path"] for record in found if record["type"] == "span"] == expected, pattern
