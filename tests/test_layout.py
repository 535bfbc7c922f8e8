"""Imports point one way, each module has a name of its own, and a front file only explains and exports."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parent.parent
SOURCES = {
    ".".join(path.relative_to(ROOT / top).with_suffix("").parts).removesuffix(".__init__"): path
    for top in ("lib", "cmds")
    for path in (ROOT / top).rglob("*.py")
}
LAYERS = [
    "siftline_cmds",
    "miku intentgrep codesearch ripgrep",
    "serve",
    "search sources display explain",
    "ask definitions references lookup spellings priority history index.build index.status",
    "walk match chunk rank judge render links",
    "index",
    "language",
    "pattern",
    "tree",
]
"""From the top. What is not named here, such as `records`, is below them all."""


def layer(module):
    for depth, names in enumerate(LAYERS):
        if any(f"{module.removeprefix('siftline.')}.".startswith(f"{name}.") for name in names.split()):
            return depth
    return len(LAYERS)


def imports(module):
    """Those in functions count too, since they hide a cycle no better."""
    found = set()
    for node in ast.walk(ast.parse(SOURCES[module].read_text())):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in SOURCES else node.module for name in inner}
    return found & SOURCES.keys()


IMPORTS = {module: imports(module) for module in SOURCES}


def test_imports_point_down():
    assert [(a, b) for a in IMPORTS for b in IMPORTS[a] if layer(b) < layer(a)] == []


def test_no_cycle_joins_modules_or_packages():
    TopologicalSorter(IMPORTS).prepare()

    def part(module):
        return (
            module
            if module in ("siftline.index.build", "siftline.index.status")
            else module.split(".")[:2][-1]
        )

    packages = {}
    for module in (each for each in IMPORTS if each.startswith("siftline.")):
        packages.setdefault(part(module), set()).update(set(map(part, IMPORTS[module])) - {part(module)})
    assert len(list(TopologicalSorter(packages).static_order())) > 20


def test_modules_have_names_of_their_own():
    """The module of a command is named after it, as its stage may be."""
    names = Counter(path.stem for path in SOURCES.values() if path.parent.name != "siftline_cmds")
    assert {name for name, count in names.items() if count > 1} == {"__init__", "stage"}


def test_front_files_only_explain_and_export():
    for path in (ROOT / "lib").rglob("__init__.py"):
        tree = ast.parse(path.read_text())
        defined = {node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
        assert ast.get_docstring(tree), path
        assert defined <= {"__getattr__"}, path
