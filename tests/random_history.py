"""Seeded Git histories, with merges, renames, deletions, rewrites, binary files and skewed clocks."""

import subprocess

WORDS = [
    "tea",
    "Tea",
    "kettle",
    "boil",
    "pour",
    "cup",
    "茶",
    "{",
    "}",
    "",
    "-- a/x",
    "++ b/y",
    "@@ -1 +1 @@",
    ">",
]
PATHS = [
    f"{folder}{name}"
    for folder in ("", "src/", "src/deep/", "doc/")
    for name in ("a.py", "b c.md", 'é"\t.txt')
]


def git(*arguments, stdin=None):
    return subprocess.run(["git", *arguments], input=stdin, capture_output=True, check=True).stdout.decode()


def _line(rng):
    return " ".join([*rng.choices(WORDS, k=rng.randint(1, 3)), *[str(rng.randrange(40))] * rng.randint(0, 1)])


def _edit(rng, files):
    path, fresh = rng.choice(sorted(files) or PATHS), rng.choice(PATHS)
    action = (
        rng.choice(["edit"] * 5 + ["add", "add", "delete", "rename", "rename", "binary"]) if files else "add"
    )
    if action == "add":
        files[fresh] = [_line(rng) for _ in range(rng.randint(1, 30))]
    elif action == "delete":
        del files[path]
    elif action == "binary":
        files[path] = ["\0", *files[path]]
    else:
        lines = list(files.pop(path))
        for _ in range(rng.randint(0, 2)):
            at = rng.randint(0, len(lines))
            lines[at : at + rng.randint(0, 2)] = [_line(rng) for _ in range(rng.randint(0, 3))]
        files[fresh if action == "rename" else path] = lines


def grow(rng, count, branches=None):
    """Add commits to the repository in the working directory. `branches` is what an earlier call gave."""
    branches = dict(branches or {"main": (None, {})})
    stream = []
    for mark in range(1, count + 1):
        name = rng.choice(["main", "main", "side", "other"])
        parent, files = branches.get(name) or branches["main"]
        files, parents = dict(files), [parent] if parent else []
        merged, theirs = rng.choice(list(branches.values()))
        if merged and parent and merged != parent and rng.random() < 0.3:
            parents.append(merged)
            files |= {path: lines for path, lines in theirs.items() if rng.random() < 0.6}
        for _ in range(rng.randint(0, 3)):
            _edit(rng, files)
        when = 1_700_000_000 + mark // 2 - rng.choice([0, 0, 0, 0, 9])
        message = f"{_line(rng)} {mark}\n\n{_line(rng)}\n"
        stream += [f"commit refs/heads/{name}", f"mark :{mark}", f"committer A <a@example.org> {when} +0100"]
        stream += [_data(message), *map("{} {}".format, ("from", "merge"), parents), "deleteall"]
        for path, lines in files.items():
            quoted = path.replace('"', '\\"').replace("\t", "\\t")
            stream += [f'M 100644 inline "{quoted}"', _data("\n".join(lines) + "\n" * (len(lines) % 5 > 0))]
        branches[name] = f":{mark}", files
    git("fast-import", "--quiet", "--force", stdin="\n".join([*stream, ""]).encode())
    return {name: (tip and git("rev-parse", name).strip(), files) for name, (tip, files) in branches.items()}


def _data(text):
    return f"data {len(text.encode())}\n{text}"
