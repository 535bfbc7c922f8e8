"""`miku-grep --explain`: the pipeline that finds the same hits, with no limit on their number."""

import os
import re

from siftline.explain import pipeline
from siftline.miku import find_root
from siftline.miku.names import Encodings
from siftline.miku.request import TARGETS, Json, effective_request
from siftline.walk.ignore import IGNORE_FILES


def explain(request: object) -> str:
    effective = effective_request(request)
    root = os.path.relpath(find_root(effective))
    targets, output = effective["search"]["targets"], effective["output"]
    listing = effective["mode"] == "listFiles"
    stages = [_walk(effective, dirs="directory" in targets and not listing)]
    if "query" in effective:
        stages.append(_match(effective, ["filepath"] if listing else targets))
    if output["sort"] == "relevance" and output["mode"] != "detail" and not listing:
        stages.append(["rank", "--profile", "miku"])
    line = pipeline(*stages, ["render"])
    # Paths are matched, and shown, from the root.
    return line if root == "." else f"({pipeline(['cd', os.path.join('.', root)])} && {line})"


def _walk(request: Json, dirs: bool) -> list[str]:
    search, sources = request["search"], request["ignore"]["sources"]
    words = ["walk", "--max-depth", str(search["maxDepth"] + 1), "--no-ignore-parent", *["--dirs"] * dirs]
    if not sources:
        words.append("--no-ignore")
    elif sources != list(IGNORE_FILES):
        words += [word for source in sources for word in ("--ignore-source", source)]
    globs = [_glob(name) for name in search["includeFileNamePatterns"]] or ["*"]
    globs += [f"!{_glob(name)}" for name in search["excludeFileNamePatterns"]]
    # `*/` lets directories back in, since the globs so far were meant for files.
    globs += ["*/", *(f"!{_glob(name)}/" for name in search["excludeDirNamePatterns"])]
    return words + [word for glob in globs for word in ("-g", glob)]


def _escaped(pattern: str) -> str:
    return re.sub(r"[\\\[{}!]", r"\\\g<0>", pattern)


def _glob(name: str) -> str:
    """A name glob in the syntax of `walk --glob`. With a slash it matches no name, and nor does `.`."""
    return _escaped(name) if name and "/" not in name else "."


def _regex(glob: str) -> str:
    wildcards = {"**/": "(?:[^/]+/)*", "**": "[^]+", "*": "[^/]*", "?": "[^/]"}
    tokens = re.findall(r"(?s)(?<![^/])\*\*(?:/|\Z)|.", glob)
    return f"^{''.join(wildcards.get(token) or re.escape(token) for token in tokens)}$"


def _match(request: Json, targets: list[str]) -> list[str]:
    query, output = request["query"], request["output"]
    words = ["match", "--dialect", "ecma", *["-F"] * (query["type"] == "literal")]
    words += ["-i"] * (query["case"] == "insensitive")
    if targets != ["content"]:
        words += [word for target in targets for word in ("--target", TARGETS[target])]
    if "content" in targets:
        encodings = Encodings(request["encoding"])
        for encoding, rule in encodings.rules:
            words += [
                "--encoding",
                f"{'/' * (rule['type'] == 'pathPattern')}{_escaped(rule['pattern'])}={encoding}",
            ]
        words += ["--encoding", encodings.default] * (encodings.default != "utf-8")
        words += ["--strict", "{maxFileBytes},{maxLineChars}".format(**request["search"])]
        for flag, key in (("-B", "contextLinesBefore"), ("-A", "contextLinesAfter")):
            words += [flag, str(output[key])] * bool(output[key])
    return [*words, "-e", _regex(query["text"]) if query["type"] == "glob" else query["text"]]
