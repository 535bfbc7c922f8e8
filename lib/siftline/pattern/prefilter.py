"""A parsed pattern as a byte-level expression for Hyperscan.

The expression matches, within one line of a buffer whose lines all end in LF, wherever the pattern does,
and maybe elsewhere. A `spanning` one matches in any text that holds a match, across lines too.
It works on bytes, since Hyperscan's UTF-8 mode is undefined on invalid text.
"""

from functools import lru_cache

from siftline.pattern import nodes
from siftline.pattern.nodes import (
    ASCII_WORD,
    LAST_CHAR,
    REPLACEMENT_CHAR,
    Anchor,
    Chars,
    Choice,
    Group,
    Look,
    Node,
    Opaque,
    Repeat,
    Sequence,
    Spans,
    ascii_part,
    complement,
    descendants,
    holds,
    intersection,
    merged,
    shortest,
)
from siftline.pattern.pages import pages

_MAX_COUNT = 40
_MAX_SPELLED_OUT = 8
_HIGH_BYTES = (0x80, 0xFF)
_ANYTHING = r"[^\n]*"
_REST_OF_LINE = _ANYTHING + r"\n"
_NOTHING = r"\n\xff\x00\n"
_RARE_ENOUGH = 4
_STARTS = {"start": "^", "crlf_start": r"(?:^|\r)"}
_ENDS = {"end": r"\r?\n", "crlf_end": r"(?:\r[^\n]*)?\n"}
# Whether each kind of anchor is `\b` when a word character comes before it, and when one comes after.
_AS_BOUNDARY = {
    "boundary": (True, True),
    "word_start": (False, True),
    "not_after_word": (False, True),
    "word_end": (True, False),
    "not_before_word": (True, False),
}


class Prefilter:
    def __init__(self, node: Node, *, loose: bool = False, spanning: bool = False) -> None:
        """A `loose` one leaves out counts and ends of lines, for when Hyperscan refuses the tight one."""
        self._spanning = spanning
        self.exact = not spanning
        """Whether, on a line of ASCII with no CR, it matches only where the pattern does."""
        self.exact_beyond_ascii = True
        """Whether, if it is exact, it is so on other lines with no CR too."""
        self._max_count = 1 if loose else _MAX_COUNT
        self._has_end = not loose and not spanning and any(map(_is_end, descendants(node)))
        """An end of line can only be matched by taking its LF, and then every branch must take one."""
        # Each match costs a call into Python, so what may match often is made to match once a line.
        # That takes half a millisecond to compile, which a rare pattern is spared.
        self.once_a_line = self._has_end or not (spanning or _is_rare(node))
        """Whether every match ends where its line does."""
        expression = self._emit(node, True, True)
        if self.once_a_line and not self._has_end:
            expression += _REST_OF_LINE
        self.expression = expression.encode()

    def _loosely(self, expression: str) -> str:
        self.exact = False
        return expression

    def _emit(self, node: Node, head: bool, tail: bool) -> str:
        """`head` and `tail` say that nothing of the pattern comes before, or after, the node."""
        if isinstance(node, Chars):
            return self._char(node, head or tail)
        if isinstance(node, Sequence):
            return self._sequence(node.items, head, tail)
        if isinstance(node, Group):
            self.exact &= not node.atomic
            return self._emit(node.node, head, tail)
        if isinstance(node, Choice):
            return f"(?:{'|'.join(self._emit(item, head, tail) for item in node.items)})"
        if isinstance(node, Repeat):
            return self._repeat(node, head or tail)
        if isinstance(node, Anchor):
            if node.kind in _STARTS and head and not self._spanning:
                return _STARTS[node.kind]
            if node.kind in _ENDS and tail and self._has_end:
                return _ENDS[node.kind]
            return self._loosely("")
        if isinstance(node, Look) or (isinstance(node, Opaque) and node.source == r"\K"):
            return self._loosely("")
        return self._loosely(r"[\x00-\xff]*" if self._spanning else _ANYTHING)

    def _sequence(self, items: tuple[Node, ...], head: bool, tail: bool) -> str:
        if any(isinstance(item, Look) for item in items):
            self.exact = False
            items = tuple(item for item in items if not isinstance(item, Look))
        while head and items and _optional(items[0]):
            items = items[1:]
        while tail and items and _optional(items[-1]):
            items = items[:-1]
        parts = []
        for at, item in enumerate(items):
            if isinstance(item, Anchor) and (sides := _AS_BOUNDARY.get(item.kind)):
                after_word = sides[0] and at > 0 and nodes.at_edge(items[at - 1], -1, _is_word)
                before_word = sides[1] and at + 1 < len(items) and nodes.at_edge(items[at + 1], 0, _is_word)
                self.exact_beyond_ascii = False
                parts.append(r"\b" if after_word or before_word else self._loosely(""))
            else:
                parts.append(self._emit(item, head and not at, tail and at == len(items) - 1))
        if tail and self._has_end and not (items and _ends_itself(items[-1])):
            parts.append(_REST_OF_LINE)
        return "".join(parts)

    def _repeat(self, repeat: Repeat, at_edge: bool) -> str:
        node, least, most, _ = repeat
        if at_edge:
            most = least  # If a longer run is there, so is the shortest.
        if least > self._max_count or (most or 0) > self._max_count:
            least, most = min(least, self._max_count), None
            self.exact = False
            if at_edge:
                most = least
        if most == 0:
            return ""
        is_run = isinstance(node, Chars) and (most is None or at_edge) and not (least and pages(node))
        if isinstance(node, Chars) and is_run and (spans := _any_length(node)):
            body = self._class(spans)
            # Only "any run of anything wide" means the same for bytes as for characters.
            self.exact_beyond_ascii &= (
                not least and not node.unicode and node.spans[-1][0] <= 128 and node.spans[-1][1] == LAST_CHAR
            )
        elif not (body := self._emit(node, False, False)):
            return ""
        return f"(?:{body}){{{least},{'' if most is None else most}}}"

    def _char(self, chars: Chars, at_edge: bool) -> str:
        if spans := _any_length(chars):
            self.exact_beyond_ascii = False
            if starts := pages(chars):
                return f"(?:{'|'.join(map(_escaped, starts))})" + r"[\x80-\xbf]+"
            return self._class(spans) + ("" if at_edge else r"[\x80-\xbf]*")
        narrow = chars.spans if chars.raw else ascii_part(chars.spans)
        options = [self._class(narrow)] if _without_newline(narrow) or (narrow and self._spanning) else []
        if not chars.raw:
            wide = [code for first, last in chars.spans for code in range(max(first, 128), last + 1)]
            options += [_escaped(chr(code).encode(errors="surrogatepass")) for code in wide]
        return options[0] if len(options) == 1 else f"(?:{'|'.join(options) or self._loosely(_NOTHING)})"

    def _class(self, spans: Spans) -> str:
        if not self._spanning:
            return _byte_class(_without_newline(spans))
        # Where CRLF is read as LF, the CR is still in the bytes.
        return rf"(?:\r?{_byte_class(spans)})" if holds(Chars(spans), 10) else _byte_class(spans)


