"""The tools, each a composition of the stages over the trees of a `Call`, in a module of its own name.

To add one, write its function here, its arguments in `protocol/arguments.py`, and its entry in
`protocol/tool_table.py`.
"""
