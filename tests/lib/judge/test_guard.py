import os

import pytest

from siftline.judge.guard import held_back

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
    assert held_back("alias/config", str(root))["code"] == "credential_held_back"
    assert held_back("link.md", str(root))["code"] == "symlink_held_back"
    assert held_back("manual/a.md", str(root)) is None
