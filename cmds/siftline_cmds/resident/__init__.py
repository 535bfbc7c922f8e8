"""The process that answers for the commands in a watched tree: `python -m siftline_cmds.resident MARK`.

`dispatcher` holds the tree's watcher and its socket, and hands each command to a warm worker (`jobs`).
`marks` says which trees are watched, and `reports` lets a command that runs by itself ask what has changed.
The other end of the socket is `siftline_cmds.client`.
"""
