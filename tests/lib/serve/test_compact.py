"""Compact answers, through one `serve-mcp` and the SDK's client."""

import json
import re

import pytest
from huggingface_hub import hf_hub_download
from mcp import MCPError
from tokenizers import Tokenizer

from mcp_rig import Remote, connect, git, isolate

KETTLE = """class Kettle:
    def boil(self):
        self.water = 100
        self.water += 1
        self.water -= 1
        return self.water


def pour(cup):
    # Kettle.boil comes first.
    return Kettle().boil(), cup.boil()
"""
PATH = "src/kitchen/appliances/kettle.py"
FILES = {
    PATH: KETTLE,
    "docs/guide.md": "".join(f"The sieve, paragraph {n}\n" for n in range(200)),
    "a_tests/test_sieve.py": "".join(f"assert sieve({n})\n" for n in range(200)),
    "src/busy.py": "".join(f"sieve({n})\n" for n in range(200)),
    "src/last.py": "def sieve(n):\n    return n\n",
    "src/long.py": "def long():\n" + "    print('a line of some length')\n" * 3000,
    "src/wide.js": "茶" * 100_000 + "middle\n",
    "notes.txt": "a.b(c)\naxb(c)\nfirst\nsecond\n\x1b[2Jescape\n",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    home = tmp_path_factory.mktemp("compact")
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, home)
        remote = Remote(home / "shop", FILES)
        git(remote.path, "remote", "add", "origin", "https://github.com/tea/shop.git")
        (remote.path / "draft.py").write_text("unpublished = 1\n")
        with connect(["serve-mcp"], cwd=remote.path) as session:
            session.root = remote.path
            session.link = f"[link: https://github.com/tea/shop/blob/{remote.head}/PATH#L1-L9]"
            yield session


@pytest.fixture(scope="module")
def tokens():
    """GPT-2's count, which is higher than that of newer models."""
    tokenizer = Tokenizer.from_file(hf_hub_download("openai-community/gpt2", "tokenizer.json")).compile()
    return lambda text: len(tokenizer.encode(text).ids)


def pages(shop, tool, **arguments):
    cursor = None
    while True:
        yield (text := shop.text(tool, cursor=cursor, **arguments))
        if not (more := re.search(r"cursor=(\d+)\]", text)):
            return
        cursor = int(more[1])


def rows(text):
    """Each hit as `path:line`."""
    for line in text.split("\n"):
        if number := re.match(r"(\d+):", line):
            yield f"{path}:{number[1]}"  # noqa: F821
        elif line[0] not in "[@":
            path = line  # noqa: F841


def test_the_schemas_are_small_and_need_no_repository(shop, tokens):
    tools = shop.ask("list_tools").tools
    listed = [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools]
    assert len(listed) == 10 and tokens(json.dumps(listed)) < 2500
    assert tools[0].input_schema["required"] == ["pattern"] and not tools[0].output_schema


def test_hits_are_grouped_by_file_and_symbol_with_one_link(shop):
    assert shop.text("search_code", pattern="water").split("\n") == [
        PATH,
        "@Kettle.boil 2-6",
        "3:self.water = 100",
        "4:self.water += 1",
        "5:self.water -= 1",
        "6:return self.water",
        shop.link,
    ]
    assert "@" not in shop.text("search_code", pattern="water", include_symbol=False)
    assert "\n@pour 9-11\n11:" in shop.text("search_code", pattern="cup.boil", include_symbol=True)
    assert shop.text("search_code", pattern="absent") == "No matches"


def test_context_keeps_its_indentation_and_appears_once(shop):
    text = shop.text("search_code", pattern="[+-]= 1", path=PATH, context_before=1, context_after=1)
    assert [line for line in text.split("\n") if line[0].isdigit()] == [
        "3-        self.water = 100",
        "4:        self.water += 1",
        "5:        self.water -= 1",
        "6-        return self.water",
    ]


def test_a_search_can_be_literal_or_cross_lines(shop):
    assert list(rows(shop.text("search_code", pattern="a.b(", literal=True))) == ["notes.txt:1"]
    assert "notes.txt\n3:first\n4:second\n" in shop.text("search_code", pattern=r"first\nsec", multiline=True)


def test_what_does_not_fit_is_ranked_and_counted_and_pages_add_up(shop, tokens):
    first, *later = pages(shop, "search_code", pattern="sieve", budget=1000)
    assert {"src/busy.py:1", "src/last.py:1"} < set(rows(first)) and "_tests" not in first
    assert re.search(r"\[\d+ more of 601 lines, in 3 files \(\d+ source, 200 test, 200 document\)", first)
    assert list(rows(shop.text("search_code", pattern="sieve", max_results=1))) == ["src/last.py:1"]
    every = [row for page in (first, *later) for row in rows(page)]
    assert len(every) == len(set(every)) == 601 and every[-1] == "docs/guide.md:200"
    assert "".join((first, *later)).count(shop.link) == 1
    assert all(tokens(page) <= 1000 for page in (first, *later))


