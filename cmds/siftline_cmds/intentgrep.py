"""`intentgrep`, also installed as `jevgrep`: grep by meaning."""

import io
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from itertools import chain
from typing import Annotated, BinaryIO

import siftline_cmds.cli  # noqa: F401  # It prepares the process for the imports that follow.
from siftline.cache import cache_dir
from siftline.chunk.chunking import Chunking, window_overlap
from siftline.errors import SiftlineError, usage_error
from siftline.intentgrep import invocation
from siftline.intentgrep.following import Stdin, can_follow, follow
from siftline.intentgrep.grep_output import as_text, line_by_line
from siftline.intentgrep.inputs import Candidates, check_operands, check_sizes, read_inputs
from siftline.intentgrep.invocation import Discovery, Output, Request
from siftline.intentgrep.outcome import search
from siftline.judge import Backend, Question
from siftline.judge import plan as plan_for
from siftline.judge.backends import BackendName, Settings, make_backend
from siftline.judge.conditions import read_conditions, read_instructions
from siftline.judge.progress import Progress
from siftline.judge.question import THRESHOLD
from siftline.records import STDIN
from siftline_cmds import meaning_options as shared
from siftline_cmds.cli import process
from siftline_cmds.cli.command_line import Flag
from siftline_cmds.cli.functions import start

Number = int | None
Globs = list[str] | None


