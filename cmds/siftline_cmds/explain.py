"""`siftline --explain`: hands each flag that was given to the stage that owns it."""

from siftline.explain import pipeline
from siftline.records import STDIN
from siftline_cmds.flags import Command, parameters
from siftline_cmds.match import match
from siftline_cmds.render import render
from siftline_cmds.stages import Flags, usage
from siftline_cmds.walk import walk


def explain_search(flags: Flags) -> str:
    operands = list(flags["operands"] or ())
    top = ["--top", str(flags["top"])] if flags["top"] else []
    if flags["ask"] is not None:
        from siftline.ask import equivalent_stages

        middle = equivalent_stages(flags["ask"], top=flags["top"] or 10)
        return pipeline(_command(flags, walk) + _operands(operands), *middle, _command(flags, render))
    matcher = _command(flags, match)
    if not flags["patterns"] and not flags["pattern_files"]:
        if not operands:
            raise usage("a pattern is needed; see `siftline --help`")
        matcher += _operands([operands.pop(0)])
    if STDIN in operands or STDIN in (flags["pattern_files"] or ()):
        stages = [matcher + _operands(operands or ["."], ended="--" in matcher)]
    else:
        stages = [_command(flags, walk) + _operands(operands), matcher]
    if flags["unit"]:
        stages.append(["chunk", "--unit", flags["unit"], *_flag("--encoding", *flags["encoding"] or [None])])
    if flags["rank"] or top:
        stages.append(["rank", *top])
    return pipeline(*stages, _command(flags, render))


def _command(flags: Flags, stage: Command) -> list[str]:
    words = [stage.__name__]
    for option in parameters(stage):
        value = flags.get(option.name, option.default)
        if option.flag.names and value != option.default:
            name = min(
                (name for name, on in option.spellings().items() if on == (value is not False)), key=len
            )
            for each in value if isinstance(value, list) else [value]:
                words += [name] if isinstance(each, bool) else _flag(name, each)
    return words


def _flag(name: str, value: object) -> list[str]:
    return [] if value is None else [name, str(value)]


def _operands(words: list[str], ended: bool = False) -> list[str]:
    needs_end = not ended and any(word.startswith("-") and word != STDIN for word in words)
    return ["--"] * needs_end + words
