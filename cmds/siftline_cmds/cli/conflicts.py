"""Refuses a flag that the rest of a command line would make meaningless.

A flag that was typed is never passed over in silence, but one from the configuration file may be.
"""

from siftline.errors import usage_error
from siftline_cmds.cli import flags, own_flags
from siftline_cmds.cli.command_line import CommandLine
from siftline_cmds.cli.settings import Settings

_TEXT_GROUPS = (flags.PATTERNS, flags.CONTEXT, flags.READING, own_flags.PATTERNS, own_flags.READING)
_TEXT_OUTPUTS = ("--files-without-match", "--include-zero", "--json", "--stats", "--byte-offset")
"""What only a search of text can show."""
_FOR_WHOLE_FILES = (
    *("--multiline", "--passthru", "--stop-on-nonmatch", "--null-data", "--search-zip", "--pre"),
    *("--files-without-match", "--include-zero", "--stats", "--byte-offset", "--max-filesize"),
)
_ALSO_FOR = {
    "syntax": ("--regexp", "--file"),
    "references": ("--after-context", "--before-context", "--context"),
}
"""The flags for text that another kind of search takes too, beside `--encoding`."""


def refuse_conflicts(line: CommandLine, settings: Settings) -> None:
    if settings.language and settings.kind != "syntax":
        raise usage_error("--lang goes with --ast; to search one kind of file, use --type")
    refuse_layout_with_budget(line, settings)
    if settings.kind == "files":
        return
    typed = [flag.name() for flag, value in line.given if value is not False]

    def given(*names: str) -> dict[str, bool]:
        return {name: name in typed for name in names}

    of_history = {"--history": settings.history, "--commit-messages": settings.commit_messages}
    _refuse(given(*_FOR_WHOLE_FILES), of_history)
    counting = {"a count of matches": settings.counts_matches}
    if settings.kind != "pattern":
        kind = next((flag.name() for flag in own_flags.KINDS.flags if flag.name() in typed), "this search")
        for_text = {flag.name() for group in _TEXT_GROUPS for flag in group.flags}.union(_TEXT_OUTPUTS)
        for_text -= {"--encoding", *_ALSO_FOR.get(settings.kind, ())}
        if name := next((name for name in typed if name in for_text), None):
            raise usage_error(f"{name} is for patterns of text, and does not apply to {kind}")
        _refuse(counting, {kind: True})
    ranking = {"--rank": settings.rank, "--top": bool(settings.top)}
    budget = {"--budget": settings.budget is not None}
    _refuse(
        {**counting, "--passthru": settings.passthru, "--json": settings.format == "rg-json"},
        {**ranking, "--unit": bool(settings.unit), **budget},
    )
    widens, of_paths = {"--unit": bool(settings.unit)}, {"--target": bool({*settings.targets} - {"content"})}
    _refuse(
        {"--replace": settings.replacement is not None, **given("--only-matching", "--byte-offset")},
        {f"--format {settings.format}": settings.format in ("markdown", "outline", "ranked")}
        | {"--def": settings.kind == "definition", **budget, **widens, **of_paths},
    )
    _refuse(given("--files-without-match", "--include-zero"), {**ranking, **widens, **of_paths})


def refuse_layout_with_budget(line: CommandLine, settings: Settings) -> None:
    typed = {flag.name(value is not False) for flag, value in line.given}
    if settings.budget is not None and typed & {"--null", "--no-line-number", "--max-columns", "--column"}:
        raise usage_error("--budget lays the answer out itself; drop -0, -N, --column and --max-columns")


def _refuse(these: dict[str, bool], those: dict[str, bool]) -> None:
    """Raise if one of `these` and one of `those` are both in force."""
    first, second = ([name for name, in_force in each.items() if in_force] for each in (these, those))
    if first and second:
        advice = "; siftline's own JSON is --format json" if first[0] == "--json" else ""
        raise usage_error(f"{first[0]} does not go with {second[0]}{advice}")
