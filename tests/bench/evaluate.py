"""Measures accuracy through the real commands: `python tests/bench/evaluate.py DIR [PART...]`.

DIR holds `*_pairs.jsonl`, `repo_queries.jsonl`, `code_queries.jsonl`, `code_corpus.jsonl` and `ask/`, in the
formats of `man/siftline-accuracy.7.md`. A PART is one of those below, or the name of one set of pairs.
The exit status is 1 if a target is missed.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

from tqdm import tqdm

from siftline.cache import cache_dir

BIN = Path(sys.executable).parent
TARGETS = {
    "filter": 0.80,
    "prose search": 0.77,
    "Chinese and Japanese filter": 0.75,
    "repositories, en": 0.96,
    "repositories, zh": 0.76,
    "repositories, ja": 0.76,
    "CoSQA": 0.70,
    "semble": 0.81,
    "issues": 0.80,
    "issues, a right file in five": 0.90,
    "titles": 0.73,
}
missed = []


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8-sig").split("\n") if line.strip()]


def spans(command, *arguments, stdin=(), cwd=None):
    text = "".join(json.dumps(record) + "\n" for record in stdin)
    done = subprocess.run([BIN / command, *arguments], input=text.encode(), capture_output=True, cwd=cwd)
    if done.returncode > 1:
        sys.exit(done.stderr.decode(errors="replace"))
    return [record for record in map(json.loads, done.stdout.splitlines()) if record["type"] == "span"]


def each(items, label):
    return tqdm(items, label, leave=False, disable=None)


def report(name, measure, value, note=""):
    if name in TARGETS:
        met = value >= TARGETS[name]
        note = f"target {TARGETS[name]:.2f} {'met' if met else 'MISSED'}  {note}"
        missed.extend([] if met else [name])
    print(f"{name:36} {measure:8} {value:.3f}  {note}", flush=True)


def f1(selected, right):
    return 2 * len(selected & right) / (len(selected) + len(right) or 1)


def ndcg(found, right):
    gains = [1 / math.log2(place + 2) for place in range(10)]
    gained = sum(gain for gain, name in zip(gains, found, strict=False) if name in right)
    return gained / sum(gains[: len(right)])


def package_tree(row):
    requirement = f"{row['package']}=={row['version']}"
    target = Path(cache_dir("eval"), requirement)
    if not target.exists():
        with tempfile.TemporaryDirectory(dir=target.parent) as draft:
            # A virtual environment made by uv has no pip, but the Python that it was made from has.
            pip = [Path(sys.base_prefix, "bin/python3"), "-m", "pip", "install", "-q", "--no-deps"]
            subprocess.run([*pip, "--no-compile", "--target", f"{draft}/tree", requirement], check=True)
            os.rename(f"{draft}/tree", target)
    return target


def group_of(row):
    foreign = "Chinese and Japanese " if row["query_lang"] != "en" else ""
    if row["task"] == "filter":
        return f"{foreign}filter"
    return "code search" if row["file"] == "code_pairs" else f"{foreign}prose search"


def pairs(folder, only=()):
    sets = defaultdict(list)
    for path in sorted(folder.glob("*_pairs.jsonl")):
        for row in rows(path):
            if not only or row["set"] in only:
                sets[row["set"]].append({**row, "file": path.stem})
    groups = defaultdict(list)
    for name, members in sets.items():
        questions = defaultdict(list)
        for row in members:
            questions[row["task"], row["query"]].append(
                {"type": "span", "text": row["text"], "id": row["id"]}
            )
        selected = {
            span["id"]
            for (task, query), records in each(questions.items(), name)
            for span in spans("judge", "--task", task, "--", query, stdin=records)
        }
        score = f1(selected, {row["id"] for row in members if row["label"]})
        groups[group_of(members[0])].append(score)
        report(f"  {name}", "F1", score, f"{len(members)} pairs, labelled by {members[0]['labelled_by']}")
    for name, scores in groups.items() if not only else ():
        report(name, "mean F1", mean(scores), f"{len(scores)} sets")


def files_found(question, tree, top=10):
    """The files of the best spans, in order."""
    found = spans("siftline", f"--ask={question}", "--top", str(top), "--format", "ndjson", cwd=tree)
    return list(dict.fromkeys(span["path"] for span in found))


def top_for(question):
    """The sets on whole repositories are scored on the files of 50 spans, and CoSQA on those of 10."""
    return 10 if question["set"] == "CoSQA" else 50


def report_questions(questions, found):
    """`found` has the files that were given for each question."""
    sets = defaultdict(list)
    for question, paths in zip(questions, found, strict=True):
        right = {*question["relevant"], *question.get("secondary", ())}
        hits = [not set(paths[:count]).isdisjoint(question["relevant"]) for count in (1, 5)]
        sets[question["set"]].append((ndcg(paths, right), *hits))
    for name, results in sets.items():
        score, first, in_five = map(mean, zip(*results, strict=True))
        report(name, "NDCG@10", score, f"{len(results)} questions, a right file first for {first:.0%}")
        report(f"{name}, a right file in five", "share", in_five)


def whole_repositories(folder, trees):
    """With the weights as shipped, which were fitted on these questions. `fit_ask.py` cross-validates."""
    if not (folder / "ask").is_dir():
        print(f"{folder} has no ask/, so whole repositories are left out", file=sys.stderr)
        return
    trees = trees_of(folder, trees)
    questions = rows(folder / "ask" / "questions.jsonl")
    found = [files_found(row["query"], trees / row["tree"], top_for(row)) for row in each(questions, "ask")]
    report_questions(questions, found)


def trees_of(folder, trees):
    """Has the data's own script lay out the trees that are missing."""
    trees = trees or Path(cache_dir("eval"), "ask")
    subprocess.run(
        [Path(sys.base_prefix, "bin/python3"), folder / "ask" / "get-trees", folder / "ask", trees],
        check=True,
    )
    return trees


