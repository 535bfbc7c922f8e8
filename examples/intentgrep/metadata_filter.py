"""Filters on fixed fields in code, and by meaning only then. Prints the plan; --live judges on this machine.

A model can take a dry run or an approval for the real thing. A field cannot be misread.
"""

import sys

from siftline.judge import Question, judge, plan
from siftline.judge.on_device import LocalBackend

EVENTS = [
    {"id": "e1", "text": "The deployment failed.", "env": "production", "dry_run": False},
    {"id": "e2", "text": "The deployment failed.", "env": "production", "dry_run": True},
    {"id": "e3", "text": "The deployment failed.", "env": "staging", "dry_run": False},
    {"id": "e4", "text": "The deployment succeeded.", "env": "production", "dry_run": False},
]

real = [event for event in EVENTS if event["env"] == "production" and not event["dry_run"]]
spans = [{"type": "span", "id": event["id"], "text": event["text"]} for event in real]
question = Question(["The record describes a failed deployment."], task="filter")

if "--live" in sys.argv:
    print("matches:", [record["id"] for record in judge(spans, question) if record["type"] == "span"])
else:
    print("candidates:", plan(spans, question, LocalBackend()).candidates)