def intentgrep(
    operands: Annotated[list[str] | None, Flag(metavar="PATTERN [FILE]...")] = None,
    conditions: shared.Conditions = None,
    files: shared.ConditionFiles = None,
    invert: shared.Invert = False,
    max_count: shared.MaxCount = None,
    numbers: Annotated[bool, Flag("-n --line-number", "Show line numbers.")] = False,
    names: Annotated[
        bool | None, Flag("-H/-h --with-filename/--no-filename", "Show or hide file names.")
    ] = None,
    scores: Annotated[bool, Flag("--score", "Show scores.")] = False,
    label: Annotated[str, Flag("--label", "The name shown for stdin.", "NAME")] = Output().label,
    count: Annotated[bool, Flag("-c --count", "Count the selected units of each file.")] = False,
    listing: Annotated[
        bool | None,
        Flag("-l/-L --files-with-matches/--files-without-match", "List files with or without a hit."),
    ] = None,
    quiet: Annotated[bool, Flag("-q --quiet --silent", "Stop at a hit; print nothing.")] = False,
    after: Annotated[Number, Flag("-A --after-context", "Lines after.", "N", min=0)] = None,
    before: Annotated[Number, Flag("-B --before-context", "Lines before.", "N", min=0)] = None,
    around: Annotated[Number, Flag("-C --context", "Both; not judged.", "N", min=0)] = None,
    null: Annotated[bool, Flag("-Z --null", "Put a NUL after each file name.")] = False,
    silent: Annotated[bool, Flag("-s --no-messages", "Print no errors or notices.")] = False,
    sort: Annotated[invocation.Order | None, Flag("--sort", "The order of hits.  [default: source]")] = None,
    top: Annotated[Number, Flag("--top", "Show the best N, by score.", "N", min=1)] = None,
    json: Annotated[bool, Flag("--json", "Print one JSON document.")] = False,
    jsonl: Annotated[bool, Flag("--jsonl", "Print a JSON line for each hit, and a summary.")] = False,
    plan: shared.Plan = False,
    explain: Annotated[bool, Flag("--explain", "Print the equivalent pipeline, and stop.")] = False,
    recursive: Annotated[bool, Flag("-r --recursive", "Search directories.")] = False,
    hidden: Annotated[bool, Flag("--hidden/--no-hidden", "Whether -r takes in dot files.")] = True,
    include: Annotated[Globs, Flag("--include", "With -r, only these files.", "GLOB")] = None,
    exclude: Annotated[Globs, Flag("--exclude", "With -r, not these files.", "GLOB")] = None,
    exclude_dir: Annotated[Globs, Flag("--exclude-dir", "With -r, not these directories.", "GLOB")] = None,
    unit: shared.Unit = "line",
    input: shared.Input = "text",
    lines: shared.Lines = 12,
    overlap: shared.Overlap = None,
    context_lines: shared.ContextLines = 0,
    text_field: shared.TextField = "text",
    task: shared.Task = "auto",
    profile: shared.Profile = "auto",
    threshold: shared.Threshold = THRESHOLD,
    backend: Annotated[
        BackendName | None, Flag("--backend", "[default: jev if TYPESAFE_API_KEY is set]")
    ] = None,
    model: shared.Model = None,
    no_cache: shared.NoCache = False,
    chunk_chars: Annotated[
        Number, Flag("--chunk-chars", "In a unit.  [Jev's default: 2000]", "N", min=1)
    ] = None,
    max_candidates: shared.MaxCandidates = None,
    max_files: Annotated[
        Number, Flag("--max-files", "Refuse more.  [Jev's default: 1000]", "N", min=1)
    ] = None,
    max_file_bytes: Annotated[
        Number, Flag("--max-file-bytes", "In a file.  [Jev's: 1 MiB]", "N", min=1)
    ] = None,
    max_bytes: Annotated[Number, Flag("--max-bytes", "In all files.  [Jev's: 10 MiB]", "N", min=1)] = None,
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
    regex_flag: Annotated[bool, Flag("-E -F -P -i -w -x -o -R", "Refused: PATTERN is not a regex.")] = False,
) -> int:
    """Find the lines that answer PATTERN, a question or condition in words.

    With TYPESAFE_API_KEY set, the text is sent to Jev. Otherwise it is judged on this machine.
    Exit status: 0 if something was selected, 1 if nothing was, 2 on any failure.
    """
    try:
        if regex_flag:
            advice = "PATTERN is plain language, so use grep or rg for exact matches, and -r for directories"
            raise usage_error(f"-E, -F, -P, -i, -w, -x, -o and -R are not supported: {advice}")
        texts, paths = _split(operands or [], conditions or [], files or [], recursive)
        rules = read_instructions(instructions, instructions_file)
        transport = (base_url, layout, batch_size, concurrency, timeout, retries)
        caps = (max_requests, max_input_bytes, max_request_bytes)
        settings = Settings(model, not no_cache, max_candidates, *transport, *caps)
        by_key = backend is None
        plans_for_jev = plan and (settings.mention_jev() or rules is not None)
        backend = backend or ("jev" if plans_for_jev else invocation.keyed_backend())
        given_sizes = (chunk_chars, max_candidates, max_files, max_file_bytes, max_bytes)
        sizes = invocation.sizes_for(backend, *given_sizes)
        mode = invocation.choose_mode(quiet, listing, count, json, jsonl)
        names = recursive or len(paths) > 1 if names is None else names
        context = invocation.output_context(before, after, around)
        overlap = window_overlap(lines, overlap)
        request = Request(
            Discovery(paths, recursive, hidden, include or (), exclude or (), exclude_dir or ()),
            sizes,
            Chunking(unit, input, lines, overlap, context_lines, text_field, sizes.chunk_chars),
            Question(read_conditions(texts, files or ()), task, profile, instructions=rules),
            invocation.choose_selection(threshold, invert, max_count, mode),
            backend,
            settings,
            Output(mode, names, numbers, scores, null, label, context, invocation.is_ranked(sort, top), top),
        )
        request.check()
        check_operands(request.discovery)
        if explain:
            return _explain(request, files or ())
        say = _say_nothing if silent else process.say
        keyless = by_key and invocation.keyed_backend() == "local"
        if not plan:
            return _run(request, say, keyless=keyless)
        # A plan is most often made before the key is set, to see what the run with it will cost.
        paid = request.on("jev", *given_sizes) if keyless and (plans_for_jev or model is None) else None
        return _plan(request, paid, say)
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
            raise usage_error("no PATTERN; try `intentgrep -rn 'where are uploads retried?' src`")
        conditions, operands = operands[:1], operands[1:]
    paths = operands or ["." if recursive else STDIN]
    if files.count(STDIN) + (STDIN in paths) > 1:
        raise usage_error("stdin can be read only once; with `-f -`, name the files to search")
    return conditions, paths


