import json
import random
import time
from email.utils import formatdate

import httpx
import pytest
from typesafe_sdk import Choice, Noul, Score, TypeSafeClient
from typesafe_sdk._schemas.models import SystemOneRequest

from siftline.errors import SiftlineError
from siftline.judge import Question, Selection, judge, plan
from siftline.judge.backends import Settings, make_backend
from siftline.judge.jev.service import api_key_from, endpoint_from
from siftline.judge.jev.transport import MAX_RESPONSE_BYTES, JevClient, _named_wait
from siftline.judge.jev.wire import check_response

pytest_plugins = ["jev_double"]

NOUL = {"a": {"type": "noul", "instructions": "Is it?"}}
TYPED = {
    **NOUL,
    "b": {"type": "choice", "instructions": "Which?", "criteria": {"x": "One", "y": None}},
    "c": {"type": "score", "instructions": "How much?", "criteria": ["low", "mid", "high"]},
}
AT_ONCE = {"retry-after-ms": "0"}


def spans(*texts):
    return [{"type": "span", "text": text} for text in texts]


def run(records, question=None, selection=None, **settings):
    backend = make_backend("jev", Settings(**settings))
    *found, counts = judge(records, question or Question(["hit"]), backend, selection or Selection())
    return [span["text"] for span in found], counts


def failure(jev, **settings):
    with JevClient(base_url=jev.url, **settings) as client, pytest.raises(SiftlineError) as raised:
        client.evaluate("state", NOUL)
    return raised.value


def test_the_official_sdk_accepts_the_double_and_sends_what_we_send(jev):
    official = {
        "a": Noul(instructions="Is it?"),
        "b": Choice(instructions="Which?", criteria={"x": "One", "y": None}),
        "c": Score(instructions="How much?", criteria=["low", "mid", "high"]),
    }
    with TypeSafeClient(api_key=jev.key, base_url=jev.url, compression=False) as client:
        theirs = client.system_one({"k": "v"}, official, model="jev-1.13.0").answers
    with JevClient(base_url=jev.url) as client:
        ours = client.evaluate({"k": "v"}, TYPED)["answers"]
    assert (theirs["a"].noul, theirs["b"].choice, theirs["c"].score) == (0.5, "x", 1)
    assert (ours["a"]["noul"], ours["b"]["choice"], ours["c"]["score"]) == (0.5, "x", 1)
    assert jev.bodies[0] == jev.bodies[1]
    first, second = [(path, h["Authorization"], h["Content-Type"], h["Accept"]) for path, h in jev.calls]
    assert first == second == ("/v1/systemone", f"Bearer {jev.key}", "application/json", "application/json")


@pytest.mark.parametrize("layout", ["isolated", "shared"])
def test_our_requests_fit_the_official_schema(jev, layout):
    question = Question(["hit", "other"], "search", "memory", [("c", "check")], "rules", {"who": "me"})
    records = [{"type": "span", "text": "a hit", "before": ["b"], "metadata": {"m": 1}}, *spans("no")]
    assert run(records, question, layout=layout)[0] == ["a hit"]
    SystemOneRequest.model_validate_json(jev.raw[0])
    assert ("a hit" in json.dumps(jev.bodies[0]["state"])) == (layout == "shared")


@pytest.mark.parametrize("layout", ["isolated", "shared"])
def test_the_plan_is_what_is_sent(jev, layout):
    rng = random.Random(1)
    for _ in range(8):
        texts = [rng.choice(["hit", "no"]) + 'é"' * rng.randrange(200) for _ in range(rng.randrange(25))]
        question = Question(["hit", "x", "y"][: rng.randint(1, 3)])
        most = rng.randint(1800, 6000)
        settings = {
            "layout": layout,
            "cache": False,
            "batch_size": rng.randint(1, 9),
            "max_request_bytes": most,
        }
        planned = plan(spans(*texts), question, make_backend("jev", Settings(**settings)))
        jev.raw.clear()
        found, counts = run(spans(*texts), question, **settings)
        assert found == [text for text in texts if "hit" in text]
        assert planned.requests == counts["requests"] == len(jev.raw)
        assert planned.input_bytes == counts["input_bytes"] == sum(map(len, jev.raw))
        assert all(len(raw) <= most for raw in jev.raw)