def test_a_search_costs_no_more_than_grep_lines(shop, tokens):
    text = shop.text("search_code", pattern="sieve", max_results=40)
    lines = [
        f"{row}:{FILES[row.split(':')[0]].splitlines()[int(row.split(':')[1]) - 1]}" for row in rows(text)
    ]
    assert len(lines) == 40 and tokens(text) < tokens("\n".join(lines))


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("search_code", {"pattern": "steep", "max_results": 3}),
        ("search_code", {"pattern": "steep", "max_results": 1, "output_mode": "count"}),
        ("find_references", {"name": "steep", "budget": 200}),
    ],
)
def test_a_cursor_passes_over_no_hit_when_each_page_is_edited_away(tree, tool, arguments):
    root = tree(dict.fromkeys(("a.py", "b.py", "c.py"), "steep()\n" * 20))
    with connect(["serve-mcp"], cwd=root) as session:
        for at, text in enumerate(pages(session, tool, **arguments)):
            assert ("first page again" in text) == bool(at)
            for line in text.split("\n"):
                if name := re.match(r"\w\.py", line):
                    file = root / name[0]
                if name and ":" in line:
                    file.write_text("")
                elif line[0].isdigit():
                    file.write_text(file.read_text().replace("steep", "brew", 1))
    assert at and not any("steep" in file.read_text() for file in root.glob("*.py"))


def test_a_file_that_grows_can_be_paged_to_its_end(tree):
    root = tree({"log.txt": "".join(f"steep {number}\n" for number in range(30))})
    with connect(["serve-mcp"], cwd=root) as session:
        for text in pages(session, "search_code", pattern="steep", max_results=10):
            assert "first page again" not in text
            with open("log.txt", "a") as file:
                file.write("steep again\n")


def test_a_place_may_be_given_as_answers_write_it(shop):
    assert shop.text("find_definition", name=f"{PATH}:2-6").startswith(f"{PATH}:2-6 Kettle.boil\n")
    assert shop.text("read_file", file_path=f"{PATH}:2", num_lines=3).startswith(f"{PATH}:2-4 of 11\n")


def test_files_and_counts_come_one_on_a_line(shop):
    names = shop.text("search_code", pattern="sieve", output_mode="files_with_matches")
    assert names.split("\n") == ["src/busy.py", "src/last.py", "a_tests/test_sieve.py", "docs/guide.md"]
    counts = "\n".join(pages(shop, "search_code", pattern="sieve", output_mode="count", max_results=3))
    assert counts.startswith("src/busy.py:200\n") and re.search(r"cursor=3\d{4}]\nsrc/last.py:1\Z", counts)
    assert sorted(shop.text("list_files", pattern="l*.py").split("\n")) == ["src/last.py", "src/long.py"]
    tree = shop.text("list_tree", path="src/kitchen")
    assert tree == "src/kitchen/\n appliances/\n  kettle.py"


def test_one_call_reads_several_ranges_or_a_symbol(shop):
    assert shop.text("read_file", file_path=PATH, ranges=["1", "notes.txt:3-4"]).split("\n") == [
        *(f"{PATH}:1-1 of 11", "1\tclass Kettle:"),
        *("notes.txt:3-4 of 5", "3\tfirst", "4\tsecond"),
        shop.link,
    ]
    assert shop.text("read_file", symbol="Kettle.boil").startswith(f"{PATH}:2-6 of 11\n2\t    def boil")
    failure = shop.error("read_file", symbol="Kettle.biol")
    assert failure["code"] == "SYMBOL_NOT_FOUND" and "boil" in failure["message"]
    for bad in ({}, {"ranges": ["3-4"]}, {"ranges": ["notes.txt"]}, {"ranges": ["notes.txt:4-3"]}):
        with pytest.raises(MCPError, match="ranges"):
            shop.text("read_file", **bad)


def test_a_definition_is_headed_by_its_range(shop, tokens):
    found = shop.text("find_definition", name="sieve")
    assert found == f"src/last.py:1-2 sieve\ndef sieve(n):\n    return n\n{shop.link}"
    assert shop.text("find_definition", name="src/last.py:2") == found
    assert shop.text("find_definition", name="src/last.py:3") == "[The file has no line 3]"
    cut = shop.text("find_definition", name="long", budget=300)
    assert tokens(cut) <= 300 and re.search(r"left out src/long.py:\d+-3001", cut)
    assert "near spellings: pour" in shop.text("find_definition", name="puor")


