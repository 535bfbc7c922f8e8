import random

import pytest

from siftline.judge.local.routing import route
from siftline.judge.local.wording import claim_of, subject_of


@pytest.mark.parametrize(
    ("condition", "statement", "denied"),
    [
        ("The record explicitly describes a crash.", "There is a crash.", False),
        ("The log says that the disk is full", "The disk is full.", False),
        ("This ticket doesn't mention billing.", "This is about billing.", True),
        ("Is the message asking about delivery times?", "This is about delivery times.", False),
        ("unrelated to billing", "This is about billing.", True),
        ("Is the intent to book a table?", "Someone wants to book a table.", False),
        ("Is the customer angry?", "The customer is angry.", False),
        ("The server did not start.", "The server did not start.", False),
        ("The request contains a password.", "There is a password.", False),
        ("Reports are late.", "Reports are late.", False),
        ("Records were deleted.", "Records were deleted.", False),
        ("记录明确描述一次崩溃", "一次崩溃。", False),
        ("ログは障害について述べていない。", "障害。", True),
    ],
)
def test_a_condition_becomes_a_statement(condition, statement, denied):
    claim = claim_of(condition)
    assert (claim.statement, claim.denied) == (statement, denied)


@pytest.mark.parametrize(
    ("query", "subject"),
    [
        ("Which code closes the socket?", "closes the socket"),
        ("What does the manual say about quotas?", "quotas"),
        ("Which lines mention tea?", "tea"),
        ("Where is rate limiting described?", "rate limiting"),
        ("哪些代码关闭连接？", "关闭连接"),
        ("再試行するコードはどこですか？", "再試行"),
        ("描述", "描述"),
    ],
)
def test_a_search_is_cut_to_its_subject(query, subject):
    assert subject_of(query) == subject


def test_no_condition_ends_in_a_traceback():
    pieces = [
        "the",
        "record",
        "is",
        "not",
        "about",
        "says",
        "that",
        "to",
        "?",
        "记录",
        "描述",
        "は",
        "\n",
        "\udc80",
        "",
    ]
    rng = random.Random(1)
    for _ in range(3000):
        text = rng.choice(["", " "]).join(rng.choices(pieces, k=rng.randrange(8))) + "x"
        assert claim_of(text).statement
        assert route(text, "search", text, "any")
