import random
import re
from contextlib import suppress

import pytest

import random_text
from siftline.errors import SiftlineError
from siftline.index.plan import plan
from siftline.match.lines import LineFinder
from siftline.pattern import Query, compile_query
from siftline.pattern.linear import LinearEngine, Unsupported
from siftline.pattern.nodes import shortest

MODES = ("multiline", "verbatim", "crlf", "null_data", "whole_line")


def matches(pattern, line, **options):
    patterns = [pattern] if isinstance(pattern, str) else pattern
    return [line[a:b] for a, b in compile_query(Query(patterns, **options)).ranges(line, 5)]


@pytest.mark.parametrize(
    ("pattern", "line", "expected"),
    [
        (r"\<a\w*\>", "a ab ba", ["a", "ab"]),
        ("[a-z&&[^aeiou]]+", "strength", ["str", "ngth"]),
        (r"(?<=a+)b", "aab b", ["b"]),
        (r"(\w)\1", "abba", ["bb"]),
        (r"(?i)(?P<x>é)(?P=x)", "éÉ", ["éÉ"]),
        (r"\p{Han}+", "a漢字b", ["漢字"]),
        (r"\pL\p{sc=Greek}", "aα", ["aα"]),
        ("(?i)straße", "STRASSE STRAẞE", ["STRAẞE"]),
        ("(?x)[a - c]+", "abc -", ["abc"]),
        (r"\s", "\x1c\u3000", ["\u3000"]),
    ],
)
def test_ripgreps_syntax_and_its_extensions(pattern, line, expected):
    assert matches(pattern, line) == expected


@pytest.mark.parametrize(
    ("pattern", "line", "expected"),
    [
        (r"key=\K\w+", "key=tea", ["tea"]),
        (r"\((?:[^()]++|(?R))*\)", "f(a(b))", ["(a(b))"]),
        (r'"[^"]*"(*SKIP)(*F)|tea', '"tea" tea', ["tea"]),
        (r"\Qa.b\E\h{,2}[[a]{", "a.b\t[{", ["a.b\t[{"]),
        (r"(<)?a(?(1)>)", "<a> <a", ["<a>", "a"]),
    ],
)
def test_pcres_own_syntax(pattern, line, expected):
    assert matches(pattern, line, dialect="pcre") == expected


def test_the_linear_engine_finds_what_backtracking_does():
    rng = random.Random(0)
    compared = 0
    for _ in range(600):
        words = [random_text.word(rng, 3) for _ in range(3)]
        text = random_text.pattern(rng, words, extended=False)
        pattern = compile_query(
            Query([text], word=rng.random() < 0.2, case=rng.choice(["smart", "sensitive"]))
        )
        lines = [random_text.line(rng, words) for _ in range(8)]
        # The engines have different rules for an empty match, and for an empty turn of a repeated group.
        if shortest(pattern.tree) and not re.search(r"\)[*+{]", text):
            with suppress(Unsupported):
                engine = LinearEngine(pattern.tree)
                found = [[match.span() for match in engine.matches(line)] for line in lines]
                assert found == [pattern.ranges(line, 5) for line in lines], (text, lines)
                compared += any(found)
    assert compared > 100


def test_each_pattern_numbers_its_own_groups():
    assert matches([r"(a)\1", r"(b)\1"], "aa bb ab") == ["aa", "bb"]


def test_the_first_of_many_patterns_wins():
    rng = random.Random(0)
    words = ["".join(rng.choices("abc", k=rng.randint(1, 5))) for _ in range(200)]
    for word in words:
        assert matches(words, word)[0] == next(each for each in words if word.startswith(each))


def test_ecma_matches_whole_characters():
    assert matches(r".|\uD83D\uDE00", "😀", dialect="ecma") == ["😀"]
    assert matches(r"\uD83D\uDE00", "a😀", dialect="ecma") == ["😀"]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("(a", "not closed"),
        ("a)", r"has no \("),
        ("[a", "not closed"),
        ("foo{", "malformed"),
        (r"a\nb", "newline"),
        (r"\p{Klingon}", "no Unicode class"),
        (r"\q", "no known escape"),
        (r"(a)\2", "no such group"),
        ("(" * 51 + ")" * 51, "nested more than 50"),
        ("(a{1000}){1000}", "written out"),
        ("a" * 2_000_001, "over 2,000,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_refusal_names_its_cause(pattern, cause):
    with pytest.raises(SiftlineError, match=cause):
        compile_query(Query([pattern]))


@pytest.mark.parametrize("dialect", ["regex", "ecma"])
def test_the_deepest_nesting_works(dialect):
    assert matches("(a|b" * 49 + "c" + ")?" * 49, "b" * 49 + "c", dialect=dialect)[0] == "b" * 49 + "c"


@pytest.mark.parametrize("dialect", ["regex", "rust", "pcre", "ecma"])
def test_no_pattern_ends_in_a_traceback(dialect):
    rng = random.Random(0)
    soup = [
        *"ab1é()[]{}|*+?^$.-,:<>=!&~#\\\\ \n\0\ud800",
        "(?",
        "(?i)",
        "(?x)",
        r"\p{",
        "L}",
        r"\x",
        "[:",
        "{2}",
        *("(?-u)", "(?1)", "(?(1)", r"\xff", r"\K", r"\g", r"\Q", "\u0301", "\udcff"),
        r"\1",
    ]
    outcomes = set()
    for _ in range(4000):
        query = Query(
            ["".join(rng.choices(soup, k=rng.randint(1, 7)))], dialect, rng.choice(["smart", "sensitive"])
        )
        query = query._replace(**{mode: rng.random() < 0.2 for mode in MODES})
        try:
            pattern = compile_query(query)
            found = pattern.ranges("ab1 é", 5)
        except SiftlineError as error:
            outcomes.add(error.code)
            continue
        plan(pattern.tree)
        LineFinder(pattern, query)
        outcomes.add(bool(found))
    assert outcomes == {True, False, "invalid_pattern"}
