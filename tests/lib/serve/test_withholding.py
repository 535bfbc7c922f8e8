"""What is kept from a client, in the working tree, in every revision and in history."""

import json
import os
import shutil
import unicodedata
from pathlib import Path

import pytest

from mcp_rig import HttpServer, Remote, configure, connect, git, wait_for

KEY = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + "A" * 64 + "\nhunter2\n"
SECRETS = {
    ".env.local": "TOKEN=hunter2\n",
    "#.env#": "TOKEN=hunter2\n",
    "mirror.git/config": "url = https://me:hunter2@example.org\n",
    "ops/[de]ploy {a,b}": KEY,
    "signer.py": f'def sign():\n    return """{KEY}"""\n',
}


def test_credentials_are_withheld_and_no_answer_depends_on_them(tree):
    tree({f"shop/{path}": text for path, text in {**SECRETS, ".env.example": "TOKEN=\n"}.items()})
    Path("shop/alias").symlink_to(".env.local")
    with connect(["serve-mcp", "--no-ask", "shop"]) as session:
        right, wrong = (session.text("search_code", pattern=guess) for guess in ("hunter2", "hunter3"))
        assert right == wrong and "withheld credential files (5)" in right
        assert session.text("search_code", pattern="TOKEN").startswith(".env.example\n1:TOKEN=\n[")
        assert "hunter2" not in session.text("find_definition", name="sign")
        assert "signer" not in session.text("outline")
        assert ".env.local" not in session.text("list_tree") + session.text("list_files", pattern="*")
        for path in (*SECRETS, "alias"):
            assert session.error("read_file", file_path=path)["details"]["reason"] == "withheld"
            assert session.error("search_code", pattern="h", path=path)["details"]["reason"] == "withheld"
        tree({"shop/.env.example": KEY})
        assert "hunter2" not in session.text("search_code", pattern="hunter2")
    with connect(["serve-mcp", "--serve-credentials", "shop"]) as session:
        assert session.text("search_code", pattern="hunter2").count("hunter2") == 6


def test_a_copy_or_hard_link_is_withheld_but_a_template_is_not(tree):
    secret = "\ufeffTOKEN=hunter2\r\nPORT=1\r\n"
    tree({"shop/.gitignore": ".env\n", "shop/.env": secret, "shop/ops/notes.txt": secret})
    tree({"shop/.yarnrc.yml": "npmAuthToken: hunter2\n", "shop/ops/run": "echo TOKEN=\n"})
    tree({"shop/app/.env": "HOST=\nTOKEN=\n", "shop/app/.env.example": "HOST=\nTOKEN=\n"})
    os.link("shop/.env", "shop/settings")
    with connect(["serve-mcp", "--answers=json", "shop"]) as session:
        assert session.hits("TOKEN") == ["app/.env.example:2:TOKEN=", "ops/run:1:echo TOKEN="]
        assert session.hits("TOKEN", path="ops") == ["ops/run:1:echo TOKEN="]
        for path in ("settings", "ops/notes.txt"):
            assert session.error("read_file", file_path=path)["details"]["reason"] == "withheld"


def test_a_key_is_withheld_as_soon_as_a_search_could_find_it(tree):
    """No event tells the watcher of a file in a new folder, or of a change to Git's own rules."""
    Remote("shop", {"src/a": "tea\n"})
    tree({"shop/.git/info/exclude": "signing\n", "shop/src/signing": KEY})
    with HttpServer("serve-mcp", "shop") as server, connect(server.url) as session:
        wait_for(lambda: server.events("index_ready"))
        for change in ({"shop/new/a": ""}, {"shop/new/a": KEY}, {"shop/.git/info/exclude": ""}):
            tree(change)
            assert session.text("search_code", pattern="hunter2").startswith("No matches")
        tree({"shop/src/a": KEY, "shop/new/a": "hunter2 is a word\n"})
        assert session.text("search_code", pattern="hunter2").startswith("new/a\n1:hunter2 is a word\n[Not")


def test_a_key_that_was_ignored_only_for_a_while_is_withheld(tree):
    Remote("shop", {"src/a": "tea\n"})
    tree({"shop/src/signing": KEY})
    with HttpServer("serve-mcp", "shop") as server, connect(server.url) as session:
        wait_for(lambda: server.events("index_ready"))
        original = Path("shop/.git/info/exclude").read_text()
        for rules in ("signing\n", original):
            tree({"shop/.git/info/exclude": rules})
            assert session.text("search_code", pattern="hunter2").startswith("No matches")


