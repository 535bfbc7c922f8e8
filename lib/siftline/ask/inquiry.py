"""Reads a question, which may be anything from one name to a whole bug report, into weighted terms."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from siftline.ask.lexicon import Floats, terms_of
from siftline.language.glossary import GUESS_WEIGHT, gloss
from siftline.language.words import STOP_WORDS, split_words

_MOST_WORDS = 600
"""Of a longer report, the words that it repeats most or uses first are kept."""
_REPEAT_SATURATION = 2
_TITLE_CHARS = 300
_FILLER_WEIGHT = 0.3
# People use these in any question or report. They are rare in code, so BM25 alone would overrate them.
_FILLER_WORDS = """
actual also anyone appear behavior behaviour believe broken bug but cannot cause correct correctly crash
currently describe didn doesn even expected fine following happen hi however incorrect incorrectly instead isn
issue just like maybe please possible problem properly quite really reproduce see seem some something still
sure than thank them they think unexpected very want way won work wrong e g ll m s t ve
golang java javascript kotlin php python ruby rust typescript
"""
_FILLER = frozenset(terms_of(_FILLER_WORDS.split()))

_NOISE = re.compile(r"(?s)<!--.{0,3000}?-->|\bhttps?://\S+|\x1b\[[0-9;]*m")
_TOKEN = re.compile(r"[A-Za-z_]\w{0,99}+", re.ASCII)
_CODE_TOKEN = re.compile(
    r"(?:(?<=[`.:@$])|(?<=[a-z] )(?=[A-Z]))[A-Za-z_]\w{2,99}+|\b[A-Za-z_]\w{2,99}+(?=[(`]|\.[A-Za-z_]|::)",
    re.ASCII,
)
_NAME = re.compile(r"`?(?:[\w$]+(?:\.|::|#|->|\\))*([\w$]+)[!?]?(?:\(\))?`?", re.ASCII)
_PATH = re.compile(r"(?<![\w-])[\w-]{1,80}+(?:(?:[./\\]|::)[\w-]{1,80}+){1,30}+", re.ASCII)
_TRACE_START = re.compile(r'\s*(?:Traceback \(|File "|at \S+[ (])')
_FRAME = re.compile(r'File "([^"\n]{1,500})", line')
_FAULT = re.compile(
    r"(?i)^(?:add|allow|support|make|fix|remove)\b|\w(?:Error|Exception)\b|n't\b"
    r"|\b(?:not|no|never|cannot|unable|should|instead|when|with|if|fail(?:s|ed|ure)?|crash\w*|wrong\w*"
    r"|incorrect\w*|broken|breaks|bug|regression|unexpected\w*|missing|ignore[sd]|raises|throws)\b"
)
"""A title that asks for a change, or says what goes wrong and under what circumstances."""
_OPEN_QUESTION = re.compile(r"(?i)(?:how|where|what|which)\b")
_ERROR_LINE = re.compile(r"(?m)^[\w.]{0,200}(?:Error|Exception)\b.*")


def _asks_for(title: str, nouns: str, verbs: str) -> bool:
    """Whether a question's object is one of these things, as opposed to something that it only speaks of."""
    # Most questions have none of the words, and are spared the time that the forms take to compile.
    if not re.search(f"{nouns}|{verbs}", title):
        return False
    noun = rf"(?:(?:unit|integration|regression|e2e|user|api) )?(?:{nouns})"
    opening = r"(?:(?:find|show|list|give)(?: me)?|which|what|where(?: is| are|'s)|(?:is|are) there)"
    link = r"(?:for|of|on|about|that|which|where|(?:cover|check|verif|exercis|explain|describ|show)\w*)"
    forms = {
        "the tests for X": rf"^(?:{opening} )?(?:(?:the|a|an|any|all) )?{noun} {link}\b",
        "which test ...": rf"^(?:which|what) {noun} (?!runner|client|framework|suite|builder|generator)",
        "find the X tests": rf"^{opening} (?:[\w.-]+ ){{0,5}}{noun}\W*$",
        "X tests": rf"^(?!how |.*\b(?:in|of|for|with|to|from|and)\b)(?:[\w.-]+ ){{1,4}}{noun}\W*$",
        "where is X tested": rf"^(?:where|how|is|are|do|does)\b.*\b(?:{verbs})\b",
        "what do the docs say": rf"^what do(?:es)? the {noun} say|\b(?:according to|where in) the {noun}\b",
    }
    return re.search("|".join(forms.values()), title) is not None


_KIND_WORDS = {
    "test": (r"test cases?|tests?|specs?", r"tested|(?:we|you|i) test"),
    "document": (
        r"docs?|documentation|readme|change ?log|release notes|guide|tutorial|manual|man page|faq",
        r"documented|explained|(?:we|you) (?:document|explain)",
    ),
    "example": (r"examples?|samples?|demos?|benchmarks?", r"demonstrated|benchmarked"),
}


