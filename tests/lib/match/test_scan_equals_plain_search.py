import json
import random
import subprocess

import pytest
import regex

import random_text
from programs import needs, needs_ripgrep
from siftline import blocks
from siftline.match import Query, Reading, Strict, buffer, contents, match
from siftline.records import Files


def lines_of(data):
    *lines, last = data.decode(errors="replace").split("\n")
    return [line.removesuffix("\r") for line in lines] + [last] * bool(last)


def found(query, names=("f",), how=None):
    records = match([Files("", list(names))], query, how or Reading())
    return [record for record in records if record["type"] != "summary" and record.get("code") != "not_utf8"]


@pytest.mark.parametrize("seed", range(10))
def test_random_text_and_patterns(tree, monkeypatch, seed):
    rng = random.Random(seed)
    if seed % 2:  # Put the edges of buffers everywhere.
        for module in (buffer, contents, blocks):
            monkeypatch.setattr(module, "PIECE", 16)
        monkeypatch.setattr(buffer, "BINARY_PROBE", 64)
        monkeypatch.setattr(blocks, "READ_BYTES", 7)
    hits = 0
    for _ in range(150):
        words = [random_text.word(rng) for _ in range(4)]
        data = random_text.text(rng, words, 30)
        tree({"f": data})
        patterns = [random_text.pattern(rng, words) for _ in range(rng.choice([1, 1, 1, 2]))]
        word, invert, most = rng.random() < 0.15, rng.random() < 0.15, rng.choice([None, None, None, 2])
        before, after = rng.choice([(0, 0), (0, 0), (2, 0), (1, 3)])
        plain = [regex.compile(rf"(?<!\w)(?:{each})(?!\w)" if word else each) for each in patterns]
        lines = lines_of(data)
        expected = [
            (at + 1, line, lines[max(at - before, 0) : at], lines[at + 1 : at + 1 + after])
            for at, line in enumerate(lines)
            if any(each.search(line) for each in plain) != invert
        ][:most]
        query = Query(patterns, word=word, invert=invert, max_count=most, before=before, after=after)
        for ranges in (True, False):
            spans = found(query._replace(ranges=ranges))
            got = [(s["line"], s["text"], s.get("before", []), s.get("after", [])) for s in spans]
            assert got == expected, (query, data)
        assert sum(record["count"] for record in found(query._replace(count_only=True))) == len(expected), (
            query
        )
        hits += len(expected)
    assert hits > 300


@needs_ripgrep
@pytest.mark.parametrize("seed", range(4))
def test_lines_and_ranges_are_ripgreps(tree, seed):
    rng = random.Random(seed)
    extra = [
        r"\<",
        r"\>",
        r"\p{Greek}",
        r"\P{L}",
        "[a-z&&[^b]]",
        r"[\w--a]",
        "[a-c~~b-k]",
        "[[:upper:]]",
        r"\x{e9}",
    ]
    extra += ["(?i)k", "(?-i)k", r"(?-u:\w)", "(?x: a b )", "(?U)a+", r"\p{Lu}", "[]a]", r"\b{end}", "a++"]
    for _ in range(80):
        words = [random_text.word(rng, 4) for _ in range(4)]
        lines = [random_text.line(rng, words) for _ in range(30)]
        tree({"f": "".join(line + "\n" for line in lines)})
        pattern = random_text.pattern(rng, words, extended=False) + rng.choice(extra + [""] * 18)
        flag, case = rng.choice([("-s", "sensitive"), ("-i", "insensitive"), ("-S", "smart")])
        done = subprocess.run(["rg", "--json", flag, "-e", pattern, "f"], capture_output=True, check=False)
        expected = {}
        for event in map(json.loads, done.stdout.split(b"\n")[:-1]):
            if event["type"] == "match":
                matches = [each["match"].get("text") for each in event["data"]["submatches"]]
                expected[event["data"]["line_number"]] = list(filter(None, matches))
        spans = found(Query([pattern], case=case))
        got = {s["line"]: [s["text"][a:b] for a, b in s["ranges"] if a < b] for s in spans}
        # ripgrep tries \B between the bytes of a character, and has its own rule for an empty repeat.
        if r"\B" not in pattern:
            assert got.keys() == expected.keys(), (flag, pattern, lines)
            assert got == expected or regex.search(r"\)[*+{]", pattern), (flag, pattern, lines)


