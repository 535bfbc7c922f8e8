import os
import random
import subprocess
from pathlib import Path

import pytest

from programs import needs_ripgrep
from random_trees import folders_here, grow, random_rule
from siftline.errors import SiftlineError
from siftline.walk import Scope, walk
from siftline.walk.filters import PathFilter


def walked(*paths, **scope):
    return [record["path"] for record in walk(paths, Scope(**scope)) if record["type"] == "file"]


def kept_by_git(directory="."):
    listed = subprocess.check_output(["git", "ls-files", "-coz", "--exclude-standard", directory])
    return sorted(os.fsdecode(listed).split("\0")[:-1])


@pytest.mark.parametrize("seed", range(12))
def test_random_trees_with_nested_rules(tree, seed):
    rng = random.Random(seed)
    grow(rng, tree({}), 4)
    folders = folders_here()
    subprocess.run(["git", "init", "-q"], check=True)
    if seed % 2:
        tracked = rng.sample(kept_by_git(), 3)
        subprocess.run(["git", "--literal-pathspecs", "add", *tracked], check=True)
    if seed % 3 == 0:
        subprocess.run(["git", "config", "core.ignoreCase", "true"], check=True)
    for _ in range(25):
        files = [Path(".git/info/exclude"), *(f / ".gitignore" for f in [Path(), *rng.choices(folders, k=4)])]
        for file in files:
            ending = rng.choice(["\n", "\r\n"])
            file.write_bytes(ending.join(random_rule(rng) for _ in range(rng.randint(0, 4))).encode())
        rules = repr({str(file): file.read_bytes() for file in files})
        expected = kept_by_git()
        assert walked() == expected, rules
        if seed % 2 == 0 and (below := [path.rpartition("/")[0] for path in expected if "/" in path]):
            start = rng.choice(below)
            assert walked(start) == [path for path in expected if path.startswith(start + "/")], rules
        for file in set(files):
            file.unlink()


@pytest.mark.parametrize(
    ("rules", "files", "kept"),
    [
        ("out/**\n!out/keep.txt", "out/keep.txt out/x", "out/keep.txt"),
        ("*\n!*/\n!*.py", "a.py d/b.py d/c.txt", "a.py d/b.py"),
        ("a/**/", "a/x a/b/y", "a/x"),
        ("[[:digit:]]*", "1a a1 d]x", "a1 d]x"),
        ("\ufeffa", "a b", "b"),
        ("a\\", "a", "a"),
        ("[z-a]", "z a", "a"),
        ("**/a/**/b/**/c", "a/b/c x/a/y/b/z/c a/c b/a/c", "a/c b/a/c"),
    ],
)
def test_rules_that_pathspec_alone_gets_wrong(tree, rules, files, kept):
    tree({".gitignore": rules, **dict.fromkeys(files.split(), "")})
    subprocess.run(["git", "init", "-q"], check=True)
    assert walked() == kept_by_git()
    assert [path for path in walked() if path != ".gitignore"] == kept.split()


def test_many_stars_take_no_time(tree):
    deep = "/".join("a" * 60)
    tree({".gitignore": "*a" * 40 + "*[b]\n" + "**/a/" * 25 + "**/[b]\n", "a" * 200: "", f"{deep}/c": ""})
    assert walked() == [".gitignore", f"{deep}/c", "a" * 200]


def test_a_worktree_uses_its_repositorys_exclude_file(tree, sh):
    tree({"main/a": ""})
    sh("cd main; git init -q; git add .; git commit -qm a; git worktree add -q ../other")
    tree({"main/.git/info/exclude": "b", "other/b": "", "other/c": ""})
    assert walked("other") == ["other/a", "other/c"]


def test_a_flat_list_is_filtered_as_a_walk_is(tree):
    rng = random.Random(0)
    grow(rng, tree({}), 3)
    everything = walked()
    compared = 0
    for _ in range(300):
        globs = [random_rule(rng) for _ in range(rng.randint(1, 3))]
        try:
            expected = walked(globs=globs)
        except SiftlineError as error:
            assert error.code == "invalid_glob"
            continue
        assert PathFilter(globs).select(everything) == expected
        compared += 1
    assert compared > 100


def test_braces_that_give_too_much_are_refused():
    with pytest.raises(SiftlineError, match="more than 65536 characters"):
        PathFilter(["{a,b}" * 10 + "?" * 4000])


def test_no_glob_ends_in_a_traceback():
    rng = random.Random(0)
    outcomes = set()
    for _ in range(5000):
        glob = "".join(rng.choices("ab*?[]{},!^-\\/: .\n\udcffé\0İ\U0010ffff", k=rng.randint(1, 9)))
        try:
            outcomes.add(PathFilter(iglobs=[glob], ripgrep=rng.random() < 0.5).keeps("a/b"))
            outcomes.add(PathFilter([glob]).keeps("a/b"))
        except SiftlineError as error:
            outcomes.add(error.code)
    assert outcomes == {True, False, "invalid_glob"}


@needs_ripgrep
@pytest.mark.parametrize(
    "flags",
    [
        "-g '*.{py,txt}'",
        "-g '!a'",
        "-g 'a/*'",
        "-g '**/b/**'",
        "-g '*' -g '!*.py'",
        "-t py",
        "-T py",
        "--max-depth 2",
    ],
)
def test_filters_mean_what_they_do_in_ripgrep(tree, sh, flags):
    grow(random.Random(3), tree({}), 4)
    ours, theirs = sh(f"walk {flags} | render --format files -0"), sh(f"rg --files --hidden -0 {flags}")
    assert sorted(ours.out.split("\0")) == sorted(theirs.out.split("\0"))
