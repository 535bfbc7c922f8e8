"""`siftline --explain`: hands each flag that was given to the stages that need it."""

import os
from collections.abc import Sequence

from siftline.errors import usage_error
from siftline.explain import pipeline
from siftline.records import STDIN
from siftline.search import DEFAULT_ANSWERS
from siftline_cmds.cli.command_line import Flag, Value, for_stage
from siftline_cmds.cli.own_flags import GROUPS
from siftline_cmds.cli.settings import Settings
from siftline_cmds.cli.stage_options import lists_answers

Given = Sequence[tuple[Flag, Value]]
_COUNTS = ("count", "count-matches")


def explain(given: Given, settings: Settings, pattern: Sequence[str], paths: Sequence[str]) -> str:
    """`pattern` has the operand that is one, if any is."""
    walk = ["walk", *_words("walk", given), *_operands(paths)]
    render = ["render", *_words("render", given)]
    if settings.kind == "ask":
        if settings.encoding or settings.encoding_rules:
            raise usage_error("no pipeline can give --encoding to `rank --ask`; drop --explain")
        from_file = settings.question_file not in (None, STDIN)
        question = f"--ask-file={settings.question_file}" if from_file else f"--ask={settings.subject}"
        stages = [walk, ["rank", question, "--top", str(settings.top or DEFAULT_ANSWERS)]]
        if lists_answers(settings):
            render += ["--format", "ranked"]
    elif settings.kind == "files":
        stages = [walk]
        if settings.format in (None, "rg-json", *_COUNTS):
            render.append("-l")
    else:
        stages = _matching(given, settings, pattern, paths, walk)
    if settings.unit:
        stages.append(["chunk", "--unit", settings.unit])
    if (settings.rank or settings.top) and settings.kind != "ask":
        stages.append(["rank", "--top", str(settings.top)] if settings.top else ["rank"])
    return pipeline(*stages, render)


def _matching(
    given: Given, settings: Settings, pattern: Sequence[str], paths: Sequence[str], walk: list[str]
) -> list[list[str]]:
    # The last choice of output wins, and only some choices change what `match` must give.
    match = ["match", *_words("match", [each for each in given if not _chooses_format(each[0])])]
    if settings.format in _COUNTS and settings.only_matching:
        match.append("--count-matches")
    elif settings.format in ("files-without-match", "count-matches"):
        match.append(f"--{settings.format}")
    elif settings.format == "count" and settings.include_zero:
        match.append("-c")
    elif settings.format == "rg-json":
        match.append("--json")
    # Only a `match` that is given the paths itself can read stdin, or knows that a binary file was named.
    if STDIN in (*paths, *settings.pattern_files) or any(map(os.path.isfile, paths)):
        if not _needs_walk(given, settings, paths):
            return [match + _operands([*pattern, *(paths or ["."])])]
        if STDIN in (*paths, *settings.pattern_files):
            raise usage_error("no pipeline can both walk with these flags and read stdin")
    return [walk, match + _operands(pattern)]


def _needs_walk(given: Given, settings: Settings, paths: Sequence[str]) -> bool:
    """Whether a flag that `match` lacks changes which files are searched, or their order."""
    if not paths or any(map(os.path.isdir, paths)):
        return any(flag.name() not in ("--null", "--no-index") for flag in _taken("walk", given))
    asks_git = settings.tracked or settings.changed is not None or settings.git_root
    return asks_git or settings.asks_for_the_past or settings.path_list is not None or settings.sort != "none"


def _chooses_format(flag: Flag) -> bool:
    return flag.name() in ("--count", "--count-matches", "--files-without-match", "--json")


def _taken(stage: str, given: Given) -> set[Flag]:
    return {flag for group in for_stage(stage, GROUPS) for flag in group.flags} & {flag for flag, _ in given}


def _words(stage: str, given: Given) -> list[str]:
    taken = _taken(stage, given)
    words = []
    for flag, value in given:
        if flag in taken:
            words.append(flag.name(value is not False, short=True))
            if isinstance(value, str):
                words.append(value)
    return words


def _operands(words: Sequence[str]) -> list[str]:
    if any(word.startswith("-") and word != STDIN for word in words):
        return ["--", *words]
    return list(words)