def test_references_have_roles_and_the_sure_come_first(shop):
    text = shop.text("find_references", name="Kettle.boil")
    assert text.startswith(f"{PATH}\n@pour\n11 call:return Kettle().boil()") and "comes first" not in text
    every = "\n".join(pages(shop, "find_references", name="sieve", budget=3000))
    assert every.count(" call") == 400 and every.index("src/busy.py") < every.index("a_tests/")


def test_no_answer_passes_the_limit_on_bytes(shop):
    read = shop.text("read_file", file_path="src/long.py", num_lines=2000)
    last = int(re.match(r"src/long.py:1-(\d+) of 3001", read)[1])
    assert 30_000 < len(read.encode()) < 40_000 and f"go on from line {last + 1}" in read
    assert len(shop.text("read_file", file_path="src/wide.js").encode()) < 40_000
    assert len(shop.text("find_definition", name="long", budget=50_000).encode()) < 40_000
    assert "茶middle\n" in shop.text("search_code", pattern="middle")


def test_text_stays_text_and_a_missing_link_is_said(shop):
    assert "5:\\x1b[2Jescape" in shop.text("search_code", pattern="escape")
    assert shop.text("search_code", pattern="unpublished").endswith("lacks this version: draft.py]")


def test_null_and_absolute_paths_are_taken(shop, tmp_path):
    (tmp_path / "alias").symlink_to(shop.root)
    nulls = dict.fromkeys(("repository", "revision", "start_line", "num_lines", "ranges", "symbol"))
    for root in (shop.root, tmp_path / "alias"):
        assert shop.text("read_file", file_path=f"{root}/notes.txt", **nulls).startswith("notes.txt:1-5")
    assert "notes.txt" in shop.text("search_code", pattern="first", path=f"{shop.root}/", case_sensitive=None)
    for outside in (f"{shop.root}/../x", f"{shop.root}-2/notes.txt", f"{shop.root}/.git/config"):
        assert shop.error("read_file", file_path=outside)["code"] == "INVALID_PATH"


def test_a_glob_may_be_absolute(shop):
    for glob in (f"{shop.root}/src/l*.py", "/src/l*.py"):
        assert list(rows(shop.text("search_code", pattern="def sieve", glob=glob))) == ["src/last.py:1"]
    assert shop.text("search_code", pattern="def sieve", glob=f"!{shop.root}/src/**") == "No matches"
    assert shop.text("list_files", pattern=f"{shop.root}/*.txt") == "notes.txt"


def test_a_wrong_path_is_answered_with_the_right_one(shop):
    assert shop.error("read_file", file_path="lib/kettle.py")["message"].endswith(f"it has {PATH}")
    assert shop.error("list_tree", path="kitchen")["message"].endswith("it has src/kitchen")
    assert "directory" in shop.error("read_file", file_path="src")["message"]
    assert shop.text("read_file", file_path="notes.txt:3-4").startswith("notes.txt:3-4 of 5\n3\tfirst")


def test_an_error_speaks_of_arguments_and_says_its_cause_once(shop):
    crossing = shop.error("search_code", pattern=r"a\nb")
    assert crossing["message"].endswith("set multiline") and crossing["details"] == {}
    assert "--" not in shop.error("list_tree", revision="v1..v2")["message"]
    assert shop.error("search_history", pattern="a", path="gone")["details"] == {"path": "gone"}


def test_a_subject_that_matches_is_not_repeated(shop):
    assert shop.text("search_history", pattern="change", messages=True).count("change") == 1


def test_every_tool_takes_all_repositories(tree):
    tree({"shop/a.py": "def brew():\n    pass\n", "till/b.py": "def brew():\n    brew()\n"})
    with connect(["serve-mcp", "--no-ask", "shop", "till"]) as session:
        for tool, arguments in (
            ("search_code", {"pattern": "brew"}),
            ("list_files", {"pattern": "*.py"}),
            ("list_tree", {}),
            ("outline", {}),
            ("find_definition", {"name": "brew"}),
            ("read_file", {"symbol": "brew"}),
        ):
            text = session.text(tool, repository="*", **arguments)
            assert all(word in text for word in ("shop", "a.py", "till", "b.py")), text
        assert session.text("read_file", repository="*", file_path="b.py").startswith(
            "[repository till]\nb.py"
        )
        with pytest.raises(MCPError, match=r"repository: .*shop, till"):
            session.text("list_tree")
