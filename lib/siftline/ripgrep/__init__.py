"""What `siftline-rg` has of ripgrep beside its flags: the configuration file, messages and exit status."""