NODE = """
const cases = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(cases.map(([source, flags, lines]) => {
  try {
    const re = new RegExp(source, flags);
    return lines.map(l => [...l.matchAll(re)].map(m => m.index + m[0]));
  } catch { return null; }
})));
"""


@needs("node")
def test_the_ecma_dialect_is_nodes(tree):
    from siftline.errors import SiftlineError

    rng = random.Random(0)
    soup = [
        *"ab1k()[]{}|*+?^$.-,\\\\",
        "(?:",
        "(?=",
        "(?<=",
        "(?<n>",
        r"\k<n>",
        r"\1",
        "{2}",
        "{,2}",
        r"\d",
        r"\c",
        "[^",
    ]
    cases = []
    for at in range(2500):
        words = [random_text.word(rng, 3).replace("😀", "İ") for _ in range(3)] + ["{,2}", "]-\\c"] * (at % 2)
        source = (
            "".join(rng.choices(soup, k=rng.randint(1, 6))) if at % 2 else random_text.pattern(rng, words)
        )
        lines = [random_text.line(rng, words).replace("😀", "\u3000") for _ in range(6)]
        if r"\1" in source:  # A back-reference folds case as Unicode does, which differs for these two.
            lines = [line.replace("\u212a", "").replace("ſ", "") for line in lines]
        cases.append((source, rng.choice(["g", "gi"]), lines))
    answers = json.loads(subprocess.check_output(["node", "-e", NODE], input=json.dumps(cases).encode()))
    for (source, flags, lines), expected in zip(cases, answers, strict=True):
        tree({"f": "".join(line + "\n" for line in lines)})
        query = Query([source], "ecma", "insensitive" if "i" in flags else "sensitive")
        try:
            spans = {span["line"]: span for span in found(query, how=Reading(strict=Strict(10**6, 10**6)))}
        except SiftlineError:
            assert expected is None, source
            continue
        assert expected is not None, source
        got = [
            [f"{a}{line[a:b]}" for a, b in spans.get(n, {}).get("ranges", ())]
            for n, line in enumerate(lines, 1)
        ]
        assert list(map(bool, got)) == list(map(bool, expected)), (source, flags, lines)
        # ECMAScript refuses an empty turn of a repeated group, and goes on to a longer one.
        assert got == expected or regex.search(r"\)[*+?{]", source), (source, flags, lines)


def test_short_patterns_at_every_alignment(tree):
    """Vector instructions skip ahead to pairs of bytes, and have been known to miss those at their edges."""
    rng = random.Random(0)
    atoms = ["a", "b", ";", "[ab]", "[;#]", " *", "a?", "(a|;b)", "[a-c]+", " ", "(b|)"]

    def line():
        return "x" * rng.choice([0, rng.randint(0, 90)]) + "".join(rng.choices("ab;# ", k=rng.randint(0, 3)))

    def branch():
        return (
            rng.choice(["", "^"]) + "".join(rng.choices(atoms, k=rng.randint(0, 3))) + rng.choice(["", "$"])
        )

    files = {f"f{n:02}": [line() for _ in range(rng.randint(1, 6))] for n in range(80)}
    tree({name: "".join(line + "\n" for line in lines) for name, lines in files.items()})
    for pattern in [
        "^$",
        "^[;#]b(b|)|^ *;|ba$",
        *("|".join(branch() for _ in range(rng.randint(1, 3))) for _ in range(400)),
    ]:
        search = regex.compile(pattern).search
        expected = [
            (name, n) for name, lines in files.items() for n, line in enumerate(lines, 1) if search(line)
        ]
        assert [
            (span["path"], span["line"]) for span in found(Query([pattern], ranges=False), files)
        ] == expected
