"""Rewords a query for the models: a search as its subject, and a filter's condition as a plain statement.

An entailment model reads "the record describes a crash" as a claim about a record, answers no question, and
takes "is not about X" for a denial that the text must make. So the frame is dropped and a denial set aside.
"""

import re
from functools import lru_cache
from typing import NamedTuple

# Patterns are compiled on first use, since a search from the cache needs none of them.
_UNIT = (
    r"(?:record|line|text|message|entry|log(?: line| entry)?|passage|paragraph|sentence|document|note|row"
    r"|item|ticket|e-?mail|comment|review|post|intent|request|question|content|input)s?"
)
_SUBJECT = rf"(?:(?:(?:the|this|an?|any|each) )?{_UNIT}(?: that| which)?|this|it|anything|something)"
_ADVERB = r"(?:(?:explicitly|clearly|directly|specifically|mainly|actually) )?"
_DENIAL = r"(?P<denial>not |never )?"
_ASKS = r"(?:(?:to )?(?:ask|talk|[ei]nquir)(?:e?s|e|ing)? (?:something )?)?"
_ABOUT = (
    rf"{_ASKS}(?:about|(?P<un>un)?related to|relates? to|regarding|concern(?:s|ing)?|mention(?:s|ing)?"
    r"|refer(?:s|ring)? to|discuss(?:es|ing)?)"
)
_TELLS = r"(?:describ(?:es?|ing)|report(?:s|ing)?|records?|shows?|indicates?|says?|states?|contains?)"
_FRAME = (
    rf"(?:(?:is|are|does|do) )?(?:{_SUBJECT} |(?!(?:report|record|state|show)s? ))"
    rf"(?:(?:is|are|does|do) )?{_ADVERB}{_DENIAL}{_ADVERB}"
    rf"(?:(?P<about>{_ABOUT})|{_TELLS}(?P<clause> that)?) "
    r"(?!(?:is|are|was|were|has|have|had|do|did|can|will|must|of|up) )(?P<rest>.+)"
)
_AIM = rf"(?:is )?{_SUBJECT} (?:is )?(?:asking )?to (?P<rest>.+)"
_QUESTION = (
    r"(?P<verb>is|are|was|were|has|have|did|does|do|can|will) "
    r"(?P<subject>(?:the|an?|any|this|their) \S+|\S+) (?P<rest>.+)"
)
_CHINESE = (
    r"(?:[这该本此][条一段个]?)?(?:记录|消息|文本|日志|内容|行)中?(?P<denial>没有|不|未)?(?:明确地?|清楚地?)?"
    r"(?:描述|提到|提及|说明|表明|显示|涉及|包含)了?(?P<rest>.+)"
)
_JAPANESE = (
    r"(?:この)?(?:記録|レコード|メッセージ|テキスト|ログ|行|文)に?は、?(?P<rest>.+?)(?:を|について|が)(?:明確に|明示的に)?"
    r"(?:述べ|記述し|説明し|示し|言及し|書かれ)て(?:いる|(?P<denial>いない))"
)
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
    rf"(?:which|what|any) (?:{_UNIT}|files?|parts?|sections?) (?:(?:is|are) )?(?:{_ABOUT}|describes?) (.+)",
    r"where (?:is|are|was|were) (.+) (?:mentioned|discussed|described|documented|explained)",
)
_SEARCH_FRAME = (
    r"^(?:(?:find|show)(?: me)? )?(?:(?:the |any )?(?:code|lines?|functions?|places?) (?:that|which|where) "
    r"|(?:which|what) (?:code|lines?|functions?) |where (?:do we|does it|does the code) |describes? )"
    r"|^(?:哪些|哪段|哪里的?|什么)(?:代码|函数|地方|行)?在?|^(?:描述|定义|实现|记录|查找)了?|的(?:代码|内容|地方|函数)$"
    r"|(?:している|する)?(?:コード|箇所|部分)(?:は(?:どこ|どれ)(?:ですか)?)?[?？]?$|[?？]$"
)


class Claim(NamedTuple):
    statement: str
    """What the text must entail."""
    topic: str
    """What the text must be close to in meaning."""
    topical: bool = False
    """Touching on the topic is enough."""
    denied: bool = False
    """The condition holds where the statement does not."""


def claim_of(condition: str) -> Claim:
    text = " ".join(condition.replace("’", "'").replace("n't ", " not ").split()).rstrip(".?!。？！")
    if found := re.fullmatch(_CHINESE, text) or re.fullmatch(_JAPANESE, text):
        return Claim(found["rest"] + "。", found["rest"], denied=bool(found["denial"]))
    if found := re.fullmatch(_FRAME, text, re.I):
        rest, denied = found["rest"], bool(found["denial"]) != bool(found["un"])
        if found["about"]:
            return Claim(f"This is about {rest}.", rest, True, denied)
        return Claim(_sentence(rest if found["clause"] else f"there is {rest}"), rest, False, denied)
    if found := re.fullmatch(_AIM, text, re.I):
        return Claim(f"Someone wants to {found['rest']}.", found["rest"], True)
    if found := re.fullmatch(_QUESTION, text, re.I):
        text = _sentence(f"{found['subject']} {found['verb'].lower()} {found['rest']}")
        return Claim(text, text)
    return Claim(condition.strip(), condition.strip())


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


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
