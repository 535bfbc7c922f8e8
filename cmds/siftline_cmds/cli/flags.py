"""ripgrep's flags, which `siftline-rg` and `siftline` both take. Each stage's command takes its own."""

from siftline_cmds.cli import effects
from siftline_cmds.cli.command_line import Flag, Group

_SORT_KEYS = ("none", "path", "modified", "accessed", "created")
_GENERATED = ("man", "complete-bash", "complete-zsh", "complete-fish", "complete-powershell")

# fmt: off
PATTERNS = Group(
    "Patterns", "match",
    Flag("-e --regexp", "A pattern; any of several may match.", "PATTERN", read=lambda text: ("text", text),
         adds="patterns"),
    Flag("-f --file", "Patterns, one on each line; - is stdin.", "FILE", read=lambda name: ("file", name),
         adds="patterns"),
    Flag("-F --fixed-strings/--no-fixed-strings", "Patterns are plain text.", sets="fixed"),
    Flag("-i --ignore-case", "Letters match in any case.", sets="case", to="insensitive"),
    Flag("-S --smart-case", "Like -i, unless a pattern has a capital.", sets="case", to="smart"),
    Flag("-s --case-sensitive", "Letters match only in their own case.", sets="case", to="sensitive"),
    Flag("-w --word-regexp", "Match whole words.", sets="boundary", to="word"),
    Flag("-x --line-regexp", "Match whole lines.", sets="boundary", to="line"),
    Flag("-v --invert-match/--no-invert-match", "Select the lines that do not match.", sets="invert"),
    Flag("-m --max-count", "Select at most N lines of each file.", "N", min=0, sets="max_count"),
    Flag("-U --multiline/--no-multiline", "Let a match cross lines.", sets="multiline",
         clears=["stop_on_nonmatch"]),
    Flag("--multiline-dotall/--no-multiline-dotall", "With -U, let . match a newline.", sets="dotall"),
    Flag("--stop-on-nonmatch", "Leave a file at the first other line after a hit.", sets="stop_on_nonmatch",
         clears=["multiline"]),
    Flag("-P --pcre2/--no-pcre2", "Use PCRE2's syntax, with look-around.", sets="engine", to="pcre2",
         off="default"),
    Flag("--engine", "The syntax: default, pcre2 or auto.", "NAME", choices=("default", "pcre2", "auto"),
         sets="engine"),
    Flag("--auto-hybrid-regex/--no-auto-hybrid-regex", "The same as --engine auto.", sets="engine", to="auto",
         off="default"),
    Flag("--no-unicode/--unicode --no-pcre2-unicode/--pcre2-unicode", "Match bytes, with ASCII classes.",
         sets="no_unicode"),
)

CONTEXT = Group(
    "Context and replacement", "match",
    Flag("-A --after-context", "Add N lines after each hit.", "N", min=0, sets="after", clears=["passthru"]),
    Flag("-B --before-context", "Add N lines before each hit.", "N", min=0, sets="before",
         clears=["passthru"]),
    Flag("-C --context", "Add N lines on both sides.", "N", min=0, sets="context", clears=["passthru"]),
    Flag("--passthru --passthrough", "Show every line, matching or not.", sets="passthru",
         clears=["after", "before", "context"]),
    Flag("-r --replace", "Show each match as TEXT, with $1 or $name for a group.", "TEXT",
         sets="replacement"),
)

READING = Group(
    "Reading", "match",
    Flag("-E --encoding/--no-encoding", "The encoding of files with no BOM.", "[GLOB=]NAME", off=None,
         does=effects.encoding),
    Flag("-a --text/--no-text", "Search binary files as text.", sets="binary", to="text", off=None),
    Flag("--binary/--no-binary", "Search binary files, and say only that they match.", sets="binary",
         to="report", off=None),
    Flag("--crlf/--no-crlf", "Let $ match before CR LF.", sets="crlf", clears=["null_data"]),
    Flag("--null-data", "Lines end in NUL.", sets="null_data", clears=["crlf"], also=["render"]),
    Flag("-z --search-zip/--no-search-zip", "Search inside compressed files.", sets="search_zip",
         clears=["preprocessor"]),
    Flag("--pre/--no-pre", "Search what `COMMAND PATH` prints for each file.", "COMMAND", sets="preprocessor",
         off=None, clears=["search_zip"]),
    Flag("--pre-glob", "Run --pre only on the files that match.", "GLOB", adds="preprocessor_globs"),
)

