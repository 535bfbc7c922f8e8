import os
import random
import subprocess
from pathlib import Path

import pytest

from programs import needs_ripgrep
from random_trees import PIECES, folders_here, grow, random_rule
from siftline.errors import SiftlineError
from siftline.index.build import refresh
from siftline.walk import GLOBAL_EXCLUDES, INFO_EXCLUDE, RIPGREP_SCOPE, file_types, walk

pytestmark = needs_ripgrep

SWITCHES = {
    "--hidden": {"hidden": True},
    "--no-require-git": {"require_git": False},
    "--no-ignore-parent": {"parents": False},
    "--ignore-file-case-insensitive": {"ignore_files_fold_case": True},
    "--follow": {"follow_links": True},
    "--max-depth=2": {"max_depth": 2},
    "--max-filesize=0": {"max_filesize": 0},
    "--sortr=path": {"sort_reverse": True},
    "--type=py": {"types": ["py"]},
    "--type-not=txt": {"not_types": ["txt"]},
}
SOURCES = {
    "--no-ignore-dot": [".ignore", ".rgignore"],
    "--no-ignore-vcs": [".gitignore", INFO_EXCLUDE, GLOBAL_EXCLUDES],
    "--no-ignore-exclude": [INFO_EXCLUDE],
    "--no-ignore-global": [GLOBAL_EXCLUDES],
}


def ours(paths, scope):
    return [record["path"] for record in walk(paths, scope) if record["type"] == "file"]


def theirs(*arguments):
    done = subprocess.run(["rg", "--no-config", "--files", "-0", *arguments], capture_output=True)
    return os.fsdecode(done.stdout).split("\0")[:-1], done.stderr


def random_scope(rng, extra_file):
    flags = [flag for flag in [*SWITCHES, *SOURCES] if rng.random() < 0.15]
    fields = {key: value for flag in flags for key, value in SWITCHES.get(flag, {}).items()}
    dropped = [source for flag in flags for source in SOURCES.get(flag, ())]
    fields["ignore_files"] = [source for source in RIPGREP_SCOPE.ignore_files if source not in dropped]
    for field, flag in (("globs", "--glob="), ("iglobs", "--iglob=")):
        fields[field] = [random_rule(rng, PIECES) for _ in range(rng.choice([0] * 8 + [1, 2]))]
        flags += [flag + glob for glob in fields[field]]
    if rng.random() < 0.2:
        fields["extra_ignore_files"] = [extra_file]
        flags.append(f"--ignore-file={extra_file}")
    return ["--sort=path", *flags], RIPGREP_SCOPE._replace(sort="path", **fields)


@pytest.mark.parametrize("seed", range(12))
def test_random_trees_and_flags_with_and_without_an_index(tree, tmp_path_factory, monkeypatch, seed):
    rng = random.Random(seed)
    grow(rng, tree({}), 4)
    folders = folders_here()
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home))
    files = [home / "git/ignore", home / "extra"]
    files += [top / INFO_EXCLUDE for top in [Path(), rng.choice(folders)] if rng.random() < 0.7]
    files += [rng.choice([Path(), *folders]) / name for name in [".gitignore", ".ignore", ".rgignore"] * 3]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        rules = [random_rule(rng, PIECES) for _ in range(rng.randint(0, 3))]
        file.write_text("\n".join(rule for rule in rules if rule.strip("/*?") or rng.random() < 0.2))
    for name in ("l", ".l", "l.py"):
        (rng.choice(folders) / name).symlink_to(rng.choice([rng.choice(folders).absolute(), "a.py"]))
    refresh(".")
    top = Path.cwd()
    for _ in range(25):
        os.chdir(top / rng.choice([Path(), Path(), rng.choice(folders)]))
        flags, scope = random_scope(rng, str(home / "extra"))
        below = str(rng.choice(folders_here()))
        paths = rng.choice(
            [
                [],
                [],
                ["."],
                [below],
                [f"./{below}/".replace("././", "./")],
                [os.getcwd()],
                [str(top)],
                [".."] if Path.cwd() != top else [],
                [below, "gone", "."],
            ]
        )
        expected, errors = theirs(*flags, "--", *paths)
        try:
            assert ours(paths, scope._replace(use_index=False)) == expected, (flags, paths, os.getcwd())
        except SiftlineError as error:
            assert error.code == "invalid_glob" and b"error parsing glob" in errors and not expected
            continue
        assert list(walk(paths, scope)) == list(walk(paths, scope._replace(use_index=False))), (flags, paths)


@pytest.mark.parametrize("sort", ["modified", "accessed", "created"])
@pytest.mark.parametrize("reverse", [False, True])
def test_sorting_by_time(tree, sh, sort, reverse):
    sh("mkdir d; for f in c d/a b; do touch $f; sleep 0.02; done")
    sh("touch -md 2001-01-01 b; touch -ad 2001-01-01 d/a")
    expected, _ = theirs(f"--sort{'r' * reverse}={sort}")
    assert ours([], RIPGREP_SCOPE._replace(sort=sort, sort_reverse=reverse)) == expected


def test_types_are_added_cleared_and_chosen_in_order(tree):
    tree(dict.fromkeys(["a.c", "a.h", "a.cc", "a.tea", "a.py"], ""))
    changes = [("clear", "py"), ("add", "py:*.tea"), ("add", "mix:include:py,c")]
    flags = [f"--type-{action}={text}" for action, text in changes]
    for types in (["mix"], ["!c", "cpp"], ["cpp", "!c"], ["all", "!py"], ["!mix"]):
        chosen = [f"-T{name[1:]}" if name[0] == "!" else f"-t{name}" for name in types]
        scope = RIPGREP_SCOPE._replace(types=types, type_changes=changes)
        assert ours([], scope) == theirs("--sort=path", *flags, *chosen)[0]
    listed = subprocess.check_output(["rg", "--no-config", "--type-list", *flags], text=True).splitlines()
    assert f"mix: {', '.join(file_types(changes)['mix'])}" in listed


def test_loops_broken_links_and_missing_operands_are_reported(tree):
    root = tree({"d/a": ""})
    (root / "d/up").symlink_to("..")
    (root / "d/broken").symlink_to("nowhere")
    records = walk(["gone", "."], RIPGREP_SCOPE._replace(follow_links=True))
    assert [(record.get("code"), record["path"]) for record in records if "path" in record] == [
        ("path_not_found", "gone"),
        ("symlink_broken", "./d/broken"),
        ("symlink_loop", "./d/up"),
        (None, "./d/a"),
    ]


def test_one_file_system_does_not_follow_a_link_to_another(tree):
    (tree({"a": ""}) / "other").symlink_to("/proc/sys/fs")
    scope = RIPGREP_SCOPE._replace(follow_links=True)
    assert len(ours([], scope)) > 1
    assert ours([], scope._replace(one_file_system=True)) == ["a"]