class Inquiry:
    """For a question in another language than the tree's, `guesses` are words that may stand for it, and
    `absent` are those of its foreign words that no file holds.
    """

    def __init__(self, question: str, guesses: Sequence[str] = (), absent: Collection[str] = ()) -> None:
        question = question.strip().removeprefix("\ufeff").replace("\r\n", "\n")
        text = _NOISE.sub(" ", question)
        self.text = text if any(map(str.isalnum, text)) else question
        self.title = _title_of(self.text)
        self.gist = _gist_of(self.text, self.title)
        bare = _NAME.fullmatch(self.text)
        self.name = bare[1] if bare else None
        """Set if the question is only a name: it is `boil` for `Kettle.boil`."""
        english = gloss(self.title).english
        self.wanted = [kind for kind, words in _KIND_WORDS.items() if _asks_for(english.lower(), *words)]
        """The kinds of file that it asks for. Empty means source."""
        self.paths = {tuple(re.split(r"[./\\]|::", path)) for path in _PATH.findall(question)}
        """What may be paths or modules, each in its parts."""
        self.frames = [tuple(re.split(r"[/\\]", path)[-2:]) for path in _FRAME.findall(question)]
        """The last folder and the name of each file in a Python traceback, the outermost first."""
        identifiers = set(_TOKEN.findall(self.text)) if self.name else _identifiers(self.text)
        self.compound_identifiers = {name for name in identifiers if len(split_words(name)) > 1}
        self.title_identifiers = identifiers if self.name else _identifiers(self.title)

        own = _key_words(self.text)
        self.foreign_words = sorted({word for word in own if not word.isascii()})
        # A translation counts fully only as far as the question's own words are of no use in this tree.
        lost = len(absent) / max(len(self.foreign_words), 1)
        guessed = dict.fromkeys(_key_words(" ".join(guesses)), GUESS_WEIGHT)
        guessed |= dict.fromkeys(_key_words(english), GUESS_WEIGHT + (1 - GUESS_WEIGHT) * lost**2)
        title_words = [word for word in _key_words(self.title) if word not in absent]
        words = _weighted(word for word in own if word not in absent) or _weighted(own)
        views = {
            "words": guessed | words,
            "title": guessed | dict.fromkeys(title_words, 1.0),
            "identifiers": _weighted(_joined(t) for t in _TOKEN.findall(self.text) if t in identifiers),
            "title identifiers": dict.fromkeys(map(_joined, sorted(self.title_identifiers)), 1.0),
            "compounds": dict.fromkeys(_compounds(_key_words(english)), 1.0),
        }
        self.words: dict[int, str] = {}
        """A word of the question for each term."""
        by_term = {name: self._by_term(weights) for name, weights in views.items()}
        self.terms = np.array(list(self.words), np.int64)
        self.weights: dict[str, Floats] = {
            name: np.array([weights.get(term, 0.0) for term in self.words])
            for name, weights in by_term.items()
        }
        """Several views of the question, each with a weight for every one of `terms`."""
        in_order = _key_words(english) if lost > 0.5 else title_words
        position = {term: at for at, term in enumerate(self.words)}
        self.title_order = np.array([position[term] for term in terms_of(in_order)], np.int64)
        """The title's words in order, as positions among `terms`."""
        self.length = min(max(math.log(max(len(words), 1) / 10) / math.log(5), 0), 1)
        """From 0 for a sentence to 1 for a report."""
        tells_of_fault = not self.name and _FAULT.search(english) and not _OPEN_QUESTION.match(english)
        self.fault = 1.0 if tells_of_fault else self.length
        """From 0 if it asks about a subject to 1 if it tells of behaviour that must change."""

    def context(self, smallness: float = 0) -> Floats:
        """How far each of `weights.CONTEXTS` holds."""
        # The weights for small files lean on the English model, which cannot read foreign words.
        smallness = 0 if self.foreign_words else smallness
        return np.array([1, self.length, 1 if self.name else 0, smallness, self.fault])

    def _by_term(self, weights: Mapping[str, float]) -> dict[int, float]:
        found: dict[int, float] = {}
        for term, (word, weight) in zip(terms_of(weights), weights.items(), strict=True):
            self.words.setdefault(term, word)
            share = _FILLER_WEIGHT if term in _FILLER and not self.name else 1
            found[term] = max(found.get(term, 0), weight * share)
        return found


def _title_of(text: str) -> str:
    """The line that says most about a report: its first, or the error at the end of a bare traceback."""
    lines = [line.strip() for line in text.split("\n") if any(map(str.isalnum, line))]
    if _TRACE_START.match(text) and (errors := _ERROR_LINE.findall(text)):
        lines.insert(0, errors[-1])
    # A heading such as "Description" says nothing.
    title: str = next(
        (line for line in lines[:4] if len(split_words(line[:_TITLE_CHARS])) > 2), "".join(lines[:1])
    )
    return title[:_TITLE_CHARS]


def _gist_of(text: str, title: str) -> str:
    """What the judge reads of a question: its title, and the start of what follows."""
    rest = " ".join(text.partition(title)[2][: 4 * _TITLE_CHARS].split()) if title else ""
    return f"{title} {rest}"[:_TITLE_CHARS].strip()


def _key_words(text: str) -> list[str]:
    words = split_words(text)
    return [word for word in words if word not in STOP_WORDS] or words


def _weighted(words: Iterable[str]) -> dict[str, float]:
    counts = Counter(words).most_common(_MOST_WORDS)
    return {word: count * (_REPEAT_SATURATION + 1) / (count + _REPEAT_SATURATION) for word, count in counts}


def _identifiers(text: str) -> set[str]:
    """The tokens that are written as code is: of several words, called, qualified, quoted or capitalised."""
    compound = {token for token in set(_TOKEN.findall(text)) if len(split_words(token)) > 1}
    return compound.union(_CODE_TOKEN.findall(text))


def _joined(token: str) -> str:
    return "".join(split_words(token))


def _compounds(words: list[str]) -> list[str]:
    """The names that neighbouring words would make: "hash code builder" may be `HashCodeBuilder`."""
    pairs = list(pairwise(words))
    triples = [(*first, second[1]) for first, second in pairwise(pairs)]
    return ["".join(parts) for parts in (*pairs, *triples, *(pair[::-1] for pair in pairs))]
