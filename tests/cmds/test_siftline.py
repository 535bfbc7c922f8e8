import os
import random
import shlex
import socket
import subprocess

import pytest


@pytest.mark.parametrize(
    ("flags", "numbers"),
    [
        ("tea", [1, 3]),
        ("-i tea", [1, 2, 3]),
        ("-S tea", [1, 2, 3]),
        ("-S Tea", [2]),
        ("-iw tea", [1, 2]),
        ("-v tea", [2, 4]),
        ("-F a.b", [4]),
        ("-e Tea -e -x", [2, 4]),
        ("-m1 tea", [1]),
        ("-- -x", [4]),
        ("'(?<!s)tea'", [1]),
        ("''", [1, 2, 3, 4]),
    ],
)
def test_greps_flags(tree, sh, flags, numbers):
    tree({"f": "tea\nTea\nsteam a-b\na.b -x\n"})
    assert [int(line.split(":")[1]) for line in sh(f"siftline {flags}").lines] == numbers


@pytest.mark.parametrize("patterns", [b"a\nc\n", b"\xef\xbb\xbfa\r\n\r\nc", "a\r\nc\r\n".encode("utf-16")])
def test_a_pattern_file_as_editors_save_it(tree, sh, patterns):
    tree({"f": "a\nb\nc\n"})
    assert sh("siftline -f - f", patterns).out == "f:1:a\nf:3:c\n"


def test_piped_text(tree, sh):
    tree({"-": "b\n"})
    assert sh("siftline b -", "a\nb\n").out == "2:b\n"
    assert sh("siftline -N -C1 b -", "a\nb").out == "a\nb\n"
    assert sh("siftline -c b -", "b\nb\n").out == "2\n"
    assert sh("siftline b").out == "-:1:b\n"
    assert sh("siftline -N b <(sleep 0.3; echo b)").out.endswith(":b\n")


@pytest.mark.parametrize(
    ("content", "flags", "found"),
    [
        (b"the end\r\n", "'end$'", "1:the end"),
        (b"\xef\xbb\xbfimport os\n", "'^import'", "1:import os"),
        (b"/* caf\xe9 */ int x;\n", "'int x'", "1:/* caf\ufffd */ int x;"),
        ("a\fb\u2028c\rd\nhit\n", "hit", "2:hit"),
        ("a\n検索\n".encode("utf-16"), "検索", "2:検索"),
        ("a\n①検索\n".encode("cp932"), "検索 --encoding Shift_JIS", "2:①検索"),
        ("検索\n".encode("euc-jp"), "検索 --encoding '*.c=gbk' --encoding 'f=euc-jp'", "1:検索"),
        *(
            ("\n" * (edge - 1) + "検索\n", "検索", f"{edge}:検索")
            for edge in (4096, 8192, 65536, 1 << 18, 8 << 20)
        ),
    ],
    ids=range(12),
)
def test_text_as_it_really_comes(tree, sh, content, flags, found):
    tree({"f": content})
    assert sh(f"siftline {flags}").out == f"f:{found}\n"


def test_a_line_past_the_limit_is_reported_and_the_rest_searched(tree, sh):
    tree({"f": "x\n" + "x" * (33 << 20) + "\nx\n"})
    done = sh("siftline x; siftline -c -v y")
    assert done.out == "f:1:x\nf:3:x\nf:2\n"
    assert "1 oversized line (f)" in done.err


def test_a_file_larger_than_the_memory_allowed(tree, sh):
    sh("yes 'some filler text' | head -c 200000000 >f; printf '\\nneedle\\n' >>f")
    assert sh("ulimit -d 150000; siftline needle").out == "f:11764707:needle\n"


@pytest.mark.skipif(not os.path.exists("/proc/self/smaps"), reason="needs Linux")
def test_a_file_that_comes_a_page_at_a_time(sh):
    assert sh(r"siftline -c '\[stack\]' /proc/self/smaps").status == 0


def test_odd_names_survive_the_pipe(tree, sh):
    names = sorted([b"a b", b"a\nb", b"-a", b"caf\xe9", b'q"\\'])
    tree({os.fsdecode(name): "x\n" for name in names})
    for command in ("siftline x -l -0", "walk | match x | rank | render -l -0"):
        assert sorted(sh(command).raw.split(b"\0")[:-1]) == names
    assert {"type": "file", "path": "caf\ufffd", "path_bytes": "Y2Fm6Q=="} in sh("walk").records()


