"""`intentgrep` on logs, with the real models and no options."""

import json

import pytest

EVENTS = [
    ("sshd", "Failed password for bob from 192.0.2.7 port 4022 ssh2"),
    ("sshd", "Accepted password for alice from 192.0.2.8 port 4023 ssh2"),
    ("sshd", "Accepted password for bob from 192.0.2.7 port 4024 ssh2"),
    ("backup", "write to /srv/backup/daily/42.tar failed: No space left on device"),
    ("shop", '"GET /cart HTTP/1.1" 200 512'),
    ("shop", '"GET /cart HTTP/1.1" 503 17'),
    ("shop", "query finished in 4200 ms"),
    ("shop", "query finished in 35 ms"),
]
SYSLOG = "".join(f"May  1 06:55:4{at} gate {name}[2{at}]: {text}\n" for at, (name, text) in enumerate(EVENTS))


def numbers(done):
    return [int(line.partition(":")[0]) for line in done.lines]


@pytest.mark.parametrize(
    ("condition", "lines"),
    [
        ("A user logged in successfully.", [2, 3]),
        ("Did a disk run out of space?", [4]),
        ("Did the printer jam?", []),
        ("user bob logged in successfully", [3]),
        ("a request was answered with status 503", [6]),
        ("a query took more than 2 seconds", [7]),
        ("anything except passwords", [4, 5, 6, 7, 8]),
    ],
)
def test_a_plain_question(sh, condition, lines):
    done = sh(f"intentgrep -n '{condition}'", stdin=SYSLOG)
    assert (numbers(done), done.status) == (lines, 0 if lines else 1)


def test_a_line_in_the_question_s_words_does_not_hide_one_in_other_words(sh):
    log = (
        SYSLOG
        + "May  1 06:56:00 gate sshd[29]: pam_unix(sshd:session): session opened for user bob by (uid=0)\n"
    )
    assert numbers(sh("intentgrep -n 'A user logged in successfully.'", stdin=log)) == [2, 3, 9]


def test_json_lines_are_read_by_their_message_and_level(sh):
    rows = [("info", "cache warmed"), ("error", "replica is behind"), ("warn", "disk almost full")]
    log = "".join(json.dumps({"ts": 1, "level": level, "msg": text}) + "\n" for level, text in rows)
    assert numbers(sh("intentgrep -n 'any errors?'", stdin=log)) == [2]


def test_a_long_log_gives_one_answer_for_a_kind_wherever_it_stands(sh, tree):
    lines = SYSLOG.splitlines(keepends=True)
    tree({"auth": "".join([lines[0], lines[4]] * 9000) + lines[1], "notes.md": "Lunch is at noon.\n"})
    arguments = "--task filter 'A user logged in successfully.' auth notes.md"
    expected = [f"auth:18001:{lines[1].rstrip()}"]
    assert sh(f"intentgrep -n {arguments}").lines == expected
    assert sh(f"intentgrep -n -m1 {arguments}").lines == expected
    assert sh(sh(f"intentgrep --explain {arguments}").out).lines == expected
    assert sh(f"intentgrep --plan --backend local {arguments}").json()["plan"]["cached"] == 18_002


def test_a_test_runner_s_output_is_read_as_a_log(sh):
    outcomes = {"sum": "PASSED", "parse": "FAILED", "fetch": "SKIPPED", "sort": "PASSED"}
    output = "".join(f"test_shop.py::test_{name} {outcome}\n" for name, outcome in outcomes.items())
    assert numbers(sh("intentgrep -n 'which tests failed?'", stdin=output)) == [2]


def test_an_exception_is_found_by_its_stack_trace(sh):
    log = SYSLOG + 'Traceback (most recent call last):\n  File "shop.py", line 8, in price\nKeyError: 7\n'
    assert numbers(sh("intentgrep -n 'an exception was raised'", stdin=log)) == [9, 11]


def test_a_server_error_is_not_a_client_error(sh):
    line = '192.0.2.1 - - [01/May/2024:06:55:41 +0000] "GET /cart HTTP/1.1" {} 153\n'
    log = "".join(map(line.format, (200, 404, 502, 403)))
    assert numbers(sh("intentgrep -n 'server errors'", stdin=log)) == [3]