FILES = Group(
    "Files", "walk",
    Flag("-g --glob", "Only paths that match; !GLOB leaves them out.", "GLOB", adds="globs"),
    Flag("--iglob", "Like -g, in any case.", "GLOB", adds="iglobs"),
    Flag("--glob-case-insensitive/--no-glob-case-insensitive", "Every -g matches in any case.",
         sets="glob_ignore_case"),
    Flag("-t --type", "Only files of a type, such as py.", "TYPE", adds="type_choices"),
    Flag("-T --type-not", "No files of a type.", "TYPE", read=lambda name: "!" + name, adds="type_choices"),
    Flag("--type-add", "Add a glob to a type.", "TYPE:GLOB", read=lambda rule: ("add", rule),
         adds="type_changes"),
    Flag("--type-clear", "Forget a type's globs.", "TYPE", read=lambda name: ("clear", name),
         adds="type_changes"),
    Flag("--type-list", "Print the file types, and stop.", sets="type_list", clears=["generate"]),
    Flag("-. --hidden/--no-hidden", "Take names that start with a dot.", sets="hidden"),
    Flag("-L --follow/--no-follow", "Follow symbolic links.", sets="follow"),
    Flag("-d --max-depth --maxdepth", "Go at most N levels down.", "N", min=0, sets="max_depth"),
    Flag("--max-filesize", "Leave out larger files, as in 50K or 2M.", "SIZE", read=effects.size,
         sets="max_filesize"),
    Flag("--one-file-system/--no-one-file-system", "Do not enter another file system.",
         sets="one_file_system"),
    Flag("--sort", "Order files by path, modified, accessed or created.", "KEY", choices=_SORT_KEYS,
         sets="sort", clears=["sort_reversed"]),
    Flag("--sortr", "Like --sort, in reverse.", "KEY", choices=_SORT_KEYS, does=effects.sort_in_reverse),
    Flag("--sort-files/--no-sort-files", "The same as --sort path.", sets="sort", to="path", off="none",
         clears=["sort_reversed"]),
)

IGNORING = Group(
    "Ignore rules", "walk",
    Flag("-u --unrestricted", "--no-ignore; twice adds --hidden; three times, --binary.",
         does=effects.unrestrict, also=["match"]),
    Flag("--no-ignore/--ignore", "Read no ignore files but those of --ignore-file.", does=effects.no_ignore),
    Flag("--no-ignore-vcs/--ignore-vcs", "Read none of Git's ignore files.", sets="no_ignore_vcs"),
    Flag("--no-ignore-dot/--ignore-dot", "Do not read .ignore or .rgignore.", sets="no_ignore_dot"),
    Flag("--no-ignore-exclude/--ignore-exclude", "Do not read .git/info/exclude.", sets="no_ignore_exclude"),
    Flag("--no-ignore-global/--ignore-global", "Do not read Git's global excludes.", sets="no_ignore_global"),
    Flag("--no-ignore-parent/--ignore-parent", "Read no ignore files above the start.",
         sets="no_ignore_parent"),
    Flag("--ignore-file", "Read further ignore rules.", "FILE", adds="extra_ignore_files"),
    Flag("--no-ignore-files/--ignore-files", "Disregard every --ignore-file.", sets="no_ignore_files"),
    Flag("--ignore-file-case-insensitive/--no-ignore-file-case-insensitive",
         "Ignore rules match in any case.", sets="ignore_file_ignore_case"),
    Flag("--no-require-git/--require-git", "Obey .gitignore outside a repository too.",
         sets="no_require_git"),
)

MODES = Group(
    "What to show", "render",
    Flag("-l --files-with-matches", "Only the paths that have a hit.", does=effects.mode("files")),
    Flag("--files-without-match", "Only the paths that have none.",
         does=effects.mode("files-without-match"), also=["match"]),
    Flag("-c --count", "The number of selected lines in each file.", does=effects.mode("count"),
         also=["match"]),
    Flag("--count-matches", "The number of matches in each file.", does=effects.mode("count-matches"),
         also=["match"]),
    Flag("--include-zero/--no-include-zero", "Show counts of 0 too.", sets="include_zero", also=["match"]),
    Flag("-o --only-matching", "Only the matches, each on a line.", sets="only_matching"),
    Flag("--vimgrep", "path:line:column:text for each match.", sets="vimgrep"),
    Flag("--json/--no-json", "ripgrep's stream of JSON lines.", does=effects.json_stream, also=["match"]),
    Flag("-q --quiet", "Nothing; stop at the first hit.", sets="quiet"),
    Flag("--stats/--no-stats", "Add counts and times at the end.", sets="stats", also=["match"]),
)

