import random

import pytest

from siftline.errors import SiftlineError
from siftline.index.plan import plan
from siftline.match.lines import LineFinder
from siftline.pattern import Query, compile_query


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
        (r"\s", "\x1c\u3000", ["\u3000"]),
    ],
)
def test_ripgreps_syntax_and_its_extensions(pattern, line, expected):
    assert matches(pattern, line) == expected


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


@pytest.mark.parametrize("dialect", ["regex", "rust", "ecma"])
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
        r"\1",
    ]
    outcomes = set()
    for _ in range(4000):
        query = Query(
            ["".join(rng.choices(soup, k=rng.randint(1, 7)))], dialect, rng.choice(["smart", "sensitive"])
        )
        try:
            pattern = compile_query(query)
        except SiftlineError as error:
            outcomes.add(error.code)
            continue
        plan(pattern.tree)
        LineFinder(pattern, query)
        outcomes.add(bool(pattern.ranges("ab1 é", 5)))
    assert outcomes == {True, False, "invalid_pattern"}
