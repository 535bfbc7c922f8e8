import os
import sys

import pytest

from siftline.ask import ask, fetch_models
from siftline.errors import SiftlineError
from siftline.records import batch_files
from siftline.tree import DiskTree
from siftline.walk import walk

FILES = {
    "net.py": (
        'def send_again(blob):\n    """Retry an upload that failed."""\n    return put(blob)\n\n\n'
        'def download(url):\n    """Fetch a page."""\n    return get(url)\n'
    ),
    "shop.py": 'class Basket:\n    """Adds up the prices."""\n\n\ndef greet():\n    print("hi")\n',
    "tests/test_net.py": 'def test_send_again():\n    """Retry an upload that failed."""\n',
}


def answer(question, **options):
    records = list(ask(walk(), question, **options))
    return [(found["path"], found.get("symbol")) for found in records if found["type"] == "span"], records


@pytest.mark.parametrize(
    "question",
    [
        "where do we retry failed uploads?",
        "哪里重试失败的上传？",
        "失敗したアップロードの再試行",
        "send_again",
    ],
)
def test_source_comes_first(tree, question):
    tree(FILES)
    assert answer(question)[0][:2] == [("net.py", "send_again"), ("tests/test_net.py", "test_send_again")]


def test_an_answer_needs_no_word_of_the_question(tree):
    tree(FILES)
    assert answer("total cost of a shopping cart", top=1)[0] == [("shop.py", "Basket")]


def test_nonsense_has_no_answer(sh, tree):
    tree(FILES)
    done = sh("siftline --ask 'volcano eruption'")
    assert (done.status, done.out) == (1, "")


def test_a_definition_is_found_among_many_uses_and_the_rest_is_counted(tree):
    uses = {
        f"use{at}.py": "def run():\n" + "    Kettle().boil()\n" * 2 + "# x y\n" * 5000 for at in range(40)
    }
    tree({**uses, "z.py": "class Kettle:\n    pass\n"})
    found, records = answer("Kettle", top=2)
    assert found[0] == ("z.py", "Kettle")
    assert len(found) == 2
    counts = records[-1]
    assert (counts["files"], counts["judged"]) == (41, 15)
    assert counts["unjudged"] > counts["unjudged_files"] > 0


def test_skipped_files_are_reported_and_others_read_as_saved(tree):
    tree({"logo.png": b"\0retry", "net.py": FILES["net.py"].replace("\n", "\r\n").encode("utf-16")})
    found, records = answer("retry an upload")
    assert found[0] == ("net.py", "send_again")
    assert [r["code"] for r in records if r["type"] == "diagnostic"] == ["binary_file_skipped"]


def test_an_empty_tree_has_no_answer(tree):
    assert answer("anything")[0] == []


def test_paths_are_opened_from_the_root(tree, monkeypatch):
    root = tree(FILES)
    monkeypatch.chdir("/")
    assert next(ask(batch_files(FILES), "retry an upload", tree=DiskTree(str(root))))["path"] == "net.py"


def test_words_answer_until_the_model_is_fetched(tree):
    tree(FILES)
    os.unlink(os.path.join(os.environ["XDG_CACHE_HOME"], "siftline", "models"))
    found, records = answer("retry an upload", download=False)
    assert found[0] == ("net.py", "send_again")
    assert [r["code"] for r in records if r["type"] == "diagnostic"] == ["model_not_ready"]
    assert (records[-1]["judged"], records[-1]["unjudged"]) == (0, 5)
    fetch_models()
    assert answer("retry an upload", download=False)[1][-1]["judged"] == 5


@pytest.mark.parametrize(
    ("question", "message"),
    [("", "needs some words"), (" ?", "needs some words"), ("x " * 50_001, "100,000")],
    ids=["empty", "punctuation", "long"],
)
def test_a_question_must_be_one(tree, question, message):
    with pytest.raises(SiftlineError, match=message):
        answer(question)


REPORT = """Basket total is wrong

<!-- Please describe how to retry, upload and download. -->
Traceback (most recent call last):
  File "/srv/app/shop.py", line 2, in Basket
ValueError: the prices do not add up
"""