def repositories(folder):
    for language, key in (("en", "query"), ("zh", "query_zh"), ("ja", "query_ja")):
        scores = [
            ndcg(files_found(row[key], package_tree(row)), {*row["relevant"], *row["secondary"]})
            for row in each(rows(folder / "repo_queries.jsonl"), language)
            if row[key]
        ]
        report(f"repositories, {language}", "NDCG@10", mean(scores), f"{len(scores)} questions")


def lay_out_cosqa(folder, tree):
    """Writes a file for each function, and gives the questions."""
    for row in rows(folder / "code_corpus.jsonl"):
        Path(tree, f"{row['id']}.py").write_text(row["text"] + "\n", "utf-8")
    return [
        {**row, "set": "CoSQA", "relevant": [f"{name}.py" for name in row["relevant"]]}
        for row in rows(folder / "code_queries.jsonl")
    ]


def cosqa(folder):
    with tempfile.TemporaryDirectory() as tree:
        questions = lay_out_cosqa(folder, tree)
        report_questions(questions, [files_found(row["query"], tree) for row in each(questions, "CoSQA")])


def lines(_):
    """The project's own model-labelled set, which names lines of published packages."""
    for language, key in (("en", "query"), ("zh", "query_zh")):
        results = []
        for row in each(rows(Path(__file__).with_name("code_lines.jsonl")), language):
            units = spans("chunk", row["path"], cwd=package_tree(row))
            selected = {span["line"] for span in spans("judge", "--", row[key], stdin=units)}
            selected -= set(row["borderline"])
            right = set(row["relevant"])
            hits = len(selected & right)
            results.append((f1(selected, right), hits / (len(selected) or 1), hits / len(right), hits > 0))
        score, precision, recall, answered = map(mean, zip(*results, strict=True))
        note = f"precision {precision:.2f}, recall {recall:.2f}, a right line for {answered:.0%} of queries"
        report(f"lines of code, {language}", "mean F1", score, note)


def main():
    parts = {
        "ask": lambda folder: whole_repositories(folder, arguments.trees),
        "pairs": pairs,
        "lines": lines,
        "repositories": repositories,
        "cosqa-ranking": cosqa,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--trees", type=Path, help="where the trees of ask/ are, or are to be put")
    arguments = parser.parse_args()
    known = {row["set"] for path in arguments.folder.glob("*_pairs.jsonl") for row in rows(path)}
    if not known:
        parser.error(f"{arguments.folder} has no *_pairs.jsonl")
    if unknown := set(arguments.parts) - known - set(parts):
        parser.error(f"no such part or set: {', '.join(sorted(unknown))}")
    for name in arguments.parts:
        if name in parts:
            parts[name](arguments.folder)
        else:
            pairs(arguments.folder, [name])
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
