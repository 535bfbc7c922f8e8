"""The build step that adds to a wheel these pages, as man pages, and the commands' launchers."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_FONTS = {"strong": "B", "em": "I"}
_ALIASES = {"intentgrep.1": "jevgrep.1"}


def _escape(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq").replace("`", r"\(ga")
    return re.sub(r"[^\0-\x7f]", lambda char: f"\\[u{ord(char[0]):04X}]", text)


def _inline(node: SyntaxTreeNode) -> str:
    if node.type == "code_inline":
        return rf"\fB\%{_escape(node.content)}\fP"
    if node.type in ("softbreak", "hardbreak"):
        return " "
    text = "".join(map(_inline, node.children)) if node.children else _escape(node.content)
    return rf"\f{_FONTS[node.type]}{text}\fP" if node.type in _FONTS else text


def _line(node: SyntaxTreeNode) -> str:
    """The mark before it keeps a leading dot from being read as a request."""
    return r"\&" + _inline(node)


def _table(node: SyntaxTreeNode) -> Iterator[str]:
    """Each row as a tagged paragraph, which fits a terminal whatever its cells hold."""
    (headings, *rows) = [row.children for part in node.children for row in part.children]
    for first, *cells in rows:
        yield from (".TP", _line(first))
        for heading, cell in zip(headings[1:], cells, strict=True):
            if text := _inline(cell):
                yield from (rf"\fI{_inline(heading)}:\fP {text}", ".br") if len(cells) > 1 else (_line(cell),)


def _blocks(nodes: list[SyntaxTreeNode], paragraph: str = ".PP") -> Iterator[str]:
    for node in nodes:
        if node.type == "heading":
            yield (
                f".SH {_escape(node.children[0].content.upper())}"
                if node.tag == "h2"
                else f".SS {_inline(node)}"
            )
        elif node.type in ("fence", "code_block"):
            lines = (r"\&" + _escape(line) for line in node.content.splitlines())
            yield from (paragraph, ".in +4n", ".nf", *lines, ".fi", ".in")
        elif node.type == "table":
            yield from _table(node)
        elif node.type in ("bullet_list", "ordered_list"):
            for number, item in enumerate(node.children, 1):
                yield rf".IP {number}. 4" if node.type == "ordered_list" else r".IP \(bu 2"
                yield from list(_blocks(item.children, ".IP"))[1:]
        else:
            yield from (paragraph, _line(node))


def roff(markdown: str, version: str) -> str:
    """For a page that starts with `# name(section) - what it does`."""
    title, *body = SyntaxTreeNode(MarkdownIt().enable("table").parse(markdown)).children
    name, section, purpose = re.split(r"\((\d)\) - ", title.children[0].content, maxsplit=1)
    head = [f'.TH {name.upper()} {section} "" "siftline {version}"', ".ad l", ".nh", ".SH NAME"]
    return "\n".join([*head, _escape(f"{name} - {purpose}"), *_blocks(body), ""])


class ManPagesAndLaunchers(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = tempfile.TemporaryDirectory()
        for page in Path(self.root, "man").glob("*.[1-8].md"):
            for name in filter(None, (page.stem, _ALIASES.get(page.stem))):
                built = Path(self._folder.name, name)
                built.write_text(roff(page.read_text(encoding="utf-8"), self.metadata.version))
                build_data["shared_data"][str(built)] = f"share/man/man{name[-1]}/{name}"
        # An entry point's launcher may import `re`, which takes as long as starting Python does.
        launcher = Path(self.root, "cmds", "launcher").read_text(encoding="utf-8")
        for name in self.config["launchers"]:
            built = Path(self._folder.name, name)
            built.write_text(launcher.replace("@COMMAND@", name).replace("@MODULE@", name.replace("-", "_")))
            built.chmod(0o755)
            build_data["shared_scripts"][str(built)] = name
