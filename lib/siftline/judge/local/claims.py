"""Rewords a condition as a plain statement that an entailment model can test.

Such a model reads "the record describes a crash" as a claim about a record, answers no question, and takes
"has nothing to do with X" for a denial that the text itself must make. So the frame is dropped, and a denied
subject is judged as the subject and then inverted.
"""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from siftline.judge.local.frames import (
    ABOUT,
    AUXILIARY,
    EXCEPT,
    UNIT,
    UNRELATED,
    WRITER,
    Subject,
    denied_of_the_text,
    negations_in,
    subject_in,
    tidy,
)

_TELLS = (
    r"\b(?:describ(?:es?|ing)|report(?:s|ing)?|records?|show(?:s|ing)?|indicat(?:es?|ing)|say(?:s|ing)?|states?"
    r"|contain(?:s|ing)?)(?P<clause> that)? (?!(?:is|are|was|were|has|have|had|do|did|can|will|must|of|up) )"
    r"(?!no \w+ (?:of|to) )"
)
_WHERE = (
    rf"(?:(?:all|any|the) )*(?:{UNIT} ){{1,2}}"
    r"(?:where|in which|when) (?P<rest>.+)"
)
_AIM = rf"(?:is )?(?:(?:the|this) {UNIT}|this|it) (?:is )?(?:asking )?to (?P<rest>.+)"
_ANY = r"(?:(?:is|are|was|were) there|(?:has|have) there been)(?: any| all)? (?P<rest>.+)"
_QUESTION = rf"(?:(?:when|where|why|how(?: often)?) )?(?P<verb>{AUXILIARY}) (?P<rest>.+ .+)"
_OF_THE_TEXT = (
    rf"\s*(?:(?:is|does) (?:(?:the|this) (?:{UNIT}|{WRITER})|this|it)\b|(?:the|this) {UNIT} (?:{ABOUT}|is) )"
)
_WHO = r"(?:(?P<who>who)|which(?P<noun> \w+)|what) (?!(?:did|does|do) )(?P<rest>.+)"
_PAST = (
    r"\w\w+[^e\W]ed|ran|went|broke|lost|got|took|came|fell|hung|froze|sent|left|made|gave|began|became|shut"
    r"|found|kept|wrote|threw|woke|died|stole|paid|said|thrown|taken|written|broken|stolen|given"
)
_FINITE = rf"{AUXILIARY}|cannot|wants?|asks|needs|fails|{_PAST}"
_BEFORE_NOUN = r"the|an?|any|all|some|of|for|with|on|in|or|and"
_NO_CLAUSE = r"that|which|where|when|how|what|why|who|whether|if|after|before|about"

