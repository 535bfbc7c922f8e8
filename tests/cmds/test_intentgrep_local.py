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
