"""Rewords a search for the models: as its bare subject, or as a question of one kind or another."""

import re
from functools import lru_cache

from siftline.judge.local.claims import ABOUT, UNIT

# Patterns are compiled on first use, since a search from the cache needs none of them.
_ASKING = (
    r"[?？]|^\s*(?:who|whom|whose|what|when|where|which|why|how)\b"
    r"|什么|哪|谁|多少|如何|怎|何|誰|どこ|いつ|どの|どれ|か。?\s*$"
)
_ONE_FACT = (
    r"\b(?:who|whom|whose|what|when|where|which|how (?:many|much|long|old|often|far|big|large|fast|soon))\b"
)
_BROAD = (
    r"^(?:is|are|was|were|has|have|did|does|do|can|should|will) |^what(?: is| are|'s) (?:\S+ ){0,5}\S+$"
    r"|^(?:what|which) .*\b(?:about|regarding|concerning|happen\w*|decided|decisions|wrong)\b"
    r"|关于|有关|是否|吗|について|に関し"
)
_TELLING = r"(?:say|said|tell|told|know|known|written|wrote|mention(?:ed)?|discuss(?:ed)?|noted?)"
# "What was said about X?" and its kin only name a subject.
_SUBJECT_FRAMES = (
    rf"what (?:\S+ ){{1,5}}{_TELLING} (?:me |us )?(?:about|on|regarding) (.+)",
    r"(?:(?:is|are) there |find |show (?:me )?)?(?:any|every|some)(?:thing| \w+) (?:about|on|regarding) (.+)",
    r"(?:tell me|what) about (.+)",
    rf"(?:which|what|any) (?:{UNIT}|files?|parts?|sections?) (?:(?:is|are) )?(?:{ABOUT}|describes?) (.+)",
    r"where (?:is|are|was|were) (.+) (?:mentioned|discussed|described|documented|explained)",
)
_SEARCH_FRAME = (
    r"^(?:(?:find|show)(?: me)? )?(?:(?:the |any )?(?:code|lines?|functions?|places?) (?:that|which|where) "
    r"|(?:which|what) (?:code|lines?|functions?) |where (?:do we|does it|does the code) |describes? )"
    r"|^(?:哪些|哪段|哪里的?|什么)(?:代码|函数|地方|行)?在?|^(?:描述|定义|实现|记录|查找)了?|的(?:代码|内容|地方|函数)$"
    r"|(?:している|する)?(?:コード|箇所|部分)(?:は(?:どこ|どれ)(?:ですか)?)?[?？]?$|[?？]$"
)


@lru_cache(maxsize=64)
def is_question(query: str) -> bool:
    return bool(re.search(_ASKING, query, re.I)) and not _framed_subject(query)


@lru_cache(maxsize=64)
def asks_one_fact(question: str) -> bool:
    """Whether a name, a date or the like answers it. Any other question wants all that bears on it."""
    if re.search(_BROAD, question.strip(), re.I):
        return False
    return not question.isascii() or bool(re.search(_ONE_FACT, question, re.I))


def _framed_subject(query: str) -> str | None:
    query = query.strip().rstrip("?.")
    matches = (re.fullmatch(frame, query, re.I) for frame in _SUBJECT_FRAMES)
    return next((found.groups()[-1] for found in matches if found), None)


@lru_cache(maxsize=64)
def subject_of(query: str) -> str:
    """A search query without the words that only say that it is a search."""
    return _framed_subject(query) or re.sub(_SEARCH_FRAME, "", query.strip(), flags=re.I).strip() or query
