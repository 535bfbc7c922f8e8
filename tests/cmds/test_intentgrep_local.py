"""`intentgrep` with no key, on the real English models."""

import pytest

DEPLOYS = "The deployment failed.\nThe deployment succeeded.\nThe deployment did not fail.\n"
FAILED = "--task filter 'The line explicitly describes a failed deployment.'"
BUDGET = "--max-requests 8 --max-input-bytes 80000"


def test_it_judges_locally_and_says_so(sh):
    done = sh(f"intentgrep {FAILED}", stdin=DEPLOYS)
    assert (done.status, done.lines) == (0, ["The deployment failed."]) and "local judge" in done.err
    answer = sh(f"intentgrep --json {BUDGET} {FAILED}", stdin=DEPLOYS).json()
    assert (answer["result"]["backend"], answer["plan"]["cached"], answer["plan"]["requests"]) == (
        "local",
        3,
        0,
    )


def test_a_cached_search_loads_nothing_heavy(sh):
    sh(f"intentgrep {FAILED}", stdin=DEPLOYS)
    done = sh(f"PYTHONPROFILEIMPORTTIME=1 intentgrep {FAILED}", stdin=DEPLOYS)
    loaded = {line.rpartition("|")[2].strip() for line in done.err.splitlines()}
    assert "typer" in loaded and not loaded & {"numpy", "onnxruntime", "httpx", "tqdm"}


def test_a_plan_is_for_jev_when_its_options_are_given(sh):
    local, jev = (
        sh(f"intentgrep --plan {flags} {FAILED}", stdin=DEPLOYS).json()["plan"] for flags in ("", BUDGET)
    )
    assert (local["backend"], jev["backend"], jev["requests"]) == ("local", "jev", 1)


def test_the_spending_limits_are_for_jev(sh):
    lines = "x" * 3000 + "\n" * 600
    assert [sh(f"intentgrep --plan --backend {name} x", stdin=lines).status for name in ("local", "jev")] == [
        0,
        2,
    ]


@pytest.mark.parametrize("flag", ["--backend jev", "--instructions strict", "--layout shared", "--timeout 9"])
def test_what_needs_jev_is_refused(sh, flag):
    done = sh(f"intentgrep {flag} x", stdin=DEPLOYS)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1) and "Jev" in done.err
