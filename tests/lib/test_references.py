import pytest

from siftline.records import batch_files
from siftline.references import find_references

KETTLE = "class Kettle:\n    def boil(self):\n        self.boil()\n\ndef fill(): pass\n"


@pytest.fixture
def uses(tree):
    def find(name, files):
        tree(files)
        return [record for record in find_references(batch_files(files), name) if record["type"] == "span"]

    return find


def test_each_use_has_its_role_and_its_symbol(uses):
    app = (
        'from kettle import Kettle  # Kettle\n\ndef make(spare: "Kettle") -> None:\n    """A Kettle."""\n'
        '    print(f"Kettle {Kettle()}")\n\nkinds = [Kettle]\nKettle = None\n'
    )
    found = uses("kettle.Kettle", {"app.py": app, "kettle.py": KETTLE, "README.md": "Kettle()\n"})
    assert [
        (span["line"], span["role"], span.get("symbol")) for span in sorted(found, key=lambda s: s["line"])
    ] == [
        (1, "import", None),
        (3, "type", "make"),
        (5, "call", "make"),
        (7, "use", "kinds"),
        (8, "assignment", None),
    ]
    assert [span["ranges"] for span in found if span["line"] == 5] == [[(20, 26)]]


# A line that ends in `sure` must be sure, one that ends in `name` is by name only, and no other is a use.
CASES = {
    "python receivers": (
        "Kettle.boil",
        {
            "kettle.py": KETTLE.replace("self.boil()", "self.boil()  # sure"),
            "app.py": """from kettle import Kettle as K
class Urn(K):
    def warm(self):
        self.boil()  # sure
class Egg:
    def __init__(self):
        self.pot = K()
    def boil(self):
        self.pot.boil()  # sure
        self.boil()  # name
def make() -> K: ...
def run(a: K | None, b, c: Egg):
    a.boil()  # sure
    b.boil()  # name
    c.boil()  # name
    make().boil()  # sure
    d = Urn()
    d.boil()  # sure
    d = b
    d.boil()  # name
    print("a.boil()")
""",
        },
    ),
    "python imports and scopes": (
        "kettle.fill",
        {
            "kettle.py": KETTLE,
            "bath.py": "def fill(): pass\nfill()  # name\n",
            "a.py": "from kettle import fill  # sure\nfill()  # sure\ndef f(fill):  # name\n"
            "    fill()  # name\n",
            "b.py": "import kettle as k\nk.fill()  # sure\nfrom bath import fill  # name\nfill()  # name\n",
            "c.py": "from kettle import fill as top_up  # sure\ntop_up()  # sure\ndraw(fill=1)  # name\n",
        },
    ),
    "two types of one name": (
        "Kettle.boil",
        {
            "tea/kettle.py": "class Kettle:\n    def boil(self): pass\n__all__ = ['boil']  # name\n",
            "drum/kettle.py": "class Kettle(Drum):\n    pass\nKettle().boil()  # name\n",
            "a.py": "from drum.kettle import Kettle\nKettle().boil()  # name\n",
            "b.py": "from tea.kettle import Kettle\nKettle().boil()  # sure\n",
        },
    ),
    "typescript": (
        "Kettle.boil",
        {
            "kettle.ts": "export class Kettle {\n  boil() {}\n}\n",
            "app.ts": """import { Kettle } from "./kettle";
class Shop {
  #spare: Kettle;
  constructor(private kettle: Kettle) {}
  open(all: Kettle[], egg: any) {
    this.kettle.boil(); // sure
    new Kettle()?.boil(); // sure
    this.#spare.boil(); // sure
    egg.boil(); // name
    return `boil ${all.boil}`; // name
  }
}
""",
        },
    ),
    "a local definition": (
        "fill",
        {
            "a.ts": "export function fill() {}\nfill(); // sure\n"
            "test(() => {\n  function fill() {}\n  fill(); // name\n});\n"
        },
    ),
    "a definition in a bare block": (
        "Pot",
        {"a.ts": "type Pot = 1\n{\n  type Pot = 2\n  let a: Pot // name\n}\nlet b: Pot // sure\n"},
    ),
    "a name that is a keyword too": (
        "is",
        {"a.ts": "function is() {}\nlet a = (b): b is Pot => true\nis() // sure\n"},
    ),
    "a class and its alias": (
        "Pot",
        {
            "tea/Pot.scala": "package tea\nclass Pot\nval a: Pot = b // sure\n",
            "all.scala": "package all\ntype Pot = Int\n",
        },
    ),
    "haskell's primes": ("pour", {"a.hs": "pour a = a\npour' = 1\nb = pour'\nc = pour 1 -- sure\n"}),
    "a lua module": (
        "kettle.fill",
        {
            "kettle.lua": "local M = {}\nfunction M.fill() end\nM.fill() -- sure\n",
            "app.lua": "local k = require 'kettle'\nk.fill() -- sure\nbath.fill() -- name\n",
        },
    ),
    "haskell's where": (
        "pour",
        {"a.hs": "pour a = a\nb n = pour n -- name\n  where\n    pour c = c\nd = pour 1 -- sure\n"},
    ),
    "go": (
        "Kettle.Boil",
        {
            "tea/kettle.go": "package tea\ntype Kettle struct{}\nfunc (k *Kettle) Boil() {\n"
            "\tk.Boil() // sure\n}\n",
            "main.go": """package main
func run(egg Egg) {
\tk := &tea.Kettle{}
\tk.Boil() // sure
\tegg.Boil() // name
}
""",
        },
    ),
    "java": (
        "Kettle.boil",
        {
            "Kettle.java": "class Kettle {\n  void boil() {\n    boil(); // sure\n  }\n}\n",
            "Shop.java": """class Shop {
  private Kettle kettle;
  void open(Egg egg) {
    kettle.boil(); // sure
    egg.boil(); // name
  }
}
""",
        },
    ),
    "rust": (
        "Kettle::boil",
        {
            "kettle.rs": "impl Kettle {\n    fn boil(&self) {\n        self.boil(); // sure\n    }\n}\n",
            "main.rs": "fn run(egg: &Egg) {\n    let k = Kettle::new();\n    k.boil(); // sure\n"
            "    egg.boil(); // name\n}\n",
        },
    ),
    "c": (
        "fill",
        {
            "a.c": "void fill(void) {}\n",
            "b.c": '#define GO fill() // sure\n#define NO "fill"\nvoid f(void) {\n\tp->fill(); // name\n}\n',
            "c.c": "static void fill(void) {}\nvoid g(void) {\n\tfill(); // name\n}\n",
            "d.py": "fill()  # name\n",
        },
    ),
    "no grammar": ("fill", {"a.pl": "# fill it\nfill(); # name\n", "a.json": '{"fill": 1}\n'}),
}


