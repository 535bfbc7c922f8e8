"""`judge`: selects spans by meaning."""

from collections import Counter
from contextlib import closing
from typing import Annotated, cast

import siftline_cmds.cli  # noqa: F401  # It prepares the process for the imports that follow.
from siftline.errors import usage_error
from siftline.judge import Question, Selection, admitted
from siftline.judge import judge as judge_stage
from siftline.judge import plan as plan_for
from siftline.judge.backends import BackendName, Settings, make_backend
from siftline.judge.conditions import read_conditions, read_instructions
from siftline.judge.pauses import marking_pauses
from siftline.judge.progress import Progress
from siftline.judge.question import THRESHOLD
from siftline.records import STDIN, Record
from siftline_cmds import meaning_options as shared
from siftline_cmds.cli.command_line import Flag
from siftline_cmds.cli.functions import start_stage
from siftline_cmds.cli.process import read_records, write_records


def judge(
    query: Annotated[
        list[str] | None, Flag(help="A question or condition, in words.", metavar="QUERY")
    ] = None,
    conditions: shared.Conditions = None,
    files: shared.ConditionFiles = None,
    task: shared.Task = "auto",
    profile: shared.Profile = "auto",
    threshold: shared.Threshold = THRESHOLD,
    invert: shared.Invert = False,
    keep_all: Annotated[bool, Flag("--all", "Keep every span, scored.")] = False,
    max_count: shared.MaxCount = None,
    limit: Annotated[int | None, Flag("--limit", "Select the first N in all.", "N", min=0)] = None,
    check: Annotated[
        list[str] | None, Flag("--check", "Also score this, into `checks`.", "NAME=CONDITION")
    ] = None,
    guard: Annotated[bool, Flag("--guard", "Hold credentials back from the local judge too.")] = False,
    plan: shared.Plan = False,
    backend: Annotated[
        BackendName, Flag("--backend", "Judge on this machine, or send the text to Jev.")
    ] = "local",
    model: shared.Model = None,
    no_cache: shared.NoCache = False,
    max_candidates: shared.MaxCandidates = None,
    instructions: shared.Instructions = None,
    instructions_file: shared.InstructionsFile = None,
    base_url: shared.BaseUrl = None,
    layout: shared.Layout = None,
    batch_size: shared.BatchSize = None,
    concurrency: shared.Concurrency = None,
    timeout: shared.Timeout = None,
    retries: shared.Retries = None,
    max_requests: shared.MaxRequests = None,
    max_input_bytes: shared.MaxInputBytes = None,
    max_request_bytes: shared.MaxRequestBytes = None,
) -> None:
    """Keep the spans on stdin that answer QUERY, each with a score."""
    if len(query or ()) > 1:
        raise usage_error("judge takes one QUERY, in quotes, and no file; put `chunk FILE |` before it")
    texts = [*(query or ()), *(conditions or ())]
    if not texts and not files:
        raise usage_error("no query; try `chunk notes.md | judge 'what was decided?' | render`")
    if STDIN in (files or ()):
        raise usage_error("stdin holds the spans, so -f needs a file")
    rules = read_instructions(instructions, instructions_file)
    question = Question(read_conditions(texts, files or ()), task, profile, _checks(check or []), rules)
    selection = Selection(threshold, invert, keep_all, max_count, limit)
    transport = (base_url, layout, batch_size, concurrency, timeout, retries)
    caps = (max_requests, max_input_bytes, max_request_bytes)
    scorer = make_backend(
        backend, Settings(model, not no_cache, max_candidates, *transport, *caps), planning=plan
    )
    if plan:
        records = list(admitted(read_records(), scorer, Counter(), guard=guard))
        planned = plan_for([r for r in records if r["type"] == "span"], question, scorer, selection)
        others = [r for r in records if r["type"] == "diagnostic"]
        write_records([*others, cast(Record, {"type": "plan", **planned._asdict()})])
        return
    source = read_records() if scorer.remote else marking_pauses(read_records())
    with closing(Progress()) as bar:
        judged = judge_stage(source, question, scorer, selection, guard=guard, progress=bar.advance)
        write_records(bar.making_way(judged), buffering="line")


def _checks(arguments: list[str]) -> list[tuple[str, str]]:
    checks = [(name, text) for name, _, text in (argument.partition("=") for argument in arguments)]
    if not all(name and text for name, text in checks) or len(dict(checks)) < len(checks):
        raise usage_error("each --check must be NAME=CONDITION, with a name of its own")
    return checks


def main() -> None:
    start_stage(judge)
