import os

import pytest

from siftline.credentials import is_credential_path
from siftline.judge.guard import held_back
from siftline.tree import DiskTree

HEADER = "-----BEGIN RSA " + "PRIVATE KEY-----"


@pytest.mark.parametrize(
    "path",
    [".env", "a/.env.production", "prod.env", "ID_RSA", "tls.pem", ".aws/config", ".npmrc", "secrets.yaml"],
)
def test_credential_names(tree, path):
    assert held_back(path)["code"] == "credential_held_back"


@pytest.mark.parametrize(
    "path", [".env.example", "environment.py", "keys.py", "credentials.py", "secrets.md"]
)
def test_ordinary_names(tree, path):
    assert held_back(path) is None


def test_a_private_key_under_any_name(tree):
    tree(
        {
            "deploy": f"{HEADER}\r\n{'A' * 64}\n",
            "sa.json": f'{{"k": "{HEADER}\\n{"A" * 64}"}}',
            "a.py": HEADER,
        }
    )
    assert [bool(held_back(name)) for name in ("deploy", "sa.json", "a.py")] == [True, True, False]


def test_links_and_aliases(tree):
    root = tree({".ssh/config": "x", "docs/a.md": "x"})
    os.symlink(".ssh", "alias")
    os.symlink("docs", "manual")
    os.symlink("docs/a.md", "link.md")
    os.chdir("docs")
    assert held_back("alias/config", DiskTree(str(root)))["code"] == "credential_held_back"
    assert held_back("link.md", DiskTree(str(root)))["code"] == "symlink_held_back"
    assert held_back("manual/a.md", DiskTree(str(root))) is None


COPIES_AND_SETTINGS = """
    .env~ #.env# .#.env .env.~1~ .env.swp .secrets.yaml.swp .tls.key.un~ tls.pem.bak prod.env.orig
    .npmrc.save.1 secrets.yaml.old~ .netrc.bak-20240101 example.com.key .env.sh .aws/credentials
    .docker/config.json .kube/config .ssh/notes.md mirror.git/config a/.git/config~ .hg/hgrc .bare/config
    mirror.git/modules/a/b/config .git/worktrees/w/config.worktree .bzr/branch/branch.conf
"""
SOURCES_AND_TEMPLATES = """
    .env.dist .env-sample .env.local.example .env.example~ example.env .env.d.ts id_rsa_test.go
    credentials/store.go secrets/README.md .env/lib/site.py .docker/Dockerfile .docker/php/entrypoint.sh
    .docker/docker-compose.yml config src/git/config main.py~ old .bak
"""


@pytest.mark.parametrize("path", [*COPIES_AND_SETTINGS.split(), ".env copy", "secrets (1).json"])
def test_copies_and_version_control_settings(path):
    assert is_credential_path(path)


@pytest.mark.parametrize("path", SOURCES_AND_TEMPLATES.split())
def test_sources_and_templates(path):
    assert not is_credential_path(path)


def test_the_settings_of_a_bare_repository_under_any_name(tree):
    tree({"mirror/config": "[core]\n\trepositoryformatversion = 0\n", "app/config": "[core]\nname = 1\n"})
    assert [bool(held_back(path)) for path in ("mirror/config", "app/config")] == [True, False]