def test_eight_a_request_four_at_once_and_in_order(jev):
    jev.script = [{"delay": 0.4}, *[{"delay": 0.2}] * 3]
    texts = [f"hit {n}" for n in range(48)]
    assert run(spans(*texts))[0] == texts
    assert ([len(body["questions"]) for body in jev.bodies], jev.most_active) == ([8] * 6, 4)


@pytest.mark.parametrize("status", [408, 429, 500, 503, 529])
def test_retries_count_against_the_budget_but_not_the_tokens(jev, status):
    jev.script = [{"status": status, "headers": AT_ONCE}] * 2
    found, counts = run(spans("hit"))
    assert (found, counts["requests"], counts["input_tokens"]) == (["hit"], 3, 10)
    assert counts["input_bytes"] == 3 * len(jev.raw[0])


@pytest.mark.parametrize("cap", [{"max_requests": 1}, {"max_input_bytes": 1000}])
def test_a_retry_cannot_pass_the_budget(jev, cap):
    jev.script = [{"status": 500, "headers": AT_ONCE}]
    with pytest.raises(SiftlineError, match="budget ran out"):
        run(spans("hit"), **cap)
    assert len(jev.raw) == 1


def test_retries_end(jev):
    jev.script = [
        {"status": 503, "headers": {**AT_ONCE, "x-typesafe-request-id": "r-9"}, "body": b"busy"}
    ] * 9
    assert failure(jev).message == "Jev answered HTTP 503: busy (request r-9) (attempts: 3)"
    assert len(jev.raw) == 3


def test_a_long_wait_is_not_waited(jev):
    jev.script = [{"status": 429, "headers": {"Retry-After": "60"}}]
    assert (failure(jev).details, len(jev.raw)) == ({"status": 429}, 1)


def test_named_waits():
    def wait(**headers):
        return _named_wait(httpx.Headers({name.replace("_", "-"): value for name, value in headers.items()}))

    assert wait(retry_after_ms="250", retry_after="9") == 0.25
    assert wait(retry_after_ms="-1", retry_after="1.5") == 1.5
    assert 900 < wait(retry_after=formatdate(time.time() + 1000, usegmt=True)) <= 1000
    assert [wait(retry_after=value) for value in ("soon", "-3", "nan", "")] == [None] * 4


@pytest.mark.parametrize("status", [400, 401, 403, 404, 413, 422])
def test_a_refusal_is_final_and_shows_neither_key_nor_input(jev, status):
    jev.script = [{"status": status, "body": {"detail": [{"msg": f"bad\n{jev.key}", "input": "private"}]}}]
    message = failure(jev).message
    assert message.startswith(f"Jev answered HTTP {status}: bad [key]") and "private" not in message
    assert len(jev.raw) == 1


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_redirects_are_not_followed(jev, status):
    jev.script = [{"status": status, "headers": {"Location": jev.url + "/elsewhere"}}]
    assert "redirects are not followed" in failure(jev).message
    assert len(jev.calls) == 1


@pytest.mark.parametrize("step", [{"delay": 30}, {"drip": 0.02}])
def test_time_outs(jev, step):
    jev.script = [step]
    assert failure(jev, timeout_ms=100, retries=0).code == "timeout"


@pytest.mark.parametrize("step", [{"delay": 30}, {"hang_up": True}])
def test_time_outs_and_lost_connections_are_retried(jev, step):
    jev.script = [step]
    assert run(spans("hit"), timeout=500)[1]["requests"] >= 2