@pytest.mark.parametrize("saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize("case", CASES)
def test_sure_uses_come_first(uses, case, saved):
    name, files = CASES[case]
    marked = [
        (line.endswith("name"), path, number)
        for path, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        if line.endswith((" sure", " name"))
    ]
    found = uses(name, {path: saved(text) for path, text in files.items()})
    assert [(not span["sure"], span["path"], span["line"]) for span in found] == sorted(
        marked, key=lambda m: m[0]
    )


def test_type_arguments_do_not_hide_a_call(uses):
    (span,) = uses("pour", {"a.scala": "val a = pour[List[Int]](1)\n"})
    assert span["role"] == "call"


def test_uses_may_have_context(tree):
    tree({"a.py": "one\ntwo\nfill()\nthree\n"})
    span, *_ = find_references(batch_files(["a.py"]), "fill", context=(1, 2))
    assert (span["before"], span["after"]) == (["two"], ["three"])


def test_a_name_that_is_nowhere_gets_its_near_spellings(tree, sh):
    tree({"a.py": KETTLE})
    assert "near spellings: Kettle.boil" in sh("siftline --refs boyl").err


def test_a_mistyped_owner_gets_its_near_spellings(tree, sh):
    tree({"kettle.py": KETTLE})
    assert "near spellings: Kettle.boil" in sh("siftline --refs Ketle.boil").err
    tree({"app.py": "import stove\nstove.light()\n"})
    assert sh("siftline --refs Kettle.boil; siftline --refs stove.light").err == ""


@pytest.mark.parametrize("module", ["lib", "mod", "index", "init"])
def test_a_python_module_may_be_named_like_an_index_file_of_another_language(uses, module):
    found = uses("fill", {f"{module}.py": KETTLE, "app.py": f"from {module} import fill\nfill()\n"})
    assert [span["sure"] for span in found] == [True, True]


def test_the_template_of_a_component_uses_names_too(uses):
    text = '<p @click="refill">refill</p>\n<p>refill</p>\n<script setup>\nfunction refill() {}\n</script>\n'
    (span,) = uses("refill", {"a.vue": text})
    assert (span["text"], span["ranges"]) == ('<p @click="refill">refill</p>', [(11, 17)])


def test_a_name_that_means_two_things_is_not_guessed_at(tree, sh):
    tree({"a.py": KETTLE, "b.py": KETTLE.replace("Kettle", "Egg")})
    done = sh("siftline --refs boil")
    assert [line.partition("\t")[2] for line in done.lines] == [
        "[call in Kettle.boil, by name only]",
        "[call in Egg.boil, by name only]",
    ]
    assert "a.Kettle.boil, b.Egg.boil" in done.err
    assert sh("siftline --refs b.Egg.boil --top 1").lines == [
        "b.py:3:        self.boil()\t[call in Egg.boil]"
    ]


@pytest.mark.parametrize("flag", ["--def", "--refs"])
def test_the_pipeline_that_is_explained_gives_the_same(tree, sh, flag):
    tree({"a.py": KETTLE})
    explained = sh(f"siftline {flag} Kettle.boil --explain").out
    assert explained == f"walk | match {flag} Kettle.boil | render\n"
    assert sh(explained).lines == sh(f"siftline {flag} Kettle.boil").lines != []


@pytest.mark.parametrize(
    ("path", "text", "name"),
    [
        ("src/a.php", "<?php\nnamespace Shop\\Tea;\nclass Pot {}\n", "Shop\\Tea\\Pot"),
        ("src/a.cs", "namespace Shop.Tea;\npublic class Pot {}\n", "Shop.Tea.Pot"),
        ("src/a.kt", "package shop.tea\nclass Pot\n", "shop.tea.Pot"),
        ("src/a.rs", "fn r#type() {}\n", "r#type"),
        ("src/a.rs", "fn r#type() {}\n", "type"),
    ],
)
def test_a_name_may_be_spelled_as_its_language_does(tree, sh, path, text, name):
    tree({path: text})
    assert sh(f"siftline -l --def '{name}'").lines == [path]


@pytest.mark.parametrize("module", ["pkg.main", "pkg.v1.main"])
def test_a_whole_module_path_means_that_module_alone(tree, sh, module):
    for each in ("pkg.main", "pkg.v1.main"):
        tree({each.replace(".", "/") + ".py": "def make(): pass\n"})
        tree({f"{each}_user.py": f"from {each} import make\nmake()\n"})
    assert sh(f"siftline -l --def {module}.make").lines == [module.replace(".", "/") + ".py"]
    found = sh(f"siftline --format ndjson --refs {module}.make").records("span")
    assert {span["path"] for span in found if span["sure"]} == {f"{module}_user.py"}


def test_an_argument_in_a_format_of_rust_is_a_use(uses):
    text = 'const MOST: u8 = 3;\nfn f() {\n    println!("{MOST:>3}");\n    println!("{{MOST}} MOST");\n'
    text += '    g("{MOST}");\n    // println!("{MOST}");\n}\n'
    assert sorted(span["line"] for span in uses("MOST", {"a.rs": text})) == [1, 3]


def test_a_widened_use_keeps_its_role_but_labels_no_other_line(tree, sh):
    tree({"a.py": "def pour():\n    fill()\n"})
    search = "siftline --refs fill --unit symbol --format"
    assert [span["role"] for span in sh(f"{search} ndjson").records("span")] == ["call"]
    assert sh(f"{search} grep").out == "a.py:1:def pour():\na.py:2:    fill()\n"
