import json
import random
from pathlib import Path

import pytest

from siftline.judge.local.claims import Part, claim_of, parts_of
from siftline.judge.local.routing import routes
from siftline.judge.local.wording import subject_of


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
        ("I'm looking for anything about quotas", "quotas"),
        ("Do the notes mention quotas?", "quotas"),
        ("Can you find the code that closes the socket?", "closes the socket"),
        ("Where is rate limiting described?", "rate limiting"),
        ("哪些代码关闭连接？", "关闭连接"),
        ("再試行するコードはどこですか？", "再試行"),
        ("描述", "描述"),
    ],
)
def test_a_search_is_cut_to_its_subject(query, subject):
    assert subject_of(query) == subject


WORDINGS = json.loads((Path(__file__).parents[2] / "bench/wordings.json").read_text("utf-8"))


@pytest.mark.parametrize("wording", WORDINGS["denied"])
def test_a_denied_subject_is_found_in_any_wording(wording):
    assert parts_of(wording.format("a late delivery")) == (Part("This is about a late delivery.", True),)


@pytest.mark.parametrize(
    "wording",
    [
        *("The message does not dwell on {}.", "The text bears no resemblance to {}.", "Filter out {}"),
        *("The note steers clear of {}.", "{} plays no part in the message.", "The ticket leaves {} out."),
        *("The caller is not phoning us about {}.", "The ticket shows no sign of {}.", "everything minus {}"),
    ],
)
def test_a_denial_of_the_text_itself_needs_no_known_verb(wording):
    assert parts_of(wording.format("a late delivery")) == (Part("This is about a late delivery.", True),)


@pytest.mark.parametrize("wording", WORDINGS["affirmed"])
def test_an_affirmed_subject_is_not_denied(wording):
    claim = claim_of(wording.format("a late delivery"))
    assert (claim.topic, claim.denied) == ("a late delivery", False)


@pytest.mark.parametrize(
    "condition",
    [
        *("not found", "no space left", "The user did not log in.", "The request did not complete."),
        *("The client is not connected to the server.", "The user does not care about fees."),
        *("no requests were received", "dropping messages related to billing", "The key is not a string."),
        *("ignore files", "nothing happened", "requests without a token", "The job is not about to start."),
        *("It does not start on boot.", "The email does not load in Outlook.", "drop table users"),
        *("The message was not sent to the queue.", "the user was not found in the record"),
    ],
)
def test_a_denied_event_is_no_denied_subject(condition):
    assert parts_of(condition) == (Part(condition),)


@pytest.mark.parametrize(
    "condition", ["与退款无关", "消息不是关于退款的", "除了退款以外", "退款とは関係ない", "退款以外"]
)
def test_a_denied_subject_in_chinese_and_japanese(condition):
    assert parts_of(condition) == (Part("退款。", True),)


@pytest.mark.parametrize("link", ["other than", "except", "that are not about", "unrelated to", "but not"])
def test_an_exception_is_a_part_of_its_own(link):
    assert parts_of(f"errors {link} timeouts") == (Part("errors"), Part("This is about timeouts.", True))


@pytest.mark.parametrize(
    ("condition", "is_test"),
    [
        ("A payment was declined.", True),
        ("the disk ran out of space", True),
        ("Is the customer asking for a refund?", True),
        ("a failed deployment", False),
        ("retries after a request failed", False),
        ("Which lines mention tea?", True),
        ("Did the user approve the migration?", False),
        ("where are failed uploads retried?", False),
    ],
)
def test_the_wording_tells_a_test_from_a_search(condition, is_test):
    assert claim_of(condition).is_test == is_test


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
        assert routes(text, "auto", text, "any")
