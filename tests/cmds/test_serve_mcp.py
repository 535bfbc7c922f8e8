import json
import os
import random
import re
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import httpx
import pytest

from mcp_rig import HttpServer, Remote, connect, descendants, git, is_running, wait_for
from siftline.ask import fetch_models
from siftline.index.store import index_path
from siftline.render.tokens import estimate

SERVE = ["serve-mcp", "--answers=json", "shop"]
# Millions of matches must be found one by one.
SLOW = {"repository": "shop", "pattern": r"\w*\p{Greek}|\B", "glob": "slow*", "output_mode": "count"}
UPLOAD = '''def send_again(upload):
    """Retry a failed upload, waiting longer each time."""
    for attempt in range(3):
        upload.start()


def total(cart):
    return sum(item.price for item in cart)
'''


def test_a_working_tree_is_served_with_links_only_where_they_are_right(tree):
    shop = Remote("shop", {".gitignore": ".env\nbuild/\n", "same.py": "tea\n", "edited.py": "tea\n"})
    git("shop", "remote", "add", "origin", "https://me:s3cr3t@gitlab.com/tea/shop.git")
    tree(
        {"shop/edited.py": "\ntea\n", "shop/new.py": "tea\n", "shop/.env": "tea\n", "shop/build/out": "tea\n"}
    )
    Path("shop/alias").symlink_to(".env")
    with connect(["serve-mcp", "--answers=json"], cwd="shop") as session:

        def links():
            return {
                hit["file_path"]: hit["git_url"] for hit in session("search_code", pattern="tea")["matches"]
            }

        base = "https://gitlab.com/tea/shop/-/blob"
        assert links() == {"edited.py": None, "new.py": None, "same.py": f"{base}/{shop.head}/same.py#L1"}
        for path in (".env", "build/out", "alias"):
            assert session.error("read_file", file_path=path)["code"] == "PATH_NOT_FOUND"
        assert session("search_code", pattern="coffee")["notices"] == [
            "Not searched: symbolic links (1)",
            "Not searched: ignored files and directories (2)",
        ]
        (entry,) = session("list_repositories")["repositories"]
        assert (entry["id"], entry["branch"], entry["hosting_base_url"]) == (
            "shop",
            "main",
            "https://gitlab.com/tea/shop",
        )
        git("shop", "commit", "-qam", "edit")
        assert links()["edited.py"] == f"{base}/{git('shop', 'rev-parse', 'HEAD')}/edited.py#L2"


def test_folders_are_named_as_they_are_and_their_code_is_not_run(tree):
    tree({"a/src/x": "tea\n", "b/src/y": "tea\n", "お茶 屋/pickle.py": "raise SystemExit('tea')\n"})
    with connect(
        ["serve-mcp", "--answers=json", "../a/src", "../b/src/", ".", "../a/src"], cwd="お茶 屋"
    ) as session:
        hits = session("search_code", "*", pattern="tea")["matches"]
        assert [hit["repository"] for hit in hits] == ["src", "src-2", "お茶 屋"]
        assert session("list_tree", "お茶 屋")["tree"] == "お茶 屋/\n└── pickle.py"


def change(rng, word):
    """One random change under shop/."""
    files = sorted(path for path in Path("shop").rglob("*.txt") if path.is_file())
    file, other = rng.choice(files), Path("shop", *rng.choices("abc", k=rng.randint(1, 2)), f"{word}.txt")
    other.parent.mkdir(parents=True, exist_ok=True)
    match rng.choice(
        ["edit", "disguised edit", "save", "add", "move", "delete", "swap", "ignore", "exclude"]
    ):
        case "edit":
            file.write_text(f"tea {word}\n")
        case "disguised edit":
            before = file.stat()
            file.write_text(f"tea {word}\n")
            os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        case "save":
            Path("shop/draft").write_text(f"tea {word}\n")
            Path("shop/draft").rename(file)
        case "add":
            other.write_text(f"tea {word}\n")
        case "move":
            file.rename(other)
        case "delete":
            file.unlink()
        case "swap":
            for old, new in ("az", "ba", "zb"):
                os.rename(f"shop/{old}", f"shop/{new}")
        case "ignore":
            Path("shop/.gitignore").write_text(rng.choice(["a/", "b/", "1*", ""]))
        case "exclude":
            Path("shop/.git/info/exclude").write_text(rng.choice(["c/", "2*", ""]))


