"""Finds the subject in a condition such as "the message is about X" or "has nothing to do with X".

The frame around the subject is known by its parts, not by its wording: words that only point at the text or
its writer, a link such as "about" or "except", and any negations among them. A sentence that denies
something of the text itself needs no known link, since "the message does not ... X" denies X with any verb.
"""

import re
from typing import NamedTuple

_TEXT = (
    r"(?:record|line|text|message|entry|entrie|log|passage|paragraph|sentence|document|doc|note|row|item|ticket"
    r"|e-?mail|mail|comment|review|post|utterance|conversation|chat|topic|subject|one|thing|stuff|content)s?"
)
UNIT = (
    rf"(?:{_TEXT}|(?:intent|request|question|input|query|querie|[ei]nquiry|[ei]nquirie|complaint|feedback"
    r"|result|event|case|response|reply|replie|issue|info|information)s?)"
)
"""What a text may be called."""
WRITER = r"(?:customer|user|writer|author|sender|speaker|client|guest|caller|person|people|they|he|she)s?"
AUXILIARY = r"is|are|was|were|has|have|had|did|does|do|can|could|will"

_ANYTHING = r"(?:any|every|some)thing|whatever|all"
_NEGATION = (
    r"not|never|no|nothing|none|neither|nowhere|little|hardly|without|unless|avoids?|lack(?:s|ing)?"
    r"|exclude|ignore|skip|omit|drop|hide|remove|discard|reject|disregard"
)
_NEGATING_PHRASE = (
    r"\b(?:fails? to|(?:leave|filter|throw|keep|weed) out|get rid of|(?:free|devoid) of|is off|silent"
    r"|(?:false|wrong|untrue) (?:that|to say))\b"
)
_FRAME_WORD = (
    rf"{UNIT}|{WRITER}|{AUXILIARY}|{_ANYTHING}|{_NEGATION}|the|an?|this|these|those|it|its|there|any|every|each"
    r"|some|(?:any|some)(?:one|body)|only|just|else|that|which|what|who|whose|where|am|be|been|having|must|should"
    r"|to|at|in|on|with|of|about|way|whatsoever|even|main|other|and|\w+ly|find|show|list|keep|select|give|get|got"
    r"|me|us|i|we|wants?|needs?|for|makes?|said|written|parts?|here|as|being|would|know|hear|see|matter"
    r"|long|so|if|help|stays|(?:ask|talk|speak|[ei]nquir|writ|complain|say|call|contain|includ)(?:e?s|ed?|ing)?"
)
ABOUT = (
    r"about(?! to\b)|regarding|concern(?:s|ing|ed with)?|relat(?:es?|ed|ing|ion(?:ship)?) (?:to|with)"
    r"|relevant to|to do with|mention(?:s|ing|ed)?(?: of)?|refer(?:s|ring|ences?)?(?: is made)? to|bearing on"
    r"|discuss(?:es|ing|ion of)?|involv(?:es?|ing)|deal(?:s|ing)? with|touch(?:es|ing)? (?:up)?on"
    r"|bring(?:s|ing)? up|pertain(?:s|ing)? to|the (?:topic|subject) of|associated with"
    r"|connect(?:ion|ed) with|(?:talk|speak)(?:s|ing)? of|(?<=says nothing )of|interest(?:ed)? in"
    r"|(?:focus|cent(?:er|r))\w* on|(?:regards?|respect) to"
)
UNRELATED = (
    r"(?:un(?:related|connected|concerned|associated|interested)|irrelevant|off-topic) (?:to|with|for|in)"
)
EXCEPT = (
    r"except(?: for)?|excluding|(?:other|else|rather)(?: \w+)? than"
    r"|apart from|aside from|besides|(?:but|else,) not"
    r"|different (?:\w+ )?(?:from|than)|with the exception of|save for|barring|not (?:counting|including)"
    r"|(?:(?<=thing )|(?<=^all )|(?<=else )|(?<=topic )|(?<=subject ))"
    r"(?:but|bar|save|minus|beyond|outside(?: of)?|instead of)"
)
# These link a frame to its subject only when it is denied: "the user is asking for X" is plain as it is.
_IF_DENIED = r"(?:ask(?:s|ing)? for|(?<=not )request(?:ing)?|cover(?:s|ing)?) "
# These have other senses, and count only after a word for the text: "the client is not connected to X".
_IF_OF_TEXT = (
    r"(?:on|without|with no|(?:connect(?:ed|ion)|linked) to|address(?:es|ing)?) "
    r"|(?<=not )(?=(?:an?|something) )"
)
_LINK = (
    rf"\b(?:(?P<about>{ABOUT}) |(?P<away>{UNRELATED}|{EXCEPT}) |{_IF_DENIED}|(?P<of_text>{_IF_OF_TEXT}))"
    r"(?=\S)"
)
_TAIL = (
    rf"(?:,? (?:please|really|anywhere|at all|in any way|whatsoever|but something else|is (?:said|mentioned)"
    rf"|in (?:it|(?:the|this) {_TEXT})))+$"
)
_STATE = (
    r"\w+(?:ed|able|ible|ive|ful)|found|enough|ready|valid|up|set|sent|known|present|yet|in|on|open|ok|okay"
    r"|work\w*|respond\w*|running|starting|listening|loading|connecting"
)
"""After a bare "not", these make a fault's name, as "not found" is, and not a denied subject."""
_DENIAL = r"(?P<denial>not |never |nowhere )?"
_WHOLE_FRAMES = (
    rf"(?P<rest>.+?) (?:is|are|was|were|does|do|must|should) {_DENIAL}(?:be |being |get )?"
    r"(?:mentioned|discussed|brought up|come up|the (?:main )?(?:topic|subject)|what (?:\w+ ){2,5}about)"
    r"(?: here| at all| anywhere| (?:in|of) (?:it|th\w+ \w+))?",
    rf"(?:is|are) (?P<rest>.+?) {_DENIAL}(?:mentioned|discussed)(?: anywhere| here)?",
    rf"(?:the|its) (?:\w+'s )?(?:main )?(?:topic|subject|concern|theme)(?: of th\w+ \w+)?"
    rf" is {_DENIAL}(?P<rest>.+)",
    rf"(?:{_ANYTHING})(?: (?:that|which))?(?: is)? (?P<denial>not) (?P<rest>.+)",
    rf"(?P<denial>not) (?!(?:{_STATE})\b)(?P<rest>.+)",
    rf"(?:(?:(?:the|this) )?{UNIT} (?:is |are )?|it is |this is )?{_DENIAL}(?P<rest>.+)-related(?: {UNIT})?",
    rf"(?P<denial>non-)(?P<rest>.+) {_TEXT}",
)
_WRITING = (
    r"(?:text|message|sentence|passage|paragraph|utterance|note|record|line|entry|ticket|review|post"
    r"|question|[ei]nquiry|complaint|comment|conversation)s?"
)
"""Unlike "it", a log or an email, these are seldom said to do anything but speak of a subject."""
_THE_TEXT = rf"(?:(?:the|this) {_WRITING}|(?:{_ANYTHING}|(?:all |any |an? )?{_WRITING}) (?:that|which))"
_PREPOSITION = r"(?:about|on|upon|around|to|with|of|into|at|for|over|up|in)"
_ADVERBS = r"(?:(?:\w+ly|even|ever|at all|in any way) )*"
_APART = r"(?:clear|away|free|absent|missing|independent|separate|distinct|removed|far) (?:of|from)"
_DENIED_OF_THE_TEXT = (
    # "The message does not dwell on X", but not "the message was not sent to X", which tells of an event.
    rf"{_THE_TEXT} (?:(?:does|do|must|should) not|never|is not(?= {_ADVERBS}\w+ing ))"
    rf" {_ADVERBS}(?!be |have )\w+ (?:{_PREPOSITION} )*+(?P<rest>.+)",
    # "The message bears no relevance to X."
    rf"{_THE_TEXT} (?:\w+ (?:no|zero)|do(?:es)? not have (?:an?|any))"
    rf" (?:\w+ ){{1,2}}?{_PREPOSITION} (?P<rest>.+)",
    # "The message steers clear of X."
    rf"(?:{_THE_TEXT} \w+|steers|stays|keeps) {_ADVERBS}{_APART} (?P<rest>.+)",
    # "X plays no part in the message."
    rf"(?P<rest>.+?) (?:(?:\w+s|are|do)(?<!was) (?:not|no|never|nowhere|nothing) (?:\w+ ){{0,3}}"
    rf"(?:in|of|with|to)|(?:is|are) {_ADVERBS}(?:{_APART}|{UNRELATED})) (?:the|this) {_WRITING}",
    # "The customer is not phoning us about X."
    rf"(?:the|this) {WRITER} (?:is|are) not {_ADVERBS}\w+ing (?:\w+ ){{0,2}}about (?P<rest>.+)",
    # "Filter out X", and "the message leaves X out".
    rf"(?:{_THE_TEXT} (?:avoids|omits|excludes|ignores|leaves(?=.+ out$)|leaves out)"
    r"|(?:leave|filter) out) (?P<rest>.+?)(?: out)?",
)
_MOST_FRAMES = 3
"""One frame may hold another, as in "all but those about X"."""


