"""What `siftline-rg` has of ripgrep, beside its flags.

`defaults` turns a `Search` into the one that ripgrep would run, and `messages` runs it with ripgrep's stderr
and exit status. The stages do the rest.
"""
