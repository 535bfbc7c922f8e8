"""`siftline --explain`: hands each flag that was given to the stages that need it."""

import os
from collections.abc import Sequence

from siftline.errors import usage_error
from siftline.explain import pipeline
from siftline.records import STDIN
from siftline.search import DEFAULT_ANSWERS
from siftline_cmds.cli.command_line import Flag, Value, for_stages
from siftline_cmds.cli.own_flags import GROUPS
from siftline_cmds.cli.settings import Settings
from siftline_cmds.cli.stage_options import lists_answers

Given = Sequence[tuple[Flag, Value]]
_OUTPUTS = ("--count", "--count-matches", "--files-without-match", "--json")


def explain(given: Given, settings: Settings, pattern: Sequence[str], paths: Sequence[str]) -> str:
    """`pattern` holds the first operand if that is the pattern, and is otherwise empty."""
    walk = ["walk", *_words(given, "walk"), *_operands(paths)]
    render = ["render", *_words(given, "render")]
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
        is_bare = settings.format is None and not settings.links
        if is_bare or settings.format in ("rg-json", "count", "count-matches"):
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
    given = [each for each in given if each[0].name() not in _OUTPUTS]
    # Only a `match` that is given the paths itself can read stdin, or knows that a binary file was named.
    walks = STDIN in (*paths, *settings.pattern_files) or any(map(os.path.isfile, paths))
    match = ["match", *_words(given, "match", "walk")] if walks else ["match", *_words(given, "match")]
    if settings.counts_matches:
        match.append("--count-matches")
    elif settings.format == "files-without-match":
        match.append("--files-without-match")
    elif settings.format == "count" and settings.include_zero:
        match.append("-c")
    elif settings.format == "rg-json":
        match.append("--json")
    if walks:
        return [match + _operands([*pattern, *(paths or ["."])])]
    return [walk, match + _operands(pattern)]


def _words(given: Given, *stages: str) -> list[str]:
    taken = {flag for group in for_stages(GROUPS, *stages) for flag in group.flags}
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
