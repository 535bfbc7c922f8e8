"""The recall of `find_references`, and the precision of what it marks sure, against a language server.

    python tests/bench/bench_references.py [--names 60] [--show 5] LANGUAGE TREE

The server must be on PATH: pyright-langserver for python, typescript-language-server for typescript, gopls
for go. Functions, methods and types are drawn at random from the server's list, and each is asked for as a
user would: `name`, or `Owner.name` for a method, after the file's name if two files define that. Lines are
compared. Left out of the server's answer are the definitions of the name, which are no uses.
Mentions in comments and strings, by Pygments, are counted apart.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter, defaultdict
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, String

from siftline.records import batch_files
from siftline.references import find_references
from siftline.tree import DiskTree

SERVERS = {
    "python": (["pyright-langserver", "--stdio"], ".py"),
    "typescript": (["typescript-language-server", "--stdio"], ".ts"),
    "go": (["gopls"], ".go"),
}
# The protocol's numbers for class, method, enum, interface, function and struct.
CLASS, METHOD, ENUM, INTERFACE, FUNCTION, STRUCT = 5, 6, 10, 11, 12, 23
RECALL, PRECISION = 0.98, 0.95


class Server:
    def __init__(self, command, root):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, cwd=root, **pipes)
        self.count = 0
        self.ask(
            "initialize",
            processId=os.getpid(),
            rootUri=root.as_uri(),
            workspaceFolders=[{"uri": root.as_uri(), "name": root.name}],
            capabilities={"textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}}},
            initializationOptions={
                "disableAutomaticTypingAcquisition": True,
                "tsserver": {"useSyntaxServer": "never"},
            },
        )
        self.send(method="initialized", params={})

    def send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def ask(self, method, **params):
        self.count += 1
        self.send(id=self.count, method=method, params=params)
        while True:
            header = b""
            while line := self.process.stdout.readline().strip():
                header += line
            if not header:
                sys.exit("the language server ended")
            message = json.loads(self.process.stdout.read(int(re.search(rb"Length: (\d+)", header)[1])))
            if "method" not in message and message.get("id") == self.count:
                return message.get("result") or []
            if "method" in message and "id" in message:
                self.send(id=message["id"], result=None)


def listed_by(server, root, paths, language):
    """Each symbol as its name, owner, kind, path and position."""

    def flat(symbols, owner, path):
        for symbol in symbols:
            # gopls names a method `(*Pot).Pour`.
            *receiver, name = re.findall(r"[\w$]+", symbol["name"]) or [""]
            yield name, (receiver or [owner])[-1], symbol["kind"], path, symbol["selectionRange"]["start"]
            is_a_type = symbol["kind"] in (CLASS, INTERFACE, STRUCT)
            yield from flat(
                symbol.get("children") or (), name if is_a_type and owner is not None else None, path
            )

    for path in paths:
        uri = (root / path).as_uri()
        document = {"uri": uri, "languageId": language, "version": 1, "text": (root / path).read_text()}
        server.send(method="textDocument/didOpen", params={"textDocument": document})
        yield from flat(server.ask("textDocument/documentSymbol", textDocument={"uri": uri}), "", path)


def truth(language, root, paths, options):
    """For each name that was drawn, the places that the server gives."""
    server = Server(SERVERS[language][0], root)
    listed = list(listed_by(server, root, paths, language))
    kinds = (CLASS, METHOD, ENUM, INTERFACE, FUNCTION, STRUCT)
    defined = {(name, path, at["line"]) for name, _, kind, path, at in listed if kind in kinds}
    drawn = [each for each in listed if each[2] in kinds and each[1] is not None]
    drawn = [each for each in drawn if not re.match(r"__|constructor$|callback$|$", each[0])]
    random.Random(options.seed).shuffle(drawn)
    homes = defaultdict(set)
    for name, owner, _, path, _ in listed:
        homes[name, owner].add(path)
    found = {}
    for name, owner, _, path, position in drawn:
        asked = f"{owner}.{name}" if owner else name
        if len(homes[name, owner]) > 1:
            asked = f"{Path(path).stem}.{asked}"
        if len(found) >= options.names or asked in found:
            continue
        document, context = {"uri": (root / path).as_uri()}, {"includeDeclaration": False}
        places = server.ask(
            "textDocument/references", textDocument=document, position=position, context=context
        )
        places = [
            (os.path.relpath(unquote(each["uri"][7:]), root), each["range"]["start"]) for each in places
        ]
        places = [(path, at["line"] + 1, at["character"]) for path, at in places if path in paths]
        if places := [place for place in places if (name, place[0], place[1] - 1) not in defined]:
            found[asked] = places
    server.process.kill()
    return found


@lru_cache(maxsize=64)
def prose_of(file, language):
    """The line and column of every character in a comment or a string."""
    found, line, column = set(), 1, 0
    for kind, text in get_lexer_by_name(language, stripnl=False).get_tokens(file.read_text(errors="replace")):
        for character in text:
            if (kind in Comment and kind not in Comment.Preproc) or kind in String:
                found.add((line, column))
            line, column = (line + 1, 0) if character == "\n" else (line, column + 1)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("language", choices=SERVERS)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--names", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", type=int, default=0, help="how many faults of each kind to print")
    parser.add_argument(
        "--keep", type=Path, help="a file in which the server's answers are kept between runs"
    )
    options = parser.parse_args()
    root, suffix = options.tree.resolve(), SERVERS[options.language][1]
    listing = subprocess.run(["rg", "--files", "-g", f"*{suffix}", str(root)], capture_output=True, text=True)
    paths = sorted(os.path.relpath(path, root) for path in listing.stdout.splitlines())
    if options.keep and options.keep.exists():
        answers = json.loads(options.keep.read_text())
    else:
        answers = truth(options.language, root, paths, options)
    if options.keep:
        options.keep.write_text(json.dumps(answers))
    count, faults = Counter(), {"missed": [], "wrongly sure": [], "not sure": []}
    for name, places in answers.items():
        given = {(path, line) for path, line, _ in places}
        in_code = {
            (path, line)
            for path, line, column in places
            if (line, column) not in prose_of(root / path, options.language)
        }
        spans = [
            r
            for r in find_references(batch_files(paths), name, tree=DiskTree(f"{root}/"))
            if r["type"] == "span"
        ]
        found = {(span["path"], span["line"]) for span in spans}
        sure = {(span["path"], span["line"]) for span in spans if span["sure"]}
        count.update(
            given=len(given), given_found=len(given & found), sure=len(sure), right=len(sure & given)
        )
        count.update(uses=len(in_code), found=len(in_code & found), all=len(found))
        for kind, wrong in zip(faults, (in_code - found, sure - given, in_code & found - sure), strict=True):
            faults[kind] += [(name, len(wrong), *place) for place in sorted(wrong)[:1]]
    for kind, of_kind in faults.items():
        for name, times, path, line in sorted(of_kind, key=lambda fault: -fault[1])[: options.show]:
            text = (root / path).read_text().split("\n")[line - 1].strip()[:90]
            print(f"  {kind}, {times} times: {name} {path}:{line}: {text}")
    recall, precision = count["found"] / count["uses"], count["right"] / max(count["sure"], 1)
    print(
        f"{root.name}: {len(answers)} names, {count['uses']} uses; recall {recall:.3f} "
        f"({count['given_found'] / count['given']:.3f} with comments and strings); "
        f"precision {precision:.3f} of {count['sure']} sure, "
        f"which are {count['right'] / count['given']:.0%} of the uses; "
        f"precision {count['given_found'] / count['all']:.3f} of all"
    )
    sys.exit(0 if recall >= RECALL and precision >= PRECISION else "a target was missed")


if __name__ == "__main__":
    main()
