"""A small tree, and the things that happen to one."""

import os
from pathlib import Path

from siftline.index.build import refresh

WORDS = ["alpha", "bravo", "KETTLE", "kettle", "日本語です", "zulu_9"]


def content(rng):
    body = "".join(" ".join(rng.sample(WORDS, rng.randint(0, 2))) + "\n" for _ in range(rng.randint(0, 4)))
    odd = [b"\0", b"\xff", b"x" * 300, b"\r", b"filler\n" * 9000, b"fil\rler\r\n" * 9000]
    if rng.random() < 0.1:
        return body.encode(rng.choice(["utf-16", "utf-8-sig"]))
    return (rng.choice(odd) if rng.random() < 0.3 else b"") + body.encode()


def change(rng, may_build=True):
    """Do one of the things that happen to a tree."""
    paths = sorted(path for path in Path().rglob("*") if ".git" not in path.parts)
    files = [path for path in paths if path.is_file() and not path.is_symlink()]
    dirs = [path for path in paths if path.is_dir()]
    folder = rng.choice([Path(), *dirs])
    new = folder / f"f{rng.randrange(10**6)}.{rng.choice(['txt', 'log'])}"
    file = rng.choice(files)
    action = rng.choice(
        ["edit", "disguise", "add", "mkdir", "delete", "rename", "swap", "ignore", "link", "refresh"]
    )
    if action == "edit":
        file.write_bytes(content(rng))
    elif action == "disguise":
        before = file.stat()
        file.write_bytes(file.read_bytes().replace(b"alpha", b"bravo").replace(b"kettle", b"zulu_9"))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    elif action == "add":
        new.write_bytes(content(rng))
    elif action == "mkdir":
        new.mkdir()
        (new / "a.txt").write_bytes(content(rng))
    elif action == "delete" and len(files) > 5:
        file.unlink()
    elif action == "rename":
        file.rename(new)
    elif action == "swap":
        for name in "pq":  # A checkout removes a folder that an ignore rule kept out of the commit.
            os.makedirs(name, exist_ok=True)
        for old, name in (("p", "swap"), ("q", "p"), ("swap", "q")):
            os.rename(old, name)
    elif action == "ignore":
        rules = rng.sample(["*.log", "!*.log", "q/", "a.txt", "/p/r", "f1*"], 2)
        (folder / rng.choice([".gitignore", ".ignore"])).write_text("\n".join(rules))
    elif action == "link":
        new.symlink_to("a.txt")
    elif action == "refresh" and may_build:
        refresh(".")


def plant(tree, rng):
    tree(
        {
            f"{folder}{name}": content(rng)
            for folder in ("", "p/", "q/", "p/r/")
            for name in ("a.txt", "b.log", "r-c")
        }
    )
    refresh(".")
