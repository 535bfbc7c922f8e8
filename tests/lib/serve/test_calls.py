import asyncio
import json
import re
from contextlib import closing

from siftline.serve.answer_settings import Settings
from siftline.serve.protocol.tool_table import Catalog
from siftline.serve.runtime.calls import Calls
from siftline.serve.runtime.worktree import working_trees
from siftline.tree import inotify

SETTINGS = Settings(answers="json")
SEARCH, ARGUMENTS = Catalog(["shop"], SETTINGS).check("search_code", {"pattern": "new tea"})


def failure_of(task):
    async def call():
        with closing(Calls(working_trees(["shop"]), SETTINGS)) as calls:
            return await calls.call(task, dict(ARGUMENTS))

    data, failed = asyncio.run(call())
    assert failed
    return json.loads(data)


def test_a_call_past_its_limit_is_a_timeout_and_not_an_empty_answer(tree):
    tree({"shop/a": "tea\n"})
    failure = failure_of(SEARCH._replace(seconds=0))
    assert (failure["code"], failure["details"]) == ("TIMEOUT", {"tool": "search_code", "timeout_seconds": 0})


def test_a_crash_tells_the_client_only_its_class(tree):
    tree({"shop/a": "tea\n"})
    failure = failure_of(SEARCH._replace(function=len))
    assert (failure["code"], failure["details"]) == ("INTERNAL_ERROR", {"tool": "len", "reason": "TypeError"})


def test_without_inotify_every_call_checks_the_files(tree, monkeypatch):
    monkeypatch.setattr(inotify, "_LOCAL", re.compile("no such file system"))
    tree({"shop/a": "old tea\n"})

    async def edit_and_search():
        with closing(Calls(working_trees(["shop"]), SETTINGS)) as calls:
            await calls.sources["shop"].tend()
            for name in "ab":
                tree({f"shop/{name}": "new tea\n"})
                data, _ = await calls.call(SEARCH, dict(ARGUMENTS))
                totals.append(json.loads(data)["total_matches"])

    totals = []
    asyncio.run(edit_and_search())
    assert totals == [1, 2]
