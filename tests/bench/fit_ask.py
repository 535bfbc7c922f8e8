"""Fits the weights of `--ask`, and cross-validates them: `python tests/bench/fit_ask.py DIR [--write]`.

DIR is the folder of labelled data that `evaluate.py` takes.
The real stage answers every question while the features of each step are recorded. A step's weights are those
under which the right files are likeliest, by a softmax over the candidates. Then each repository's questions
are answered again, with weights fitted on the other repositories alone, and these answers are scored.
"""

import argparse
import json
import os
import pickle
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from evaluate import each, lay_out_cosqa, missed, report_questions, rows, top_for, trees_of

from siftline.ask import ask
from siftline.ask.weights import CONTEXTS, WEIGHTS_FILE, Weights, fitted_weights
from siftline.records import batch_files
from siftline.tree import DiskTree
from siftline.walk import walk

# Each weight is drawn towards a prior, so that a few hundred questions can fit them all: any evidence counts
# a little for a file, and being of another kind counts much against it.
PRIORS = {"other kind": -6, "other kind by name": -2, "other format": -2, "words in unit": 0}
USUAL_PRIOR = 0.7
STIFFNESS = {"always": 10, "report": 3, "name": 3, "small files": 0.5, "fault": 3}
CANDIDATES = {"words": 200, "paths": 100, "units": 200}
SPAN_FEATURES = ("words in unit", "other kind", "meaning of unit")
COSQA_FOLDS = 2


class Example(NamedTuple):
    """The candidates of one step for one question."""

    fold: str
    features: dict
    context: np.ndarray
    shares: np.ndarray
    """How much of the right answer each candidate is."""


def prior(name):
    return [PRIORS.get(name, USUAL_PRIOR)] + [0] * (len(CONTEXTS) - 1)


class Recorder(Weights):
    """Scores as the given weights do, with the prior for a new feature, and keeps what it was shown."""

    def __init__(self, steps, question, examples):
        super().__init__(steps)
        self.question = question
        self.examples = examples

    def score(self, step, features, context, paths):
        self.steps[step] = {name: self.steps.get(step, {}).get(name, prior(name)) for name in features}
        scores = super().score(step, features, context, paths)
        # A file is labelled, and not a unit, so only the first unit of each file is learnt from.
        firsts = np.array(list({path: at for at, path in reversed(list(enumerate(paths)))}.values()))
        best = firsts[np.argsort(-scores[firsts], kind="stable")[: CANDIDATES[step]]]
        worth = dict.fromkeys(self.question.get("secondary", ()), 0.5) | dict.fromkeys(
            self.question["relevant"], 1
        )
        shares = np.array([worth.get(paths[at], 0) for at in best])
        if shares.any():
            columns = {name: column[best] for name, column in features.items()}
            self.examples[step].append(
                Example(self.question["fold"], columns, context, shares / shares.sum())
            )
        return scores


def fit_step(examples, names):
    """Newton's method on the penalised log-likelihood, which is concave."""
    width = max(len(example.shares) for example in examples)
    values = np.zeros((len(examples), width, len(names)))
    shares = np.zeros((len(examples), width))
    padding = np.full((len(examples), width), -1e4)
    for at, example in enumerate(examples):
        count = len(example.shares)
        values[at, :count] = np.stack([example.features[name] for name in names], axis=1)
        shares[at, :count], padding[at, :count] = example.shares, 0
    contexts = np.array([example.context for example in examples])
    priors = np.array([prior(name) for name in names], float).T
    stiffness = np.repeat([[STIFFNESS[context]] for context in CONTEXTS], len(names), axis=1)

    def chances_and_loss(weights):
        scores = (values @ (contexts @ weights)[:, :, None])[:, :, 0] + padding
        logs = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
        return np.exp(logs), (stiffness * (weights - priors) ** 2).sum() / 2 - (shares * logs).sum()

    weights = priors
    chances, loss = chances_and_loss(weights)
    gain = np.inf
    while gain > 0.01:
        means = (chances[:, None, :] @ values)[:, 0]
        gradient = contexts.T @ (means - (shares[:, None, :] @ values)[:, 0]) + stiffness * (weights - priors)
        spread = (values * chances[:, :, None]).transpose(0, 2, 1) @ values - means[:, :, None] * means[
            :, None, :
        ]
        hessian = np.einsum("qa,qb,qij->aibj", contexts, contexts, spread, optimize=True)
        hessian = hessian.reshape(weights.size, -1) + np.diag(stiffness.ravel())
        move = np.linalg.solve(hessian, gradient.ravel()).reshape(weights.shape)
        while (result := chances_and_loss(weights - move))[1] > loss + 1e-9:
            move /= 2
        weights, gain = weights - move, loss - result[1]
        chances, loss = result
    return dict(zip(names, weights.T.round(2).tolist(), strict=True))


