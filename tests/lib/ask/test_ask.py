import os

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
    uses = {f"use{at}.py": "def run():\n" + "    Kettle().boil()\n" * 2 + "#" * 30_000 for at in range(40)}
    tree({**uses, "z.py": "class Kettle:\n    pass\n"})
    found, records = answer("Kettle", top=2)
    assert found[0] == ("z.py", "Kettle")
    assert len(found) == 2
    counts = records[-1]
    assert (counts["files"], counts["judged"]) == (41, 24)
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


@pytest.mark.parametrize("question", ["", " ?", "x" * 1001])
def test_a_question_must_be_one(tree, question):
    with pytest.raises(SiftlineError, match="needs some words"):
        answer(question)