class Subject(NamedTuple):
    words: str
    denied: bool


def tidy(condition: str) -> str:
    """The condition with no contractions, closing mark, or request such as "can you show me"."""
    text = re.sub(r"\bcan(?:'t|not)", "can not", " ".join(condition.replace("’", "'").split()))
    text = re.sub(r"(?i)\b(it|that|there|what)'s ", r"\1 is ", text.replace("n't ", " not "))
    text = re.sub(r"(?i)\bi'm ", "I am ", text)
    request = (
        r"(?:show|tell|give|find) (?:me|us)|find|search for|look for|i am looking for"
        rf"|(?:show|list)(?= (?:all|any\w*|every\w*|the|wh\w+|{UNIT})\b)"
    )
    text = re.sub(rf"(?i)^(?:please |(?:can|could) you )*(?:{request}) (?!\W*$)", "", text)
    return text.rstrip(".?!。？！") or text


def negations_in(head: str) -> int | None:
    """How many of a frame's words deny it. None if the words are no frame, since they say something."""
    # Whoever "the tenant" is, in "the tenant is not asking about X" they only stand for the text.
    anyone = rf"(?i)^(?:the|this) (?:[\w']+ ){{1,2}}(?=(?:{AUXILIARY}) (?:not|nothing|no)\b|never)"
    head = re.sub(_NEGATING_PHRASE, "not", re.sub(anyone, "", head).lower())
    words = re.findall(r"\w[\w-]*", head.replace("'s ", " "))
    if not all(re.fullmatch(_FRAME_WORD, word) for word in words):
        return None
    return sum(1 for word in words if re.fullmatch(_NEGATION, word))


