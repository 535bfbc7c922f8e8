"""One module for each command. A module parses flags and composes stages, nothing more."""
