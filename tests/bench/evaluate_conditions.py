"""Measures `intentgrep` with no options on real logs, and `judge` on the wordings of a subject.

    python tests/bench/evaluate_conditions.py logs LOGHUB [--fit]
    python tests/bench/evaluate_conditions.py wordings DIR
    python tests/bench/evaluate_conditions.py speed LOGHUB

LOGHUB is a checkout of github.com/logpai/loghub. `log_questions.jsonl` is model-labelled, and names kinds of
line by the number of their `EventId` there. DIR is as for `evaluate.py`.
The exit status is 1 if a target is missed.
"""

import argparse
import csv
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean

HERE = Path(__file__).parent
BIN = Path(sys.executable).parent
LOGS_TARGET, DENIED_TARGET, SECONDS_TARGET = 0.75, 0.80, 30


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


QUESTIONS = rows(HERE / "log_questions.jsonl")


def report(name, value, target=None):
    met = target is None or value >= target
    note = "" if target is None else f"target {target:.2f} {'met' if met else 'MISSED'}"
    print(f"{name:58} F1 {value:.3f}  {note}", flush=True)
    return met


def f1(selected, right):
    """Selecting nothing is wholly right where there is nothing to find."""
    return 2 * len(selected & right) / (len(selected) + len(right)) if selected or right else 1.0


def log_path(folder, name):
    return folder / name / f"{name}_2k.log"


def kinds_by_line(folder, name):
    with open(f"{log_path(folder, name)}_structured.csv", newline="", encoding="utf-8") as file:
        return [int(row["EventId"][1:]) for row in csv.DictReader(file)]


def kinds_f1(question, kinds):
    return f1(kinds - set(question["borderline"]), set(question["relevant"]))


def report_logs(title, found):
    """`found` has the kinds of line that were selected for each question."""
    pairs = list(zip(QUESTIONS, found, strict=True))
    met = report(f"{title}, {len(pairs)} questions", mean(kinds_f1(*pair) for pair in pairs), LOGS_TARGET)
    report("  with an answer", mean(kinds_f1(q, kinds) for q, kinds in pairs if q["relevant"]))
    report("  with none", mean(kinds_f1(q, kinds) for q, kinds in pairs if not q["relevant"]))
    report("  borderline kinds counted as wrong", mean(f1(kinds, set(q["relevant"])) for q, kinds in pairs))
    for name in sorted({question["log"] for question in QUESTIONS}):
        report(f"  {name}", mean(kinds_f1(q, kinds) for q, kinds in pairs if q["log"] == name))
    return met


def intentgrep(*arguments, stdin=b""):
    """The numbers of the lines that it selects."""
    environment = {**os.environ, "TYPESAFE_API_KEY": ""}
    done = subprocess.run(
        [BIN / "intentgrep", "-n", *arguments], input=stdin, capture_output=True, env=environment
    )
    if done.returncode > 1:
        sys.exit(done.stderr.decode(errors="replace"))
    return [int(line.partition(b":")[0]) for line in done.stdout.splitlines()]


def logs(folder):
    found = []
    for question in QUESTIONS:
        kinds = kinds_by_line(folder, question["log"])
        found.append(
            {kinds[line - 1] for line in intentgrep(question["query"], log_path(folder, question["log"]))}
        )
    return report_logs("logs, through intentgrep", found)


def fit(folder):
    """Prints the weights for `log_scoring.py`, and scores each log under weights fitted on the others."""
    examples = [example_of(folder, question) for question in QUESTIONS]
    found = {}
    for name in {question["log"] for question in QUESTIONS}:
        model = fitted([example for example in examples if example[0]["log"] != name])
        found |= {
            at: chosen(example, *model) for at, example in enumerate(examples) if example[0]["log"] == name
        }
    weights, bias, share = fitted(examples)
    print(f"WEIGHTS = {tuple(weights.round(2).tolist())}\nBIAS = {bias:.2f}\nSHARE_OF_BEST = {share}")
    return report_logs("logs, cross-validated by log", [found[at] for at in range(len(examples))])


def example_of(folder, question):
    """The question, the kinds of line and the features of each template, and any share that is not fitted."""
    from siftline.judge.local.judging import LocalJudge
    from siftline.judge.local.log_judging import MILD_SHARE_OF_BEST, is_about_a_fault, reading_of
    from siftline.judge.local.log_scoring import features
    from siftline.judge.logs.templates import Templates
    from siftline.judge.score_cache import ScoreCache

    templates, kinds = Templates(question["query"]), defaultdict(set)
    lines = log_path(folder, question["log"]).read_text("utf-8").splitlines()
    for line, kind in zip(lines, kinds_by_line(folder, question["log"]), strict=True):
        if (template := templates.of(line)).has_values:
            kinds[reading_of(template).text].add(kind)
    fixed_share = None if is_about_a_fault(question["query"], LocalJudge()) else MILD_SHARE_OF_BEST
    return question, list(kinds.values()), features(question["query"], list(kinds), ScoreCache()), fixed_share


