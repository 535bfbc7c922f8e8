"""Times `siftline --ask`, as whole commands: `python tests/bench/bench_ask.py DJANGO [LARGE_TREE] [--quick]`.

DJANGO is a release of Django with its tests and documents. Each tree starts with the model on disk and
nothing else stored, and no question is asked twice. The exit status is 1 if a target is missed.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from timing import header, row, run

from siftline.ask import fetch_models
from siftline.cache import cache_dir

DJANGO_QUESTIONS = """
how are passwords hashed and upgraded on login
where is the session cookie signed
ordering of migrations by their dependencies
how is an uploaded file streamed to disk
escaping of variables in templates
where are database connections closed after a request
how does the admin build its list of filters
resolving a URL to a view
how are cache keys made for a page
sending mail with attachments
choosing the language from the request's headers
how are related objects collected for deletion
hashed names for static files
reloading the server when a file changes
validation of unique fields in a model form
savepoints in nested transactions
""".strip().split("\n")
LARGE_QUESTIONS = [
    "where is the victim chosen when memory runs out?",
    "how are lost packets retransmitted?",
    "balancing tasks between run queues",
    "writing dirty pages back to disk",
    "how is a module's signature checked?",
]
missed = []


def show(name, seconds, target=None):
    if target and seconds > target:
        missed.append(name)
    row(name, f"{seconds:.2f}", f"{target}{' MISSED' if name in missed else ''}" if target else "")


def asked(questions, tree):
    """The median time."""
    return median(run(["siftline", "--ask", question], cwd=tree).seconds for question in questions)


def django(tree):
    show("Django, the first question", asked(DJANGO_QUESTIONS[:1], tree), 3)
    show("Django, the next questions", asked(DJANGO_QUESTIONS[1:8], tree), 0.4)
    show("Django, a question asked before", asked(DJANGO_QUESTIONS[1:4], tree))
    run(["siftline-index", "--watch"], cwd=tree)
    try:
        time.sleep(1)
        asked(DJANGO_QUESTIONS[8:9], tree)
        show("Django, watched", asked(DJANGO_QUESTIONS[9:], tree), 0.15)
    finally:
        run(["siftline-index", "--no-watch"], cwd=tree)


def large(tree, questions):
    run(["siftline-index"], cwd=tree)
    show("The large tree, `siftline-index --words`", run(["siftline-index", "--words"], cwd=tree).seconds)
    show("The large tree, indexed", asked(questions, tree), 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("django")
    parser.add_argument("large", nargs="?")
    parser.add_argument("--quick", action="store_true", help="ask three questions of the large tree")
    arguments = parser.parse_args()
    fetch_models()
    models = cache_dir("models")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        Path(cache_dir("index")).with_name("models").symlink_to(models)
        header("Questions", "Case", "Seconds", "Target")
        django(arguments.django)
        if arguments.large:
            large(arguments.large, LARGE_QUESTIONS[: 3 if arguments.quick else None])
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
