"""The stages as MCP tools. In: calls, over stdio or HTTP. Out: bounded JSON answers with permalinks.

The server's own process only speaks the protocol and knows the state of each `Source`. A call gets a
`Snapshot` of its repositories and runs in a worker process, which can be killed when time is up.
"""
