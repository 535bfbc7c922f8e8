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


CODE = {
    "src/client.ts": """export async function fetchOrders(url: string) {
  const headers = { accept: "application/json" };
  for (let attempt = 0; attempt < MAX_RETRIES; attempt++) {
    const response = await fetch(url, { headers });
    if (response.status === 429) throw new RateLimitError();
    // The request failed, so retry it.
    await sleep(backoff(attempt));
  }
}
""",
    "src/worker.ts": """export function start(task: Task) {
  const timer = setInterval(poll, 1000);
  task.onCancel(() => backgroundWorker.stop());
  console.log("listening on port", port);
}
""",
    "src/price.ts": "export const total = items.reduce((sum, item) => sum + item.price, 0);\n",
}


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        ("-rnh --context-lines 2 哪些代码在取消后停止后台工作？ src", ["3"]),
        ("-n 描述请求失败后的重试 src/client.ts", ["3", "6"]),
        ("-rnl 定义了取消处理 src", ["src/worker.ts"]),
        ("-nh -e 描述限流 -e 描述退避重试 src/client.ts src/worker.ts", ["3", "5", "6", "7"]),
        ("-n --context-lines 3 处理任务取消 src/worker.ts", ["3"]),
        ("-n -C 0 处理任务取消 src/worker.ts", ["3"]),
        ("-H --label example 描述重试", ["example"]),
    ],
)
def test_chinese_queries_find_english_code(sh, tree, arguments, found):
    tree(CODE)
    done = sh(f"intentgrep {arguments}", stdin="Retries after a timeout.\n")
    assert [line.partition(":")[0] for line in done.lines] == found


def test_a_cached_search_loads_nothing_heavy(sh):
    sh(f"intentgrep {FAILED}", stdin=DEPLOYS)
    done = sh(f"PYTHONPROFILEIMPORTTIME=1 intentgrep {FAILED}", stdin=DEPLOYS)
    loaded = {line.rpartition("|")[2].strip() for line in done.err.splitlines()}
    assert "sqlite3" in loaded and not loaded & {"typer", "numpy", "onnxruntime", "httpx", "tqdm"}


def test_the_missing_key_is_mentioned_once(sh):
    errors = [sh(f"intentgrep {flag} {FAILED}", stdin=DEPLOYS).err for flag in ("-s", "", "")]
    assert ["TYPESAFE_API_KEY" in error for error in errors] == [False, True, False]


@pytest.mark.parametrize(
    ("condition", "lines"), [("The deployment failed.", [0]), ("anything but deployments", [3])]
)
def test_a_condition_needs_no_task(sh, condition, lines):
    texts = [*DEPLOYS.splitlines(), "Lunch is at noon.", ""]
    assert sh(f"intentgrep '{condition}'", stdin="\n".join(texts) + "\n").lines == [texts[at] for at in lines]


@pytest.mark.parametrize(
    ("flags", "backend", "requests"),
    [("", "jev", 1), (BUDGET, "jev", 1), ("--backend local", "local", 0), ("--model a/b", "local", 0)],
)
def test_a_plan_with_no_key_shows_what_the_paid_run_would_send(sh, flags, backend, requests):
    done = sh(f"intentgrep --plan {flags} {FAILED}", stdin=DEPLOYS)
    assert (done.json()["plan"]["backend"], done.json()["plan"]["requests"]) == (backend, requests)
    assert ("paid run" in done.err) == (backend == "jev")


def test_a_plan_that_jev_would_refuse_is_for_the_local_judge(sh):
    done = sh("intentgrep --plan x", stdin="x\n" * 501)
    assert (done.json()["plan"]["backend"], done.json()["plan"]["candidates"]) == ("local", 501)
    assert "would fail: more than 500 candidates" in done.err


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


def test_blank_lines_may_end_a_file_of_conditions(sh, tree):
    tree({"conditions": "A deployment failed.\n \n\n"})
    assert sh("intentgrep -c -f conditions", stdin=DEPLOYS).lines == ["1"]