LAYOUT = Group(
    "Layout", "render",
    Flag("-n/-N --line-number/--no-line-number", "Show line numbers.", sets="line_numbers"),
    Flag("-H/-I --with-filename/--no-filename", "Show paths.", sets="with_filename"),
    Flag("--column/--no-column", "Show the column of the first match, in bytes.", sets="column"),
    Flag("-b --byte-offset/--no-byte-offset", "Show each line's offset in its file.", sets="byte_offset",
         also=["match"]),
    Flag("--heading/--no-heading", "Show each path once, above its hits.", sets="heading"),
    Flag("-p --pretty", "Colour, headings and line numbers, in a pipe too.", does=effects.pretty),
    Flag("-0 --null", "End each path with NUL.", sets="null", also=["walk"]),
    Flag("--trim/--no-trim", "Drop the white space that starts a line.", sets="trim"),
    Flag("-M --max-columns", "Do not show longer lines whole; 0 is no limit.", "N", min=0,
         sets="max_columns"),
    Flag("--max-columns-preview/--no-max-columns-preview", "Show the start of such a line.",
         sets="max_columns_preview"),
    Flag("--color", "When to use colour: auto, always, ansi or never.", "WHEN",
         choices=("auto", "always", "ansi", "never"), sets="color"),
    Flag("--colors", "Change a colour, as in match:fg:blue or path:none.", "SPEC", adds="colors"),
    Flag("--hyperlink-format", "With colour, make paths links, as in vscode.", "FORMAT",
         sets="hyperlink_format"),
    Flag("--hostname-bin", "A program that prints the {host} of those links.", "COMMAND",
         sets="hostname_program"),
    Flag("--context-separator/--no-context-separator", "The line between groups of context.", "TEXT",
         read=effects.unescaped, sets="context_separator", off=None),
    Flag("--field-match-separator", "What follows the path and number of a hit.", "TEXT",
         read=effects.unescaped, sets="field_match_separator"),
    Flag("--field-context-separator", "The same for context.", "TEXT", read=effects.unescaped,
         sets="field_context_separator"),
    Flag("--path-separator", "What to show for / in a path.", "CHAR", read=effects.one_byte,
         sets="path_separator"),
    Flag("--line-buffered/--no-line-buffered", "Write each hit at once.", sets="buffering", to="line",
         off=None, also=["match"]),
    Flag("--block-buffered/--no-block-buffered", "Write in blocks, to a terminal too.", sets="buffering",
         to="block", off=None),
)

MESSAGES = Group(
    "Messages", "render",
    Flag("--no-messages/--messages", "Do not say what could not be searched.", sets="no_messages"),
    Flag("--no-ignore-messages/--ignore-messages", "Do not report faults in ignore files.",
         sets="no_ignore_messages"),
    Flag("--debug --trace", "Name each path that is left out, on stderr.", sets="debug", also=["walk"]),
)

TUNING = Group(
    "Tuning", "match",
    Flag("-j --threads", "Use at most N worker processes; 0 chooses.", "N", min=0, sets="threads"),
    Flag("--no-index", "Do not use an index.", sets="no_index", also=["walk"]),
    Flag("--mmap/--no-mmap", "Find a NUL where ripgrep does when it maps a file.", sets="mmap"),
    Flag("--dfa-size-limit", "Accepted; the answer is the same.", "SIZE", read=effects.size),
    Flag("--regex-size-limit", "Accepted; the answer is the same.", "SIZE", read=effects.size),
)

NO_CONFIG = Flag("--no-config", "Do not read the configuration file.")
OTHER = Group(
    "Other", None,
    Flag("--files", "List the files that would be searched.", does=effects.search_kind("files"),
         clears=["type_list", "generate"]),
    NO_CONFIG,
    Flag("--generate", "Print a man page or shell completion, and stop.", "KIND", choices=_GENERATED,
         sets="generate", clears=["type_list"]),
    Flag("--pcre2-version", "Say what stands behind -P, and stop.", sets="pcre2_version"),
)
# fmt: on

RIPGREP_GROUPS = (PATTERNS, CONTEXT, FILES, IGNORING, READING, MODES, LAYOUT, MESSAGES, TUNING, OTHER)
