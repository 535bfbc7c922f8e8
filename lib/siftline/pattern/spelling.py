"""A parsed pattern as the text that the confirming engine compiles."""

from itertools import pairwise

from siftline.pattern.nodes import (
    ASCII_WORD,
    Anchor,
    Chars,
    Choice,
    Group,
    Look,
    Node,
    Opaque,
    Repeat,
    Sequence,
    set_source,
)

_ANCHORS = {
    "start": r"\A",
    "end": r"\Z",
    "line_start": r"(?<![^\n])",
    "line_end": r"(?![^\n])",
    "crlf_start": r"(?:(?<![^\n])|(?<=\r)(?!\n))",
    "crlf_end": r"(?:(?![^\r])|(?<!\r)(?=\n))",
    "boundary": "(?:(?<!W)(?=W)|(?<=W)(?!W))",
    "not_boundary": "(?:(?<!W)(?!W)|(?<=W)(?=W))",
    "word_start": "(?<!W)(?=W)",
    "word_end": "(?<=W)(?!W)",
    "not_after_word": "(?<!W)",
    "not_before_word": "(?!W)",
}
_FEW_BRANCHES = 8
_MAX_SHARED = 20


def source(node: Node) -> str:
    if isinstance(node, Chars):
        return set_source(node)
    if isinstance(node, Sequence):
        return "".join(map(source, node.items))
    if isinstance(node, Choice):
        return _choice(node.items)
    if isinstance(node, Anchor):
        if node == ("boundary", False):
            return r"\b"
        return anchor_source(node.kind, set_source(ASCII_WORD) if node.ascii else r"\w")
    if isinstance(node, Opaque):
        return node.source
    if isinstance(node, Repeat):
        most = "" if node.most is None else node.most
        return f"(?:{source(node.node)}){{{node.least},{most}}}{'?' if node.lazy else ''}"
    if isinstance(node, Group):
        opener = ">" if node.atomic else ":" if node.number is None else f"P<g{node.number}>"
        return f"(?{opener}{source(node.node)})"
    if isinstance(node, Look):
        return f"(?{node.opener}{source(node.node)})"
    reference = f"(?{'i-f' if node.ignore_case else ''}:\\g<g{node.number}>)"
    return f"(?(g{node.number}){reference}|)" if node.unset_is_empty else reference


def anchor_source(kind: str, word: str) -> str:
    """An anchor, given the spelling of one word character."""
    return _ANCHORS[kind].replace("W", word)


def _choice(branches: tuple[Node, ...], shared: int = 0) -> str:
    """Many branches are nested by their first characters, or each would be tried at every position."""
    if not branches:
        return "(?!)"
    rests: dict[Chars, list[Node]] = {}
    if len(branches) > _FEW_BRANCHES and shared < _MAX_SHARED:
        for branch in branches:
            if not (isinstance(branch, Sequence) and branch.items and isinstance(branch.items[0], Chars)):
                rests.clear()
                break
            rests.setdefault(branch.items[0], []).append(Sequence(branch.items[1:]))
    # Branches may change places only if no character can start two of them.
    spans = sorted(span for chars in rests for span in chars.spans)
    overlap = any(before[1] >= after[0] for before, after in pairwise(spans))
    if not rests or overlap or any(chars.unicode for chars in rests):
        return f"(?:{'|'.join(map(source, branches))})"
    return (
        f"(?:{'|'.join(set_source(head) + _choice(tuple(rest), shared + 1) for head, rest in rests.items())})"
    )
