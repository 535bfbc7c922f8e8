"""Times `intentgrep`, as whole commands: `python tests/bench/bench_meaning.py`.

The input is Python's own standard library. Each row starts with the models on disk and no stored score.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from statistics import median

from siftline.cache import cache_dir

BIN = Path(sys.executable).parent
LIBRARY = Path(sysconfig.get_path("stdlib"))
PACKAGES = "asyncio concurrent email http importlib json logging multiprocessing unittest urllib xml xmlrpc"
SUBJECTS = ["The deployment", "The nightly backup", "A login", "The payment", "The build", "A health check"]
OUTCOMES = ["failed", "finished", "timed out", "started", "was approved", "was rolled back"]


def timed(command, *arguments):
    start = time.perf_counter()
    done = subprocess.run([BIN / command, *map(str, arguments)], capture_output=True)
    if done.returncode > 1:
        sys.exit(done.stderr.decode(errors="replace"))
    return time.perf_counter() - start


def forget_scores():
    shutil.rmtree(cache_dir("judge"))


def show(name, value, unit, target):
    digits = 2 if unit == "s" else 0
    print(f"{name:58} {value:8,.{digits}f} {unit:10} {target}", flush=True)


def copy_lines(folder, wanted):
    """Copy source files until they hold that many lines. Returns how many they hold."""
    files = [path for name in PACKAGES.split() for path in sorted((LIBRARY / name).rglob("*.py"))]
    total = 0
    for path in files + sorted(LIBRARY.glob("*.py")):
        if total < wanted and "test" not in path.relative_to(LIBRARY).parts:
            target = folder / path.relative_to(LIBRARY)
            target.parent.mkdir(parents=True, exist_ok=True)
            total += Path(shutil.copy(path, target)).read_bytes().count(b"\n")
    return total


def code_search(work):
    count = copy_lines(work / "lines", 8000)
    timed("intentgrep", "-m1", "reads a file", LIBRARY / "this.py")
    search = ("intentgrep", "-rn", "handles task cancellation", work / "lines")
    show(f"code search, {count:,} lines", count / timed(*search), "lines/s", "at least 1,500")
    show("  the same again", median(timed(*search) for _ in range(5)), "s", "under 0.2")
    show("  another query", count / timed(*search[:2], "closes a socket", search[3]), "lines/s", "")


def filtering(work):
    rng = random.Random(1)
    search = (
        "intentgrep",
        "--task",
        "filter",
        "--input",
        "jsonl",
        "The record describes a failed deployment.",
    )
    for name, subjects in (("mixed records", SUBJECTS), ("records all on the subject", SUBJECTS[:1])):
        texts = [f"{rng.choice(subjects)} {rng.choice(OUTCOMES)} on host web-{at}." for at in range(1500)]
        rows = [json.dumps({"text": text}) + "\n" for text in texts]
        (work / "records.jsonl").write_text("".join(rows))
        (work / "one.jsonl").write_text(json.dumps({"text": "The deployment failed."}))
        timed(*search, work / "one.jsonl")
        forget_scores()
        rate = len(rows) / timed(*search, work / "records.jsonl")
        show(f"filter, {len(rows):,} {name}", rate, "records/s", "at least 350")


def main():
    models = cache_dir("models")
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        os.environ.pop("TYPESAFE_API_KEY", None)
        os.environ.setdefault("HF_HOME", str(Path(models).parents[1] / "huggingface"))
        os.environ["XDG_CACHE_HOME"] = folder
        (work / "siftline").mkdir()
        (work / "siftline" / "models").symlink_to(models)
        code_search(work)
        filtering(work)


if __name__ == "__main__":
    main()
