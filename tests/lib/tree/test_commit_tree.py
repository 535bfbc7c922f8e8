import os
import pickle
import stat

import pytest

from siftline.errors import SiftlineError
from siftline.text import Skipped
from siftline.tree import HERE, Listing, content_key
from siftline.tree.commit import SUBMODULE, CommitTree

COMMIT = "git add -f . && git commit -qm change"
ODD = os.fsdecode(b"odd\t\n\xff")


@pytest.fixture
def old(tree, sh):
    tree(
        {"a.txt": "one\n", "d/b.txt": "two\n", f"d/{ODD}": "", **{f"many/{n}/f": f"{n}\n" for n in range(70)}}
    )
    sh("git init -qb main; ln -s a.txt link; git add .")
    sh(f"git update-index --add --cacheinfo 160000,{'1' * 40},sub")
    sh(f"git commit -qm one; git tag -am old old; rm -r d; echo new > a.txt; {COMMIT}; mkdir d")
    return CommitTree.at_revision("old")


def test_a_commit_is_listed_and_read_without_a_checkout(old):
    assert old.list("") == Listing(["a.txt"], ["d", "many"], ["link"], ["sub"])
    assert old.list("d/").files == ["b.txt", ODD]
    assert [old.kind(path) for path in (".", "a.txt", "link", "sub")] == [
        stat.S_IFDIR,
        stat.S_IFREG,
        stat.S_IFLNK,
        SUBMODULE,
    ]
    assert (old.read_text("a.txt"), old.size("d/b.txt"), old.read_link("link")) == ("one\n", 4, "a.txt")
    assert old.open(os.path.abspath("d/b.txt")).read() == b"two\n"
    assert CommitTree("d", old.commit).read_lines("../a.txt") == ["one"]
    assert HERE.of({"type": "span", "commit": old.commit}).read_text("a.txt") == "one\n"
    with pytest.raises(FileNotFoundError):
        old.list("nope/")
    with pytest.raises(NotADirectoryError):
        old.list("a.txt/")
    codes = [found.code for found in old.read_each(["link", "../a.txt", "a.txt"], 3)]
    assert codes == ["special_file_skipped", "file_not_readable", "max_file_bytes_exceeded"]


def test_keys_and_stamps_follow_the_contents(old):
    new = CommitTree.at_revision("main")
    assert old.content_keys(["a.txt", "nope"]) == content_key(b"one\n") + bytes(20)
    assert old.stamps(["many/1/f"]) == new.stamps(["many/1/f"])
    assert old.stamps(["a.txt"]) != new.stamps(["a.txt"])


def test_reading_survives_pickling_forks_and_a_reader_that_stops(old):
    paths = [f"many/{n}/f" for n in range(70)]
    expected = [b"%d\n" % n for n in range(70)]
    unfinished = old.read_each(paths)
    assert next(unfinished) == b"0\n"
    assert old.read_bytes("a.txt") == b"one\n"
    if not (child := os.fork()):
        unfinished.close()
        os._exit(0 if list(pickle.loads(pickle.dumps(old)).read_each(paths)) == expected else 1)
    assert list(old.read_each(paths)) == expected
    assert os.waitpid(child, 0)[1] == 0
    assert list(unfinished) == expected[1:]


def test_a_partial_clone_says_what_it_lacks(old, sh):
    sh("git config uploadpack.allowFilter 1; git clone -q --filter=blob:none file://$PWD part")
    partial = CommitTree.at_revision("old", "part")
    lacking, present, also_lacking = partial.read_each(["a.txt", "many/1/f", "d/b.txt"])
    assert present == b"1\n"
    assert "clone lacks it" in lacking.message
    assert isinstance(also_lacking, Skipped)


@pytest.mark.parametrize("revision", ["nope", "old..main", "--all", "main:a.txt", "^main", "main@{9}", ""])
def test_a_bad_revision_is_refused(old, revision):
    with pytest.raises(SiftlineError) as caught:
        CommitTree.at_revision(revision)
    assert caught.value.code == "unknown_revision"
