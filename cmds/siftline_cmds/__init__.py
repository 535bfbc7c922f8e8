"""One module for each command. A module parses flags and composes stages, nothing more."""

import gc
import os

# A command's imports make many objects and no garbage. `process.run` turns collection back on.
gc.disable()
# Nothing here multiplies large matrices with numpy, and its idle threads cost 140 ms of CPU on import.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