@pytest.mark.parametrize("seed", range(2))
def test_a_change_just_before_a_call_is_always_seen(tree, seed):
    rng = random.Random(seed)
    Remote("shop", {f"{folder}/{n}.txt": "tea old0000\n" for folder in "abc" for n in range(12)})
    with HttpServer(*SERVE) as server, connect(server.url) as session:
        wait_for(lambda: server.events("index_ready"))
        git("shop", "read-tree", "--empty")
        for step in range(60):
            for _ in range(rng.randint(1, 2)):
                change(rng, f"new{step:04}")
            listed = git("shop", "ls-files", "-o", "--exclude-standard", "*.txt").split()
            lines = [f"{path}:1:{Path('shop', path).read_text().strip()}" for path in listed]
            for word in ("tea new", "tea old"):
                assert session.hits(word, max_results=500) == [line for line in lines if word in line], step


def test_an_ignored_file_an_overflow_and_a_new_root_are_seen(tree):
    tree({"shop/a": "", "shop/b": "", "shop/c": "old\n"})
    with connect(SERVE) as session:
        assert session.hits("fresh") == []
        tree({"shop/.ignore": "*.o\n"})
        assert session.hits("fresh") == []
        tree({"shop/built.o": "fresh\n"})
        assert session("search_code", pattern="fresh")["notices"][0].endswith("(1)")
        for _ in range(10_000):
            os.utime("shop/a"), os.utime("shop/b")
        tree({"shop/d": "fresh\n"})
        assert session.hits("fresh") == ["d:1:fresh"]
        shutil.rmtree("shop")
        tree({"shop/e": "fresh\n"})
        assert session.hits("fresh") == ["e:1:fresh"]


def test_ask_code_never_waits_for_the_model_and_keeps_to_its_budget(tree, monkeypatch):
    shop = Remote(
        "shop", {"upload.py": UPLOAD, "long.py": "def long():\n" + '    print("\\"お茶\\"")\n' * 400}
    )
    git("shop", "remote", "add", "origin", "git@github.com:tea/shop.git")
    question = {"question": "where do we retry failed uploads?", "max_results": 1}
    fetch_models()
    with connect(SERVE) as session:
        answer = session("ask_code", **question)
        assert "def send_again" in answer["text"] and f"{shop.head}/upload.py#L1-L4" in answer["text"]
        assert "words alone" not in str(answer)
        cut = session("find_definition", name="long", budget=300)
        assert 150 < estimate(json.dumps(cut, ensure_ascii=False, separators=(",", ":"))) <= 300
        assert "left out" in cut["text"]
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("empty cache"))
    with connect(SERVE) as session:
        answer = session("ask_code", **question)
        assert "def send_again" in answer["text"] and "words alone" in answer["notices"][0]
        wait_for(lambda: "words alone" not in str(session("ask_code", **question)), 300)


