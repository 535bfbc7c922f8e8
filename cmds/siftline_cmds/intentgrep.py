"""`intentgrep`, also installed as `jevgrep`: grep by meaning."""

import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from typing import Annotated

import typer
from typer import Option

from siftline.chunk.options import Chunking, window_overlap
from siftline.errors import SiftlineError
from siftline.intentgrep import request as ask
from siftline.intentgrep.inputs import check_operands, gather
from siftline.intentgrep.request import Discovery, Output, Request
from siftline.intentgrep.search import search
from siftline.judge import Question
from siftline.judge import plan as plan_for
from siftline.judge.backends import BackendName, Settings, make_backend
from siftline.judge.conditions import read_conditions, read_instructions
from siftline.judge.progress import Progress
from siftline.judge.question import THRESHOLD
from siftline.records import STDIN
from siftline_cmds import meaning_options as shared
from siftline_cmds import process
from siftline_cmds.command import new_app, start

app = new_app(help_flags=("--help",))

Number = int | None
Globs = list[str] | None


@app.command()
def intentgrep(
    operands: Annotated[list[str] | None, typer.Argument(metavar="PATTERN [FILE]...")] = None,
    conditions: shared.Conditions = None,
    files: shared.ConditionFiles = None,
    invert: shared.Invert = False,
    max_count: shared.MaxCount = None,
    numbers: Annotated[bool, Option("-n", "--line-number", help="Show line numbers.")] = False,
    names: Annotated[
        bool | None, Option("-H/-h", "--with-filename/--no-filename", help="Show or hide file names.")
    ] = None,
    scores: Annotated[bool, Option("--score", help="Show scores.")] = False,
    label: Annotated[str, Option(metavar="NAME", help="The name shown for stdin.")] = Output().label,
    count: Annotated[bool, Option("-c", "--count", help="Count the selected units of each file.")] = False,
    listing: Annotated[
        bool | None,
        Option(
            "-l/-L", "--files-with-matches/--files-without-match", help="List files with or without a hit."
        ),
    ] = None,
    quiet: Annotated[bool, Option("-q", "--quiet", "--silent", help="Stop at a hit; print nothing.")] = False,
    after: Annotated[Number, Option("-A", "--after-context", min=0, metavar="N", help="Lines after.")] = None,
    before: Annotated[
        Number, Option("-B", "--before-context", min=0, metavar="N", help="Lines before.")
    ] = None,
    around: Annotated[Number, Option("-C", "--context", min=0, metavar="N", help="Both; not judged.")] = None,
    null: Annotated[bool, Option("-Z", "--null", help="Put a NUL after each file name.")] = False,
    silent: Annotated[bool, Option("-s", "--no-messages", help="Print no errors or notices.")] = False,
    sort: Annotated[ask.Order | None, Option(help="The order of hits.  [default: source]")] = None,
    top: Annotated[Number, Option(min=1, metavar="N", help="Show the best N, by score.")] = None,
    json: Annotated[bool, Option("--json", help="Print one JSON document.")] = False,
    jsonl: Annotated[bool, Option("--jsonl", help="Print a JSON line for each hit, and a summary.")] = False,
    plan: shared.Plan = False,
    explain: Annotated[bool, Option("--explain", help="Print the equivalent pipeline, and stop.")] = False,
    recursive: Annotated[bool, Option("-r", "--recursive", help="Search directories.")] = False,
    hidden: Annotated[bool, Option(help="Whether -r takes in dot files.")] = True,
    include: Annotated[Globs, Option(metavar="GLOB", help="With -r, only these files.")] = None,
    exclude: Annotated[Globs, Option(metavar="GLOB", help="With -r, not these files.")] = None,
    exclude_dir: Annotated[Globs, Option(metavar="GLOB", help="With -r, not these directories.")] = None,
    unit: shared.Unit = "line",
    input: shared.Input = "text",
    lines: shared.Lines = 12,
    overlap: shared.Overlap = None,
    context_lines: shared.ContextLines = 0,
    text_field: shared.TextField = "text",
    task: shared.Task = "search",
    profile: shared.Profile = "auto",
    threshold: shared.Threshold = THRESHOLD,
    backend: Annotated[BackendName | None, Option(help="[default: jev if TYPESAFE_API_KEY is set]")] = None,
    model: shared.Model = None,
    no_cache: shared.NoCache = False,
    chunk_chars: Annotated[
        Number, Option(min=1, metavar="N", help="In a unit.  [Jev's default: 2000]")
    ] = None,
    max_candidates: shared.MaxCandidates = None,
    max_files: Annotated[
        Number, Option(min=1, metavar="N", help="Refuse more.  [Jev's default: 1000]")
    ] = None,
    max_file_bytes: Annotated[Number, Option(min=1, metavar="N", help="In a file.  [Jev's: 1 MiB]")] = None,
    max_bytes: Annotated[Number, Option(min=1, metavar="N", help="In all files.  [Jev's: 10 MiB]")] = None,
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
    regex_flag: Annotated[bool, Option("-E", "-F", "-P", "-i", "-w", "-x", "-o", "-R", hidden=True)] = False,
) -> int:
    """Find the lines that answer PATTERN, a question or condition in words.

    With TYPESAFE_API_KEY set, the text is sent to Jev. Otherwise it is judged on this machine.
    Exit status: 0 if something was selected, 1 if nothing was, 2 on any failure.
    """
    try:
        if regex_flag:
            advice = "PATTERN is plain language, so use grep or rg for exact matches, and -r for directories"
            raise SiftlineError("usage", f"-E, -F, -P, -i, -w, -x, -o and -R are not supported: {advice}")
        texts, paths = _split(operands or [], conditions or [], files or [], recursive)
        rules = read_instructions(instructions, instructions_file)
        transport = (base_url, layout, batch_size, concurrency, timeout, retries)
        caps = (max_requests, max_input_bytes, max_request_bytes)
        settings = Settings(model, not no_cache, max_candidates, *transport, *caps)
        backend, notice = ask.choose_backend(backend, plan and (settings.mention_jev() or rules is not None))
        sizes = ask.sizes_for(backend, chunk_chars, max_candidates, max_files, max_file_bytes, max_bytes)
        mode = ask.choose_mode(quiet, listing, count, json, jsonl)
        names = recursive or len(paths) > 1 if names is None else names
        context = ask.output_context(before, after, around)
        overlap = window_overlap(lines, overlap)
        request = Request(
            Discovery(paths, recursive, hidden, include or (), exclude or (), exclude_dir or ()),
            sizes,
            Chunking(unit, input, lines, overlap, context_lines, text_field, sizes.chunk_chars),
            Question(read_conditions(texts, files or ()), task, profile, instructions=rules),
            ask.choose_selection(threshold, invert, max_count, mode),
            backend,
            settings,
            Output(mode, names, numbers, scores, null, label, context, ask.is_ranked(sort, top), top),
        )
        request.check()
        check_operands(request.discovery)
        return _explain(request, files or ()) if explain else _run(request, plan, notice, silent)
    except (SiftlineError, OSError) as error:
        if silent and not isinstance(error, BrokenPipeError):
            return 2
        raise


