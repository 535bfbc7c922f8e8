"""What the flags of `siftline`, `siftline-rg`, `walk`, `match` and `render` have asked for.

The defaults are siftline's. None means that no flag has said, so that the choice can rest on the others.
"""

from collections.abc import Sequence


class Settings:
    # The kind of search. Its subject is the question or the name, for the kinds that take no pattern.
    kind: str = "pattern"
    subject: str = ""
    question_file: str | None = None
    language: str | None = None

    # Patterns
    patterns: Sequence[tuple[str, str]] = ()
    """`("text", PATTERN)` for each -e, and `("file", NAME)` for each -f, in the order given."""
    fixed: bool = False
    case: str = "sensitive"
    boundary: str | None = None
    invert: bool = False
    max_count: int | None = None
    multiline: bool = False
    dotall: bool = False
    no_unicode: bool = False
    engine: str = "auto"
    dialect: str = "ripgrep"
    stop_on_nonmatch: bool = False
    targets: Sequence[str] = ()
    after: int | None = None
    before: int | None = None
    context: int = 0
    passthru: bool = False
    replacement: str | None = None

    # Reading
    encoding: str | None = None
    encoding_rules: Sequence[tuple[str, str]] = ()
    binary: str | None = None
    crlf: bool = False
    null_data: bool = False
    search_zip: bool = False
    preprocessor: str | None = None
    preprocessor_globs: Sequence[str] = ()
    strict: tuple[int, int] | None = None
    mmap: bool | None = None
    threads: int = 0
    no_index: bool = False

    # Files
    globs: Sequence[str] = ()
    iglobs: Sequence[str] = ()
    glob_ignore_case: bool = False
    type_choices: Sequence[str] = ()
    """Each -t and -T in turn, the latter with `!` before it."""
    type_changes: Sequence[tuple[str, str]] = ()
    hidden: bool = True
    follow: bool = False
    max_depth: int | None = None
    max_filesize: int | None = None
    one_file_system: bool = False
    unrestricted: int = 0
    no_ignore_dot: bool = False
    no_ignore_exclude: bool = False
    no_ignore_global: bool = False
    no_ignore_parent: bool = False
    no_ignore_vcs: bool = False
    no_ignore_files: bool = False
    extra_ignore_files: Sequence[str] = ()
    ignore_file_ignore_case: bool = False
    no_require_git: bool = True
    ignore_sources: Sequence[str] = ()
    sort: str = "none"
    sort_reversed: bool = False
    dirs: bool = False
    git_root: bool = False
    tracked: bool = False
    changed: str | None = None
    revision: str | None = None
    history: bool = False
    commit_messages: bool = False
    path_list: str | None = None
    type_list: bool = False

    # The stages between matching and showing
    unit: str | None = None
    rank: bool = False
    top: int | None = None

    # Output
    format: str | None = None
    vimgrep: bool = False
    quiet: bool = False
    only_matching: bool = False
    line_numbers: bool | None = None
    column: bool | None = None
    byte_offset: bool = False
    with_filename: bool | None = None
    heading: bool | None = None
    include_zero: bool = False
    null: bool = False
    trim: bool = False
    max_columns: int | None = None
    max_columns_preview: bool | None = None
    color: str = "auto"
    colors: Sequence[str] = ()
    hyperlink_format: str | None = None
    hostname_program: str = ""
    context_separator: str | None = "--"
    field_context_separator: str = "-"
    field_match_separator: str = ":"
    path_separator: str = "/"
    buffering: str | None = None
    budget: int | None = None
    links: bool = False
    stats: bool = False
    no_messages: bool = False
    no_ignore_messages: bool = False
    debug: bool = False

    # In place of a search
    explain: bool = False
    generate: str | None = None
    pcre2_version: bool = False

    @property
    def pattern_files(self) -> list[str]:
        return [name for kind, name in self.patterns if kind == "file"]

    @property
    def counts_matches(self) -> bool:
        return self.format == "count-matches" or (self.format == "count" and self.only_matching)
