"""Small random trees, and random rules about their names."""

from pathlib import Path

NAMES = ["a", "b", "ab", "a.py", "b.txt", ".h", ".h.py", "1a", "a b", "d]x", "é", "a-b", "[a]", "#a", "!a"]
NAMES += ["a\\", "A", "B.PY", "a\nb"]
_PIECES = r"""
    a b ab a.py .h .* é A * * ** ? ?? *.py *.* a* *b *a*b* [ab] [a-b]* [[:digit:]]* [z-a] []d]* [a-]* [a a\ a}
    a\\ \#a \!a \[a] ?** a**b {a,b} *.{py,txt} a{,b} [[:upper:]] [[:nope:]] a?b [\]d]* [[]a] *.p[a-z] [0-z]?
"""
PIECES = [*_PIECES.split(), "a b", "a ", "a\\ b"]
NEGATED_SETS = ["[!a]", "[^a]*"]


def random_rule(rng, pieces=PIECES + NEGATED_SETS):
    rule = "/".join(rng.choices(pieces, k=rng.choice([1, 1, 1, 2, 2, 3, 5])))
    return "!" * (rng.random() < 0.3) + "/" * (rng.random() < 0.2) + rule + "/" * (rng.random() < 0.2)


def grow(rng, folder, depth):
    for name in rng.sample(NAMES, 5):
        if depth and rng.random() < 0.45:
            (folder / name).mkdir()
            grow(rng, folder / name, depth - 1)
        else:
            (folder / name).touch()


def folders_here():
    return [Path(), *sorted(path for path in Path().rglob("*") if path.is_dir())]
