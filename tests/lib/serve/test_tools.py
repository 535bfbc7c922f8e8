"""The tools' answers, through one team server and the SDK's client."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import MCPError

from mcp_rig import Remote, configure, connect, isolate

KETTLE = "class Kettle:\n    def boil(self):\n        return 'steam'\n\n\ndef pour(cup):\n    return cup\n"
FILES = {
    ".github/ci.yml": "needle: hidden\n",
    ".gitignore": "*.log\n",
    "README.md": "# Shop\nNeedle needle\n",
    "app/[id]/page.tsx": "needle\n",
    "data/binary.bin": b"needle\0",
    "data/context.txt": "".join("hit\n" if n in (3, 7, 8, 20) else f"line {n}\n" for n in range(1, 22)),
    "data/empty.txt": "",
    "data/huge.txt": "filler\n" * 1_500_000,
    "data/many.txt": "".join(f"many many {n}\n" for n in range(80)),
    "data/minified.js": "x" * 300_000 + "middle" + "y" * 300_000 + "\n",
    "data/wide.txt": ("wide " + "茶" * 400 + "\n") * 500,
    "kept.log": "needle in a tracked but ignored file\n",
    **{f"data/spread/{n}.txt": "spread spread\r\n" * n for n in range(150)},
    "links/dangling": Path("nothing"),
    "links/git": Path("../.git/config"),
    "links/loop": Path("loop"),
    "links/out": Path("../../../outside"),
    "links/src": Path("../src"),
    "links/vendored": Path("../vendor/lib.py"),
    "src/kettle.py": KETTLE,
    "src/vendor/own.py": "needle = 1\n",
    "text/-": "dash\n",
    "text/edge.txt": "a" * 8191 + "茶\n",
    "text/latin.c": b"/* caf\xe9 */ latin\n",
    "text/old.py": "def brew():\n    return '煎り番'\n".encode("shift_jis"),
    "text/old.sjis": "緑茶\n".encode("shift_jis"),
    "text/wide16.txt": "緑茶\n".encode("utf-16"),
    "text/windows.txt": "\ufeffimport a\fb\u2028c\r\nthe end\r\n",
    "vendor/lib.py": "needle = 2\n",
    "vendors.py": "needle = 3\n",
    **({os.fsdecode(b"text/caf\xe9.txt"): "bytes\n"} if sys.platform == "linux" else {}),
}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    home = tmp_path_factory.mktemp("team")
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, home)
        shop, till = Remote(home / "shop", FILES), Remote(home / "till", {"till.c": "int needle;\n"})
        rules = 'exclude_paths = ["vendor/"]\nencodings = {"old.*" = "shift_jis"}\n'
        configure({"gone": home / "gone", "till": till, "shop": shop}, rules, folder=home)
        subprocess.run(["codesearch-sync"], cwd=home, capture_output=True)
        shop.commit({"src/new.py": "many\n"}, date="2024-06-01T00:00:00Z")
        subprocess.run(["codesearch-sync"], cwd=home, capture_output=True)
        (home / "outside").mkdir()
        (home / "outside/file.txt").write_text("needle\n")
        (home / "workspaces/shop/untracked.txt").write_text("needle\n")
        (home / "workspaces/shop/src/kettle.py").write_text("# needle, added by hand\n" + KETTLE)
        with connect(["codesearch-mcp", "serve"], cwd=home) as session:
            session.commit, session.base = shop.head, f"https://example.org/shop/blob/{shop.head}/"
            yield session


def paths(answer):
    return [item["file_path"] for item in answer.get("files") or answer.get("matches") or ()]


def test_the_tools_are_listed_with_their_bounds(team):
    tools = team.ask("list_tools").tools
    names = "search_code list_files list_tree list_repositories read_file find_definition outline"
    names += " find_references search_history"
    assert [tool.name for tool in tools] == names.split()
    assert all(tool.description and tool.output_schema and tool.annotations.read_only_hint for tool in tools)
    schema = tools[0].input_schema
    assert (
        schema["properties"]["max_results"].items() >= {"minimum": 1, "maximum": 500, "default": 50}.items()
    )
    assert (set(schema["required"]), schema["additionalProperties"]) == ({"pattern", "repository"}, False)


def test_a_match_is_cited_at_the_served_commit(team):
    assert team("search_code", pattern="STEAM", path="./src//", max_results="3") == {
        "matches": [
            {
                "repository": "shop",
                "file_path": "src/kettle.py",
                "line_number": 3,
                "line_content": "        return 'steam'",
                "context_before": [],
                "context_after": [],
                "git_url": team.base + "src/kettle.py#L3",
            }
        ],
        "truncated": False,
        "total_matches": 1,
        "commit": team.commit,
    }
    assert team.hits("STEAM", case_sensitive=True) == []


def test_every_tracked_file_is_searched_in_order_and_no_other(team):
    answer = team("search_code", pattern="needle", output_mode="files_with_matches")
    assert paths(answer) == [
        ".github/ci.yml",
        "README.md",
        "app/[id]/page.tsx",
        "kept.log",
        "src/vendor/own.py",
        "vendors.py",
    ]
    assert answer["files"][1]["git_url"] == team.base + "README.md?plain=1#L1"
    assert answer["notices"] == ["Not searched: binary files (1)", "Not searched: symbolic links (6)"]
    assert team.hits("repositoryformatversion", glob="*") == []


def test_totals_and_counts_are_exact(team):
    answer = team("search_code", pattern="many")
    assert (len(answer["matches"]), answer["total_matches"], answer["truncated"]) == (50, 81, True)
    assert team("search_code", pattern="spread")["total_matches"] == sum(range(150))
    counts = team("search_code", pattern="many|needle", output_mode="count", max_results=3)
    assert [(item["file_path"], item["match_count"]) for item in counts["files"]] == [
        ("data/many.txt", 160),
        ("README.md", 2),
        (".github/ci.yml", 1),
    ]
    assert counts["truncated"]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        *(("search_code", {"output_mode": mode}) for mode in ("content", "files_with_matches", "count")),
        ("list_files", {"pattern": "*.{py,c,md}"}),
    ],
)
def test_pages_add_up_to_the_whole(team, tool, arguments):
    arguments = {"pattern": "needle|many|bytes", "repository": "*", **arguments}
    key = "matches" if "content" in arguments.values() else "files"
    items, cursor = [], None
    while (page := team(tool, max_results=4, cursor=cursor, **arguments))["truncated"]:
        items, cursor = items + page[key], page["next_cursor"]
    assert cursor and items + page[key] == team(tool, max_results=500, **arguments)[key]


def test_several_repositories_are_searched_in_one_call(team):
    answer = team("search_code", "*", pattern="needle", type="c")
    assert [item["repository"] for item in answer["matches"]] == ["till"]
    assert list(answer["commits"]) == ["till", "shop"]
    assert "Not searched: repository gone (REPO_NOT_READY)" in answer["notices"]
    assert paths(team("list_files", "till", more_repositories=["shop"], pattern="k*", path="src")) == [
        "src/kettle.py"
    ]


def test_context_stays_near_its_match_and_appears_once(team):
    def context(**arguments):
        matches = team("search_code", pattern="^hit", path="data/context.txt", **arguments)["matches"]
        sides = "context_before", "context_after"
        return [
            (
                *([line["line_number"] for line in item[side]] for side in sides),
                item["git_url"].partition("#")[2],
            )
            for item in matches
        ]

    assert context(context_before=2, context_after=2) == [
        ([1, 2], [4, 5], "L1-L5"),
        ([6], [], "L6-L7"),
        ([], [9, 10], "L8-L10"),
        ([18, 19], [21], "L18-L21"),
    ]
    assert context(context_before=3, max_results=2) == [([1, 2], [], "L1-L3"), ([4, 5, 6], [], "L4-L7")]
    assert context(context_after=6, max_results=1) == [([], [4, 5, 6, 9], "L3-L9")]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"glob": "*.{yml,tsx}"}, [".github/ci.yml", "app/[id]/page.tsx"]),
        ({"glob": "./src/**"}, ["src/vendor/own.py"]),
        ({"glob": r"app/\[id\]/*"}, ["app/[id]/page.tsx"]),
        ({"glob": "v*", "type": "py"}, ["vendors.py"]),
        ({"glob": "!src", "type": "python"}, ["vendors.py"]),
        ({"path": "kept.log", "glob": "*.py", "type": ""}, ["kept.log"]),
        ({"path": "links/src"}, ["src/vendor/own.py"]),
    ],
)
def test_filters_narrow_a_search(team, filters, expected):
    assert paths(team("search_code", pattern="needle", **filters)) == expected


def test_filters_that_select_nothing_say_so(team):
    assert team("search_code", pattern="needle", path="src", glob="vendor/*.py")["no_files_selected"]
    assert "no_files_selected" not in team("search_code", pattern="absent", glob="*.py")


def test_search_and_read_agree_on_lines_and_encodings(team):
    assert team.hits("^import|end$", path="text") == [
        "text/windows.txt:1:import a\fb\u2028c",
        "text/windows.txt:2:the end",
    ]
    hits = team("search_code", pattern="茶|latin|end$|dash|bytes", path="text")["matches"]
    assert {"text/old.sjis", "text/wide16.txt", "text/latin.c", "text/edge.txt"} < set(
        paths({"matches": hits})
    )
    for hit in hits:
        read = team("read_file", file_path=hit["file_path"], start_line=hit["line_number"], num_lines=1)
        assert hit["line_content"].strip("…") in read["content"] and read["git_url"] == hit["git_url"]


def test_answers_are_bounded_and_say_so(team):
    (hit,) = team("search_code", pattern="middle")["matches"]
    assert hit["clipped"] and "xmiddley" in hit["line_content"] and len(hit["line_content"]) < 510
    wide = team("search_code", pattern="^wide", max_results=500)
    assert (wide["truncated"], wide["total_matches"]) == (True, 500)
    assert 30_000 < len(json.dumps(wide, ensure_ascii=False, separators=(",", ":")).encode()) < 40_000
    rest = team("search_code", pattern="^wide", cursor=wide["next_cursor"])
    assert rest["matches"][0]["line_number"] == len(wide["matches"]) + 1
    read = team("read_file", file_path="data/wide.txt", num_lines=500)
    assert read["truncated"] and read["content"].count("\n") == read["end_line"] < 500
    assert team("read_file", file_path="data/minified.js")["clipped_lines"] == [1]


def test_files_are_listed_by_the_time_of_their_last_commit(team):
    answer = team("list_files", pattern="*.py", max_results=3)
    assert [(item["file_path"], item["last_modified"]) for item in answer["files"]] == [
        ("src/new.py", "2024-06-01T00:00:00Z"),
        ("src/kettle.py", "2024-01-02T03:04:05Z"),
        ("src/vendor/own.py", "2024-01-02T03:04:05Z"),
    ]
    assert answer["truncated"]


def test_a_tree_is_drawn_and_cut_from_the_bottom(team):
    answer = team("list_tree", path="src/")
    assert answer["tree"] == "src/\n├── kettle.py\n├── new.py\n└── vendor/\n    └── own.py"
    assert (answer["root_path"], answer["entry_count"], answer["truncated"]) == ("src", 4, False)
    assert not team("list_tree", path="src", max_entries=4)["truncated"]
    assert team("list_tree", show_files=False)["tree"].split("\n") == [
        *("shop/", "├── .github/", "├── app/", "│   └── [id]/", "├── data/", "│   └── spread/"),
        *("├── links/", "├── src/", "│   └── vendor/", "└── text/"),
    ]
    cut = team("list_tree", max_entries=11)
    assert cut["truncated"] and cut["tree"].startswith(
        "shop/\n├── .github/\n│   └── ci.yml\n├── .gitignore\n"
    )
    assert cut["tree"].endswith("└── vendors.py") and cut["entry_count"] == 11
    assert "├── out\n" in team("list_tree", path="links")["tree"]


@pytest.mark.parametrize(
    ("path", "start", "expected", "link"),
    [
        ("x/../data/context.txt", 9, (9, 10, 21, " 9\tline 9\n10\tline 10\n"), "data/context.txt#L9-L10"),
        ("data/context.txt", 99, (22, 21, 21, ""), "data/context.txt#L22"),
        ("data/empty.txt", 1, (1, 0, 0, ""), "data/empty.txt#L1"),
        ("links/src/new.py", 1, (1, 1, 1, "1\tmany\n"), "src/new.py#L1"),
    ],
)
def test_a_range_is_read(team, path, start, expected, link):
    answer = team("read_file", file_path=path, start_line=start, num_lines=2)
    assert tuple(answer[key] for key in ("start_line", "end_line", "total_lines", "content")) == expected
    assert (answer["file_path"], answer["git_url"]) == (link.partition("#")[0], team.base + link)


@pytest.mark.parametrize(
    ("code", "bad_paths"),
    [
        ("INVALID_PATH", ["/src", "a\\b", "../till", "a\0", ".git/config", "a/.GIT/x", "links/git"]),
        ("INVALID_PATH", ["links/out", "links/out/file.txt", "links/out/missing"]),
        (
            "PATH_NOT_FOUND",
            ["-", "missing", "untracked.txt", "links/dangling", "src/kettle.py/x", "x" * 4000],
        ),
        ("PATH_NOT_FOUND", ["vendor", "vendor/lib.py", "links/vendored", "links/loop"]),
    ],
)
def test_every_tool_keeps_to_the_served_files(team, code, bad_paths):
    for path in bad_paths:
        failures = [
            team.error("read_file", file_path=path),
            team.error("search_code", pattern="x", path=path),
            team.error("list_files", pattern="*", path=path),
            team.error("list_tree", path=path),
            team.error("outline", path=path),
            team.error("find_definition", name="x", path=path),
        ]
        assert {(each["code"], each["details"]["path"]) for each in failures} == {(code, path)}


@pytest.mark.parametrize(
    ("tool", "arguments", "code", "details"),
    [
        ("list_tree", {"repository": "nope"}, "REPO_NOT_FOUND", {"repository": "nope"}),
        ("list_tree", {"repository": "gone", "path": "/"}, "REPO_NOT_READY", {"state": "failed"}),
        ("list_tree", {"path": "README.md"}, "PATH_NOT_FOUND", {}),
        ("read_file", {"file_path": "src"}, "PATH_NOT_FOUND", {}),
        ("read_file", {"file_path": "data/binary.bin"}, "FILE_BINARY", {"path": "data/binary.bin"}),
        ("read_file", {"file_path": "data/huge.txt"}, "FILE_TOO_LARGE", {"size_bytes": 10_500_000}),
        ("search_code", {"pattern": "(", "path": "nope"}, "PATH_NOT_FOUND", {}),
        *(
            ("search_code", {"pattern": bad}, "INVALID_PATTERN", {})
            for bad in ("(", "a(?=b)", r"(a)\1", "a{", r"a\n")
        ),
        ("search_code", {"pattern": "a", "type": "javascript"}, "INVALID_PATTERN", {}),
        ("list_files", {"pattern": "{a"}, "INVALID_PATTERN", {}),
        ("list_files", {"pattern": "[a"}, "INVALID_PATTERN", {}),
        ("find_definition", {"name": "two words"}, "INVALID_PATTERN", {}),
    ],
)
def test_a_failure_has_a_code(team, tool, arguments, code, details):
    failure = team.error(tool, **arguments)
    assert failure["code"] == code and failure["details"].items() >= details.items()


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("search_code", {"pattern": "a", "max_results": 501}, r"max_results: .*1 to 500"),
        ("search_code", {"pattern": "a", "output_mode": "all"}, "output_mode: .*'files_with_matches'"),
        ("search_code", {"pattern": "a", "limit": 1}, "limit: unknown argument.* max_results"),
        ("search_code", {"pattern": "a", "cursor": "junk"}, "cursor: must be the next_cursor"),
        ("search_code", {}, "pattern: Field required"),
        ("list_tree", {"repository": "a b"}, "repository: must be an id"),
        ("ask_code", {"question": "why"}, "Unknown tool"),
    ],
)
def test_a_broken_schema_is_a_protocol_error(team, tool, arguments, advice):
    with pytest.raises(MCPError, match=advice) as caught:
        team(tool, **arguments)
    assert caught.value.code == -32602


def test_repositories_are_listed_and_are_resources(team):
    gone, _, shop = team("list_repositories")["repositories"]
    assert (gone["status"]["state"], shop["status"]["last_commit"]) == ("failed", team.commit)
    keys = "id branch hosting hosting_base_url exclude_paths refresh_interval_seconds description status"
    assert list(shop) == keys.split()
    resource = team.ask("list_resources").resources[2]
    assert (resource.uri, resource.name, resource.description) == (
        "codesearch://repo/shop",
        "Repository: shop",
        "About shop",
    )
    assert json.loads(team.ask("read_resource", resource.uri).contents[0].text) == shop
    with pytest.raises(MCPError, match="Unknown resource: codesearch://repo/nope"):
        team.ask("read_resource", "codesearch://repo/nope")


def test_symbols_come_whole_and_linked(team):
    found = team("find_definition", name="Kettle.boil")
    assert found["total"] == 1 and "return 'steam'" in found["text"]
    assert team.base + "src/kettle.py#L2-L3" in found["text"]
    assert "No definition" in team("find_definition", name="steam")["notices"][-1]
    outline = team("outline", path="src/kettle.py")["text"].splitlines()
    assert outline[0] == f"src/kettle.py {team.base}src/kettle.py#L1" and "6-7: def pour(cup)" in outline[3]
    (hit,) = team("search_code", pattern="steam", include_symbol=True)["matches"]
    assert hit["symbol"] == {"name": "Kettle.boil", "start_line": 2, "end_line": 3}


def test_a_definition_is_shown_in_its_files_encoding(team):
    assert "def brew():\n    return '煎り番'\n" in team("find_definition", name="brew")["text"]


@pytest.mark.parametrize(
    "arguments", [{"pattern": r"a\nb"}, {"pattern": "a(?=b)"}, {"pattern": "a", "type": "nope"}]
)
def test_advice_names_no_flag_of_a_command(team, arguments):
    failure = team.error("search_code", **arguments)
    assert failure["code"] == "INVALID_PATTERN" and "--" not in json.dumps(failure)
