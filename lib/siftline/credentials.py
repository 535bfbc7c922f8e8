"""Which files hold credentials: the one list for the remote judge, the walker and the MCP server.

This catches the obvious. It is not a secret scanner: an ordinary file can hold a secret too.
"""

import re
from fnmatch import translate
from functools import cache

HEAD_BYTES = 8192
"""How much of a file `is_credential_content` needs."""
CONTENT_MARKERS = ("PRIVATE KEY", "repositoryformatversion")
"""A file that `is_credential_content` accepts has one of these, so a search can find every such file."""

# Only a file's own name is tested against these, so a package called `credentials` is not affected.
_NAMES = """
    .env .env.* .env-* .env_* *.env .envrc .envrc.* .flaskenv .dev.vars .dev.vars.* .netrc _netrc .npmrc
    .pypirc .pgpass .my.cnf .htpasswd .git-credentials .hgrc .cvspass .dockercfg .s3cfg .boto .vault-token
    .terraformrc kubeconfig *.kubeconfig id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p8 *.p12 *.pfx
    *.ppk *.jks *.keystore *.kdbx *.tfvars *.tfvars.json *.tfstate *.tfstate.* credentials .credentials*
    *credentials.json credentials.toml credentials.y*ml credentials.ini credentials.tfrc.json auth.json
    secret.json secret.y*ml secrets .secrets secrets.json secrets.toml secrets.y*ml secrets.ini secrets.txt
    client_secret*.json service-account*.json service_account*.json pip.conf pip.ini .*_history
    .yarnrc .yarnrc.yml .bunfig.toml .condarc .pg_service.conf .mylogin.cnf .msmtprc .fetchmailrc .authinfo
"""
# Everything below these folders is a credential.
_SECRET_FOLDERS = r"/(?:\.ssh|\.gnupg|\.password-store|\.secrets|\.config/gcloud|\.subversion/auth)/"
# Projects also keep their deployment code in these folders, and that code is not a credential.
_TOOL_FOLDERS = r"/\.(?:aws|azure|kube|docker)/"
# Version control keeps the addresses of remotes, with any password, in these files.
_SETTINGS = r"""(?x)
    (?: \.git/(?:(?:modules|worktrees)/.+/)?config(?:\.worktree)? | /\.hg/hgrc(?:-not-shared)?
      | /\.(?:bare|sl|jj/repo/store/git)/config | /\.bzr/branch/branch\.conf | /\.dvc/config\.local
      | /\.config/(?:gh/hosts\.yml|hub) | /\.m2/settings\.xml )\Z
"""
_TEMPLATE = (
    r"[._-](?:example|sample|template|tmpl|tpl|dist)\Z|\A\.?(?:example|sample|template)\.(?:env|tfvars)\Z"
)
_SOURCE = r"""(?x)
    \A[^.].*\.(?:c|cc|cpp|cs|go|h|hpp|java|js|jsx|kt|md|php|ps1|py|rb|rs|rst|sh|swift|ts|tsx)\Z
    | \.(?:d\.ts|md)\Z | (?:\A|\.)dockerfile(?:\.|\Z) | \A(?:docker-)?compose[\w.-]*\.ya?ml\Z
"""
# What an editor, a merge or a file manager adds to the name of a copy.
_COPY = r"""(?x)
    \A\.?\# | \#\Z | (?:\.un|\.~\d+)?~\Z
    | [._-](?:bak|backup|old|orig|rej|save|tmp|copy|sw[a-p]|kate-swp)(?:[._-]?\d+)*\Z
    | (?:\ -)?\ (?:copy(?:\ \d+)?|\(\d+\))(?=\.|\Z)
"""
# A key's header must have a body after it, so that code which only names the header is still searched.
_CONTENT = (
    rb"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:\s|\\[rn]){1,80}"
    rb"(?:[A-Za-z0-9+/]{40}|Proc-Type:|Version:|Comment:)"
    rb"|\A\[core\]\s+repositoryformatversion\b"
)
_compiled = cache(re.compile)


def is_credential_path(path: str) -> bool:
    """Whether a file holds credentials, by its path. The path of a folder must end in a slash."""
    cut = path.rfind("/") + 1
    return bool(credential_names(path[:cut], [path[cut:]]))


def credential_names(folder: str, names: list[str]) -> list[str]:
    """Those of one folder's files that hold credentials. `folder` is empty or ends in a slash."""
    folder = "/" + folder.lower()
    if _compiled(_SECRET_FOLDERS).search(folder):
        return names
    # Outside the folders with a dot, only a name with one of the list's words needs the slow test.
    if "." not in folder:
        has_word = _word_pattern().search
        names = [name for name in names if has_word(name.lower())]
    return [name for name in names if _is_credential(folder, name.lower())]


def _is_credential(folder: str, name: str) -> bool:
    original = _original_name(name)
    # Vim and Kate also put a dot before the name of a swap or undo file.
    spellings = {name, original, original.removeprefix(".")} if original != name else {name}
    if "." in folder and any(_compiled(_SETTINGS).search(folder + each) for each in spellings):
        return True
    listed = any(map(_name_pattern().match, spellings)) or _compiled(_TOOL_FOLDERS).search(folder)
    return bool(listed) and not (is_template(original) or _compiled(_SOURCE).search(original))


def is_template(path: str) -> bool:
    """Whether a file's name says that it is an example to be filled in, as `.env.example` does."""
    return bool(_compiled(_TEMPLATE).search(path.rpartition("/")[2].lower()))


def _original_name(name: str) -> str:
    """The name of the file that this one is a copy of, or else its own."""
    while (shorter := _compiled(_COPY).sub("", name)) not in (name, ""):
        name = shorter
    return name


@cache
def _name_pattern() -> re.Pattern[str]:
    return re.compile("|".join(map(translate, _NAMES.split())))


@cache
def _word_pattern() -> re.Pattern[str]:
    return re.compile("|".join({re.findall(r"\w+", glob)[0] for glob in _NAMES.split()}))


def is_credential_content(head: bytes) -> bool:
    """Whether a file of any name that starts so holds a private key, or is a Git repository's settings."""
    return bool(re.search(_CONTENT, head[:HEAD_BYTES]))
