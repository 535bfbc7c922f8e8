import json
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from mcp_rig import GitHost, Remote, configure, connect, descendants, git, is_running, wait_for, write_secrets
from siftline.codesearch.config import load_config
from siftline.codesearch.workspace import Clone
from siftline.errors import SiftlineError

TOKEN = "s3cr3t/t@ken:$(x)"


@pytest.fixture
def shop(tree):
    remote = Remote("remotes/shop", {"a.txt": "one\n", "same.txt": "same\n"})
    configure({"shop": remote})
    return remote


def status(sh):
    return sh("codesearch-mcp status").json()[0]


def use_token(token=TOKEN, more=""):
    write_secrets(f'[secrets.shop]\nauth_type = "token"\ntoken = "{token}"\n{more}')


def files_holding(text):
    return [
        path
        for path in Path("workspaces").rglob("*")
        if path.is_file() and text.encode() in path.read_bytes()
    ]


def test_a_sync_makes_an_ordinary_shallow_clone_and_keeps_it_current(shop, sh):
    assert status(sh) == {
        "repository": "shop",
        "state": "uninitialized",
        **dict.fromkeys(("last_sync_at", "last_outcome", "last_error", "last_commit")),
    }
    assert not Path("workspaces").exists()
    done = sh("codesearch-sync")
    report = [{"repository": "shop", "success": True, "head_commit": shop.head, "error": None}]
    assert (done.status, done.out) == (0, json.dumps(report, indent=2) + "\n")
    untouched = os.stat("workspaces/shop/same.txt").st_ctime_ns

    shop.commit({"a.txt": None, "a.txt.d/b.txt": "two\n"})
    assert sh("codesearch-mcp sync").json()[0]["head_commit"] == shop.head
    assert git("workspaces/shop", "log", "--format=%H") == shop.head
    assert git("workspaces/shop", "status", "-sb") == "## main...origin/main"
    assert os.stat("workspaces/shop/same.txt").st_ctime_ns == untouched
    assert (
        status(sh).items() >= {"state": "ready", "last_outcome": "success", "last_commit": shop.head}.items()
    )


def test_a_force_push_a_new_branch_and_a_new_remote_are_followed(shop, sh):
    sh("codesearch-sync")
    shop.commit({"a.txt": "rewritten\n"}, "--amend")
    assert sh("codesearch-sync").json()[0]["head_commit"] == shop.head

    moved = Remote("remotes/moved", {"a.txt": "moved\n"})
    git(moved.path, "branch", "-m", "main/next")
    configure({"shop": "remotes/moved"}, branch="main/next")
    assert status(sh)["state"] == "uninitialized"
    assert sh("codesearch-sync").json()[0]["head_commit"] == moved.head
    assert Path("workspaces/shop/a.txt").read_text() == "moved\n"
    assert status(sh)["state"] == "ready"


def test_a_dead_remote_fails_alone_and_says_why(shop, sh):
    configure({"gone": "remotes/gone", "shop": shop})
    done = sh("codesearch-sync")
    gone, live = done.json()
    assert (done.status, gone["success"], live["success"]) == (1, False, True)
    assert "does not exist" in gone["error"]
    assert status(sh).items() >= {"state": "failed", "last_error": gone["error"]}.items()

    shop.path.rename("remotes/away")
    assert sh("codesearch-sync --repository shop").status == 1
    kept = sh("codesearch-mcp status").json()[1]
    assert kept.items() >= {"state": "ready", "last_outcome": "failure", "last_commit": shop.head}.items()


def test_an_unknown_repository_is_refused_before_any_sync(shop, sh):
    done = sh("codesearch-sync --repository shop --repository nope")
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert not Path("workspaces").exists()


def test_a_directory_that_is_not_a_clone_is_left_alone(shop, tree, sh):
    tree({"workspaces/shop/notes.txt": "mine"})
    assert "not a clone" in sh("codesearch-sync").json()[0]["error"]
    assert Path("workspaces/shop/notes.txt").read_text() == "mine"


def test_a_remote_is_never_an_option(shop, sh):
    configure({"shop": "--version"})
    assert "'--version' does not exist" in sh("codesearch-sync").json()[0]["error"]


