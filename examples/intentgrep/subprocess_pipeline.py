"""Calls the command from a program. Prints the plan; --live judges, with Jev if a key is set."""

import json
import subprocess
import sys

RECORDS = [
    {"id": "r1", "text": "The deployment failed with exit code 1."},
    {"id": "r2", "text": "The deployment finished successfully."},
]
LIVE = "--live" in sys.argv

# A list of arguments needs no shell. The key, if any, is inherited from the environment.
options = ["--task", "filter", "--input", "jsonl", "--max-requests", "8", "--max-input-bytes", "80000"]
done = subprocess.run(
    ["intentgrep", "--json" if LIVE else "--plan", *options, "The record describes a failed deployment."],
    input="".join(json.dumps(record) + "\n" for record in RECORDS),
    text=True,
    capture_output=True,
    timeout=600,
)
# Status 1 is a whole answer with no match. Only other statuses are failures.
if done.returncode not in (0, 1):
    sys.exit(done.stderr)
answer = json.loads(done.stdout)
if LIVE:
    print("matches:", [match["record"]["id"] for match in answer["result"]["matches"]])
else:
    print("candidates:", answer["plan"]["candidates"])