def fitted(examples):
    """The weights come from logistic regression. The bias and the share are those with the best F1."""
    import numpy as np

    columns, labels, emphasis = [], [], []
    for question, kinds, features, _ in examples:
        right = [not some.isdisjoint(question["relevant"]) for some in kinds]
        for some, row, is_right in zip(kinds, features, right, strict=True):
            if not some.issubset(question["borderline"]):
                columns.append([*row, 1])
                labels.append(is_right)
                # A question with many right templates must not outweigh the others.
                emphasis.append(2 / right.count(True) ** 0.5 if is_right else 1)
    x, y, emphasis = np.array(columns), np.array(labels, float), np.array(emphasis)
    penalty = np.diag(3 * x.var(axis=0))
    weights = np.zeros(x.shape[1])
    for _ in range(20):
        chance = 1 / (1 + np.exp(-x @ weights))
        curvature = (x.T * (emphasis * chance * (1 - chance))) @ x + penalty
        weights -= np.linalg.solve(curvature, x.T @ (emphasis * (chance - y)) + penalty @ weights)
    models = [
        (weights[:-1], weights[-1] + shift / 4, share / 10) for shift in range(16) for share in range(7)
    ]
    return max(models, key=lambda model: mean(kinds_f1(one[0], chosen(one, *model)) for one in examples))


def chosen(example, weights, bias, share):
    _, kinds, features, fixed_share = example
    share = fixed_share or share
    margins = features @ weights + bias
    return {kind for at in (margins >= share * max(margins.max(), 0)).nonzero()[0] for kind in kinds[at]}


def wordings(folder):
    """Asks the texts of the set `nlupp_not` about each of its subjects, in every wording."""
    subjects = defaultdict(list)
    for row in rows(folder / "filter_pairs.jsonl"):
        if row["set"] == "nlupp_not":
            subjects[row["query"].partition(" not about ")[2].rstrip(".")].append(row)

    def score(wording, denied):
        selected, right = set(), set()
        for subject, members in subjects.items():
            text = "".join(row["text"] + "\n" for row in members).encode()
            selected |= {
                members[line - 1]["id"] for line in intentgrep("-e", wording.format(subject), stdin=text)
            }
            right |= {row["id"] for row in members if row["label"] == denied}
        return f1(selected, right)

    table = json.loads((HERE / "wordings.json").read_text("utf-8"))
    met = [report(f"denied: {wording}", score(wording, True), DENIED_TARGET) for wording in table["denied"]]
    for wording in table["affirmed"]:
        report(f"affirmed: {wording}", score(wording, False))
    return all(met)


def speed(folder):
    """A million lines, drawn from all six logs, with new digits in each and no stored scores."""
    rng = random.Random(1)
    names = sorted({question["log"] for question in QUESTIONS})
    lines = [line for name in names for line in log_path(folder, name).read_text("utf-8").splitlines()]
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".log") as log:
        for _ in range(1000):
            digits = str.maketrans("23456789", "".join(rng.choices("23456789", k=8)))
            text = "\n".join(rng.choices(lines, k=1000)).translate(digits)
            log.write(re.sub(r"(?<=0x)[0-9a-f]{8}", lambda _: f"{rng.getrandbits(32):08x}", text) + "\n")
        log.flush()
        command = [
            BIN / "intentgrep",
            "--backend=local",
            "--no-cache",
            "a network connection failed",
            log.name,
        ]
        started = time.monotonic()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        seconds = time.monotonic() - started
    met = status == 0 and seconds < SECONDS_TARGET
    print(
        f"a million lines: {seconds:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of CPU,"
        f" {usage.ru_maxrss / 1024:.0f} MB  target {SECONDS_TARGET} s {'met' if met else 'MISSED'}"
    )
    return met


def main():
    parts = {"logs": logs, "wordings": wordings, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fit", action="store_true", help="with logs: fit and cross-validate the weights")
    arguments = parser.parse_args()
    return 0 if (fit if arguments.fit else parts[arguments.part])(arguments.folder) else 1


if __name__ == "__main__":
    sys.exit(main())