def test_syncs_at_once_take_turns(shop, sh):
    for _ in range(2):
        running = [subprocess.Popen(["codesearch-sync"], stdout=subprocess.PIPE) for _ in range(3)]
        assert {json.loads(each.communicate()[0])[0]["head_commit"] for each in running} == {shop.head}
        shop.commit({"a.txt": shop.head})


def test_a_token_reaches_the_host_and_nothing_else(shop, sh, monkeypatch):
    Path("gitconfig").write_text(f"[credential]\nhelper = store --file {Path('stored').absolute()}\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.path.abspath("gitconfig"))
    with GitHost("remotes", f"x-access-token:{TOKEN}") as host:
        configure({"shop": f"{host.url}/shop"})
        use_token()
        host.may_answer.clear()
        running = subprocess.Popen(["codesearch-sync"], stdout=subprocess.PIPE)
        assert host.reached.wait(60)
        commands = sh(f"ps -ww -o args= -p {','.join(map(str, descendants(running.pid)))}").out
        host.may_answer.set()
        assert json.loads(running.communicate()[0])[0]["success"]
        assert "clone" in commands and "s3cr3t" not in commands
        assert not files_holding("s3cr3t") and not Path("stored").exists()

        host.login = "deploy:rotated"
        refused = sh("codesearch-sync")
        assert "Authentication failed" in refused.out and "s3cr3t" not in refused.out + refused.err
        use_token("rotated", 'username = "deploy"')
        assert sh("codesearch-sync").status == 0


def test_a_token_does_not_follow_a_redirect_to_another_server(shop, sh):
    with GitHost("remotes", "") as first, GitHost("remotes", "someone:else") as second:
        first.redirect = second.url
        configure({"shop": f"{first.url}/shop"})
        use_token()
        assert sh("codesearch-sync").status == 1
        assert set(second.logins) == {""}


def test_an_adopted_clone_is_ready_and_loses_the_token_in_its_url(shop, sh):
    with GitHost("remotes", "x-access-token:oldsecret") as host:
        git(
            ".",
            "clone",
            "--depth=1",
            host.url.replace("//", "//x-access-token:oldsecret@") + "/shop",
            "workspaces/shop",
        )
        configure({"shop": f"{host.url}/shop"})
        use_token("oldsecret")
        adopted = status(sh)
        assert adopted.items() >= {"state": "ready", "last_commit": shop.head, "last_outcome": None}.items()
        assert adopted["last_sync_at"].endswith("Z")
        shop.commit({"a.txt": "two\n"})
        assert sh("codesearch-sync").json()[0]["head_commit"] == shop.head
    assert not files_holding("oldsecret")


@pytest.mark.parametrize(
    "damage", ["rm .git/index a.txt", "rm a.txt", "touch .git/index.lock", "rm -r .git/*"]
)
def test_an_incomplete_clone_is_not_ready_until_a_sync_mends_it(shop, sh, damage):
    sh(f"git init -q . && git clone -q remotes/shop workspaces/shop && cd workspaces/shop && {damage}")
    assert status(sh)["state"] == "uninitialized"
    assert sh("codesearch-sync").status == 0
    assert (status(sh)["state"], Path("workspaces/shop/a.txt").read_text()) == ("ready", "one\n")


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_clone_that_is_cut_off_leaves_no_process_and_is_not_ready(shop, sh, number):
    with GitHost("remotes", "") as host:
        configure({"shop": f"{host.url}/shop"})
        host.may_answer.clear()
        running = subprocess.Popen(["codesearch-sync"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert host.reached.wait(60)
        children = descendants(running.pid)
        running.send_signal(number)
        assert running.communicate()[0] == b"" and running.returncode in (-number, 128 + number)
        wait_for(lambda: not any(map(is_running, children)))
        assert status(sh)["state"] == "uninitialized"
        host.may_answer.set()
        assert sh("codesearch-sync").status == 0


def test_a_write_that_fails_leaves_the_old_commit(shop, sh):
    sh("codesearch-sync")
    old = shop.head
    shop.commit({"large.txt": "x" * 4_000_000})
    assert sh("ulimit -f 1000; codesearch-sync").status == 1
    assert status(sh).items() >= {"state": "ready", "last_commit": old, "last_outcome": "failure"}.items()
    assert sh("codesearch-sync").json()[0]["head_commit"] == shop.head


def test_an_ssh_key_path_is_one_argument_and_is_not_reported(shop, tree, sh):
    key = os.path.abspath("my keys/it's $HOME")
    tree({"bin/ssh": '#!/bin/sh\nprintf "%s\\n" "$@" > argv\necho "no $2" >&2\n'})
    configure({"shop": "git@localhost:shop"})
    write_secrets(f'[secrets.shop]\nauth_type = "ssh_key"\nssh_key_path = "{key}"\n')
    done = sh('chmod +x bin/ssh; PATH="$PWD/bin:$PATH" codesearch-sync')
    assert Path("argv").read_text().split("\n")[:4] == ["-i", key, "-o", "IdentitiesOnly=yes"]
    assert "no ***" in done.out and "my keys" not in done.out


def test_a_stale_pid_file_signals_nobody(shop, tree, sh):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        for text in (f"{bystander.pid}\n", "junk"):
            tree({"workspaces/.serve.pid": text})
            assert (sh("codesearch-sync").status, bystander.poll()) == (0, None)


def everything_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("work", "reason"),
    [
        ("git remote remove origin", "not a clone of the configured remote"),
        ("git remote set-url origin ../elsewhere", "not a clone of the configured remote"),
        ("git commit -q --allow-empty -m mine", "never pushed"),
        ("git checkout -q --detach && git commit -q --allow-empty -m mine", "never pushed"),
        (
            "git checkout -q --detach && git commit -q --allow-empty -m mine && git checkout -q -",
            "never pushed",
        ),
        ("git branch idea", "refs/heads/idea"),
        ("git tag mine", "refs/tags/mine"),
        ("echo x >> a.txt && git stash -q", "refs/stash"),
        ("echo x >> a.txt", "edited"),
        ("echo x >> a.txt && git update-index --assume-unchanged a.txt", "edited"),
        ("echo x >> a.txt && git add a.txt && echo one > a.txt", "edited"),
        ("echo notes >> .git/info/exclude && echo x > notes", "untracked"),
        ("git worktree add -q --detach ../../other", "linked working trees"),
        ("rm -r .git/* && echo x >> a.txt", "not a clone"),
        ("rm .git/HEAD", "not a repository that Git can read"),
    ],
)
def test_a_repository_with_anything_local_is_left_alone(shop, sh, work, reason):
    assert sh(f"git clone -q remotes/shop workspaces/shop && cd workspaces/shop && {work}").status == 0
    before = everything_in("workspaces/shop")
    for _ in range(2):  # The status file of the first failure must not vouch for it.
        done = sh("codesearch-sync")
        assert (done.status, everything_in("workspaces/shop")) == (1, before)
        assert reason in done.json()[0]["error"]
    if "configured remote" in reason:
        assert status(sh)["state"] == "failed"


def test_a_clean_clone_with_the_remotes_tags_is_taken_over(shop, sh):
    git(shop.path, "tag", "-am", "release", "v1")
    sh("git clone -q file://$PWD/remotes/shop/.git workspaces/shop")
    shop.commit({"a.txt": "two\n"})
    assert sh("codesearch-sync").json()[0]["head_commit"] == shop.head


def test_work_done_by_hand_in_our_own_clone_is_kept_aside(shop, sh):
    sh("codesearch-sync")
    served = shop.head
    sh("cd workspaces/shop; echo mine > a.txt; git commit -qam mine; echo edit > same.txt; echo draft > new")
    mine = git("workspaces/shop", "rev-parse", "HEAD")
    assert status(sh)["last_commit"] == served
    shop.commit({"new": "theirs\n"})
    done = sh("codesearch-sync")
    assert (done.status, done.err.count('"msg": "local_work_kept"')) == (0, 2)
    assert Path("workspaces/shop/new").read_text() == "theirs\n"
    kept = git("workspaces/shop", "show", f"kept-{mine[:12]}:a.txt", "stash:same.txt", "stash:new")
    assert kept.split() == ["mine", "edit", "draft"]


def test_a_sync_from_a_hook_leaves_the_hooks_repository_alone(shop, sh):
    before = everything_in(shop.path)
    hook = f"GIT_DIR={shop.path}/.git GIT_INDEX_FILE={shop.path}/.git/index codesearch-sync"
    assert [sh(hook).status, sh(hook).status] == [0, 0]
    assert everything_in(shop.path) == before


def test_a_tag_can_be_the_branch(shop, sh):
    git(shop.path, "tag", "-am", "release", "v1")
    tagged = shop.head
    shop.commit({"a.txt": "two\n"})
    configure({"shop": shop}, branch="v1")
    assert [sh("codesearch-sync").json()[0]["head_commit"] for _ in range(2)] == [tagged, tagged]
    git(shop.path, "tag", "v2")
    configure({"shop": shop}, branch="v2")
    assert status(sh)["state"] == "uninitialized"
    assert sh("codesearch-sync").json()[0]["head_commit"] == status(sh)["last_commit"] == shop.head


def test_an_error_does_not_say_where_the_remote_is(shop, sh):
    with GitHost("remotes", "someone:else") as host:
        for remote in (f"{host.url}/shop", "remotes/hidden-shop.git"):
            configure({"shop": remote})
            sh("codesearch-sync")
            error = status(sh)["last_error"]
            assert "<remote>" in error and "127.0.0.1" not in error and "hidden" not in error


def test_further_branches_and_history_are_settings(shop, sh):
    def commit_of(revision):
        config = load_config()
        clone = Clone(config.workspace_root, config.repositories[0])
        with suppress(SiftlineError):
            return clone.commit_of(clone.state(), revision)

    first, second = shop.head, shop.commit({"a.txt": "two\n"})
    git(shop.path, "tag", "-am", "release", "v1")
    git(shop.path, "branch", "private")
    third, leaked = shop.commit({"a.txt": "three\n"}), shop.commit({"a.txt": "secret\n"})
    sh("codesearch-sync")
    assert [commit_of(name) for name in ("HEAD", leaked[:8], "v1", "main~")] == [leaked, leaked, None, None]

    shop.commit({"a.txt": "four\n"}, "--amend")
    configure({"shop": shop}, 'branches = ["v*"]\nhistory_depth = "all"\n')
    assert sh("codesearch-sync").status == 0
    asked = ("v1", "main~", first[:10], leaked, "private", "main@{1}", ":/change", "main~9")
    assert list(map(commit_of, asked)) == [second, third, first, None, None, None, None, None]

    configure({"shop": shop}, "history_depth = 2\n")
    assert commit_of("v1") is commit_of(first) is None
    sh("codesearch-sync")
    assert list(map(commit_of, ("main~", "v1", first))) == [third, None, None]


def test_more_repositories_than_descriptors_are_all_served(shop, sh):
    sh("codesearch-sync")
    names = [f"r{number}" for number in range(150)]
    for name in names:
        shutil.copytree("workspaces/shop", f"workspaces/{name}", copy_function=os.link)
        shutil.copytree("workspaces/.siftline/shop", f"workspaces/.siftline/{name}")
    configure(dict.fromkeys(names, shop))
    with connect(["bash", "-c", "ulimit -n 128; exec codesearch-mcp serve"]) as session:
        wait_for(lambda: not session.ask("call_tool", "list_repositories", {}).is_error)
        assert {each["status"]["state"] for each in session("list_repositories")["repositories"]} == {"ready"}
        assert session("search_code", "*", pattern="one", max_results=1)["total_matches"] == len(names)


def test_a_greater_depth_holds_when_a_tag_is_added_with_it(shop, sh):
    for number in range(4):
        shop.commit({"a.txt": f"{number}\n"})
    git(shop.path, "tag", "v1", "HEAD~")
    sh("""codesearch-sync; printf 'history_depth = 4\\nbranches = ["v*"]\\n' >> config/repos.toml""")
    assert sh("codesearch-sync").status == 0
    assert git("workspaces/shop", "log", "--format=%H", "-4") == git(shop.path, "log", "--format=%H", "-4")


def test_settings_that_do_nothing_are_pointed_out(shop, sh):
    with open("config/repos.toml", "a") as file:
        file.write('exclude_paths = ["*.txt", "Same", "./a.", "later/"]\nbranches = ["devv", "ma*"]\n')
    write_secrets('[secret.shop]\ntoken = "hush"\n')
    done = sh("codesearch-sync")
    warnings = [each["ctx"] for each in map(json.loads, done.err.splitlines()) if each["level"] == "WARNING"]
    subjects = [each.get("exclude_path") or each.get("branch") or each["reason"] for each in warnings]
    assert (done.status, subjects) == (0, ["unknown_secret_tables", "*.txt", "Same", "devv"])
    assert "hush" not in done.err
