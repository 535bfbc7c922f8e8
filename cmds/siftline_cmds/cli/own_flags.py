"""The flags that siftline adds to ripgrep's. `--help` lists groups of the same title as one."""

from siftline_cmds.cli import effects
from siftline_cmds.cli.command_line import Flag, Group
from siftline_cmds.cli.flags import RIPGREP_GROUPS

# fmt: off
KINDS = Group(
    "Kinds of search", None,
    Flag("--ask", "Search by meaning, in place of a pattern.", "QUESTION", does=effects.question),
    Flag("--ask-file", "Ask what a file says, such as a bug report; - is stdin.", "FILE",
         does=effects.question_file),
    Flag("--def", "Show the whole definitions of a name, such as boil or Kettle.boil.", "NAME",
         does=effects.search_kind("definition"), also=["match"]),
    Flag("--refs", "Show the lines of code that use a name, the sure ones first.", "NAME",
         does=effects.search_kind("references"), also=["match"]),
    Flag("--ast", "The pattern is code, with $NAME and $$$ for any part.", does=effects.search_kind("syntax"),
         also=["match"]),
    Flag("--lang", "The language of an --ast pattern.", "NAME", sets="language", also=["match"]),
)

RANKING = Group(
    "The best hits, and the code around them", None,
    Flag("--unit", "Widen each hit to its symbol, paragraph, window or document.", "UNIT",
         choices=("symbol", "paragraph", "window", "document"), sets="unit"),
    Flag("--rank", "Show the best hits first.", sets="rank"),
    Flag("--top", "Rank, and keep the best N.", "N", min=1, sets="top"),
    Flag("--budget", "Show the best that fits.", "TOKENS", min=0, sets="budget", also=["render"]),
)

PATTERNS = Group(
    "Patterns", "match",
    Flag("--target", "What to search. Repeat it for both.", "content|path", adds="targets"),
    Flag("--dialect", "The syntax of patterns: ripgrep or ecma.", "NAME", choices=("ripgrep", "ecma"),
         sets="dialect"),
)

READING = Group(
    "Reading", "match",
    Flag("--strict", "Read as miku-grep does, with these limits.", "BYTES,CHARS", read=effects.strict_limits,
         sets="strict"),
)

FILES = Group(
    "Files", "walk",
    Flag("--dirs", "List directories too.", sets="dirs"),
    Flag("--git-root", "Start at the top of the repository.", sets="git_root"),
    Flag("--tracked", "Only files that Git tracks.", sets="tracked"),
    Flag("--changed", "Only files that differ from REV, or are untracked.", "REV", sets="changed"),
    Flag("--from", "Take paths from a list; - is stdin. With -0 they end in NUL.", "FILE", sets="path_list"),
)

PAST = Group(
    "Other commits", "walk",
    Flag("--rev", "Search a commit, branch or tag. --history also takes A..B.", "REV", sets="revision"),
    Flag("--history", "Search the lines that commits added or removed, newest first.", sets="history"),
    Flag("--commit-messages", "Search the messages of the commits, in place of their changes.",
         sets="commit_messages"),
)

IGNORING = Group(
    "Ignore rules", "walk",
    Flag("--ignore-source", "Read only this kind of ignore file.", "NAME", adds="ignore_sources"),
)

MODES = Group(
    "What to show", "render",
    Flag("--format", "grep, vimgrep, files, count, tree, outline, ranked, markdown, json or ndjson.",
         "FORMAT", read=effects.output_format, sets="format"),
    Flag("--links", "Add permalinks to the Git host.", sets="links"),
)

OTHER = Group(
    "Other", None,
    Flag("--explain", "Print the equivalent pipeline, and stop.", sets="explain"),
)
# fmt: on

GROUPS = (KINDS, PAST, RANKING, *RIPGREP_GROUPS, PATTERNS, READING, FILES, IGNORING, MODES, OTHER)
