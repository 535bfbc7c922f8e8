"""Headers, templates and values. No model is loaded."""

import random
import string

import pytest

from siftline.judge.logs.headers import entry_of
from siftline.judge.logs.templates import Templates

MESSAGE = "Connection refused: try again"


@pytest.mark.parametrize(
    ("line", "source", "level"),
    [
        ("2024-05-01 12:00:00 {}", "", ""),
        (
            "2024-05-01 12:00:01,978 WARN [IPC handler 3 on 62] org.example.Server: {}",
            "org.example.Server",
            "warning",
        ),
        ("2024-05-01 12:00:00,123 - shop - ERROR - {}", "shop", "error"),
        ("2024-05-01T12:00:00.000Z  INFO 1 --- [  main] o.s.b.Tomcat   : {}", "o.s.b.Tomcat", ""),
        ("2024-05-01 12:00:00.123 UTC [123] FATAL:  {}", "", "error"),
        ("2024/05/01 12:00:00 [error] 12#12: {}", "", "error"),
        ("May  1 06:55:46 gate sshd[24200]: {}", "sshd", ""),
        ("2024-05-01T12:00:00.1+02:00 gate kernel: {}", "kernel", ""),
        ("[Wed May 01 04:47:44.123 2024] [core:error] [pid 12] [client 192.0.2.1:80] {}", "", "error"),
        ("05-01 16:13:38.811  1702  2395 W Uploader: {}", "Uploader", "warning"),
        ("E0501 15:04:05.123456    1234 kubelet.go:123] {}", "", "error"),
        ("20240501-22:15:29:606|Uploader|3000|{}", "Uploader", ""),
        ("web-1  | 2024-05-01T12:00:00Z {}", "", ""),
        ("SEVERE: {}", "", "error"),
        ("E, [2024-05-01T12:00:00.123456 #123] ERROR -- : {}", "", "error"),
        ("[2024-05-01 12:00:00] production.ERROR: {}", "", "error"),
        ("[2024-05-01 12:00:00,123: WARNING/MainProcess] {}", "", "warning"),
        ('{{"level": 50, "time": 1714564800000, "msg": "{}"}}', "", "error"),
        ('{{"PRIORITY": "4", "SYSLOG_IDENTIFIER": "cron", "MESSAGE": "{}"}}', "cron", "warning"),
        ("[   12.345678] {}", "", ""),
        ("\x1b[31mERROR\x1b[0m {}", "", "error"),
        ('time="2024-05-01T12:00:00Z" level=error msg="{}"', "", "error"),
        ('{{"level": "warn", "ts": 1.7e9, "logger": "db", "msg": "{}"}}', "db", "warning"),
    ],
)
def test_the_header_is_told_from_the_message(line, source, level):
    assert entry_of(line.format(MESSAGE)) == (MESSAGE, source, level)


@pytest.mark.parametrize(
    "line",
    [
        "The meeting is at 10:30:00.",
        "Call 1234567890 for help",
        "x=1",
        '{"text": "tea"}',
        "Error is human",
        "",
    ],
)
def test_other_text_has_no_header(line):
    assert entry_of(line) is None


def messages(condition, *lines):
    templates = Templates(condition)
    return [templates.of(f"2024-05-01 12:00:00 INFO {line}").message for line in lines]


def test_a_word_in_capitals_is_no_time_zone():
    assert entry_of("2024-05-01 12:00:00 CEST POST /cart").message == "POST /cart"


def test_values_go_and_words_stay():
    assert messages(
        "x",
        "session opened for 192.0.2.1 id=38101a0b-face-447d-bead-a692162415ae",
        "session opened for 192.0.2.77 id=00000000-1111-2222-3333-444444444444",
        "session closed for 192.0.2.1 id=7",
        "readConfigFile /etc/shop/conf/main.yaml took 12ms",
    ) == [
        "session opened for id",
        "session opened for id",
        "session closed for id",
        "read config file main yaml took",
    ]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["用户12登录失败", "用户12登录成功"], ["用户登录失败", "用户登录成功"]),
        (["job \x1b[31mfailed\x1b[0m", "job \x1b[32mdone\x1b[0m"], ["job failed", "job done"]),
        (["ended with 3 errors", "ended with 0 errors"], ["ended with errors", "ended with no errors"]),
        (["tests failed=0", "tests failed=10"], ["tests none failed", "tests failed"]),
    ],
)
def test_lines_that_differ_in_sense_are_of_different_kinds(lines, expected):
    assert messages("x", *lines) == expected


def test_a_status_code_makes_a_kind_of_its_own():
    lines = ['"GET /a HTTP/1.1" 200 17', '"GET /a HTTP/1.1" 404 17', "exit code 0", "exit code 137"]
    assert (
        messages("x", "GET /a 200 3 ms", "GET /a 500 3 ms")[1]
        == "get a http status 500 internal server error ms"
    )
    assert messages("x", *lines) == [
        "get a http status 200 ok",
        "get a http status 404 not found client error",
        "exit code 0",
        "exit code 137",
    ]


@pytest.mark.parametrize(
    ("condition", "with_value", "without"),
    [
        ("a login from 192.0.2.1", "login from 192.0.2.1", "login from 192.0.2.17"),
        ("port 12 is closed", "closed port 12", "closed port 8012"),
        ("a 5xx response", "answered 503", "answered 200"),
        ("user alice logged in", "login by Alice", "login by bob"),
        ("a read of /etc/shop/keys/a", "read /etc/shop/keys/a", "read /etc/cafe/keys/a"),
        ("a query took more than 2 seconds", "query took 2500ms", "query took 900ms"),
        ("a query took over 2 s", "query duration_ms=2500", "query duration_ms=900"),
        ("a query took over 2 s", "query time: 2.5", "query from port 4022"),
        ("less than 10% is free", "free: 4%", "free: 40%"),
    ],
)
def test_a_condition_about_a_value_sees_it(condition, with_value, without):
    templates = Templates(condition)
    lines = [f"2024-05-01 12:00:00 INFO {message}" for message in (without, with_value, without)]
    assert [templates.of(line).has_values for line in lines] == [False, True, False]


def test_a_word_that_keeps_changing_is_a_value_unless_it_is_asked_about():
    rng = random.Random(1)
    names = ["".join(rng.choices(string.ascii_lowercase, k=8)) for _ in range(2000)]
    lines = [
        f"{verb} password for {name} from 192.0.2.1" for name in names for verb in ("Failed", "Accepted")
    ]
    found = messages("alice", *lines, "Failed password for alice from 192.0.2.1")
    assert len(set(found)) < 210
    assert found[-3:] == [
        "failed password for x from",
        "accepted password for x from",
        "failed password for alice from",
    ]


def test_two_names_side_by_side_are_values_too():
    rng = random.Random(1)
    names = ["".join(rng.choices(string.ascii_lowercase, k=8)) for _ in range(4000)]
    found = messages("x", *(f"cache miss for key {names.pop()}:{names.pop()}" for _ in range(2000)))
    assert len(set(found)) < 510
    assert found[-1] == "cache miss for key x x"
