import random

import pytest

from siftline.language.extraction import Definition
from siftline.language.languages import LANGUAGES, language_of
from siftline.language.parser import MAX_CHARACTERS
from siftline.language.parts import Part, parts
from siftline.language.symbol_builder import SymbolBuilder
from siftline.language.symbols import symbols, syntax_of
from siftline.language.units import WINDOW, enclosing, symbol_units
from siftline.text import split_lines

# For each sample: the qualified name, kind, first line, line, last line and signature of each symbol.
SAMPLES = {
    "a.py": (
        "LIMIT = 3\n\n# お茶 😀\n@cached\nclass Pot(Base):\n    async def pour(\n        self,  # who\n"
        "        cups: int,\n    ) -> None:\n        left = 1\n",
        [
            ("LIMIT", "variable", 1, 1, 1, "LIMIT = 3"),
            ("Pot", "class", 3, 5, 10, "class Pot(Base)"),
            ("Pot.pour", "method", 6, 6, 10, "async def pour(self, cups: int) -> None"),
        ],
    ),
    "a.js": (
        "const fs = require('fs');\n/** Pours. */\nexport const pour = async (cup) => {\n"
        "  const left = 1;\n};\n"
        "Pot.prototype.fill = function (water) {};\nclass Lid {\n  #lift() {}\n}\n",
        [
            ("pour", "function", 2, 3, 5, "export const pour = async (cup) =>"),
            ("Pot.fill", "function", 6, 6, 6, "Pot.prototype.fill = function (water)"),
            ("Lid", "class", 7, 7, 9, "class Lid"),
            ("Lid.#lift", "method", 8, 8, 8, "#lift()"),
        ],
    ),
    "a.ts": (
        "interface Cup {\n  sip(): void;\n}\n@Component({\n  a: 1,\n})\nexport class Pot<T> {\n"
        "  @Input()\n  pour(cup: Cup): T {}\n}\ntype Id = string;\n",
        [
            ("Cup", "interface", 1, 1, 3, "interface Cup"),
            ("Cup.sip", "declaration", 2, 2, 2, "sip(): void"),
            ("Pot", "class", 4, 7, 10, "export class Pot<T>"),
            ("Pot.pour", "method", 8, 9, 9, "pour(cup: Cup): T"),
            ("Id", "type", 11, 11, 11, "type Id = string"),
        ],
    ),
    "a.tsx": ("const Menu = () => <ul>{1}</ul>;\n", [("Menu", "function", 1, 1, 1, "const Menu = () =>")]),
    "a.go": (
        "package tea\n\ntype Pot[T any] struct {\n\tn int\n}\n\n// Pour pours.\nfunc (p *Pot[T]) Pour() {\n"
        "\tvar left int\n}\n",
        [
            ("Pot", "struct", 3, 3, 5, "type Pot[T any] struct"),
            ("Pot.Pour", "method", 7, 8, 10, "func (p *Pot[T]) Pour()"),
        ],
    ),
    "a.rs": (
        "impl<T> Brew for Pot<T> {\n    /// Pours.\n    #[inline]\n    fn pour(&self) {}\n}\n"
        "cfg_io! {\n    pub struct Lid;\n}\n",
        [
            ("Pot", "impl", 1, 1, 5, "impl<T> Brew for Pot<T>"),
            ("Pot.pour", "method", 2, 4, 4, "fn pour(&self)"),
            ("Lid", "struct", 7, 7, 7, "pub struct Lid"),
        ],
    ),
    "A.java": (
        "class Pot {\n  Pot() {}\n  /** Pours. */\n  @Override\n  public int pour(int n) {\n  }\n}\n",
        [
            ("Pot", "class", 1, 1, 7, "class Pot"),
            ("Pot.Pot", "constructor", 2, 2, 2, "Pot()"),
            ("Pot.pour", "method", 3, 5, 6, "public int pour(int n)"),
        ],
    ),
    "a.c": (
        "#define CUPS (1 /* mine */ + \\\n  2)\nint fill(void);\n/* Pours. */\nstatic int __init\n"
        "pour(void)\n"
        "{\n#ifdef A\n  if (a) {\n#else\n  if (b) {\n#endif\n  }\n}\nSYSCALL_DEFINE1(sip, int, n)\n{\n}\n",
        [
            ("CUPS", "macro", 1, 1, 2, "#define CUPS (1 /* mine */ +"),
            ("fill", "declaration", 3, 3, 3, "int fill(void)"),
            ("pour", "function", 4, 6, 14, "static int __init pour(void)"),
            ("sip", "function", 15, 15, 17, "SYSCALL_DEFINE1(sip, int, n)"),
        ],
    ),
    "a.h": (
        "namespace tea {\ntemplate <class T>\nclass TEA_API Pot {\n  int pour() const;\n};\n"
        "int Pot<T>::pour() const {}\n}\n",
        [
            ("tea", "namespace", 1, 1, 7, "namespace tea"),
            ("Pot", "class", 2, 3, 5, "class TEA_API Pot"),
            ("Pot.pour", "declaration", 4, 4, 4, "int pour() const"),
            ("Pot.pour", "function", 6, 6, 6, "int Pot<T>::pour() const"),
        ],
    ),
    "A.cs": (
        "class Pot\n{\n    /// <summary/>\n    [Pure]\n    int Pour() => 1;\n    int Cups { get; }\n}\n",
        [
            ("Pot", "class", 1, 1, 7, "class Pot"),
            ("Pot.Pour", "method", 3, 5, 5, "int Pour()"),
            ("Pot.Cups", "property", 6, 6, 6, "int Cups"),
        ],
    ),
    "a.rb": (
        "class Tea::Pot < Base\n  # Pours.\n  def self.pour(n)\n    n\n  end\n\n  def empty?\n  end\nend\n",
        [
            ("Tea.Pot", "class", 1, 1, 9, "class Tea::Pot < Base"),
            ("Tea.Pot.pour", "method", 2, 3, 5, "def self.pour(n)"),
            ("Tea.Pot.empty?", "method", 7, 7, 8, "def empty?"),
        ],
    ),
    "a.php": (
        "<?php\ntrait Pot {\n    #[Pure]\n    public function pour($n) {\n    }\n}\n",
        [("Pot", "trait", 2, 2, 6, "trait Pot"), ("Pot.pour", "method", 3, 4, 5, "public function pour($n)")],
    ),
    "a.kt": (
        "interface Cup\n\nobject Pot {\n    /** Pours. */\n    fun Cup.pour(n: Int = 1): Int {\n"
        "        val left = 1\n    }\n}\n",
        [
            ("Cup", "interface", 1, 1, 1, "interface Cup"),
            ("Pot", "class", 3, 3, 8, "object Pot"),
            ("Pot.pour", "method", 4, 5, 7, "fun Cup.pour(n: Int = 1): Int"),
        ],
    ),
    "a.swift": (
        "/// A pot.\nstruct Pot {\n  var cups = 1, lids = 2\n  func pour() -> Int {\n"
        "    let left = 1\n  }\n}\n"
        "extension Pot {\n  init(n: Int) {}\n}\n",
        [
            ("Pot", "struct", 1, 2, 7, "struct Pot"),
            ("Pot.cups", "variable", 3, 3, 3, "var cups = 1, lids = 2"),
            ("Pot.lids", "variable", 3, 3, 3, "var cups = 1, lids = 2"),
            ("Pot.pour", "method", 4, 4, 6, "func pour() -> Int"),
            ("Pot", "impl", 8, 8, 10, "extension Pot"),
            ("Pot.init", "constructor", 9, 9, 9, "init(n: Int)"),
        ],
    ),
    "a.scala": (
        "object Pot {\n  def pour(n: Int): Int =\n    n\n}\ntrait Cup:\n  def sip: Int\n",
        [
            ("Pot", "class", 1, 1, 4, "object Pot"),
            ("Pot.pour", "method", 2, 2, 3, "def pour(n: Int): Int"),
            ("Cup", "trait", 5, 5, 6, "trait Cup"),
            ("Cup.sip", "declaration", 6, 6, 6, "def sip: Int"),
        ],
    ),
    "a.lua": (
        "local x = require 'x'\n--- Pours.\nfunction Pot:pour(n)\n  local left = 1\nend\n"
        "Pot.fill = function() end\n",
        [
            ("Pot.pour", "function", 2, 3, 5, "function Pot:pour(n)"),
            ("Pot.fill", "function", 6, 6, 6, "Pot.fill = function()"),
        ],
    ),
    "a.sh": (
        "CUPS=1\n# Pours.\npour-tea() {\n  left=2\n}\n",
        [("CUPS", "variable", 1, 1, 1, "CUPS=1"), ("pour-tea", "function", 2, 3, 5, "pour-tea()")],
    ),
    "a.ex": (
        'defmodule Tea.Pot do\n  @doc "Pours."\n  def pour(0), do: 0\n  def pour(n) when n > 0 do\n'
        "    n\n  end\nend\n",
        [
            ("Tea.Pot", "module", 1, 1, 7, "defmodule Tea.Pot"),
            ("Tea.Pot.pour", "method", 2, 3, 6, "def pour(0)"),
        ],
    ),
    "a.hs": (
        "module Tea where\n\n-- | Pours.\npour :: Int -> Int\npour 0 = 0\npour n = n\n\ndata Pot = Full\n",
        [
            ("pour", "function", 3, 4, 6, "pour :: Int -> Int"),
            ("Pot", "type", 8, 8, 8, "data Pot = Full"),
            ("Full", "constructor", 8, 8, 8, "Full"),
        ],
    ),
    "a.md": (
        "# Tea\n\n緑茶\n---\n\n```\n# no heading\n```\n\n# Cake #\n",
        [
            ("Tea", "heading", 1, 1, 8, "# Tea"),
            ("緑茶", "heading", 3, 3, 8, "## 緑茶"),
            ("Cake", "heading", 10, 10, 10, "# Cake"),
        ],
    ),
}
SAVED_AS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "unended": lambda text: text.rstrip("\n"),
}


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("path", SAMPLES)
def test_symbols_of_each_language(path, saved):
    text, expected = SAMPLES[path]
    found = symbols(path, SAVED_AS[saved](text))
    assert [(s.qualified, s.kind, s.first_line, s.line, s.end_line, s.signature) for s in found] == expected


