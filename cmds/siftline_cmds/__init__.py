"""One module for each command. A module parses flags and composes stages, nothing more."""

import sys

# uv installs no bytecode, and many containers set PYTHONDONTWRITEBYTECODE. Together they would have each
# search compile its modules anew, which takes ten times as long as a small search does.
sys.dont_write_bytecode = False
