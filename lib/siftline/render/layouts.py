"""How the parts of an answer with a budget are written in each format."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from siftline.language.languages import language_of
from siftline.render.excerpts import Excerpt
from siftline.render.markdown import code, fence, link
from siftline.text import printable


class Layout(NamedTuple):
    full: Callable[[Excerpt], Iterator[str]]
    brief: Callable[[Excerpt], Iterator[str]]
    path: Callable[[str], str]
    """What starts the line with a file's count."""
    last: Callable[[str], str]
    nothing: str = ""

    def answer(self, lines: list[str], left_out: list[str], notice: str) -> str:
        if not lines and not left_out and self.nothing and not notice.startswith("incomplete"):
            lines = [self.nothing]
        last = last_line(left_out, notice)
        return "".join(line + "\n" for line in lines + ([self.last(last)] if last else []))


def last_line(left_out: list[str], notice: str) -> str:
    return "; ".join(filter(None, ("budget: " + ", ".join(left_out) if left_out else "", notice)))


def many(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def _grep(excerpt: Excerpt) -> Iterator[str]:
    if not excerpt.lines:
        yield excerpt.path
    for number, text in enumerate(excerpt.lines, excerpt.first):
        yield (":" if number in excerpt.own else "-").join((excerpt.path, str(number), text))
    if excerpt.url:
        yield "  " + printable(excerpt.url)


def _location(excerpt: Excerpt) -> str:
    lines = f":{excerpt.first}" if excerpt.lines else ""
    location = code(excerpt.path + lines + (f"-{excerpt.last}" if len(excerpt.lines) > 1 else ""))
    location = link(location, excerpt.url)
    more = ", …" if len(excerpt.symbols) > 3 else ""
    return f"{location} in {code(', '.join(excerpt.symbols[:3]) + more)}" if excerpt.symbols else location


def _markdown_brief(excerpt: Excerpt) -> Iterator[str]:
    yield " ".join(["-", _location(excerpt), *(code(text.strip()) for text in excerpt.lines if text.strip())])


def _markdown_full(excerpt: Excerpt) -> Iterator[str]:
    if len(excerpt.lines) < 2:
        yield from _markdown_brief(excerpt)
        return
    yield f"### {_location(excerpt)}"
    yield fence("\n".join(excerpt.lines), language_of(excerpt.path) or "").rstrip("\n")


LAYOUTS = {
    "grep": Layout(_grep, _grep, printable, lambda last: f"[{printable(last)}]"),
    "markdown": Layout(
        _markdown_full,
        _markdown_brief,
        lambda path: f"- {code(path)}",
        lambda last: f"> {code(last)}",
        "No hits.",
    ),
}