def test_language_goes_by_suffix_in_any_case():
    assert [language_of(path) for path in ("a/B.PY", "a.py/b", "py", "a.pl")] == ["python", None, None, None]


def test_an_error_loses_only_its_own_symbol():
    text = "def one():\n    pass\n\nx = = 3 $\n\ndef two():\n    pass\n"
    assert [symbol.name for symbol in symbols("a.py", text) if symbol.kind == "function"] == ["one", "two"]


def extents(path, text):
    return [f"{symbol.qualified} {symbol.line}-{symbol.end_line}" for symbol in symbols(path, text)]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.js", "function a() {\n  if (x) {\n    y(;\n}\n\nfunction b() {\n}\n", ["a 1-4", "b 6-7"]),
        (
            "a.py",
            "class K:\n    def m(self):\n        f([\n\n    def n(self):\n        pass\n",
            ["K 1-6", "K.m 2-3", "K.n 5-6"],
        ),
        ("a.py", 'def a():\n    s = """\n\ndef b():\n    pass\n', ["a 1-2", "b 4-5"]),
        ("a.rs", "fn a() {\n    if x {\n}\n\nfn b() {}\n", ["a 1-3", "b 5-5"]),
        (
            "a.rb",
            "class K\n  def m\n    if x\n  end\n\n  def n\n  end\nend\n",
            ["K 1-8", "K.m 2-4", "K.n 6-7"],
        ),
        ("a.go", "package a\n\nfunc a() {\n\tif x {\n}\n\nfunc b() {\n}\n", ["a 3-5", "b 7-8"]),
        (
            "A.java",
            "class K {\n  void m() {\n    if (x) {\n  }\n\n  void n() {}\n}\n",
            ["K 1-7", "K.m 2-4", "K.n 6-6"],
        ),
        (
            "a.scala",
            "object K:\n  class L:\n    def m = 1 ) 2\n\n    def n = 1\n\n  def o = 1\n\ndef p = 1\n",
            ["K 1-7", "K.L 2-5", "K.L.m 3-3", "K.L.n 5-5", "K.o 7-7", "p 9-9"],
        ),
        (
            "a.c",
            "int a(void)\n{\n\twalk(i)\n\t\tn += at(i)->x;\n\treturn n;\n}\n\nint b(void)\n{\n}\n",
            ["a 1-6", "b 8-10"],
        ),
    ],
)
def test_an_error_does_not_swallow_its_neighbours(path, text, expected):
    assert extents(path, text) == expected


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.c", "static DEFINE_MUTEX(lock);\nDEFINE_PER_CPU(int, cups);\n", ["lock", "cups"]),
        ("a.c", "API(int) fill(void) {}\nstatic noinline enum tea pour(void) {}\n", ["fill", "pour"]),
        ("a.c", "int a, *b;\ntypedef struct { int n; } Pot, *PotRef;\n", ["a", "b", "Pot", "PotRef"]),
        ("a.rs", "impl Urn {\n  outer! {\n    inner! { fn drain() {} }\n  }\n}\n", ["Urn", "Urn.drain"]),
        ("a.rs", "lazy_static! {\n  static ref MENU: Menu = load();\n}\n", ["MENU"]),
        ("a.rs", "fn make() { quote! { fn made() {} }; }\n", ["make"]),
        ("a.ts", "export const { a, b: c, d = e, ...f } = x, [g] = y;\n", ["a", "c", "d", "f", "g"]),
        ("a.py", "a, (b, *c) = d = tea\n", ["a", "b", "c", "d"]),
        ("a.go", "package a\nconst A, B = 1, 2\n", ["A", "B"]),
        ("A.cs", "class K { int a, b; Tea? Find() => null; }\n", ["K", "K.a", "K.b", "K.Find"]),
        ("a.rb", "attr_reader :a, :b\nalias_method :c, :a\n", ["a", "b", "c"]),
        ("a.php", "<p>it's</p>\n<?php function a() { '?>'; } ?>\n<?php const B = 1, C = 2;", ["a", "B", "C"]),
        ("a.svelte", '<script lang="ts">function a(): void {}</script><p>function b() {}</p>', ["a"]),
        ("a.vue", "<!-- <script>function a() {}</script> -->\n<script setup>const b = 1</script>", ["b"]),
        ("bin/tea", "#!/usr/bin/env -S python3.12 -u\ndef a(): pass\n", ["a"]),
        ("a.js", f"const data = '{'x' * 200_000}';\nfunction a() {{}}\n", ["a"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_names_in_macros_lists_and_embedded_code(path, text, expected):
    assert [symbol.qualified for symbol in symbols(path, text)] == expected


def test_a_long_c_file_has_the_same_symbols_in_parts_as_whole():
    text = "".join(f"/* Not here:\n}}\n*/\nint f{n}(void)\n{{\n\treturn 1;\n}}\n\n" for n in range(300))
    assert len(parts("a.c", text)) > 3
    assert extents("a.c", text) == [f"f{n} {8 * n + 4}-{8 * n + 7}" for n in range(300)]
    assert [part for part in parts("a.c", text) if "f250" in part.text] == parts("a.c", text, "f250")


def test_swift_macros_are_no_errors():
    text = "#if X\nfunc a(b: sending B = #_here) {\n  #expect(throws: E.self) { c as? D ?? e }\n}\n#endif\n"
    assert syntax_of(Part("swift", text, text)).is_whole


@pytest.mark.parametrize(
    ("path", "text", "kind", "signature"),
    [
        ("a.swift", "var cups: Int { 1 }\n", "property", "var cups: Int"),
        ("a.ts", "type Pot<\n  A,\n  B = 1,\n> = Map<A, B>\n", "type", "type Pot<A, B = 1> = Map<A, B>"),
    ],
)
def test_kinds_and_signatures(path, text, kind, signature):
    assert [(symbol.kind, symbol.signature) for symbol in symbols(path, text)] == [(kind, signature)]


def test_a_comment_that_the_parser_made_up_is_passed_over():
    builder = SymbolBuilder("\n\nfun a() {}\n", "kotlin", [(2, 2)], [])
    builder.add([Definition(2, 12, 6, 7, "function", None, "")])
    assert builder.symbols[0].first_line == 3


def test_imports_are_given_as_written():
    text = "import a from 'a';\n// require('b')\nconst { c } = require('c');\n"
    imports = syntax_of(Part("javascript", text, text)).imports
    assert [text[start:end] for start, end in imports] == ["import a from 'a';", "const { c } = require('c')"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.pl", "sub f {}"),
        ("a.py", "))) ((("),
        ("a.py", "def f(): pass\n" + "\n" * MAX_CHARACTERS),
        ("a.js", "function f(){};" * 10_000),
        ("a.kt", '"${' * 2000),
    ],
    ids=["no parser", "broken", "huge", "minified", "nested strings"],
)
def test_no_symbols(path, text):
    assert symbols(path, text) is None


@pytest.mark.parametrize(
    "start", [">" * 2000, "- " * 600, "".join("  " * n + "- x\n" for n in range(600))], ids=len
)
def test_deep_markdown_does_not_abort_the_process(start):
    assert [symbol.name for symbol in symbols("a.md", start + " x\n\n# Tea\n")] == ["Tea"]


KETTLE = (
    "import os\n\nclass Kettle:\n    size = 1\n\n"
    "    @timed\n    def boil(self):\n        def wait(): ...\n\nrun()\n"
)


def test_a_class_is_cut_into_its_methods():
    assert symbol_units("a.py", KETTLE) == [
        (1, 1, None),
        (3, 4, "Kettle"),
        (6, 8, "Kettle.boil"),
        (10, 10, None),
    ]


def test_a_hit_is_enclosed_by_the_innermost_whole_symbol():
    assert enclosing("a.py", KETTLE, [7, 4, 1, 8, 99]) == [
        (6, 8, "Kettle.boil"),
        (3, 8, "Kettle"),
        (1, 1, None),
        (8, 8, "Kettle.boil.wait"),
        (99, 99, None),
    ]


def test_other_files_are_cut_into_windows():
    assert symbol_units("a.txt", "tea\n" * (WINDOW + 1)) == [
        (1, WINDOW, None),
        (WINDOW + 1, WINDOW + 1, None),
    ]


@pytest.mark.parametrize("language", LANGUAGES)
def test_units_of_damaged_code_hold_each_line_once(language):
    path = "a." + LANGUAGES[language].suffixes.split()[0]
    own = next(
        (text for name, (text, _) in SAMPLES.items() if language_of(name) == language), SAMPLES["a.h"][0]
    )
    for seed in range(60):
        chance = random.Random(seed)
        text = own * 3
        for _ in range(chance.randrange(6)):
            at, other = chance.randrange(len(text) + 1), chance.choice(list(SAMPLES.values()))[0]
            piece = chance.choice(
                ["", "\r", "\f", "\u2028", "\n\n", other[chance.randrange(len(other)) :][:30]]
            )
            text = text[:at] + piece + text[at + chance.randrange(20) :]
        lines = split_lines(text)
        held = [number for first, last, _ in symbol_units(path, text) for number in range(first, last + 1)]
        assert held == sorted(set(held)), seed
        assert (
            {n for n, line in enumerate(lines, 1) if line.strip()}
            <= set(held)
            <= set(range(1, len(lines) + 1))
        )
        numbers = range(1, len(lines) + 1)
        around = zip(numbers, enclosing(path, text, numbers), strict=True)
        assert all(first <= number <= last <= len(lines) for number, (first, last, _) in around), seed
