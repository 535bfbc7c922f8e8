"""The flags of `walk`, `match` and `render`, which `siftline` shares."""

from typing import Annotated, Literal

from siftline_cmds.flags import Flag

Globs = Annotated[
    list[str] | None,
    Flag("--glob -g", "Only paths that match; !GLOB leaves them out.", "GLOB"),
]
Types = Annotated[list[str] | None, Flag("--type -t", "Only files of a type, such as py.", "TYPE")]
NotTypes = Annotated[list[str] | None, Flag("--type-not -T", "No files of a type.", "TYPE")]
MaxDepth = Annotated[int | None, Flag("--max-depth", "Go at most N levels down.", "N", min=0)]
Dirs = Annotated[bool, Flag("--dirs", "List directories too.")]
Hidden = Annotated[bool, Flag("--hidden/--no-hidden", "Take names that start with a dot.")]
NoIgnore = Annotated[bool, Flag("--no-ignore", "Read no ignore files.")]
NoIgnoreParent = Annotated[bool, Flag("--no-ignore-parent", "Read no ignore files above the start.")]
IgnoreSources = Annotated[
    list[str] | None, Flag("--ignore-source", "Read only this kind of ignore file.", "NAME")
]
GitRoot = Annotated[bool, Flag("--git-root", "Start at the top of the repository.")]
Tracked = Annotated[bool, Flag("--tracked", "Only files that Git tracks.")]
Changed = Annotated[
    str | None, Flag("--changed", "Only files that differ from REV, or are untracked.", "REV")
]
From = Annotated[str | None, Flag("--from", "Take paths from a list; - is stdin.", "FILE")]
Null = Annotated[bool, Flag("--null -0", "Paths, read or written, end in NUL.")]
NoIndex = Annotated[bool, Flag("--no-index", "Do not use an index.")]

Patterns = Annotated[list[str] | None, Flag("--regexp -e", "A pattern; any of several may match.", "PATTERN")]
PatternFiles = Annotated[
    list[str] | None, Flag("--file -f", "Patterns, one on each line; - is stdin.", "FILE")
]
Fixed = Annotated[bool, Flag("--fixed-strings -F", "Patterns are plain text.")]
IgnoreCase = Annotated[bool, Flag("--ignore-case -i", "Letters match in any case.")]
SmartCase = Annotated[bool, Flag("--smart-case -S", "Like -i, unless a pattern has a capital.")]
Word = Annotated[bool, Flag("--word-regexp -w", "Match whole words.")]
Invert = Annotated[bool, Flag("--invert-match -v", "Select what does not match.")]
MaxCount = Annotated[int | None, Flag("--max-count -m", "At most N lines a file.", "N", min=0)]
After = Annotated[int | None, Flag("--after-context -A", "Add N lines after.", "N", min=0)]
Before = Annotated[int | None, Flag("--before-context -B", "Add N lines before.", "N", min=0)]
Context = Annotated[int, Flag("--context -C", "Add N lines on both sides.", "N", min=0)]
Targets = Annotated[list[str] | None, Flag("--target", "What to search. Repeat it for both.", "content|path")]
Encoding = Annotated[
    list[str] | None,
    Flag("--encoding", "For files with no BOM; the first rule wins.", "[GLOB=]NAME"),
]
Dialect = Annotated[Literal["ripgrep", "ecma"], Flag("--dialect", "The syntax of patterns.")]
Strict = Annotated[str | None, Flag("--strict", "Read as miku-grep does, with these limits.", "BYTES,CHARS")]
Ast = Annotated[bool, Flag("--ast", "The pattern is code, with $NAME and $$$ for any part.")]
Language = Annotated[str | None, Flag("--lang", "The language of an --ast pattern.", "NAME")]

Top = Annotated[int | None, Flag("--top", "Keep the best N.", "N", min=1)]

Format = Annotated[
    Literal["grep", "vimgrep", "files", "count", "tree", "outline", "markdown", "json", "ndjson"],
    Flag("--format", "How to show the results."),
]
FilesOnly = Annotated[bool, Flag("--files-with-matches -l", "The same as --format files.")]
CountOnly = Annotated[bool, Flag("--count -c", "The same as --format count.")]
Budget = Annotated[int | None, Flag("--budget", "Show the best that fits.", "TOKENS")]
Links = Annotated[bool, Flag("--links", "Add permalinks to the Git host.")]
Color = Annotated[Literal["auto", "always", "never"], Flag("--color", "When to use colour.")]
LineNumbers = Annotated[bool, Flag("--line-number/--no-line-number -n/-N", "Show line numbers.")]
MaxColumns = Annotated[
    int | None, Flag("--max-columns", "Cut lines to N characters; 0 never cuts.", "N", min=0)
]
NoMessages = Annotated[bool, Flag("--no-messages", "Do not say what was left out.")]
