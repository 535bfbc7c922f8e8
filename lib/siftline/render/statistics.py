"""The closing counts of `stats`, as ripgrep words them."""

from collections.abc import Mapping


def stats_text(counts: Mapping[str, int], printed: int, seconds: float) -> str:
    """`counts` are the sums of the `searched` records."""
    return (
        f"\n{counts['matches']} matches\n"
        f"{counts['lines']} matched lines\n"
        f"{counts['files_with_hits']} files contained matches\n"
        f"{counts['files']} files searched\n"
        f"{printed} bytes printed\n"
        f"{counts['bytes']} bytes searched\n"
        f"{seconds:.6f} seconds spent searching\n"
        f"{seconds:.6f} seconds total\n"
    )
