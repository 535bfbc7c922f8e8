import argparse
import base64
import inspect
import random
import re

import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from siftline.errors import SiftlineError
from siftline.match import Query, match
from siftline.priority import best_first
from siftline.rank import bounded
from siftline.records import diagnostic
from siftline.render import Style, render
from siftline.render.budget import MIN_TOKENS, within_budget
from siftline.walk import walk

JAPANESE = [
    "湯を沸かすときは、やかんの温度が上限を超えないように注意してください。",
    "注文の送信に失敗した場合、待ち時間を倍にしながら最大三回まで再試行します。",
    "玉露は低温でじっくり淹れると、旨味が引き立ち、渋味が抑えられる。",
    "サーバーのタイムアウトやプロキシの設定は、環境変数で上書きできます（既定値：５秒）。",
    "鬱蒼とした茶畑の傍らで、摘み取った新芽を蒸籠に並べてゆく🍵",
    "ｷｬｯｼｭを削除しても、データは失われません。",
]


def _texts():
    chance = random.Random(0)
    return {
        "code.py": inspect.getsource(argparse),
        "茶/淹れ方.md": "\n".join("".join(chance.sample(JAPANESE, chance.randrange(3))) for _ in range(1500)),
        "key.txt": base64.encodebytes(chance.randbytes(60_000)).decode(),
    }


TEXTS = _texts()


