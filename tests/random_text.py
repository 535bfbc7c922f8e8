"""Random texts and patterns over so few letters that they often match."""

LETTERS = "aaabbbcckksSK_ 1.éÉßſ\u212aσςΣあ語😀"
CLASSES = [
    ".",
    r"\w",
    r"\W",
    r"\d",
    r"\s",
    r"\S",
    "[ab]",
    "[^a]",
    "[a-c]",
    "[^a-c ]",
    "[éあ]",
    r"[\w.]",
    r"[^\W\d]",
]
REPEATS = ["*", "+", "?", "{2}", "{1,3}", "{2,}", "*?", "+?", "{0,2}"]


def word(rng, longest=6):
    return "".join(rng.choices(LETTERS, k=rng.randint(1, longest)))


def line(rng, words):
    return "".join(
        rng.choice(words) if rng.random() < 0.7 else word(rng, 2) for _ in range(rng.randint(0, 4))
    )


def text(rng, words, lines=12):
    """Bytes with mixed line endings, and now and then an invalid one."""
    pieces = []
    for _ in range(rng.randint(0, lines)):
        pieces += (
            line(rng, words).encode(),
            rng.choices([b"\n", b"\r\n", b"\r", b"\xff", b""], [30, 4, 1, 1, 1])[0],
        )
    return b"".join(pieces)


def pattern(rng, words, depth=0, extended=True):
    """Syntax that ripgrep, ECMAScript and Python share; `extended` adds look-around and back-references."""
    items = []
    for _ in range(rng.randint(1, 3)):
        roll = rng.random()
        if roll < 0.45:
            item = rng.choice(words).replace(".", r"\.")
        elif roll < 0.7:
            item = rng.choice(CLASSES)
        elif roll < 0.82 or depth > 1:
            items.append(rng.choice(["^", "$", r"\b", r"\b", r"\B"]))
            continue
        elif roll < 0.95 or not extended:
            item = (
                f"(?:{'|'.join(pattern(rng, words, depth + 1, extended) for _ in range(rng.randint(1, 3)))})"
            )
        else:
            items.append(f"(?{rng.choice(['=', '!', '<=', '<!'])}{pattern(rng, words, depth + 1, extended)})")
            continue
        items.append(item + (rng.choice(REPEATS) if rng.random() < 0.3 else ""))
    if extended and not depth and rng.random() < 0.05:
        return rf"({''.join(items)})\1"
    return "".join(items)
