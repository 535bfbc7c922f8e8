"""The stages as a Python program uses them."""

import io
import random

import pytest

from siftline import ndjson
from siftline.errors import SiftlineError
from siftline.match import Query, Reading, match
from siftline.render import Style, render
from siftline.render.style import FORMATS
from siftline.walk import walk


def test_taking_a_record_loses_none_of_the_others(tree):
    tree({"a": "tea 1\ntea 2\n", "b": "tea 3\n", "c": "tea 4\n"})
    files = walk()
    assert next(files)["path"] == "a"
    hits = match(files, Query(["tea"]))
    assert next(hits)["text"] == "tea 3"
    assert b"".join(render(hits)) == b"c:1:tea 4\n"


def test_closing_the_last_stage_closes_the_first(tree):
    tree({f"{n}/a": "tea\n" for n in range(3000)})
    files = walk()
    hits = match(match(files, Query(["tea"])), Query(["t"]))
    next(hits)
    hits.close()
    assert list(files) == []


@pytest.mark.parametrize(
    ("query", "reading", "style", "advice"),
    [
        (Query("boil"), Reading(), Style(), r"write \['boil'\]"),
        (Query(["a"], case="ignore"), Reading(), Style(), "insensitive"),
        (Query(["a"], dialect="perl"), Reading(), Style(), "pcre"),
        (Query(["a"], targets="path"), Reading(), Style(), "list"),
        (Query(["a"], before=-1), Reading(), Style(), "from 0 up"),
        (Query(["a"]), Reading(binary="yes"), Style(), "skip"),
        (Query(["a"]), Reading("klingon"), Style(), "utf-8"),
        (Query(["a"]), Reading(), Style("html"), "markdown"),
        (Query(["a"]), Reading(), Style(colors=["match:fg:pink"]), "magenta"),
        (Query(["a"]), Reading(), Style(hyperlink="file://{where}"), "host"),
    ],
)
def test_a_wrong_option_is_refused_with_the_right_ones(tree, query, reading, style, advice):
    tree({"a": "a\n"})
    with pytest.raises(SiftlineError, match=advice):
        list(render(match(walk(), query, reading), style))


def odd_record(rng):
    """A record whose keys have the right types, and values that no stage would write."""
    number = lambda: rng.choice([-5, 0, 1, 2, 7, 2**40])  # noqa: E731
    text = lambda: "".join(rng.choices(["a", "é", "\n", "\r", " ", "\x1b"], k=rng.randint(0, 5)))  # noqa: E731
    values = {
        **dict.fromkeys(("path", "text", "url", "symbol", "stage", "role", "code", "message"), text),
        **dict.fromkeys(
            ("line", "end_line", "offset", "count", "lines", "matches", "files", "bytes"), number
        ),
        **dict.fromkeys(
            ("before", "after", "replacements"), lambda: [text() for _ in range(rng.randint(0, 2))]
        ),
        "ranges": lambda: [[number(), number()] for _ in range(rng.randint(0, 2))],
        "details": lambda: rng.choice([None, 1, {}]),
    }
    keys = {"text", "path", *rng.sample(sorted(values), rng.randint(0, 6))} - {
        rng.choice(["path", "", "", ""])
    }
    kinds = [
        "span",
        "span",
        "span",
        "context",
        "file",
        "count",
        "binary",
        "searched",
        "summary",
        "diagnostic",
    ]
    record = {"type": rng.choice(kinds), **{key: values[key]() for key in sorted(keys)}}
    if rng.random() < 0.1:
        record[rng.choice(sorted(values))] = rng.choice([None, 1.5, "a", [1]])
    return record


@pytest.mark.parametrize("seed", range(2))
def test_no_record_ends_in_a_traceback(tree, seed):
    tree({"a": "a\n"})
    rng = random.Random(seed)
    shown = 0
    for _ in range(1500):
        data = b"".join(ndjson.dumps(odd_record(rng)) for _ in range(rng.randint(1, 4)))
        flags = {
            name: rng.random() < 0.3
            for name in ("color", "terminal", "only_matching", "byte_offset", "stats")
        }
        style = Style(rng.choice(FORMATS), max_columns=rng.choice([None, 2]), **flags)
        records = ndjson.read(io.BytesIO(data))
        try:
            shown += len(
                b"".join(render(rng.choice([records, match(records, Query(["a"], after=1))]), style))
            )
        except SiftlineError as error:
            assert error.code == "invalid_record", data
    assert shown