def denied_of_the_text(text: str) -> Subject | None:
    """The subject in a tidy condition that denies it with a verb or noun that is no known link."""
    for frame in _DENIED_OF_THE_TEXT:
        if found := re.fullmatch(frame, text, re.I):
            return Subject(_bare(found["rest"]), denied=True)
    return None


def _bare(subject: str) -> str:
    """Without a further link, as in "neither about nor related to X", and without a closing "at all"."""
    return re.sub(rf"(?i)^(?:n?or (?:{ABOUT}) )|{_TAIL}", "", subject)


def subject_in(text: str, depth: int = 1) -> Subject | None:
    """The subject that a tidy condition names or denies, if it does no more than that."""
    for link in re.finditer(_LINK, text, re.I):
        head, rest = text[: link.start()], text[link.end() :]
        if (negations := negations_in(head)) is None:
            break
        if link["of_text"] is not None:
            names_the_text = re.search(rf"(?i)\b(?:{_TEXT}|{_ANYTHING}|it|this)\b", head)
            if not names_the_text or re.search(rf"\b{WRITER}\b", head):
                continue
            negations += negations_in(link["of_text"]) or 0
            # "Notes on X" names a subject, and "log on failed" does not.
            if not negations and not re.search(r"(?i)(?:notes|docs|ones|thing|is) $", head):
                continue
        elif not (link["about"] or link["away"] or negations):
            continue
        denied = (negations % 2 == 1) != bool(link["away"])
        if depth < _MOST_FRAMES and (inner := subject_in(rest, depth + 1)):
            return Subject(inner.words, inner.denied != denied)
        return Subject(_bare(rest), denied)
    for frame in _WHOLE_FRAMES:
        if (found := re.fullmatch(frame, text, re.I)) and not re.match(r"(?i)(?:wh\w+|how) ", found["rest"]):
            return Subject(found["rest"], bool(found["denial"]))
    return None
