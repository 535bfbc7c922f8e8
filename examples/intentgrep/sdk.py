"""Finds evidence in a memory log, with a check on each record. Prints the plan; --live asks Jev."""

import sys

from siftline.intentgrep import JevClient, plan_query, query_records

RECORDS = [
    {"id": "m1", "text": "I suggest a database migration on Friday.", "metadata": {"speaker": "assistant"}},
    {
        "id": "m2",
        "text": "Hold the database migration until the audit ends.",
        "metadata": {"speaker": "user"},
    },
    {"id": "m3", "text": "Order more oolong.", "metadata": {"speaker": "user"}},
]
QUERY = "database migration"
OPTIONS = {
    "task": "search",
    "profile": "memory",
    "checks": {"approved": "The user explicitly approves the migration."},
    "max_requests": 8,
    "max_input_bytes": 80_000,
}

if "--live" in sys.argv:
    with JevClient() as client:
        for match in query_records(client, RECORDS, QUERY, **OPTIONS).matches:
            print(match.record["id"], match.relevance, match.checks)
else:
    plan = plan_query(RECORDS, QUERY, **OPTIONS)
    print(f"candidates: {plan.candidates}, requests: {plan.requests}, bytes: {plan.input_bytes}")
