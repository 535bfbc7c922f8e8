import os

import pytest

from siftline.links import link
from siftline.links.hosts import Site
from siftline.links.remotes import site_of

REPOSITORY = "git init -qb main . && git add . && git commit -qm one"
REMOTE = "git remote add origin git@github.com:shop/tea.git"
SERVER = "https://bitbucket.example.org"


def span(path, line=2, end_line=2):
    return {"type": "span", "path": path, "line": line, "end_line": end_line, "text": "x"}


def urls(*records):
    return [record.get("url", record.get("code")) for record in link(records)]


@pytest.mark.parametrize(
    ("hosting", "code", "document"),
    [
        ("github", "blob/c0/a.py#L5-L9", "blob/c0/a.md?plain=1#L5"),
        ("gitlab", "-/blob/c0/a.py#L5-9", "-/blob/c0/a.md?plain=1#L5"),
        ("bitbucket", "src/c0/a.py#lines-5:9", "src/c0/a.md#lines-5"),
        ("gitea", "src/commit/c0/a.py#L5-L9", "src/commit/c0/a.md?display=source#L5"),
    ],
)
def test_each_host_has_its_form(hosting, code, document):
    site = Site(hosting, "https://example.org/r//")
    assert site.url("c0", "a.py", 5, 9) == "https://example.org/r/" + code
    assert site.url("c0", "a.md", 5, 5) == "https://example.org/r/" + document


def test_paths_are_encoded_from_their_bytes():
    path = os.fsdecode(b"a b/#%?(\xff)") + "茶~"
    assert Site("github", "b").url("c", path) == "b/blob/c/a%20b/%23%25%3F%28%FF%29%E8%8C%B6~"


@pytest.mark.parametrize(
    ("remote", "site"),
    [
        ("git@github.com:o/r.git", ("github", "https://github.com/o/r")),
        ("git@github.com-work:o/r.git", ("github", "https://github.com/o/r")),
        ("ssh://git@ssh.github.com:443/o/r", ("github", "https://github.com/o/r")),
        ("https://me:secret@gitlab.example.org:8443/a/b/", ("gitlab", "https://gitlab.example.org:8443/a/b")),
        ("https://me@bitbucket.org/o/r.git", ("bitbucket", "https://bitbucket.org/o/r")),
        ("ssh://git@codeberg.org/o/r.git", ("gitea", "https://codeberg.org/o/r")),
        ("git@work:o/r.git", ("github", "https://github.com/o/r")),
        ("git@gitlab.private:o/r.git", ("gitlab", "https://gitlab.com/o/r")),
        ("git@github-unknown:o/r.git", None),
        (
            "https://bitbucket.example.org/b/scm/shop/tea.git",
            ("bitbucket", f"{SERVER}/b/projects/SHOP/repos/tea"),
        ),
        ("ssh://git@bitbucket.example.org:7999/~ann/tea.git", ("bitbucket", f"{SERVER}/users/ann/repos/tea")),
        ("https://o@dev.azure.com/o/My%20Shop/_git/r", ("azure", "https://dev.azure.com/o/My%20Shop/_git/r")),
        ("git@ssh.dev.azure.com:v3/o/p/r", ("azure", "https://dev.azure.com/o/p/_git/r")),
        ("https://gist.github.com/ann/0123abc.git", None),
        ("git@gist.github.com:0123abc.git", None),
        ("git@github.com:o/r.wiki.git", None),
        ("https://bitbucket.org/o/r.git/wiki", None),
        ("https://gitlab.com/o/r/snippets/12.git", None),
        ("https://example.org/o/r", None),
        ("/srv/github/r.git", None),
        ("https://[github/r", None),
    ],
)
def test_a_remote_names_its_site(remote, site, tree, monkeypatch):
    settings = (
        "Include more/*\nHost other\n HostName example.org\nHost home work\n  Hostname=github.com # ours\n"
    )
    home = tree({".ssh/config": settings, ".ssh/more/a": "Host *.private\r\nHostName gitlab.com\r\n"})
    monkeypatch.setenv("HOME", str(home))
    assert site_of(remote) == site


def test_only_files_that_equal_the_commit_are_linked(tree, sh):
    tree({"d/same.py": "a\nb\n", "edited.py": "a\n", "windows.py": "a\nb\n"})
    commit = sh(f"{REPOSITORY} && {REMOTE} && git rev-parse HEAD").out.strip()
    sh("git update-index --assume-unchanged edited.py")
    tree({"edited.py": "new\na\n", "new.py": "a\n", "windows.py": "a\r\nb\r\n"})
    base = f"https://github.com/shop/tea/blob/{commit}/"
    os.chdir("d")
    assert urls(span("same.py", 1, 2), span("../windows.py"), {"type": "file", "path": "same.py"}) == [
        base + "d/same.py#L1-L2",
        base + "windows.py#L2",
        base + "d/same.py",
    ]
    assert urls(span("../edited.py"), span("../edited.py")) == ["no_link", None, None]
    assert urls(span("../new.py")) == ["no_link", None]


def test_an_unpushed_commit_is_not_linked(tree, sh):
    tree({"a.py": "a\n", "b.py": "b\n"})
    pushed = sh(f"{REPOSITORY} && {REMOTE} && git rev-parse HEAD").out.strip()
    sh("git update-ref refs/remotes/origin/main HEAD && echo more >> b.py && git commit -qam two")
    assert urls(span("a.py"), span("b.py")) == [
        f"https://github.com/shop/tea/blob/{pushed}/a.py#L2",
        "no_link",
        None,
    ]


def test_an_unknown_host_is_explained_and_can_be_named(tree, sh):
    tree({"a.py": "a\n"})
    sh(f"{REPOSITORY} && git remote add origin git@code.example.org:shop/tea.git")
    assert "siftline.hosting" in next(link([span("a.py")]))["message"]
    sh("git config siftline.hosting gitea")
    assert urls(span("a.py"))[0].startswith("https://code.example.org/shop/tea/src/commit/")


def test_hosts_that_name_the_commit_in_a_query():
    server = Site("bitbucket", f"{SERVER}/projects/SHOP/repos/tea")
    assert server.url("c0", "a b.py", 5, 9) == f"{server.base_url}/browse/a%20b.py?at=c0#5-9"
    assert Site("azure", "b").url("c0", "a&b.py", 5, 9) == (
        "b?path=/a%26b.py&version=GCc0&line=5&lineEnd=10&lineStartColumn=1&lineEndColumn=1&_a=contents"
    )


@pytest.mark.parametrize(
    ("remote", "short", "long"),
    [
        ("github:o/r", "github:", "git@github.com:"),
        ("https://github.com/o/r", "https://github.com/", "/mirror/"),
    ],
)
def test_a_rewritten_remote_is_linked_to_its_site(tree, sh, remote, short, long):
    tree({"a.py": "a\n"})
    sh(f"{REPOSITORY} && git remote add origin {remote} && git config url.{long}.insteadOf {short}")
    assert urls(span("a.py"))[0].startswith("https://github.com/o/r/blob/")