def _split(
    operands: list[str], conditions: list[str], files: list[str], recursive: bool
) -> tuple[list[str], list[str]]:
    """The conditions and the paths. As in grep, -e or -f makes every operand a path."""
    if not conditions and not files:
        if not operands:
            raise SiftlineError("usage", "no PATTERN; try `intentgrep -rn 'where are uploads retried?' src`")
        conditions, operands = operands[:1], operands[1:]
    paths = operands or ["." if recursive else STDIN]
    if files.count(STDIN) + (STDIN in paths) > 1:
        raise SiftlineError("usage", "stdin can be read only once; with `-f -`, name the files to search")
    return conditions, paths


def _explain(request: Request, condition_files: Sequence[str]) -> int:
    from siftline.intentgrep.explain import explain

    make_backend(request.backend, request.settings, planning=True).accept(request.question)
    print(explain(request, condition_files))
    if request.output.mode == "other_files":
        process.say("the pipeline lists the files that have a hit; -L prints the others")
    return 0


def _run(request: Request, planning: bool, notice: str | None, silent: bool) -> int:
    question, selection, output = request.question, request.selection, request.output
    settings = request.settings._replace(max_candidates=request.sizes.max_candidates)
    backend = make_backend(request.backend, settings, planning=planning)
    backend.accept(question)
    inputs = gather(request, backend)
    if notice and not silent:
        process.say(notice)
    as_json = planning or output.mode in ("json", "jsonl")
    plan = plan_for(inputs.spans, question, backend, selection) if as_json else None
    outcome = None
    if not planning:
        with closing(Progress(len(inputs.spans))) as bar:
            outcome = search(inputs.spans, question, backend, selection, bar.advance)
        if output.ranked:
            outcome = outcome.best_first(output.top)
    if plan:
        from siftline.intentgrep.report import report

        process.write(report(request, inputs, plan, outcome))
    elif outcome:
        from siftline.intentgrep.text import as_text

        process.write(as_text(request, inputs, outcome.hits, terminal=sys.stdout.isatty()))
        if inputs.skipped and not silent:
            reasons = Counter(reason for _, reason in inputs.skipped)
            sys.stdout.flush()
            counts = ", ".join(f"{count} {reason}" for reason, count in reasons.items())
            process.say(f"not searched: {counts}; --plan lists them")
    return 1 if outcome and not outcome.hits else 0


def main() -> None:
    start(app)