def test_ask_code_says_when_the_model_could_not_be_fetched(tree, monkeypatch):
    tree({"shop/upload.py": UPLOAD})
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("empty cache"))
    monkeypatch.setenv("HF_HUB_CACHE", os.path.abspath("empty hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    report = "Failed uploads are not retried.\n" + "More about it. " * 2000
    with connect(["serve-mcp", "shop"]) as session:
        assert "being fetched" in session.text("ask_code", question=report)
        wait_for(lambda: "could not be fetched" in session.text("ask_code", question=report))
        text = session.text("ask_code", question=report)
        assert text.startswith("upload.py:1-4 send_again") and "being fetched" not in text


def working(server):
    """The server's processes that are using a core."""
    pids = ",".join(map(str, descendants(server.process.pid)))
    rows = subprocess.run(
        ["ps", "-o", "pid=,stat=", "-p", pids], capture_output=True, text=True
    ).stdout.splitlines()
    return [int(pid) for pid, state in map(str.split, rows) if state[0] == "R"]


@pytest.fixture
def slow_server(tree):
    tree({"shop/quick": "tea\n", **{f"shop/slow{n}": ("é" * 3000 + "\n") * 200 for n in range(20)}})
    with HttpServer(*SERVE) as server:
        wait_for(lambda: server.events("index_ready") and not working(server))
        yield server


def test_a_slow_search_holds_up_no_other_and_a_killed_worker_is_an_error(slow_server):
    with connect(slow_server.url) as session, ThreadPoolExecutor() as threads:
        slow = threads.submit(session.error, "search_code", **SLOW)
        wait_for(lambda: slow_server.events("tool_call_start"))
        assert session.hits("tea") == ["quick:1:tea"] and not slow.done()
        for pid in descendants(slow_server.process.pid):
            os.kill(pid, signal.SIGKILL)
        assert slow.result()["code"] == "BACKEND_FAILURE"
        assert session.hits("tea") == ["quick:1:tea"]


def test_the_workers_of_a_burst_of_calls_end_soon(tree):
    tree({"shop/a": "tea\n"})
    with HttpServer(*SERVE, SIFTLINE_WORKERS="1") as server, ThreadPoolExecutor(16) as threads:
        answers = threads.map(lambda _: server.post("search_code", {"pattern": "tea"}).text, range(32))
        assert all("total_matches" in answer for answer in answers)
        wait_for(lambda: len(descendants(server.process.pid)) <= 3, 30)


def test_a_busy_worker_does_not_outlive_a_killed_server(slow_server):
    with ThreadPoolExecutor() as threads:
        threads.submit(slow_server.post, "search_code", SLOW)
        wait_for(lambda: slow_server.events("tool_call_start"))
        children = descendants(slow_server.process.pid)
        slow_server.process.kill()
    wait_for(lambda: not any(map(is_running, children)))


def test_a_call_that_is_given_up_stops_its_worker(slow_server):
    before = set(descendants(slow_server.process.pid))
    with pytest.raises(httpx.TimeoutException):
        slow_server.post("search_code", SLOW, timeout=0.3)
    wait_for(lambda: not all(map(is_running, before)))
    assert not slow_server.events("tool_call_error") and not slow_server.events("tool_call_end")


def test_stdio_takes_long_lines_and_a_client_that_reads_late(tree):
    tree({"shop/a": ("tea " * 5000 + "\n") * 100})

    def line(id, method, **params):
        return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).encode() + b"\n"

    client = {"name": "x" * 500_000, "version": "1"}
    command = [*SERVE, "--max-answer-bytes=3000000"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(
            line(0, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        )
        server.stdin.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\r\n\xff not JSON\n')
        for id in (1, 2):
            server.stdin.write(line(id, "tools/call", name="read_file", arguments={"file_path": "a"}))
        server.stdin.flush()
        answers = {each["id"]: each["result"] for each in map(json.loads, islice(server.stdout, 3))}
        server.stdin.close()
    assert [answers[id]["structuredContent"]["content"].count("tea") for id in (1, 2)] == [500_000] * 2
    assert server.returncode == 0


@pytest.mark.parametrize(
    "ending", ["end of input", "closed output", signal.SIGINT, signal.SIGTERM, signal.SIGKILL]
)
def test_however_it_ends_no_worker_is_left(tree, ending):
    tree({"shop/a": "tea\n"})
    with subprocess.Popen(
        SERVE, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0
    ) as server:
        children = wait_for(lambda: descendants(server.pid))
        if ending == "end of input":
            server.stdin.close()
        elif ending == "closed output":
            server.stdout.close()
            server.stdin.write(b'{"jsonrpc":"2.0","id":1,"method":"ping"}\n')
            server.stdin.close()
        else:
            server.send_signal(ending)
        assert server.wait(60) == (-ending if ending == signal.SIGKILL else 0)
        wait_for(lambda: not any(map(is_running, children)))
        assert b"Traceback" not in server.stderr.read()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [("missing", "not a directory"), ("--host 0.0.0.0", "no token"), ("--port 0", "--port")],
)
def test_bad_usage_is_one_line(sh, arguments, cause):
    done = sh(f"serve-mcp {arguments}")
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1) and cause in done.err


def test_the_index_changes_no_answer(tree):
    """Long files are read in parts."""
    rng = random.Random(0)
    words = ["kettle", "teapot", "Oolong", "煎茶道", "steam", "", "\n", "\n", *["plain filler text"] * 30]
    texts = {}
    for number in range(150):
        text = " ".join(rng.choices(rng.sample(words, 30), k=rng.choice([0, 5, 50, 50, 20_000])))
        texts[f"{number % 7}/{number}"] = text.replace("\n", rng.choice(["\n", "\n", "\r\n"]))
    encodings = ["utf-8"] * 8 + ["utf-8-sig", "utf-16"]
    tree({f"shop/{path}": text.encode(rng.choice(encodings)) for path, text in texts.items()})
    tree({"shop/binary": b"kettle\0"})
    with HttpServer(*SERVE, "--max-answer-bytes=300000") as server, connect(server.url) as session:
        wait_for(lambda: server.events("index_ready"))
        for pattern in ("kettle teapot", "oolong $", "^ 煎茶道", "steam +steam|teapot$", "absent"):
            lines = [
                (path, number)
                for path, text in sorted(texts.items())
                for number, line in enumerate(re.split("\r?\n", text), 1)
                if re.search(pattern, line, re.IGNORECASE)
            ]
            answer = session("search_code", pattern=pattern, max_results=200)
            assert [(hit["file_path"], hit["line_number"]) for hit in answer["matches"]] == lines[:200]
            assert (
                answer["total_matches"] == len(lines)
                and "Not searched: binary files (1)" in answer["notices"]
            )
            files = session("search_code", pattern=pattern, output_mode="files_with_matches", max_results=9)
            assert [each["file_path"] for each in files["files"]] == sorted(dict(lines))[:9]


def test_an_index_that_cannot_be_used_is_built_again(tree, sh):
    tree({"shop/a": "tea\n"})
    sh("siftline-index shop")
    Path(index_path(os.path.realpath("shop"))).write_bytes(b"of another format")
    with HttpServer(*SERVE) as server:
        assert wait_for(lambda: server.events("index_ready"))[0]["files"] == 1


def test_what_the_account_ignores_is_not_served(tree, sh):
    here = tree({"shop/a": "tea\n", "shop/secret": "tea\n", "ignored": "secret\n"})
    sh(f"cd shop; git init -q; git config core.excludesFile {here}/ignored")
    with connect(SERVE) as session:
        assert session.hits("tea") == ["a:1:tea"]
        assert session.error("read_file", file_path="secret")["code"] == "PATH_NOT_FOUND"
        tree({"ignored": "a\n"})
        assert session.hits("tea") == ["secret:1:tea"]
        tree({"others": "secret\n"})
        git("shop", "config", "core.excludesFile", f"{here}/others")
        assert session.hits("tea") == ["a:1:tea"]


def test_an_edit_is_seen_under_each_of_a_files_hard_links(tree):
    tree({"shop/a": "kettle\n"})
    os.link("shop/a", "shop/b")
    with HttpServer(*SERVE) as server, connect(server.url) as session:
        wait_for(lambda: server.events("index_ready"))
        assert session.hits("oolong") == []
        Path("shop/a").write_text("oolong\n")
        assert session.hits("oolong") == ["a:1:oolong", "b:1:oolong"]


def test_a_push_to_a_branch_of_another_name_moves_the_links(tree):
    origin = Remote("origin", {"a": "tea\n"})
    git(".", "clone", "-q", origin.path, "shop")
    git("shop", "config", "siftline.url", "https://github.example.org/tea/shop")
    tree({"shop/a": "more tea\n"})
    git("shop", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-qam", "edit")
    with connect(SERVE) as session:
        assert session("read_file", file_path="a")["git_url"] is None
        git("shop", "push", "-q", "origin", "HEAD:review")
        assert git("shop", "rev-parse", "HEAD") in session("read_file", file_path="a")["git_url"]