def test_a_withheld_file_is_not_served_under_its_earlier_names(tree):
    secret = "".join(f"TOKEN{number}=hunter2\n" for number in range(9))
    remote = Remote("shop", {"notes.txt": secret})
    remote.commit({"notes.txt": None, "settings": secret + "MORE=1\n"})
    remote.commit({"settings": None, "ops/.env": secret})
    remote.commit({"settings": "TOKEN is in the environment\n", ".gitignore": ".env\n"})
    git("shop", "rm", "-q", "--cached", "ops/.env")
    git("shop", "-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "-qm", "untrack")
    with connect(["serve-mcp", "shop"]) as session:
        changes = session.text("search_history", pattern="TOKEN")
        assert "hunter2" not in changes and "+1:TOKEN is in the environment" in changes
        for revision, path in (("HEAD~4", "notes.txt"), ("HEAD~3", "settings")):
            assert session.text("search_code", pattern="TOKEN", revision=revision).startswith("No matches")
            failure = session.error("read_file", file_path=path, revision=revision)
            assert failure["details"]["reason"] == "withheld"
        assert "environment" in session.text("read_file", file_path="settings", revision="HEAD~1")


def test_nothing_is_served_from_under_rules_that_cannot_be_read(tree):
    """The file is too large to read, since no permission stops root."""
    tree({"shop/a": "tea\n", "shop/sub/.gitignore": "private\n", "shop/sub/private": "tea hunter2\n"})
    os.truncate("shop/sub/.gitignore", 1 << 30)
    with connect(["serve-mcp", "shop"]) as session:
        text = session.text("search_code", pattern="tea")
        assert text.startswith("a\n1:tea\n[") and "hunter2" not in text and "sub/.gitignore" in text
        assert session.error("read_file", file_path="sub/private")["details"]["reason"] == "unreadable"


def test_naming_an_ignored_folder_with_a_committed_file_opens_only_that_file(tree):
    Remote("shop", {".gitignore": "build/\n", "build/pack.py": "tea\n"})
    tree({"shop/build/private": "tea hunter2\n", "shop/build/deep/private": "tea hunter2\n"})
    with connect(["serve-mcp", "--answers=json", "shop"]) as session:
        assert session.hits("tea") == session.hits("tea", path="build") == ["build/pack.py:1:tea"]
        assert session("list_tree", path="build")["tree"] == "build/\n└── pack.py"
        assert session.error("read_file", file_path="build/private")["details"]["reason"] == "ignored"


def test_a_repository_of_another_owner_keeps_its_rules_and_says_why_it_has_no_links(tree, monkeypatch):
    Remote("shop", {"a": "tea\n"})
    git("shop", "remote", "add", "origin", "https://github.com/tea/shop")
    git("shop", "config", "core.excludesFile", os.path.abspath("rules"))
    tree({"rules": "private\n", "shop/private": "tea hunter2\n"})
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    with connect(["serve-mcp", "shop"]) as session:
        text = session.text("search_code", pattern="tea")
        assert text.startswith("a\n1:tea\n[") and "hunter2" not in text and "safe.directory" in text


def test_an_answer_says_what_was_skipped(tree):
    decomposed = unicodedata.normalize("NFD", "ガイド.md")
    tree({"shop/.gitignore": "gen/\n", "shop/gen/a": "tea\n", f"shop/{decomposed}": "steep\n"})
    tree({"shop/tea.c": "// 冲泡绿茶\n".encode("gbk"), "common/s.py": "sieve\n"})
    Path("shop/common").symlink_to("../common")
    with connect(["serve-mcp", "shop"]) as session:
        assert "symbolic links (1), ignored files" in session.text("search_code", pattern="sieve")
        assert "ignore rule" in session.error("search_code", pattern="tea", path="gen")["message"]
        other = session.text("search_code", pattern="绿茶")
        assert "UTF-8" in other and "--" not in other
        assert "1\tsteep" in session.text("read_file", file_path="ガイド.md")


def test_a_root_that_is_made_again_or_pointed_elsewhere_is_followed(tree):
    tree({"one/a": "old tea\n", "two/b": "other tea\n"})
    Path("shop").symlink_to("one")
    with connect(["serve-mcp", "--answers=json", "shop"]) as session:
        assert session.hits("tea") == ["a:1:old tea"]
        shutil.rmtree("one")
        assert session.error("list_tree")["code"] == "REPO_NOT_READY"
        tree({"one/a": "new tea\n"})
        assert session.hits("tea") == ["a:1:new tea"]
        Path("shop").unlink()
        Path("shop").symlink_to("two")
        assert session.hits("tea") == ["b:1:other tea"]


def with_a_past(path):
    """A repository whose tag `v1` has secrets that were later removed."""
    old = {
        **SECRETS,
        "private.txt": "hunter2\n",
        "vendor/a": "hunter2\n",
        "tea.py": "def old_brew():\n    pass\n",
    }
    remote = Remote(path, old)
    git(remote.path, "tag", "v1")
    first = remote.head
    remote.commit({**dict.fromkeys(old), ".gitignore": "private.txt\n", "tea.py": "def brew():\n    pass\n"})
    return remote, first


@pytest.mark.parametrize("server", ["serve-mcp", "codesearch-mcp"])
def test_a_revision_and_history_are_served_without_their_secrets(tree, sh, server):
    remote, first = with_a_past("shop")
    if server == "serve-mcp":
        tree({"shop/.git/info/exclude": "vendor/\n"})
        git("shop", "config", "remote.origin.url", "https://github.com/tea/shop")
        command = ["serve-mcp", "shop"]
    else:
        configure({"shop": remote}, 'exclude_paths = ["vendor/"]\nbranches = ["v*"]\nhistory_depth = "all"\n')
        assert sh("codesearch-sync").status == 0
        command = ["codesearch-mcp", "serve", "--answers=compact"]
    with connect(command) as session:
        found = session.text("search_code", pattern="brew|hunter2", revision="v1")
        assert found.startswith("tea.py\n1:def old_brew():\n[") and f"/blob/{first}/PATH" in found
        assert "def old_brew" in session.text("find_definition", name="old_brew", revision="HEAD~1")
        assert session.text("list_tree", revision="v1").split("\n")[3:5] == [" signer.py", " tea.py"]
        for path in (*SECRETS, "private.txt", "vendor/a"):
            assert session.error("read_file", file_path=path, revision="v1")["code"] == "PATH_NOT_FOUND"
            assert "hunter2" not in json.dumps(
                session.ask("call_tool", "search_history", {"pattern": "h", "path": path}).model_dump()
            )
        for bad in ("nope", "--output=x", "v1..main"):
            assert session.error("list_tree", revision=bad)["code"] == "REVISION_NOT_FOUND"

        right, wrong = (session.text("search_history", pattern=guess) for guess in ("hunter2", "hunter3"))
        assert right == wrong
        changes = session.text("search_history", pattern="old_brew").split("\n")
        assert changes[:6] == [
            *(f"{remote.head[:12]} {changes[0].split()[1]} test: change", "tea.py", "-1:def old_brew():"),
            *(f"{first[:12]} {changes[3].split()[1]} test: change", "tea.py", "+1:def old_brew():"),
        ]
        assert first[:12] not in session.text("search_history", pattern="old_brew", revision="v1..main")
        assert session.text("search_history", pattern="chan", messages=True).count("test: change") == 2


def test_a_team_says_what_it_lacks_in_a_clients_terms(tree, sh):
    remote, _ = with_a_past("shop")
    remote.commit({"more": "tea\n"})
    for number in range(25):
        git(remote.path, "tag", f"0.{number}")
    configure({"shop": remote}, 'branches = ["0.*"]\nhistory_depth = 2\n')
    sh("codesearch-sync")
    with connect(["codesearch-mcp", "serve"]) as session:
        message = session.error("list_tree", revision="nope")["message"]
        assert "it has main, 0.0," in message and "and 6 more" in message
        (notice,) = session("search_history", pattern="brew")["notices"]
        assert "lacks older commits" in notice and "git fetch" not in notice


def test_a_team_keeps_no_history_unless_it_is_set(tree, sh):
    configure({"shop": with_a_past("shop")[0]})
    sh("codesearch-sync")
    with connect(["codesearch-mcp", "serve"]) as session:
        assert session.error("search_history", pattern="brew")["code"] == "NO_HISTORY"
        assert session.error("list_tree", revision="v1")["code"] == "REVISION_NOT_FOUND"
