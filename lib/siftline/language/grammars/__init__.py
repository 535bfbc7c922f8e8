"""What a symbol, a string and an import look like in each language's syntax tree.

`description` has the vocabulary, and each other module describes a family of languages in it. The names of
node kinds and fields are those of the tree-sitter grammars that ast-grep ships. To add a language, describe
it here and list it in `language.languages`.
"""