@pytest.mark.parametrize(
    ("command", "encoding"),
    [
        ("--ask-file ../q.txt", "utf-16"),
        ("--ask - < ../q.txt", "utf-8-sig"),
        ("--ask-file - < ../q.txt", "utf-8"),
    ],
)
def test_a_long_report_is_read_from_a_file_or_stdin(sh, tree, command, encoding):
    log = "".join(f"step {at} of build{at} passed\n" for at in range(3000))
    root = tree({f"app/{path}": text for path, text in FILES.items()})
    (root / "q.txt").write_text(REPORT + log, encoding, newline="\r\n")
    assert sh(f"cd app; siftline {command} --top 1 -l").lines == ["shop.py"]


def test_a_longer_list_only_adds_to_a_shorter(tree):
    filler = "".join(f"\n\ndef other{at}(a, b):\n    return a * {at} + b\n" for at in range(40))
    tree(
        {
            f"m{at}.py": f"def job{at}():\n" + f"    retry(upload{at})\n" * (at % 7 + 1) + filler
            for at in range(40)
        }
    )
    lists = [
        [span for span in answer("retry an upload", top=top)[1] if "score" in span] for top in (1, 10, 35)
    ]
    assert [len(spans) for spans in lists] == [1, 10, 35]
    assert lists[2][:10] == lists[1]
    assert lists[1][:1] == lists[0]
    assert sorted(lists[2], key=lambda span: -span["score"]) == lists[2]


def test_near_copies_are_folded(tree):
    body = (
        'def send_again(blob, tries):\n    """Retry an upload that failed, and wait longer."""\n'
        "    for attempt in range(tries):\n"
        "        if put(blob, timeout=attempt).ok:\n            return True\n"
    )
    tree({"a/net.py": body, "b/net.py": body, "c/old.py": body.replace("True", "attempt"), **FILES})
    spans = [record for record in answer("retry an upload and wait")[1] if "tries" in record.get("text", "")]
    assert len(spans) == 1
    assert sorted([f"{spans[0]['path']}:1", *spans[0]["copies"]]) == [
        "a/net.py:1",
        "b/net.py:1",
        "c/old.py:1",
    ]


@pytest.mark.parametrize(
    ("question", "path"),
    [
        ("tests for retrying a failed upload", "tests/test_net.py"),
        ("where is retrying an upload tested?", "tests/test_net.py"),
        ("which test covers upload retries", "tests/test_net.py"),
        ("test_send_again", "tests/test_net.py"),
        ("重试上传的测试", "tests/test_net.py"),
        ("documentation on retrying uploads", "docs/guide.md"),
        ("what do the docs say about failed uploads?", "docs/guide.md"),
        ("docs/guide.md", "docs/guide.md"),
        ("what is the storage quota for an upload", "docs/guide.md"),
        ("retrying an upload fails in tests", "net.py"),
    ],
)
def test_a_question_gets_the_kind_of_file_that_it_asks_for(tree, question, path):
    tree(
        {
            **FILES,
            "docs/guide.md": "# Uploads\n\nWe retry an upload that failed. The storage quota is 5 GB.\n",
        }
    )
    assert answer(question)[0][0][0] == path


def test_the_questions_own_words_outweigh_guessed_ones(tree):
    tree({"a.py": 'print("hello")\n', "b.py": "def f(x):\n    # 인사말을 출력하는 함수\n    return x\n"})
    assert answer("인사말을 출력하는 함수")[0][0] == ("b.py", "f")


def test_a_weak_answer_is_said_to_be_one(sh, tree):
    tree(FILES)
    done = sh("siftline --ask 'volcano eruption seismic warning page'")
    assert "nothing is a good answer" in done.err
    assert "weak match" in done.lines[0]
    assert "good answer" not in sh("siftline --ask 'retry an upload'").err


def test_the_list_shows_place_symbol_reasons_and_lines(sh, tree):
    padding = "    count += 1\n" * 50
    tree({"net.py": f"def send(blob):\n{padding}    retry_upload(blob)\n{padding}"})
    heading, *lines = sh("siftline --ask 'retry an upload'").lines
    assert heading.startswith("net.py:1-102 send (words: retry, upload; meaning: 0.")
    assert lines == ["  1: def send(blob):", "  2: count += 1", "  52: retry_upload(blob)"]


@pytest.mark.parametrize("flags", ["--ask 'retry an upload'", "--ask-file q.txt -t py --top 2 --format grep"])
def test_the_explained_pipeline_gives_the_same(sh, tree, flags):
    tree({**FILES, "q.txt": "retry an upload"})
    direct = sh(f"siftline {flags}").out
    assert "send_again" in direct
    assert sh(sh(f"siftline --explain {flags}").out).out == direct


