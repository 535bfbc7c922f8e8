"""The stages as MCP tools. In: calls, over stdio or HTTP. Out: bounded answers, as compact text or JSON.

`protocol` speaks MCP and checks a call's arguments. `runtime` knows the state of each repository, and runs
the call in a worker process, which can be killed when time is up. `tools` is what the worker runs.
"""
