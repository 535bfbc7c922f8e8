"""From settings to the options of each stage.

Each function imports only its own stage, so that `walk` and `render` do not pay for `match`.
"""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from siftline.console import Console
from siftline.errors import usage_error
from siftline.text import codec_name
from siftline_cmds.cli.named_files import read_list
from siftline_cmds.cli.settings import Settings

if TYPE_CHECKING:
    from siftline.match import Query, Reading
    from siftline.render import Style
    from siftline.sources import Past
    from siftline.tree import Encoding
    from siftline.walk.scope import Scope, Sort


def starts_of(settings: Settings, operands: Sequence[str], console: Console) -> list[str]:
    """The paths at which a walk starts."""
    from siftline.walk import git_root, read_path_list

    paths = list(map(git_root, operands) if settings.git_root else operands)
    if settings.path_list is None:
        return paths or ([git_root()] if settings.git_root else [])
    listed = read_path_list(read_list(settings.path_list, console), null=settings.null)
    # Git's own lists, such as that of `git diff --name-only`, start at the top of the repository.
    top = git_root() if settings.git_root else ""
    return paths + ([os.path.join(top, path) for path in listed] if top else listed)


def scope_of(settings: Settings, base: "Scope | None" = None) -> "Scope":
    """`base` has the defaults that no flag changes, if they are not siftline's."""
    from siftline.walk import Scope

    base = base or Scope()
    globs, iglobs = tuple(settings.globs), tuple(settings.iglobs)
    if settings.glob_ignore_case:
        globs, iglobs = (), globs + iglobs
    return base._replace(
        globs=globs,
        iglobs=iglobs,
        types=tuple(settings.type_choices),
        type_changes=tuple(settings.type_changes),
        max_depth=settings.max_depth,
        max_filesize=settings.max_filesize,
        dirs=settings.dirs,
        hidden=settings.hidden,
        follow_links=settings.follow,
        one_file_system=settings.one_file_system,
        ignore_files=_ignore_sources(settings, base.ignore_files),
        extra_ignore_files=() if settings.no_ignore_files else tuple(settings.extra_ignore_files),
        ignore_files_fold_case=settings.ignore_file_ignore_case,
        require_git=not settings.no_require_git,
        parents=not settings.no_ignore_parent,
        sort=None if settings.sort == "none" else cast("Sort", settings.sort),
        sort_reverse=settings.sort_reversed and settings.sort != "none",
        tracked=settings.tracked,
        changed=settings.changed,
        use_index=not settings.no_index,
        trace=settings.debug,
    )


def _ignore_sources(settings: Settings, usual: Sequence[str]) -> tuple[str, ...]:
    from siftline.walk import GLOBAL_EXCLUDES, INFO_EXCLUDE

    is_off = {
        ".gitignore": settings.no_ignore_vcs,
        ".ignore": settings.no_ignore_dot,
        ".rgignore": settings.no_ignore_dot,
        INFO_EXCLUDE: settings.no_ignore_vcs or settings.no_ignore_exclude,
        GLOBAL_EXCLUDES: settings.no_ignore_vcs or settings.no_ignore_global,
    }
    if not set(settings.ignore_sources) <= is_off.keys():
        raise usage_error(f"--ignore-source must be one of {', '.join(is_off)}")
    return tuple(source for source in settings.ignore_sources or usual if not is_off[source])


def past_of(settings: Settings) -> "Past":
    from siftline.sources import Past

    if settings.commit_messages:
        return Past(settings.revision, "messages")
    return Past(settings.revision, "changes" if settings.history else None)


def type_list(settings: Settings) -> str:
    from siftline.walk import file_types

    types = file_types(settings.type_changes)
    return "\n".join(f"{name}: {', '.join(globs)}" for name, globs in types.items())