@pytest.mark.parametrize(
    "body",
    [
        b"<html>",
        b" " * (MAX_RESPONSE_BYTES + 1),
        b'{"answers": {"a": {"type": "noul", "noul": NaN}}}',
        [],
        {"answers": {}},
        {"answers": {"a": {"noul": 0.5}}},
        {"answers": {"a": {"type": "score", "score": 0.5}}},
        *({"answers": {"a": {"type": "noul", "noul": value}}} for value in (7, -0.1, "0.9", True, None)),
        {"answers": {"a": {"type": "noul", "noul": 1}}, "usage": {"input_tokens": "9"}},
    ],
    ids=range(13),
)
def test_malformed_answers(jev, body):
    jev.script = [{"body": body}]
    assert (failure(jev).code, len(jev.raw)) == ("invalid_response", 1)


def test_no_response_ends_in_a_traceback():
    rng = random.Random(1)
    keys = [
        "answers",
        "usage",
        "a",
        "b",
        "c",
        "type",
        "noul",
        "choice",
        "score",
        "confidence",
        "probabilities",
    ]

    def value(depth):
        if depth and rng.random() < 0.8:
            return {key: value(depth - 1) for key in rng.sample(keys, 8)}
        return rng.choice([None, 0.5, 2, [], "noul", "choice", "score", True])

    for _ in range(300):
        name = rng.choice("abc")
        try:
            check_response(response := value(3), {name: TYPED[name]})
            assert response["answers"][name]["type"] == TYPED[name]["type"]
        except SiftlineError as error:
            assert error.code == "invalid_response"


@pytest.mark.parametrize(
    "url",
    [
        *(
            "http://jev.invalid",
            "http://127.0.0.1.invalid",
            "ftp://127.0.0.1",
            "127.0.0.1:80",
            "https://",
            "",
        ),
        *(
            "https://me:hush@jev.invalid",
            "https://jev.invalid?k=hush",
            "https://jev.invalid:x",
            "http://[::1",
        ),
    ],
)
def test_only_https_or_loopback(url):
    with pytest.raises(SiftlineError, match="base URL") as raised:
        endpoint_from(url)
    assert "hush" not in raised.value.message


def test_good_base_urls():
    urls = ["http://localhost:1/", "http://[::1]:1", "https://jev.invalid/v//"]
    assert [endpoint_from(url)[:2] for url in urls] == [
        ("http://localhost:1", True),
        ("http://[::1]:1", True),
        ("https://jev.invalid/v", False),
    ]


def test_a_base_url_may_have_a_path_and_loopback_skips_proxies(jev, monkeypatch):
    monkeypatch.setenv("http_proxy", jev.url)
    monkeypatch.setenv("no_proxy", "")
    run(spans("hit"), base_url=jev.url + "/prefix/")
    assert jev.calls[0][0] == "/prefix/v1/systemone"


@pytest.mark.parametrize("key", ["hush hush", "hush\nx", "hushé", " "])
def test_a_bad_key_is_refused_unseen(key):
    with pytest.raises(SiftlineError) as raised:
        api_key_from(key)
    assert "hush" not in raised.value.message


def test_only_what_changed_is_asked_again(jev):
    run(spans("hit one", "two"))
    assert plan(spans("hit one", "three"), Question(["hit"]), make_backend("jev", Settings())).cached == 1
    assert run(spans("hit one", "three", "two"))[0] == ["hit one"]
    assert jev.texts == ["hit one", "two", "three"]


@pytest.mark.parametrize(
    "change",
    [{"cache": False}, {"model": "jev-1.14.0"}, {"layout": "shared"}]
    + [{"question": Question(["hit"], **keys)} for keys in ({"task": "filter"}, {"context": "c"})],
)
def test_the_cache_knows_the_question_and_the_model(jev, change):
    run(spans("hit"))
    assert run(spans("hit"), **change)[1]["requests"] == 1


def test_a_moving_model_name_is_not_cached(jev):
    assert [run(spans("hit"), model="jev-latest")[1]["requests"] for _ in range(2)] == [1, 1]


def test_a_failure_that_cannot_matter_is_no_failure(jev):
    found, counts = run(spans("no", "hit", "x", "y"), None, Selection(limit=1), batch_size=1, max_requests=2)
    assert (found, counts["judged"], counts["unjudged"], len(jev.raw)) == (["hit"], 2, 2, 2)
