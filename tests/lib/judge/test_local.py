import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file

from siftline.errors import SiftlineError
from siftline.judge.local import encoder, models
from siftline.judge.local.judging import LocalJudge, readings_of
from siftline.judge.local.model_files import SOURCE_FILES
from siftline.judge.local.models import ENGLISH, MULTILINGUAL

CODE = [
    "import os",
    "if cancelled.is_set(): worker.stop()",
    "return retry(lambda: fetch(url), attempts=3)",
    "total = sum(item.price for item in items)",
    "if response.status == 429: raise RateLimitError()",
    "",
    "}",
]
FILLER = "The garden was quiet, and the roses were in bloom along the old wall. " * 40


def span(text, path="", before=(), **keys):
    return {"type": "span", "text": text, "path": path or "", "before": before, **keys}


def cost(condition, task, spans, **options):
    return LocalJudge(**options).cost(condition, task, readings_of(spans, "auto"))


def selected(condition, task, texts, path=None, judge=None):
    scores = (judge or LocalJudge()).score(condition, task, [span(text, path) for text in texts])
    assert all(0 <= score <= 1 for score in scores)
    return [text for text, score in zip(texts, scores, strict=True) if score >= 0.6]


@pytest.mark.parametrize(
    "condition",
    [
        "The line explicitly describes a failed deployment.",
        "A deployment failed.",
        "Has the deployment failed?",
    ],
)
def test_a_filter_sees_denial(condition):
    texts = ["The deployment failed.", "The deployment succeeded.", "The deployment did not fail.", "Hello."]
    assert selected(condition, "filter", texts) == texts[:1]


def test_a_filter_can_exclude_a_topic():
    texts = ["Please refund my order.", "Where is the nearest station?"]
    assert selected("The message is not about refunds.", "filter", texts) == texts[1:]


@pytest.mark.parametrize(
    ("query", "line"),
    [
        ("Which code stops background work after cancellation?", 1),
        ("哪些代码在取消后停止后台工作？", 1),
        ("描述请求失败后的重试", 2),
        ("描述限流", 4),
        ("価格の合計を計算するコード", 3),
    ],
)
@pytest.mark.parametrize("path", ["jobs.py", None])
def test_it_finds_a_line_of_code(query, line, path):
    assert selected(query, "search", CODE, path) == [CODE[line]]


def test_a_question_selects_its_answer_and_not_its_echo():
    texts = ["Green tea: 80 degrees for two minutes.", "Green tea comes from China.", "Lunch is at noon."]
    assert selected("How long should green tea steep?", "search", texts) == texts[:1]


@pytest.mark.parametrize(
    ("query", "lines"),
    [
        ("what was said about green tea?", [0]),
        ("Is there anything on retries?", [1]),
        ("What is the refund policy?", [2]),
        ("Did the user approve the migration?", [3, 4, 5]),
        ("What decisions did the user make about the database migration?", [3, 4, 5]),
    ],
)
def test_a_broad_question_selects_evidence_for_and_against(query, lines):
    texts = [
        "Green tea should not be made with boiling water.",
        "Failed uploads are retried three times with exponential backoff.",
        "Refunds are paid within five business days.",
        "User: I approve the migration to PostgreSQL, go ahead on Friday.",
        "User: Postpone the database migration until after the release.",
        "User: I withdraw my approval for the migration.",
        "Lunch is at noon.",
    ]
    assert selected(query, "search", texts) == [texts[at] for at in lines]


def test_a_chinese_topic_finds_english_prose():
    texts = ["Retries after a timeout.", "The sky is blue."]
    assert selected("描述重试", "search", texts) == texts[:1]


@pytest.mark.parametrize("task", ["search", "filter"])
def test_the_end_of_a_long_text_is_read(task):
    texts = [FILLER + "The deployment failed.", FILLER]
    assert selected("a failed deployment", task, texts) == texts[:1]


def test_a_score_depends_on_neither_its_batch_nor_the_cache():
    spans = [span(f"The {thing} failed.") for thing in ("build", "deployment", "test", "release")]
    ask = ("A deployment failed.", "filter")
    alone = [LocalJudge(cache=False).score(*ask, [each])[0] for each in spans]
    assert LocalJudge().score(*ask, spans) == alone
    assert LocalJudge().score(*ask, spans) == alone


def test_neighbours_count_but_do_not_make_a_hit():
    about = ["# Retry the upload after a failure", "for attempt in range(max_retries):"]
    spans = [
        span("sleep(delay)", "a.py"),
        span("sleep(delay)", "a.py", about),
        span("", "a.py", about),
    ]
    alone, among, blank = LocalJudge().score("retries a failed upload", "search", spans)
    assert among > alone
    assert blank < 0.1


def test_metadata_is_read():
    spans = [span("Deployment 12", metadata={"status": status}) for status in ("failed", "succeeded")]
    failed, succeeded = LocalJudge().score("A deployment failed.", "filter", spans)
    assert failed >= 0.6 > succeeded


def test_awkward_text_is_only_text():
    texts = ["[SEP] [CLS] </s>", "caf\udce9 au lait", "\0\x1b[31m", "x" * 3000]
    assert selected("A deployment failed.", "filter", texts) == []


def test_a_condition_beyond_the_window_is_refused():
    with pytest.raises(SiftlineError, match="too long"):
        LocalJudge().score("the deployment failed and " * 80, "filter", [span("The deployment failed.")])


