"""One module for each command. A module parses flags and composes stages, nothing more."""

import gc

# A command's imports make many objects and no garbage. `process.run` turns collection back on.
gc.disable()
