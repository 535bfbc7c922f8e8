import json
import os
import random
from pathlib import Path

import pytest

from mcp_rig import configure, write_secrets
from siftline.codesearch.config import load_config, load_server
from siftline.codesearch.config_files import MAX_FILE_BYTES, Secret
from siftline.codesearch.remote import remote_of
from siftline.errors import SiftlineError

EXAMPLES = Path(__file__).parents[3] / "examples" / "codesearch"


@pytest.fixture
def text(tree):
    configure({"shop": "remotes/shop"})
    return Path("config/repos.toml").read_text().replace("About shop", "お茶")


def refusal(content=None):
    if content is not None:
        Path("config/repos.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(SiftlineError) as caught:
        load_config()
    assert caught.value.code == "invalid_config" and "\n" not in caught.value.message
    return caught.value.message


def test_a_flag_beats_a_variable_which_beats_the_file(text, tree, monkeypatch):
    assert load_config().workspace_root == os.path.realpath("workspaces")
    tree({"config/repos.toml": 'workspace_root = "~/clones"\n' + text})
    monkeypatch.setenv("HOME", os.getcwd())
    monkeypatch.setenv("CODE_SEARCH_WORKSPACE_ROOT", "")
    assert load_config(workspace_root="").workspace_root == os.path.realpath("clones")
    monkeypatch.setenv("CODE_SEARCH_WORKSPACE_ROOT", "variable")
    assert load_config().workspace_root == os.path.realpath("variable")
    assert load_config(workspace_root="flag").workspace_root == os.path.realpath("flag")


def test_server_flags_beat_its_file(tree):
    assert load_server(None).port == 8000
    tree({"config/server.toml": "port = 9000\nenable_scheduler = true\n"})
    settings = load_server(None, port=None, enable_scheduler=False)
    assert (settings.port, settings.enable_scheduler) == (9000, False)
    with pytest.raises(SiftlineError, match=r"missing\.toml"):
        load_server("missing.toml")


def test_the_examples_load(tree):
    tree({f"config/{path.name}": path.read_bytes() for path in EXAMPLES.glob("*.toml")})
    os.chmod("config/secrets.toml", 0o600)
    config = load_config()
    assert config.secrets.keys() <= {repository.id for repository in config.repositories}
    assert load_server(None).transport == "http"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_a_windows_editor_reads_the_same(text, tree, encoding):
    tree({"config/repos.toml": text})
    clean = load_config()
    tree({"config/repos.toml": ("\n" + text).replace("\n", " \r\n\r\n").rstrip().encode(encoding)})
    assert load_config() == clean


def test_another_encoding_is_named_as_the_cause(text):
    assert "line 7 is not UTF-8" in refusal(text.encode("shift_jis"))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        *(
            ('"shop"', f'"{id}"', "id: is a name that")
            for id in (".", "..", ".serve.pid", ".Siftline", ".git")
        ),
        ('"shop"', '"a/b"', "id: must be 1 to 64"),
        ('"main"', '"-x"', "branch: is not a valid"),
        (
            '"github"',
            '"GitHub"',
            "hosting: Input should be 'github', 'gitlab', 'bitbucket', 'gitea' or 'azure'",
        ),
        ("branch", "Branch", "repository[1].Branch: unknown key (did you mean branch?)"),
        ("branch", "refresh_interval_seconds = 59\nbranch", "greater than or equal to 60"),
        ("branch", 'exclude_paths = ["a/../b"]\nbranch', "exclude_paths[1]: must be relative"),
        ("branch", 'exclude_paths = ["a\\\\b"]\nbranch', "must use /"),
        ("branch", 'encodings = {"*.txt" = "klingon"}\nbranch', "unknown encoding"),
        ("branch", 'workspace_root = "x"\nbranch', "workspace_root: unknown key in this table"),
        ('"main"', "main", "not valid TOML: Invalid value (at line 4"),
    ],
)
def test_a_fault_is_named(text, old, new, cause):
    assert cause in refusal(text.replace(old, new, 1))


def test_ids_must_differ_in_more_than_case(text):
    assert "duplicate id SHOP" in refusal(text + text.replace('"shop"', '"SHOP"'))


@pytest.mark.parametrize(
    "table",
    [
        'auth_type = "token"\ntokn = "s3cr3t"',
        'auth_type = "s3cr3t"',
        'auth_type = "none"\ntoken = "s3cr3t"',
        "t = s3cr3t",
    ],
)
def test_a_fault_in_the_secrets_shows_no_value(text, table):
    write_secrets(f"[secrets.shop]\n{table}\n")
    assert "s3cr3t" not in refusal()


def test_secrets_that_others_can_read_are_refused(text, sh):
    write_secrets("")
    done = sh("chmod 640 config/secrets.toml; codesearch-mcp status")
    assert (done.status, done.err[:14]) == (2, "config error: ") and "chmod 600" in done.err


def test_doubtful_settings_are_warnings(text, tree, capsys):
    tree({"config/repos.toml": text + text.replace("shop", "till").replace("description", "#")})
    write_secrets('[secrets.other]\nauth_type = "none"\n')
    load_config()
    load_config(secrets="missing.toml")
    fields = [json.loads(line)["ctx"] for line in capsys.readouterr().err.splitlines()]
    assert (fields[0]["orphan_secret_ids"], fields[1]["repositories"]) == (["other"], ["till"])
    assert fields[2]["reason"] == "secrets_file_missing"


def test_a_token_needs_https_or_loopback_or_consent(text):
    repository = load_config().repositories[0].model_copy(update={"remote": "http://git.invalid/shop"})
    with pytest.raises(SiftlineError, match="plain HTTP"):
        remote_of(repository, Secret(auth_type="token", token="s3cr3t"))
    allowed = Secret(auth_type="token", token="s3cr3t", allow_insecure_http=True)
    remote = remote_of(repository.model_copy(update={"hosting": "bitbucket"}), allowed)
    assert remote.environment["SIFTLINE_GIT_USER"] == "x-token-auth"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("#" * (MAX_FILE_BYTES + 1), "over the limit"),
        ("a = " + "[" * 500_000, "nested too deeply"),
        ("a = " + "{a=" * 200_000, "nested too deeply"),
        ("a." * 400_000 + "a = 1", "dotted parts"),
        ("[" + "'a' . " * 100_000 + "a]", "dotted parts"),
        ("a = " + "9" * 900_000, "not valid TOML"),
    ],
    ids=range(6),
)
def test_past_a_limit_the_refusal_is_quick_and_small(tree, sh, content, cause):
    tree({"config/repos.toml": content})
    done = sh("ulimit -t 10; ulimit -v 1000000; codesearch-mcp status")
    assert done.status == 2 and cause in done.err


def test_no_damage_to_a_file_ends_in_a_traceback(tree):
    originals = {f"config/{path.name}": path.read_bytes() for path in sorted(EXAMPLES.glob("*.toml"))}
    pieces = [
        *(bytes([byte]) for byte in b"\"'[]{}=.,#\\\n\r\0\xff1-"),
        b"\\u0000",
        b"nan",
        b"true",
        b"1979-05-27",
    ]
    outcomes = set()
    for seed in range(500):
        rng = random.Random(seed)
        name = rng.choice(list(originals))
        data = bytearray(originals[name])
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.choice((0, 1, 12))] = rng.choice(pieces)
        tree({**originals, name: bytes(data)})
        os.chmod("config/secrets.toml", 0o600)
        try:
            load_config(), load_server(None)
            outcomes.add("loaded")
        except SiftlineError as error:
            outcomes.add(error.code)
    assert outcomes == {"loaded", "invalid_config"}