def test_spans_are_ranked_or_dropped(sh, tree):
    tree({"a.txt": "boil the water\nretry the upload\npour the tea\n"})
    assert sh("walk | match the | rank --ask 'retry uploads' | render").lines == ["a.txt:2:retry the upload"]
    piped = sh("match the - < a.txt | rank --ask 'a cup of coffee' --top 1 | render")
    assert piped.lines == ["3:pour the tea"]


def test_files_are_read_in_their_encoding(sh, tree):
    tree({"a.py": "def f():\n    return '請求書'\n".encode("cp932"), "b.py": "def g():\n    return 1\n"})
    assert "請求書" not in sh("siftline --ask 請求書").out
    assert "請求書" in sh("siftline --encoding shift_jis --ask 請求書 --top 1").out


def test_words_can_be_stored_ahead_listed_and_cleared(sh, tree):
    root = tree(FILES)
    assert "the words of 3 files" in sh("siftline-index --words").out
    assert str(root) in sh("siftline-index --list").out
    sh("siftline-index --clear")
    assert os.listdir(os.path.join(os.environ["XDG_CACHE_HOME"], "siftline", "index")) == []


def test_a_revision_is_asked_as_it_was(sh, tree):
    tree(FILES)
    sh("git init -q . && git add . && git commit -qm first && echo 'def other(): pass' > net.py")
    for command in ("siftline --rev HEAD", "walk --rev HEAD | rank"):
        assert "send_again" in sh(f"{command} --ask 'retry an upload' --top 1").out
    assert "net.py" not in sh("siftline --ask 'retry an upload' -l").lines


@pytest.mark.parametrize(
    "question",
    [
        "the",
        "_ 1",
        "-" * 400 + " upload",
        "<!-- upload -->",
        "upload \udcff",
        "a." * 50_000,
        "x" * 100_000,
        "上传" * 50_000,
    ],
    ids=range(8),
)
def test_an_odd_question_is_answered(tree, question):
    tree({**FILES, "empty.py": "", "blank.txt": "\n\n", "long.js": "upload(" * 20_000})
    assert answer(question)[1][-1]["files"] == 6


def test_a_long_first_reading_is_told_of(tree, monkeypatch):
    tree({f"{at}.txt": f"kettle{at} basket\n" * 20_000 for at in range(10)})
    monkeypatch.setattr("siftline.ask.stage._QUIET_SECONDS", 0)
    said = []
    answer("kettle", say=said.append)
    assert said[0] == "storing the words of 10 files, which later questions reuse: 10%"


@pytest.mark.skipif(sys.platform != "linux", reason="watching needs Linux")
def test_a_watched_tree_is_asked_as_it_is_now(sh, tree):
    tree(FILES)
    changes = {
        "true": "net.py",
        "mv net.py web.py": "web.py",
        "mkdir -p a/b; mv web.py a/b": "a/b/web.py",
        "cp a/b/web.py shop.py; echo 'x = 1' > a/b/web.py": "shop.py",
        "cp -p shop.py ../old; sed -i 's/[Rr]etry an upload/paint the fence/' shop.py": None,
        "cp -p ../old shop.py": "shop.py",
        "echo shop.py > .ignore": None,
    }
    question = "siftline --ask 'retry an upload' --top 3 --format ndjson"
    assert sh("siftline-index --watch").status == 0
    try:
        for change, path in changes.items():
            watched = sh(f"{change}; {question}").records("span")
            assert watched == sh(f"{question} --no-index").records("span"), change
            retrying = [
                span["path"] for span in watched if "Retry" in span["text"] and "test" not in span["path"]
            ]
            assert retrying == ([path] if path else []), change
    finally:
        sh("siftline-index --no-watch")


def test_a_fault_is_sought_where_code_decides(tree):
    rules = "".join(f"    if order.total > {at}:\n        discount = {at}\n" for at in range(6))
    declared = 'class Discount:\n    """The discount on the total of an order."""\n'
    tree({"a.py": declared, "b.py": f"def price(order):\n{rules}", "table.py": "x = 1\n" * 1000})
    assert answer("the discount of an order")[0][0] == ("a.py", "Discount")
    assert answer("the discount is wrong when the order total is large")[0][0] == ("b.py", "price")
