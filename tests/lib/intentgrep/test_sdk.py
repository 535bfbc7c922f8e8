import json
import threading

import pytest

from siftline.errors import SiftlineError
from siftline.intentgrep import JevClient, plan_query, query_records

pytest_plugins = ["jev_double"]

RECORDS = [{"id": "r1", "text": "it failed", "metadata": {"env": "prod"}}, {"id": "r2", "text": "it worked"}]


class Always:
    def __init__(self, score=0.7, attempts=0):
        self.score, self.attempts = score, attempts

    def evaluate(self, state, questions, *, before_attempt, cancel):
        for _ in range(self.attempts):
            before_attempt()
        return {"answers": {name: {"type": "noul", "noul": self.score} for name in questions}}


def test_a_plan_needs_no_key_and_has_the_sdk_defaults():
    plan = plan_query(RECORDS, "failed", max_requests=8, max_input_bytes=80_000)
    assert (plan.candidates, plan.requests, plan.can_complete_within_budget) == (2, 1, True)
    assert [plan.prompt[key] for key in ("task", "profile", "layout")] == ["filter", "generic", "isolated"]


def test_a_query(jev):
    result = query_records(JevClient(), RECORDS, "failed")
    assert [(match.record, match.relevance) for match in result.matches] == [(RECORDS[0], 0.9)]
    assert [judged.selected for judged in result.results] == [True, False]
    assert result.complete and result.summary["input_bytes"] == plan_query(RECORDS, "failed").input_bytes
    assert jev.candidates == [{"text": "it failed", "metadata": {"env": "prod"}}, {"text": "it worked"}]


def test_conditions_are_joined_by_or(jev):
    assert len(query_records(JevClient(), RECORDS, ["failed", "worked"]).matches) == 2


def test_checks_are_independent_filters_and_exclude_nothing(jev):
    result = query_records(JevClient(), RECORDS, "failed", task="search", checks={"ok": "worked"})
    assert [(r.selected, r.checks) for r in result.results] == [(True, {"ok": 0.1}), (False, {"ok": 0.9})]
    body = jev.bodies[0]
    main, check = list(body["questions"].values())[2:]
    assert (main["instructions"]["query"], check["instructions"]["condition"]) == ("failed", "worked")
    assert "failed" not in json.dumps([body["state"], check])


def test_background_neighbours_and_instructions_reach_the_model(jev):
    records = [{"text": "a", "context": {"before": "b", "after": ["c", "d"]}}]
    query_records(JevClient(), records, "x", context="a tea shop", instructions="be strict")
    assert jev.candidates == [{"text": "a", "before": ["b"], "after": ["c", "d"]}]
    assert jev.bodies[0]["state"]["background"] == "a tea shop" and b"be strict" in jev.raw[0]


def test_an_early_stop_leaves_the_rest_out(jev):
    result = query_records(JevClient(), RECORDS, "failed", max_matches=1, batch_size=1)
    assert (len(result.results), result.complete, result.stop_reason) == (1, False, "match-limit")


def test_cancelling(jev):
    jev.script = [{"delay": 600}]
    with pytest.raises(SiftlineError, match="cancelled"):
        query_records(JevClient(timeout_ms=3_600_000), RECORDS, "x", cancel=jev.arrived)
    done = threading.Event()
    done.set()
    with pytest.raises(SiftlineError, match="cancelled"):
        query_records(JevClient(), RECORDS, "x", cancel=done)
    assert len(jev.raw) == 1


@pytest.mark.parametrize(("attempts", "counted"), [(0, 1), (1, 1), (3, 3)])
def test_a_custom_evaluator_shares_the_budget(attempts, counted):
    result = query_records(Always(attempts=attempts), RECORDS, "x", max_requests=3)
    assert (len(result.matches), result.summary["requests"]) == (2, counted)


def test_a_custom_evaluator_is_held_to_the_budget_and_checked():
    with pytest.raises(SiftlineError, match="budget"):
        query_records(Always(attempts=4), RECORDS, "x", max_requests=3)
    with pytest.raises(SiftlineError, match="malformed"):
        query_records(Always(float("nan")), RECORDS, "x")


@pytest.mark.parametrize(
    ("records", "options", "cause"),
    [
        ([{"id": 1}], {}, 'record 1 needs a "text"'),
        ([{"text": "a", "context": {"before": 1}}], {}, 'context "before"'),
        ([{"text": "a", "metadata": {1j}}], {}, "as JSON"),
        ([{"text": "a" * 30_000}], {}, "do not fit"),
        ([{"text": "a"}] * 501, {}, "more than 500"),
        (RECORDS, {"task": "find"}, "search or filter"),
        (RECORDS, {"batch_size": 0}, "at least 1"),
        (RECORDS, {"threshold": 60}, "from 0 to 1"),
    ],
)
def test_bad_input(records, options, cause):
    with pytest.raises(SiftlineError, match=cause):
        plan_query(records, "x", **options)


def test_a_misspelt_option():
    with pytest.raises(TypeError, match="maxRequests"):
        plan_query(RECORDS, "x", maxRequests=1)


def test_with_no_evaluator_records_are_judged_locally():
    records = [{"text": "The deployment failed."}, {"text": "The deployment succeeded."}]
    result = query_records(None, records, "A deployment failed.", max_requests=8)
    assert ([match.record for match in result.matches], result.summary["requests"]) == (records[:1], 0)
