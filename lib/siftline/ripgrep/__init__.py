"""What `siftline-rg` has of ripgrep, beside its flags.

`defaults` turns a `Search` into the one that ripgrep would run, `messages` runs it with ripgrep's stderr and
exit status, and `configuration` reads its file of flags. The stages do the rest.
"""