def query_of(settings: Settings, patterns: Sequence[str]) -> "Query":
    from siftline.match import Query

    targets = tuple(settings.targets) or ("content",)
    if unknown := set(targets) - {"content", "path", "file", "dir"}:
        raise usage_error(f"there is no target {unknown.pop()!r}; use content or path")
    if "content" in targets and any("\udc80" <= char <= "\udcff" for char in set("".join(patterns))):
        raise usage_error("a pattern is not valid UTF-8; write it in UTF-8, and give the files' --encoding")
    counts_lines = settings.invert and settings.format == "count-matches"  # As ripgrep does.
    return Query(
        patterns,
        dialect=_dialect(settings),
        case=settings.case,
        word=settings.boundary == "word",
        whole_line=settings.boundary == "line",
        invert=settings.invert,
        targets=targets,
        max_count=settings.max_count,
        before=settings.context if settings.before is None else settings.before,
        after=settings.context if settings.after is None else settings.after,
        passthru=settings.passthru,
        multiline=settings.multiline,
        dotall=settings.dotall,
        unicode=not settings.no_unicode,
        crlf=settings.crlf,
        null_data=settings.null_data,
        stop_on_nonmatch=settings.stop_on_nonmatch,
        replacement=settings.replacement,
        count_matches=settings.counts_matches and not counts_lines,
        include_zero=settings.include_zero and settings.format in ("count", "count-matches"),
        without_match=settings.format == "files-without-match",
    )


def _dialect(settings: Settings) -> str:
    if settings.dialect == "ecma":
        return "ecma-fixed" if settings.fixed else "ecma"
    if settings.fixed:
        return "fixed"
    return {"auto": "regex", "default": "rust", "pcre2": "pcre"}[settings.engine]


def reading_of(settings: Settings, named: Sequence[str]) -> "Reading":
    """`named` are the paths that were typed, as the walk spells them."""
    from siftline.match import Reading, Strict

    preprocessed = None
    if settings.preprocessor_globs:
        from siftline.walk.filters import PathFilter

        preprocessed = PathFilter(settings.preprocessor_globs).keeps
    return Reading(
        encoding=_encodings(settings),
        strict=Strict(*settings.strict) if settings.strict else None,
        binary=settings.binary or "skip",
        named=frozenset(named),
        mapped=bool(settings.mmap),
        bom=settings.encoding != "none",
        unzip=settings.search_zip,
        preprocessor=settings.preprocessor or None,
        preprocessed=preprocessed,
    )


def _encodings(settings: Settings) -> "Encoding":
    default = None if settings.encoding in (None, "none") else codec_name(settings.encoding or "")
    if not settings.encoding_rules:
        return default
    from siftline.walk import EncodingsByGlob

    return EncodingsByGlob([(glob, codec_name(name)) for glob, name in settings.encoding_rules], default)


def style_of(settings: Settings, console: Console) -> "Style":
    from siftline.render import Style

    return Style(
        _format(settings),
        terminal=console.is_terminal,
        color=console.wants_color() if settings.color == "auto" else settings.color != "never",
        null=settings.null,
        paths=settings.with_filename is not False,
        line_numbers=settings.line_numbers is not False,
        max_columns=settings.max_columns,
        long_lines={None: "cut", True: "preview", False: "omit"}[settings.max_columns_preview],
        budget=settings.budget,
        heading=settings.heading,
        column=settings.column,
        byte_offset=settings.byte_offset,
        only_matching=settings.only_matching,
        trim=settings.trim,
        quiet=settings.quiet,
        stats=settings.stats and settings.kind == "pattern",
        context_separator=settings.context_separator,
        match_field_separator=settings.field_match_separator,
        context_field_separator=settings.field_context_separator,
        path_separator=settings.path_separator,
        line_end="\0" if settings.null_data else "\n",
        colors=tuple(settings.colors),
        hyperlink=settings.hyperlink_format,
        hostname=_hostname(settings.hostname_program) if settings.hostname_program else None,
    )


def lists_answers(settings: Settings) -> bool:
    """Whether the format is `ranked` because a question is asked, and no flag calls for another."""
    laid_out = settings.format or settings.vimgrep or settings.null or settings.budget is not None
    return settings.kind == "ask" and not laid_out


def _format(settings: Settings) -> str:
    if lists_answers(settings):
        return "ranked"
    if settings.kind == "files" and settings.format in (None, "count", "count-matches", "rg-json"):
        return "grep" if settings.links and settings.format is None else "files"
    if settings.format is None:
        return "vimgrep" if settings.vimgrep else "grep"
    return {"files-without-match": "files", "count-matches": "count"}.get(settings.format, settings.format)


def _hostname(program: str) -> str | None:
    """What the program prints. As in ripgrep, the system's name is used if it fails."""
    import subprocess

    try:
        done = subprocess.run([program], stdin=subprocess.DEVNULL, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return os.fsdecode(done.stdout).strip() or None
