"""The flags of `walk`, `match` and `render`, which `siftline` shares."""

from typing import Annotated, Literal

from typer import Option

Globs = Annotated[
    list[str] | None,
    Option("--glob", "-g", metavar="GLOB", help="Only paths that match; !GLOB leaves them out."),
]
Types = Annotated[
    list[str] | None, Option("--type", "-t", metavar="TYPE", help="Only files of a type, such as py.")
]
NotTypes = Annotated[list[str] | None, Option("--type-not", "-T", metavar="TYPE", help="No files of a type.")]
MaxDepth = Annotated[int | None, Option("--max-depth", min=0, metavar="N", help="Go at most N levels down.")]
Dirs = Annotated[bool, Option("--dirs", help="List directories too.")]
Hidden = Annotated[bool, Option("--hidden/--no-hidden", help="Take names that start with a dot.")]
NoIgnore = Annotated[bool, Option("--no-ignore", help="Read no ignore files.")]
NoIgnoreParent = Annotated[bool, Option("--no-ignore-parent", help="Read no ignore files above the start.")]
IgnoreSources = Annotated[
    list[str] | None, Option("--ignore-source", metavar="NAME", help="Read only this kind of ignore file.")
]
GitRoot = Annotated[bool, Option("--git-root", help="Start at the top of the repository.")]
Tracked = Annotated[bool, Option("--tracked", help="Only files that Git tracks.")]
Changed = Annotated[
    str | None, Option("--changed", metavar="REV", help="Only files that differ from REV, or are untracked.")
]
From = Annotated[str | None, Option("--from", metavar="FILE", help="Take paths from a list; - is stdin.")]
Null = Annotated[bool, Option("--null", "-0", help="Paths, read or written, end in NUL.")]
NoIndex = Annotated[bool, Option("--no-index", help="Do not use an index.")]

Patterns = Annotated[
    list[str] | None, Option("--regexp", "-e", metavar="PATTERN", help="A pattern; any of several may match.")
]
PatternFiles = Annotated[
    list[str] | None, Option("--file", "-f", metavar="FILE", help="Patterns, one on each line; - is stdin.")
]
Fixed = Annotated[bool, Option("--fixed-strings", "-F", help="Patterns are plain text.")]
IgnoreCase = Annotated[bool, Option("--ignore-case", "-i", help="Letters match in any case.")]
SmartCase = Annotated[bool, Option("--smart-case", "-S", help="Like -i, unless a pattern has a capital.")]
Word = Annotated[bool, Option("--word-regexp", "-w", help="Match whole words.")]
Invert = Annotated[bool, Option("--invert-match", "-v", help="Select what does not match.")]
MaxCount = Annotated[
    int | None, Option("--max-count", "-m", min=0, metavar="N", help="At most N lines a file.")
]
After = Annotated[int | None, Option("--after-context", "-A", min=0, metavar="N", help="Add N lines after.")]
Before = Annotated[
    int | None, Option("--before-context", "-B", min=0, metavar="N", help="Add N lines before.")
]
Context = Annotated[int, Option("--context", "-C", min=0, metavar="N", help="Add N lines on both sides.")]
Targets = Annotated[
    list[str] | None, Option("--target", metavar="content|path", help="What to search. Repeat it for both.")
]
Encoding = Annotated[
    list[str] | None,
    Option("--encoding", metavar="[GLOB=]NAME", help="For files with no BOM; the first rule wins."),
]
Dialect = Annotated[Literal["ripgrep", "ecma"], Option("--dialect", help="The syntax of patterns.")]
Strict = Annotated[
    str | None, Option("--strict", metavar="BYTES,CHARS", help="Read as miku-grep does, with these limits.")
]
Ast = Annotated[bool, Option("--ast", help="The pattern is code, with $NAME and $$$ for any part.")]
Language = Annotated[str | None, Option("--lang", metavar="NAME", help="The language of an --ast pattern.")]

Top = Annotated[int | None, Option("--top", min=1, metavar="N", help="Keep the best N.")]

Format = Annotated[
    Literal["grep", "vimgrep", "files", "count", "tree", "outline", "markdown", "json", "ndjson"],
    Option("--format", help="How to show the results."),
]
FilesOnly = Annotated[bool, Option("--files-with-matches", "-l", help="The same as --format files.")]
CountOnly = Annotated[bool, Option("--count", "-c", help="The same as --format count.")]
Budget = Annotated[int | None, Option("--budget", metavar="TOKENS", help="Show the best that fits.")]
Links = Annotated[bool, Option("--links", help="Add permalinks to the Git host.")]
Color = Annotated[Literal["auto", "always", "never"], Option("--color", help="When to use colour.")]
LineNumbers = Annotated[bool, Option("--line-number/--no-line-number", "-n/-N", help="Show line numbers.")]
MaxColumns = Annotated[
    int | None, Option("--max-columns", min=0, metavar="N", help="Cut lines to N characters; 0 never cuts.")
]
NoMessages = Annotated[bool, Option("--no-messages", help="Do not say what was left out.")]