def _escaped(data: bytes) -> str:
    return "".join(f"\\x{byte:02x}" for byte in data)


def _is_end(node: Node) -> bool:
    return isinstance(node, Anchor) and node.kind in _ENDS


def _ends_itself(node: Node) -> bool:
    return isinstance(node, Sequence | Choice | Group) or _is_end(node)


def _optional(node: Node) -> bool:
    return isinstance(node, Repeat) and not node.least


@lru_cache(maxsize=1024)
def _without_newline(spans: Spans) -> Spans:
    return complement(merged((*complement(spans), (10, 10))))


def _any_length(chars: Chars) -> Spans | None:
    """The bytes that a set's characters are made of, if it has too many wide ones to spell them out."""
    if chars.raw:
        return None
    if not chars.unicode:
        wide = [(max(first, 128), last) for first, last in chars.spans if last > 127]
        count = sum(last - first + 1 for first, last in wide)
        if count <= _MAX_SPELLED_OUT and not any(first <= REPLACEMENT_CHAR <= last for first, last in wide):
            return None
    return (*ascii_part(chars.spans), _HIGH_BYTES)


@lru_cache(maxsize=1024)
def _byte_class(spans: Spans) -> str:
    if len(spans) == 1 and spans[0][0] == spans[0][1]:
        return f"\\x{spans[0][0]:02x}"
    return "[" + "".join(f"\\x{first:02x}-\\x{last:02x}" for first, last in spans) + "]"


def _is_word(chars: Chars) -> bool:
    return not chars.unicode and bool(chars.spans) and intersection(chars, ASCII_WORD) == chars


def _is_rare(node: Node) -> bool:
    """A rough guide: whether the pattern has a few different letters at least, with nothing open-ended."""
    letters = set()
    for part in descendants(node):
        if isinstance(part, Repeat):
            return False
        if isinstance(part, Chars) and not part.unicode and sum(b - a + 1 for a, b in part.spans) <= 3:
            letters.add(part)
    return min(len(letters), shortest(node)) >= _RARE_ENOUGH
