"""Cuts a file into the parts that are parsed apart.

Most files are one part. A notebook has one for each cell, and a component's is its script. C is cut between
its definitions, so that a lookup parses only the few kilobytes around the name.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from siftline.language.languages import COMPONENTS, LANGUAGES, dialect_of, is_notebook
from siftline.language.parser import Extent, blanked, rewritten
from siftline.records import Ranges, Record
from siftline.text import Skipped

_C_PART = 2000
_C_UNBALANCED = 16_000
"""Braces in strings and in the branches of a conditional do not pair up, so a part cannot wait for ever."""
_C_BOUNDARY = re.compile(
    r"\n(?:\}|\)(?=;))(?:[^{}\n]*;|[ \t]*/[/*].*)?[ \t\r]*\n|\n#define .*(?<![\\\r])\r?\n(?=#define |\s*\n)"
)
_SCRIPT = (
    r"(?is)<!--.*?(?:-->|\Z)|(<script\b(?:[^>\"']|\"[^\"]*+\"|'[^']*+'){0,500}+>)(.*?)(?:</script\s*>|\Z)"
)
_FRONT_MATTER = r"(?s)\A(\ufeff?\s*---)(.*?)\n---"
# In a template, code stands in braces, in the attributes that Vue binds, and as the name of a component.
_TEMPLATE_CODE = (
    r"(?is:<!--.*?(?:-->|\Z)|<style\b.*?(?:</style>|\Z))|"
    r"\{((?:[^{}]|\{[^{}]*+\})*+)\}|\s(?:[:@#]|v-)[\w:.-]*+=\"([^\"]*+)\"|</?([A-Z][\w.]*+)"
)
# After any other `%%` line, the cell is not Python.
_PYTHON_MAGIC = ("%%time", "%%capture", "%%prun", "%%writefile")
_KERNELS = {"python3": "python", "c++": "cpp", "c#": "csharp", "sh": "bash"}


class Part(NamedTuple):
    language: str
    """Empty if there is no grammar for it."""
    text: str
    code: str
    """What the parser is given: `text`, or that with more of it blanked."""
    first_line: int = 1
    cell: int | None = None
    lines: list[int] | None = None
    """For a cell, the line of the file on which each of its lines is written."""

    def file_line(self, line: int) -> int:
        if self.lines:
            return self.lines[min(line, len(self.lines)) - 1]
        return self.first_line + line - 1

    def span(self, path: str, first: int, last: int, text: str, ranges: Ranges) -> Record:
        """A record for some of its lines."""
        first, last = self.file_line(first), self.file_line(last)
        span = Record(type="span", path=path, line=first, end_line=last, text=text, ranges=ranges)
        return span | {"cell": self.cell} if self.cell else span

    def shown(self, file_text: str) -> str:
        """The text to show for its lines. That of a component has its template blanked, unlike the file's."""
        return self.text if self.text is self.code or self.cell else file_text


def parts(path: str, text: str, word: str = "") -> list[Part] | None:
    """None if the file is in no language that has a grammar. Parts that lack `word` may be left out."""
    if is_notebook(path):
        return _notebook(text)
    if path.lower().endswith(COMPONENTS):
        return [_component(text, path.lower().endswith(".astro"))]
    language = dialect_of(path, text)
    if language == "c":
        return list(_c_parts(text, word))
    return [Part(language, text, text)] if language else None


def parts_to_search(path: str, text: str, word: str) -> list[Part] | None:
    """Like `parts`, but raises `Skipped` for a notebook that cannot be read."""
    if (found := parts(path, text, word)) is None and is_notebook(path):
        raise Skipped("notebook_not_read", "not JSON in notebook format 4, or over 64 Mi characters")
    return found


def _c_parts(text: str, word: str) -> Iterator[Part]:
    start = counted = 0
    line = 1
    while 0 <= (wanted := text.find(word, start)) < len(text):
        end = _c_part_end(text, start)
        while end <= wanted:
            start, end = end, _c_part_end(text, end)
        line += text.count("\n", counted, start)
        piece = text[start:end]
        yield Part("c", piece, piece, line)
        counted, start = start, end


def _c_part_end(text: str, start: int) -> int:
    counted, open_braces, in_comment = start, 0, False
    for boundary in _C_BOUNDARY.finditer(text, start + _C_PART):
        end = boundary.end()
        open_braces += text.count("{", counted, end) - text.count("}", counted, end)
        opening, closing = text.rfind("/*", counted, end), text.rfind("*/", counted, end)
        if opening != closing:
            in_comment = opening > closing
        counted = end
        gives_up = end - start > _C_UNBALANCED and boundary[0].startswith("\n}")
        if not in_comment and (open_braces <= 0 or gives_up):
            return end
    return len(text)


def _component(text: str, has_front_matter: bool) -> Part:
    scripts = [found for found in re.finditer(_SCRIPT, text) if found[1]]
    language = "javascript"
    for found in scripts:
        if typed := re.search(r"lang=[\"']?(tsx|ts|typescript)\b", found[1]):
            language = "tsx" if typed[1] == "tsx" else "typescript"
    if has_front_matter and (front := re.match(_FRONT_MATTER, text)):
        scripts, language = [front, *(each for each in scripts if each.start() > front.end())], "typescript"
    template = _between((found.span(2) for found in scripts), len(text))
    return Part(language, rewritten(text, template, _template_code), rewritten(text, template))


def _template_code(template: str) -> str:
    """A template with all but its code blanked, and with the strings in that code blanked too."""
    code = (found.span(found.lastindex) for found in re.finditer(_TEMPLATE_CODE, template) if found.lastindex)
    shown = rewritten(template, _between(code, len(template)))
    return re.sub(r"'[^'\n]*'|\"[^\"\n]*\"", lambda string: blanked(string[0]), shown)


def _between(extents: Iterable[Extent], length: int) -> list[Extent]:
    edges = [0, *chain.from_iterable(extents), length]
    return list(zip(edges[::2], edges[1::2], strict=True))


def _notebook(text: str) -> list[Part] | None:
    from siftline.language.notebooks import cells

    found = cells(text)
    if found is None:
        return None
    kept = []
    for cell in found:
        language, code = _KERNELS.get(cell.language, cell.language), cell.text
        if not code.strip():
            continue
        if language == "python":
            if code.startswith("%%") and not code.startswith(_PYTHON_MAGIC):
                continue
            # A line for IPython becomes a statement of the same length.
            code = re.sub(r"(?m)^([ \t]*)[%!](?!=)(.*)", lambda line: f"{line[1]}0{blanked(line[2])}", code)
        language = language if language in LANGUAGES else ""
        kept.append(Part(language, cell.text, code, cell.lines[0], cell.number, cell.lines))
    return kept
