"""Rewords a search for the models: as its bare subject, or as a question of one kind or another."""

import re
from functools import lru_cache

from siftline.judge.local.frames import ABOUT, UNIT, subject_in, tidy

# Patterns are compiled on first use, since a search from the cache needs none of them.
_ASKING = (
    r"[?？]|^\s*(?:(?:in|on|at|to|by|for|from|with) (?=wh(?:ich|at|om)))?"
    r"(?:who|whom|whose|what|when|where|which|why|how)\b"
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
    r"(?:(?:is|are) there )?(?:any|every|some)(?:thing| \w+) (?:about|on|regarding) (.+)",
    r"what about (.+)",
    rf"(?:which|what|any) (?:{UNIT}|files?|parts?|sections?) (?:(?:is|are) )?(?:{ABOUT}|describes?) (.+)",
    r"where (?:(?:is|are|was|were) )?(.+?)(?: is| are)? "
    r"(?:mentioned|discussed|described|documented|explained)",
)
_CODE = r"(?:(?:parts? of the )?code|lines?|functions?|methods?|places?)"
_SEARCH_FRAME = (
    r"^(?:please |(?:can|could) you )*(?:(?:find|show)(?: me)? )?"
    rf"(?:(?:the |any )?{_CODE} (?:that|which|where) |(?:which|what) {_CODE} |describes? "
    r"|where (?:in (?:the )?code )?(?:do we|we|does it|does the code) )"
    r"|^(?:哪些|哪段|哪里的?|什么)(?:代码|函数|地方|行)?在?|^(?:描述|定义|实现|记录|查找)了?|的(?:代码|内容|地方|函数)$"
    r"|(?:している|する)?(?:コード|箇所|部分)(?:は(?:どこ|どれ)(?:ですか)?)?[?？]?$|[?？]$"
)


@lru_cache(maxsize=64)
def is_question(query: str) -> bool:
    return any(re.search(_ASKING, text, re.I) for text in (query, tidy(query))) and not _framed_subject(query)


@lru_cache(maxsize=64)
def asks_one_fact(question: str) -> bool:
    """Whether a name, a date or the like answers it. Any other question wants all that bears on it."""
    if re.search(_BROAD, question.strip(), re.I):
        return False
    return not question.isascii() or bool(re.search(_ONE_FACT, question, re.I))


def _framed_subject(query: str) -> str | None:
    query = tidy(query)
    for frame in _SUBJECT_FRAMES:
        if found := re.fullmatch(frame, query, re.I):
            return found.groups()[-1]
    subject = subject_in(query)
    return subject.words if subject and not subject.denied else None


@lru_cache(maxsize=64)
def subject_of(query: str) -> str:
    """A search query without the words that only say that it is a search."""
    return _framed_subject(query) or re.sub(_SEARCH_FRAME, "", query.strip(), flags=re.I).strip() or query