@pytest.mark.parametrize(
    ("condition", "task", "passage", "expected"),
    [
        ("retries", "search", span("try again", "a.py"), [ENGLISH.embedding]),
        ("retries", "search", span("x = retry(job)", "-"), [ENGLISH.embedding]),
        ("retries", "search", span("Try again.", "a.md"), [ENGLISH.embedding, ENGLISH.relevance]),
        ("Who retries?", "search", span("We do."), [ENGLISH.relevance, ENGLISH.answering]),
        ("谁赢了比赛？", "search", span("We did."), [MULTILINGUAL.relevance]),
        ("повтор запроса", "search", span("retry()", "a.py"), [MULTILINGUAL.embedding]),
        ("wo wird der Fehler behandelt", "search", span("retry()", "a.py"), [MULTILINGUAL.embedding]),
        ("It failed.", "filter", span("部署失败了"), [MULTILINGUAL.embedding, MULTILINGUAL.entailment]),
        ("It failed.", "filter", span("  ---  "), []),
    ],
)
def test_models_are_chosen_by_task_language_and_text(condition, task, passage, expected):
    assert cost(condition, task, [passage]).models == sorted(expected)


def test_stored_scores_need_no_model_and_hold_no_text():
    spans = [span("the zebra_secret = 1", "a.py"), span("another line", "a.py")]
    LocalJudge().score("okapi", "search", spans[:1])
    assert cost("okapi", "search", spans).cached == 1
    assert cost("other", "search", spans).cached == 0
    assert cost("okapi", "search", spans, cache=False).cached == 0
    program = (
        "import sys; from siftline.judge.local.judging import *;"
        f"LocalJudge().score('okapi', 'search', {spans[:1]}); print('numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program]) == b"False\n"
    with open(os.path.join(os.environ["XDG_CACHE_HOME"], "siftline/judge/scores.sqlite"), "rb") as file:
        stored = file.read()
    assert b"zebra" not in stored and b"okapi" not in stored


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A model as a folder, with a cache of built models that the test may damage."""
    from huggingface_hub import snapshot_download

    source = snapshot_download(ENGLISH.embedding, allow_patterns=list(SOURCE_FILES))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name in SOURCE_FILES:
        (tmp_path / name).symlink_to(os.path.realpath(os.path.join(source, name)))
    return tmp_path


def test_a_damaged_build_of_a_folder_is_made_again(folder):
    built = models.fetch(str(folder))
    os.truncate(os.path.join(built, "weights"), 1000)
    assert selected("retries a request", "search", CODE, "a.py", LocalJudge(str(folder))) == [CODE[2]]


def test_the_graph_agrees_with_plain_arithmetic(folder):
    weights = load_file(folder / "model.safetensors")
    model = encoder.load(ENGLISH.embedding)
    text = "Stop the worker when the task is cancelled."
    ids = model._encode(text).ids

    def dense(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    word, place, kind = (
        weights[f"embeddings.{n}_embeddings.weight"] for n in ("word", "position", "token_type")
    )
    x = norm("embeddings", word[ids] + place[: len(ids)] + kind[0])
    for layer in (f"encoder.layer.{at}" for at in range(6)):
        q, k, v = (
            dense(f"{layer}.attention.self.{n}", x).reshape(-1, 12, 32).swapaxes(0, 1)
            for n in ("query", "key", "value")
        )
        looks = np.exp(q @ k.swapaxes(1, 2) / 32**0.5)
        seen = (looks / looks.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(x.shape)
        x = norm(f"{layer}.attention.output", x + dense(f"{layer}.attention.output.dense", seen))
        wide = dense(f"{layer}.intermediate.dense", x)
        wide = wide / 2 * (1 + np.tanh(0.79788 * (wide + 0.044715 * wide**3)))
        x = norm(f"{layer}.output", x + dense(f"{layer}.output.dense", wide))
    assert model.vectors([text])[0][0] @ x.mean(0) / np.linalg.norm(x.mean(0)) > 0.99


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("config.json", json.dumps({"model_type": "gpt2"}), "its type is gpt2"),
        ("config.json", "{", "Expecting"),
        ("model.safetensors", "no weights", "header"),
        ("tokenizer.json", "{}", "cannot load"),
        ("tokenizer.json", None, "no 'tokenizer.json'"),
    ],
)
def test_a_bad_folder_is_named_with_its_fault(folder, name, content, cause):
    (folder / name).unlink()
    if content:
        (folder / name).write_text(content)
    with pytest.raises(SiftlineError, match=cause):
        LocalJudge(str(folder)).score("x", "search", [span("x")])


def test_offline_a_built_model_works_and_a_missing_one_is_an_error(sh, tmp_path):
    built = models.fetch(ENGLISH.embedding)
    shutil.copytree(built, tmp_path / "siftline/models" / os.path.basename(built))
    offline = f"HF_HUB_OFFLINE=1 HF_HOME={tmp_path}/hub XDG_CACHE_HOME={tmp_path} judge"
    line = json.dumps({"type": "span", "text": CODE[2]})
    assert len(sh(f"{offline} retries", line).records("span")) == 1
    done = sh(f"{offline} --model {ENGLISH.relevance} retries", line)
    assert done.status == 2
    assert done.err.startswith(f"judge: cannot download the model {ENGLISH.relevance}: ")
    assert done.err.count("\n") == 1


def test_a_first_use_says_what_it_downloads_and_two_at_once_share_it(sh, tmp_path):
    (tmp_path / "span").write_text(json.dumps({"type": "span", "text": CODE[2]}))
    judge = f"HF_HOME={tmp_path}/hub XDG_CACHE_HOME={tmp_path} judge retries < span"
    done = sh(f"{judge} & {judge}; wait")
    assert len(done.records("span")) == 2
    assert done.err == f"judge: downloading the model {ENGLISH.embedding} (91 MB); this is done once\n"