@pytest.fixture(scope="module", params=["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def count(request):
    tokenizer = Tokenizer.from_file(hf_hub_download(request.param, "tokenizer.json")).compile()
    return lambda text: len(tokenizer.encode(text).ids)


def span(line, text, path="a.py", **keys):
    return {
        "type": "span",
        "path": path,
        "line": line,
        "end_line": line + text.count("\n"),
        "text": text,
        **keys,
    }


@pytest.mark.parametrize("format", ["grep", "markdown"])
@pytest.mark.parametrize("path", TEXTS)
def test_never_over_budget_and_not_far_under(count, path, format):
    lines = TEXTS[path].split("\n")
    used = []
    for seed in range(20):
        chance = random.Random(seed)
        tokens = chance.choice([MIN_TOKENS, 64, 150, 500, 2000])
        hits = []
        for _ in range(300):
            first = chance.randrange(len(lines))
            text = "\n".join(lines[first : first + chance.choice([1, 1, 5, 80])])
            link = (
                {"url": f"https://example.org/blob/{chance.randbytes(20).hex()}#L{first}"}
                if seed % 4 == 0
                else {}
            )
            hits.append(span(first + 1, text, path, score=chance.random(), **link))
        answer = within_budget(
            [*hits, diagnostic("warning", "binary_file_skipped", "binary", "b")], tokens, format
        )
        assert count(answer) <= tokens, seed
        assert "left out" in answer.splitlines()[-1]
        used += [count(answer) / tokens] * (tokens >= 500)
    assert sum(used) / len(used) > 0.5


@pytest.mark.parametrize(
    "format", ["grep", "markdown", "outline", "vimgrep", "files", "count", "tree", "json", "ndjson"]
)
def test_the_command_keeps_to_its_budget(tree, sh, count, format):
    tree(TEXTS | {f"more/n{n}.py": "def error(): pass  # 温度\n" for n in range(200)})
    done = sh(f"walk | match 'error|温度' | render --budget 400 --format {format}")
    assert done.status == 0
    assert 160 < count(done.out) <= 400
    assert "left out" in done.out


def test_what_fits_is_whole_and_overlaps_are_merged():
    hits = [span(2, "b\nc", before=["a"], symbol="f"), span(9, "z"), span(3, "c\nd", symbol="g")]
    assert within_budget(hits, 200, "grep") == "a.py-1-a\na.py:2:b\na.py:3:c\na.py:4:d\na.py:9:z\n"
    assert (
        within_budget(hits, 200) == "### `a.py:1-4` in `f, g`\n```python\na\nb\nc\nd\n```\n- `a.py:9` `z`\n"
    )


def test_different_texts_that_claim_one_line_are_both_kept():
    assert within_budget([{"type": "span", "text": text} for text in "ab"], 100, "grep") == "-:1:a\n-:1:b\n"


def test_the_best_in_full_then_lines_then_counts_then_what_was_left_out():
    hits = [span(10 * n, f"def f{n}():\n    a\n    b", f"{n % 2}.py", score=n) for n in range(1, 100)]
    answer = within_budget(hits, 500, "grep")
    assert answer.startswith("1.py:990:def f99():\n1.py:991:    a\n1.py:992:    b\n0.py:980:def f98():\n")
    whole, shown = answer.count("    b"), answer.count("def ")
    assert 1 < whole < shown
    assert sum(map(int, re.findall(r"\.py: (\d+) more", answer))) == 99 - shown
    assert answer.endswith(
        f"[budget: left out {99 - shown} of 99 hits, in 2 files, cut {shown - whole} hits to one line]\n"
    )


def test_hits_without_scores_are_ranked_when_they_do_not_fit(tree, sh):
    tree({"a.py": "pour()\n\n" * 500, "z.py": "def pour(): pass\n"})
    assert sh("walk | match pour | render --budget 100 --format grep").lines[0] == "z.py:1:def pour(): pass"


def test_a_long_hit_is_cut_around_its_match():
    answer = within_budget(
        [span(1, "a\n" * 500 + "needle" + "\nb" * 500, ranges=[(1000, 1006)])], 300, "grep"
    )
    *lines, last = answer.splitlines()
    assert "a.py:501:needle" in lines
    assert last == f"[budget: left out {1001 - len(lines)} lines of a hit]"


def test_a_minified_line_is_an_excerpt():
    hit = span(1, "x;" * 150_000 + "needle" + "y;" * 150_000, ranges=[(300_000, 300_006)])
    assert re.search("….*needle.*…", within_budget([hit], 150))


def test_text_stays_text_and_links_are_kept():
    hits = [
        span(1, "```\n\x1b[2J", "`a`\n.md", url="https://example.org/a (1)"),
        span(1, "`x` <b>", "b"),
    ]
    assert within_budget(hits, 300) == (
        "### [`` `a`\\x0a.md:1-2 ``](https://example.org/a%20%281%29)\n````markdown\n```\n\\x1b[2J\n````\n"
        "- `b:1` `` `x` <b> ``\n"
    )


def test_an_outline_gives_up_inner_symbols_first(tree):
    tree({"a.py": "".join(f"class C{n}:\n" + "    def f(self): pass\n" * 20 for n in range(3))})
    *lines, last = within_budget([{"type": "file", "path": "a.py"}], 150, "outline").splitlines()
    assert sum("class" in line for line in lines) == 3
    assert last == f"[budget: left out {64 - len(lines)} symbols of the files shown]"


@pytest.mark.parametrize("format", ["grep", "markdown"])
def test_a_use_keeps_its_role_and_its_doubt(tree, sh, format):
    tree({"a.py": "def f(egg):\n    egg.boil()\n"})
    assert "[call in f, by name only]" in sh(f"siftline --refs boil --budget 200 --format {format}").out


def test_a_map_shows_what_is_public_and_no_empty_extension(tree, sh):
    hidden = "".join(f"func hid{n}() {{\n" + "  work()\n" * 30 + "}\n" for n in range(30))
    tree({"Pot.swift": hidden + "extension Pot {\n" + "\n" * 90 + "}\npublic func pour() {}\n"})
    answer = sh("siftline --files --format outline --budget 100").out
    assert "public func pour()" in answer and "extension" not in answer


def test_a_map_shows_the_methods_that_are_called(tree, sh):
    methods = "".join(f"    def long{n}(self):\n" + "        pass\n" * 30 for n in range(30))
    tree({"pot.py": f"class Pot:\n{methods}    def pour(self): pass\n"})
    tree(
        {
            f"a{n}.py": "import pot\nit.pour()\n" + "".join(f"v{at} = 1\n" for at in range(30))
            for n in range(3)
        }
    )
    assert "def pour(self)" in sh("siftline --files --format outline --budget 120").out


def test_too_small_a_budget_is_refused():
    with pytest.raises(SiftlineError, match="at least 40 tokens"):
        within_budget([], MIN_TOKENS - 1)


@pytest.mark.parametrize("format", ["grep", "json"])
def test_hits_too_many_to_hold_are_counted_and_the_definition_still_leads(tree, monkeypatch, format):
    monkeypatch.setattr(bounded, "MAX_RECORDS", 100)
    tree({f"a{n}.py": "    pour(1)\n" * 30 for n in range(40)} | {"z.py": "def pour(n): pass\n"})
    style = Style(format, budget=500)
    answer = b"".join(render(best_first(match(walk(), Query(["pour"])), style), style)).decode()
    assert answer.index("z.py") < answer.index("a0.py")
    assert f"left out {1201 - answer.count('pour(')} " in answer


@pytest.mark.parametrize(
    ("core", "other", "statement", "definition"),
    [
        ("shop/till.py", "shop/a{}.py", "from shop.till import ring", "def {}(): pass"),
        ("shop/till/__init__.py", "shop/a{}.py", "from .till import ring", "def {}(): pass"),
        ("src/z/till.ts", "src/a/a{}.ts", "import {\n  ring,\n} from '../z/till.js'", "function {}() {{}}"),
        ("src/till/mod.rs", "src/a{}.rs", "use crate::till::{ring};", "fn {}() {{}}"),
        ("include/z/till.h", "a/a{}.c", "#include <z/till.h>", "void {}(void) {{}}"),
        ("z/till.go", "a/a{}.go", 'package a\nimport "example.org/shop/z"', "func {}() {{}}"),
        ("z/Till.java", "z/A{}.java", "interface I extends Till {}", "class {} {{}}"),
    ],
)
def test_a_map_starts_with_the_file_that_the_others_use(tree, sh, core, other, statement, definition):
    body = "".join(definition.format(f"f{n}") + "\n" for n in range(30))
    tree({other.format(n): f"{statement}\n{body}" for n in range(20)})
    tree({core: body + definition.format("ring") + "\n", ".github/ci.py": "def ci(): pass\n" * 99})
    answer = sh("walk | render --format outline --budget 300")
    assert answer.lines[0] == core and ".github" not in answer.out
    assert re.match(r"\[budget: left out \d+ of 22 files", answer.lines[-1])
    assert ("ring" in answer.out) == ("ring" in statement)
