"""Reads log lines for the local judge. No model is needed here.

A line is a header and a message, which `headers` tells apart. The message is a fixed text with values filled
in, and `templates` reduces it to that text in plain words, so that each kind of line is judged once.
`slots` learns which words are names, and `values` puts back the values that a condition asks about.
"""