def test_no_hit_says_what_was_not_searched(tree, sh):
    tree({".gitignore": "*.log", "a.log": "x", "b.bin": "x\0"})
    sh("mkfifo pipe; ln -s loop loop")
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("sock")
        done = sh("siftline x")
    assert (done.status, done.out) == (1, "")
    assert done.err == (
        "siftline: not searched: 1 binary file (b.bin), 1 symbolic link (loop), 2 special files (pipe, ...), "
        "1 ignored path (--no-ignore includes them)\n"
    )


def test_a_pattern_that_backtracks_still_gets_its_answer(tree, sh):
    tree({"f": "a" * 5000 + "b\naaa\n"})
    assert sh("siftline '(a+)+$'").out == "f:2:aaa\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("'(a'", "not closed"),
        ("a -g '{a'", "not closed"),
        ("a -g '[a'", "not closed"),
        ("a --encoding klingon", "unknown encoding 'klingon'"),
        ("a --encoding rot13", "unknown encoding"),
        ("a -t javascript", "unknown file type"),
        ("a nowhere", "nowhere: No such file"),
        ("-f nowhere", "nowhere: No such file"),
        ("-f /dev/null", "no pattern in /dev/null"),
        ("-f <(printf 'a\\rb\\r')", "a CR with no LF"),
        (r"'[\x{110000}-a]'", "no character 0x110000"),
        ("a >&-", "stdout is closed"),
        ("a --tracked", "not in a Git repository"),
        ("a --target name", "no target"),
        ("a --format xml", "--format"),
        ("a -m -1", "--max-count"),
        ("a --nope", "--nope"),
        ("$'\\xe9'", "not valid UTF-8"),
        ("", "a pattern is needed"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(sh, arguments, cause):
    done = sh(f"siftline {arguments}")
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert cause in done.err


@pytest.mark.parametrize("seed", range(3))
def test_it_equals_the_pipeline_that_it_explains(tree, sh, seed):
    rng = random.Random(seed)
    words = ["tea", "Tea", "it's", "-x", "$(a)", "def tea():", "a\tb"]
    names = [f"{folder}{name}" for folder in ("", "d/", "d/e/", ".h/") for name in ("a.py", "b.txt", "c.log")]
    tree({name: "\n".join(rng.choices(words, k=9)) for name in names} | {".gitignore": "*.log"})
    flags = [
        "-i",
        "-w",
        "-v",
        "-m2",
        "-C1",
        "-A2 -B0",
        "-t py",
        "-g !d",
        "--no-ignore",
        "--no-hidden",
        "--max-depth 2",
    ]
    flags += ["--rank", "--top 3", "-l", "-c", "-N", "--format json", "--format markdown", "--unit symbol"]
    for _ in range(6):
        arguments = (
            f"-F {' '.join(rng.sample(flags, 3))} -- {shlex.quote(rng.choice(words))} {rng.choice(['', 'd'])}"
        )
        wrapper, [line] = sh(f"siftline {arguments}"), sh(f"siftline --explain {arguments}").lines
        piped = subprocess.run(["sh", "-c", line], capture_output=True, text=True, check=False)
        assert (wrapper.out, wrapper.status) == (piped.stdout, piped.returncode), line


def test_workers_change_nothing(tree, sh):
    rng = random.Random(0)
    tree({f"{n % 7}/{n}": "x\ny\n" * rng.choice([1, 1, 1, 3000]) for n in range(1500)})
    outputs = {sh(f"SIFTLINE_WORKERS={count} siftline x | cksum").out for count in (1, 2, 5)}
    assert outputs == {sh("find * -type f | LC_ALL=C sort | xargs grep -n x | cksum").out}


def test_it_never_searches_its_own_output(tree, sh):
    tree({"a": "x\n" * 2_000_000})
    assert sh("siftline x >z; wc -l <z").out.strip() == "2000000"
    assert sh("ulimit -f 400000; rm z; walk | match -m 600000 x | render >z").status == 0


def test_a_greedy_pattern_in_a_minified_line(tree, sh):
    half = "function é(){};" * 20_000
    tree({"m.js": f"{half}needle{half}\n"})
    [hit] = sh("siftline 'function.*needle' --format json").json()["hits"]
    assert hit["ranges"] == [[0, len(half) + 6]]
    assert len(sh("siftline 'function.*zzz|needle' --format json").json()["hits"]) == 1
