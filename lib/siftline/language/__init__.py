"""What siftline knows of code and prose: grammars, symbols, kinds of file and words."""
