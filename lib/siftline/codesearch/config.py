"""Where settings come from: a flag, then a variable, then a file, then the default."""

import logging
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from siftline.codesearch.config_files import (
    ReposFile,
    Repository,
    Secret,
    SecretsFile,
    ServerFile,
    config_error,
    read_file,
)
from siftline.serve import log


class Config(NamedTuple):
    repositories: list[Repository]
    secrets: dict[str, Secret]
    workspace_root: str

    def select(self, ids: Sequence[str]) -> list[Repository]:
        """The repositories with these ids, in this order; all of them if there is none."""
        known = {repository.id: repository for repository in self.repositories}
        for name in ids:
            if name not in known:
                raise config_error(f"unknown repository {name!r}; the configured ones are {', '.join(known)}")
        return [known[name] for name in dict.fromkeys(ids or known)]


def _named(flag: str | None, variable: str, in_file: str | None = None) -> str:
    return os.path.expanduser(flag or os.environ.get(variable) or in_file or "")


def warn(reason: str, advice: str, **fields: Any) -> None:
    log.event("config_warning", logging.WARNING, reason=reason, advice=advice, **fields)


def load_config(
    repos: str | None = None, secrets: str | None = None, workspace_root: str | None = None
) -> Config:
    path = _named(repos, "CODE_SEARCH_REPOS_PATH") or "config/repos.toml"
    if not os.path.exists(path):
        raise config_error(
            f"{path} does not exist; name the catalogue with --repos or CODE_SEARCH_REPOS_PATH"
        )
    catalogue = read_file(path, ReposFile)
    tables = _load_secrets(_named(secrets, "CODE_SEARCH_SECRETS_PATH", catalogue.secrets))
    if orphans := sorted(tables.keys() - {repository.id for repository in catalogue.repository}):
        warn("orphan_secret_entries", "remove these tables or correct their ids", orphan_secret_ids=orphans)
    vague = [repository.id for repository in catalogue.repository if not repository.description]
    if vague and len(catalogue.repository) > 1:
        advice = "describe each repository, so that a model can choose between them"
        warn("repositories_without_description", advice, repositories=vague)
    if relative := [each.id for each in catalogue.repository if "://" not in each.hosting_base_url]:
        warn("base_url_without_scheme", "start hosting_base_url with https://", repositories=relative)
    root = _named(workspace_root, "CODE_SEARCH_WORKSPACE_ROOT", catalogue.workspace_root) or "workspaces"
    return Config(catalogue.repository, tables, os.path.realpath(root))


def _load_secrets(named: str) -> dict[str, Secret]:
    path = named or "config/secrets.toml"
    if not os.path.exists(path):
        if named:
            warn("secrets_file_missing", "remotes are reached anonymously; check the path", path=path)
        return {}
    if (mode := os.stat(path).st_mode & 0o777) & 0o077:
        raise config_error(f"{path}: permissions {mode:o} let others at it; run `chmod 600` on it")
    file = read_file(path, SecretsFile)
    if any(isinstance(value, dict) for value in (file.model_extra or {}).values()):
        warn("unknown_secret_tables", "only tables named [secrets.ID] are read", path=path)
    tables = file.secrets
    for secret in tables.values():
        log.hide(secret.token)
        log.hide(secret.ssh_key_path)
    return tables


def load_server(flag: str | None, **flags: Any) -> ServerFile:
    """The server's settings, with each of the `flags` that was given in place of its key."""
    named = _named(flag, "CODE_SEARCH_CONFIG_PATH")
    path = named or "config/server.toml"
    settings = read_file(path, ServerFile) if named or os.path.exists(path) else ServerFile()
    return settings.model_copy(update={key: value for key, value in flags.items() if value not in (None, "")})