_CHINESE_UNIT = r"(?:[这该本此][条一段个]?)?(?:记录|消息|文本|日志|内容|行)?中?"
_JAPANESE_UNIT = r"(?:(?:この)?(?:記録|レコード|メッセージ|テキスト|ログ|行|文)に?は、?)"
_CHINESE_TAIL = r"(?:的(?:记录|消息|内容|行|任何\w*|所有\w*))?"
_CJK_FRAMES = (
    rf"(?=[这该本此行不未]|记录|消息|文本|日志|内容|没有){_CHINESE_UNIT}(?P<denial>没有|不是?|未)?(?:明确地?|清楚地?)?"
    rf"(?:描述|提到|提及|说明|表明|显示|涉及|包含|关于)了?(?P<rest>.+?)的?{_CHINESE_TAIL}",
    rf"{_CHINESE_UNIT}[与和跟](?P<rest>.+?)(?P<denial>无关|没有?关系|不相关){_CHINESE_TAIL}",
    rf"除了?(?P<rest>.+?)(?P<denial>以外|之外){_CHINESE_TAIL}",
    rf"{_JAPANESE_UNIT}(?P<rest>.+?)(?:を|について|が)(?:明確に|明示的に)?"
    r"(?:述べ|記述し|説明し|示し|言及し|書かれ)て(?:いる|(?P<denial>いない))",
    rf"{_JAPANESE_UNIT}?(?P<rest>.+?)(?P<denial>[とに]は?(?:関係[がの]?(?:ない|ありません)|無関係)|以外"
    r"|(?:について|に関する)(?:の?(?:もの|話))?ではない)(?:[のな]?(?:もの|すべて|行|記録|メッセージ)|です|だ)?",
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
    is_test: bool = False
    """It is worded as a test of each text, where a bare subject or a question asks for evidence."""


class Part(NamedTuple):
    condition: str
    denied: bool = False


@lru_cache(maxsize=64)
def claim_of(condition: str) -> Claim:
    where = re.fullmatch(_WHERE, tidy(condition), re.I)
    if found := where or re.fullmatch(_ANY, tidy(condition), re.I):
        condition = found["rest"]
    claim = _claim_of(condition)
    return claim._replace(is_test=True) if where or re.match(_OF_THE_TEXT, condition, re.I) else claim


def _claim_of(condition: str) -> Claim:
    text = tidy(condition)
    if not text.isascii():
        for frame in _CJK_FRAMES:
            if found := re.fullmatch(frame, text):
                denied = bool(found["denial"])
                return Claim(found["rest"] + "。", found["rest"], denied=denied, is_test=True)
    if found := re.fullmatch(_AIM, text, re.I):
        aim = Claim(f"Someone wants to {found['rest']}.", found["rest"], topical=True, is_test=True)
        return _about(subject_in(text)) or aim
    if claim := _about(subject_in(text)) or _told(text) or _about(denied_of_the_text(text)):
        return claim
    if words := _answer_to(text):
        return Claim(sentence(words), sentence(words))
    # A condition that lost only its closing mark stays as it was written.
    words = condition.strip() if len(text.split()) >= len(condition.split()) else text
    is_sentence = bool(re.fullmatch(r"(?!Wh|How )[A-Z]\S* \S+ .+\.", words))
    return Claim(words, words, is_test=is_sentence or _is_clause(text))


@lru_cache(maxsize=64)
def parts_of(condition: str) -> tuple[Part, ...]:
    """What a text must meet and must not: "errors other than timeouts" has a part of each kind."""
    if (claim := claim_of(condition)).denied:
        return (Part(claim.statement, denied=True),)
    unrelated = rf"{UNRELATED}|(?:not|nothing) (?:{ABOUT})"
    between = rf"{EXCEPT}|(?:(?:that|which) (?:is|are|has|have|do|does) )?(?:{unrelated})"
    found = re.fullmatch(rf"(?P<wanted>.+?),? (?:but )?(?:{between}) (?P<unwanted>.+)", tidy(condition), re.I)
    if not found or re.search(rf"\b(?:{AUXILIARY})$", found["wanted"], re.I):
        return (Part(condition),)
    return Part(found["wanted"]), Part(f"This is about {claim_of(found['unwanted']).topic}.", denied=True)


def _about(subject: Subject | None) -> Claim | None:
    if subject:
        return Claim(f"This is about {subject.words}.", subject.words, True, subject.denied, is_test=True)
    return None


def _told(text: str) -> Claim | None:
    """A condition such as "the record describes a crash"."""
    for verb in re.finditer(_TELLS, text, re.I):
        head, rest = text[: verb.start()], text[verb.end() :]
        if (negations := negations_in(head)) is None:
            break
        # In "The record describes X" and "Reports arrive late", the first such word is a noun.
        is_noun = re.fullmatch(r"(?i)(?:record|report|state|show)s? ", verb[0]) and not re.search(
            rf"(?i)\b(?:{UNIT}|it|\w+ly|not|that|which) $", head
        )
        if not is_noun and not re.search(rf"(?i)\b{WRITER}\b", head):
            statement = rest if verb["clause"] or _is_clause(rest) else f"there is {rest}"
            return Claim(sentence(statement), rest, False, negations % 2 == 1, is_test=True)
    return None


def _answer_to(text: str) -> str | None:
    """The words of "yes" to a question: "Was a file lost?" gives "a file was lost"."""
    if found := re.fullmatch(_QUESTION, text, re.I):
        verb, words = found["verb"].lower(), found["rest"].split()
        if verb in ("did", "does", "do"):
            return found["rest"]
        # The verb goes before a participle, or else before the last word.
        predicate = rf"{_PAST}|\w+ing|not|be|been|too"
        starts = [
            at
            for at in range(1, len(words))
            if re.fullmatch(predicate, words[at]) and not re.fullmatch(_BEFORE_NOUN, words[at - 1], re.I)
        ]
        at = starts[0] if starts else len(words) - 1
        return " ".join([*words[:at], verb, *words[at:]])
    if found := re.fullmatch(_WHO, text, re.I):
        subject = "someone" if found["who"] else f"some{found['noun'] or 'thing'}"
        return f"{subject} {found['rest']}"
    return None


def _is_clause(text: str) -> bool:
    """Whether the words state something ("a job failed"), and do not just name it ("a failed job")."""
    words = text.lower().split()
    for before, word in pairwise(words):
        if re.fullmatch(_NO_CLAUSE, before):
            return False
        if re.fullmatch(_FINITE, word) and not re.fullmatch(_BEFORE_NOUN, before):
            return True
    return False


def sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:].rstrip('.')}."
