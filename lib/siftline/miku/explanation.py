"""`miku-grep --explain`: the pipeline that finds the same hits, with no limit on their number."""

import os
import re

from siftline.explain import pipeline
from siftline.miku.answering import find_root
from siftline.miku.name_patterns import Encodings, walk_globs
from siftline.miku.request import IGNORE_FILES, TARGETS, Json, effective_request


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
    words = ["walk", "--max-depth", str(search["maxDepth"] + 1), "--no-ignore-parent"]
    if dirs:
        words.append("--dirs")
    if not sources:
        words.append("--no-ignore")
    elif sources != list(IGNORE_FILES):
        words += [word for source in sources for word in ("--ignore-source", source)]
    return words + [word for glob in walk_globs(search) for word in ("-g", glob)]


def _regex(glob: str) -> str:
    wildcards = {"**/": "(?:[^/]+/)*", "**": "[^]+", "*": "[^/]*", "?": "[^/]"}
    tokens = re.findall(r"(?s)(?<![^/])\*\*(?:/|\Z)|.", glob)
    return f"^{''.join(wildcards.get(token) or re.escape(token) for token in tokens)}$"


def _match(request: Json, targets: list[str]) -> list[str]:
    query, output = request["query"], request["output"]
    words = ["match", "--dialect", "ecma"]
    if query["type"] == "literal":
        words.append("-F")
    if query["case"] == "insensitive":
        words.append("-i")
    if targets != ["content"]:
        words += [word for target in targets for word in ("--target", TARGETS[target])]
    if "content" in targets:
        encodings = Encodings(request["encoding"]).by_glob
        rules, default = encodings.rules, encodings.default
        words += [word for glob, encoding in rules for word in ("--encoding", f"{glob}={encoding}")]
        if default and default != "utf-8":
            words += ["--encoding", default]
        words += ["--strict", "{maxFileBytes},{maxLineChars}".format(**request["search"])]
        for flag, key in (("-B", "contextLinesBefore"), ("-A", "contextLinesAfter")):
            if output[key]:
                words += [flag, str(output[key])]
    return [*words, "-e", _regex(query["text"]) if query["type"] == "glob" else query["text"]]