def fit(examples, held_out=None):
    kept = {step: [one for one in some if one.fold != held_out] for step, some in examples.items()}
    steps = {step: fit_step(some, list(some[0].features)) for step, some in kept.items()}
    # Spans that are given have no file to speak for them, so they get weights of their own.
    return steps | {"spans": fit_step(kept["units"], SPAN_FEATURES)}


def files_found(question, weights, listings, top):
    """The files of the best spans, in order."""
    tree = DiskTree(str(question["root"]))
    if tree.root not in listings:
        listings[tree.root] = [record["path"] for record in walk(tree=tree) if record["type"] == "file"]
    records = ask(batch_files(listings[tree.root]), question["query"], top=top, tree=tree, weights=weights)
    return list(dict.fromkeys(record["path"] for record in records if record["type"] == "span"))


def questions_in(folder, trees, cosqa_tree):
    questions = [
        {**row, "root": trees / row["tree"], "fold": row["tree"].rstrip("0123456789.-")}
        for row in rows(folder / "ask" / "questions.jsonl")
    ]
    for at, row in enumerate(lay_out_cosqa(folder, cosqa_tree)):
        questions.append({**row, "root": cosqa_tree, "fold": f"CoSQA {at % COSQA_FOLDS}"})
    return questions


def recorded(questions, listings, saved):
    """The examples for each step. Recording takes minutes, so they are kept in the file `saved`, if named."""
    if saved and saved.exists():
        steps = pickle.loads(saved.read_bytes())
        return {step: list(map(Example._make, some)) for step, some in steps.items()}
    examples = defaultdict(list)
    for question in each(questions, "recording"):
        files_found(question, Recorder(dict(fitted_weights().steps), question, examples), listings, 1)
    if saved:
        saved.write_bytes(pickle.dumps({step: list(map(tuple, some)) for step, some in examples.items()}))
    return examples


def as_json(steps):
    """With a line for each feature, so that a new fit can be read as a diff."""
    sections = [
        f' "{step}": {{\n'
        + ",\n".join(f'  "{name}": {json.dumps(row)}' for name, row in weights.items())
        + "\n }"
        for step, weights in steps.items()
    ]
    return "{\n" + ",\n".join(sections) + "\n}\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trees", type=Path, help="where the trees of ask/ are, or are to be put")
    parser.add_argument("--write", action="store_true", help="replace the project's weights")
    parser.add_argument("--no-validation", action="store_true", help="fit, but do not cross-validate")
    parser.add_argument("--examples", type=Path, help="keep the features in this file, or use those in it")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as cosqa_tree:
        questions = questions_in(
            arguments.folder, trees_of(arguments.folder, arguments.trees), Path(cosqa_tree)
        )
        listings = {}
        examples = recorded(questions, listings, arguments.examples)
        if arguments.write:
            Path(WEIGHTS_FILE).write_text(as_json(fit(examples)))
        if not arguments.no_validation:
            folds = {fold: Weights(fit(examples, fold)) for fold in {each["fold"] for each in questions}}
            found = [
                files_found(one, folds[one["fold"]], listings, top_for(one))
                for one in each(questions, "validating")
            ]
            report_questions(questions, found)
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