def _explain(request: Request, condition_files: Sequence[str]) -> int:
    from siftline.intentgrep.equivalent import explain

    _backend(request, planning=True)
    print(explain(request, condition_files))
    if request.output.mode == "other_files":
        process.say("the pipeline lists the files that have a hit; -L prints the others")
    return 0


def _say_nothing(_: str) -> None:
    pass


def _backend(request: Request, *, planning: bool) -> Backend:
    settings = request.settings._replace(max_candidates=request.sizes.max_candidates)
    backend = make_backend(request.backend, settings, planning=planning)
    backend.accept(request.question)
    return backend


def _plan(request: Request, paid: Request | None, say: Callable[[str], None]) -> int:
    """`paid` is the request as it would be with a key. Its plan is shown, unless Jev's limits refuse it."""
    from siftline.intentgrep.json_output import report

    _backend(request, planning=True)
    inputs = read_inputs(request, sys.stdin.buffer)

    def planned(request: Request) -> Iterable[bytes]:
        backend = _backend(request, planning=True)
        check_sizes(inputs.copies, inputs.copies, request)
        candidates = Candidates(inputs.copies, request, backend)
        plan = plan_for(candidates, request.question, backend, request.selection)
        return report(request, inputs, candidates, plan)

    try:
        answer = planned(paid or request)
    except SiftlineError as refusal:
        if paid is None or paid == request:
            raise
        answer = planned(request)
        say(f"this is the local judge's plan; with TYPESAFE_API_KEY set, the run would fail: {refusal}")
    else:
        if paid:
            say("this is the paid run, once TYPESAFE_API_KEY is set; --backend local plans the free one")
    process.write(answer)
    return 0


def _run(request: Request, say: Callable[[str], None], *, keyless: bool) -> int:
    question, selection, output = request.question, request.selection, request.output
    backend = _backend(request, planning=False)
    stdin = Stdin()
    inputs = read_inputs(request, io.BufferedReader(stdin) if can_follow(request) else sys.stdin.buffer)
    if keyless and say is not _say_nothing and _is_first_local_run():
        say("TYPESAFE_API_KEY is not set, so the local judge is used; this is said only once")
    if stdin.is_paused and STDIN in inputs.copies:
        return _follow(request, stdin.resume(inputs.copies[STDIN].open()), say)
    candidates = Candidates(inputs.copies, request, backend)
    as_json = output.mode in ("json", "jsonl")
    plan = plan_for(candidates, question, backend, selection) if as_json else None
    with closing(Progress(len(candidates))) as bar:
        outcome = search(candidates, question, backend, selection, bar.advance)
    if output.ranked:
        outcome = outcome.best_first(output.top)
    if plan:
        from siftline.intentgrep.json_output import report

        process.write(report(request, inputs, candidates, plan, outcome))
    else:
        process.write(as_text(request, inputs, outcome.hits, terminal=sys.stdout.isatty()))
        reasons = Counter(reason for _, reason in inputs.skipped)
        reasons["rows without text"] = candidates.rows_without_text.total()
        if counts := ", ".join(f"{count} {reason}" for reason, count in reasons.items() if count):
            say(f"not searched: {counts}; --plan lists them")
    return 0 if outcome.hits else 1


def _follow(request: Request, stdin: BinaryIO, say: Callable[[str], None]) -> int:
    lines = follow(stdin, request, make_backend("local", request.settings), say)
    if (first := next(lines, None)) is None:
        return 1
    if request.output.mode != "quiet":
        for piece in line_by_line(chain([first], lines), request.output, terminal=sys.stdout.isatty()):
            process.write([piece])
    return 0


def _is_first_local_run() -> bool:
    """Where the cache cannot be written, no run counts as the first, or else every one would."""
    try:
        os.mkdir(os.path.join(cache_dir("notices"), "local-judge"))
    except OSError:
        return False
    return True


def main() -> None:
    start(intentgrep)
