"""The parts of a file whose words are counted apart: its text, name, head comment, imports and defined names.

These are guesses from line patterns, since parsing a whole tree would take many times as long. They only
choose the files that are parsed, and the parser then says what each one defines.
"""

import re
from enum import IntEnum

from siftline.language.kinds import is_code


class Field(IntEnum):
    TEXT = 0
    FILE_NAME = 1
    HEAD = 2
    DEFINED = 3
    """The words of the names that the file defines."""
    NAMES = 4
    """Each of those names whole. This field and the next two have one term for a token."""
    TYPES = 5
    IMPORTS = 6


WHOLE_TOKEN_FIELDS = (Field.NAMES, Field.TYPES, Field.IMPORTS)

# The patterns are compiled at their first use, since most questions find every file stored.
_DEFINITION = rb"""(?x)\n(?:
        [ \t]{0,12}+(?=[A-Za-z\#])
        (?:(?:export|default|declare|pub(?:\(\w+\))?|public|private|protected|internal|static|final|abstract
            |sealed|open|partial|async|unsafe|extern|inline|override|typedef|local|case)\ )*+
        (?:
            (?:class|struct|enum(?:\ class)?|interface|trait|union|module|defmodule|object|protocol|record
                |newtype|data|type)\ (?:[A-Z_]+\ (?=[A-Z]))?(?:\w++(?:::|\.))*+(\w++)(?!;|\ \*|\ \w+[;,\[)])
          | (?:def|defp|fn|fun|func|function\*?|sub|macro_rules!|\#\ *define|const\ fn)
                \ (?:\([^)\n]{1,80}\)\ )?(?:\w++[.:])?(\w++)
          | (?!(?:return|else|new|throw|await|if|for|while|raise|yield|assert|with|elif|not|and|or|go)\b|\#)
                (?:[\w:<>\[\],.?]++[ *&]++){1,5}+(?:\w++::)*+(\w++)\(
          | (?!(?:if|for|while|switch|catch)\b)(\w++)\([^\n;]{0,200}\{(?=\r?\n)
        )
      | (?:export\ )?(?:(?:const|let|var|val)\ )?(\w++)\ ?(?:=|::|:\ [^\n=]{1,80}=|\((?=[^\n;]{0,200}\n))
    )"""
_IMPORT = (
    rb"\n[ \t]{0,8}+(?:import|from(?= \S+ import)|(?:pub )?use|using|require\w*|\# *include|\}(?= from )"
    rb"|export(?= [*{])|(?:const|var) [^\n=]{1,80}= require)\b([^\n]{1,200})"
)
_COMMENT = (
    rb'(?ms)^[ \t]*+(?:/\*.*?(?:\*/|\Z)|r?""".*?(?:"""|\Z)|\{-[^#].*?(?:-\}|\Z)'
    rb"|(?:[ \t]*+(?://|--|\#(?=\s))[^\n]*+\n?)++)"
)
_BLANK_COMMENT_LINE = rb"\n[^\w\n]*\n"
_BOILERPLATE = (
    rb"(?i)copyright|licen[sc]e|warrant|permission is|redistribut|merchantab|authors?:"
    rb"|coding[:=]|frozen_string"
)
_HEAD_SEARCHED = 6000
_HEAD_KEPT = 400


def _head_comment(data: bytes) -> bytes:
    """The first comments of a source file, without its licence."""
    paragraphs = [
        paragraph
        for comment in re.findall(_COMMENT, data[:_HEAD_SEARCHED])[:6]
        for paragraph in re.split(_BLANK_COMMENT_LINE, comment)
        if not re.search(_BOILERPLATE, paragraph)
    ]
    return b" ".join(b" ".join(paragraphs).split())[:_HEAD_KEPT]


def fields_of(name: str, data: bytes) -> dict[Field, bytes]:
    """The text of each field, for a file of this name and UTF-8 content."""
    fields = {Field.TEXT: data, Field.FILE_NAME: (name.rpartition(".")[0] or name).encode(errors="replace")}
    if is_code(name):
        lines = b"\n" + data
        definitions = re.findall(_DEFINITION, lines)
        fields[Field.DEFINED] = fields[Field.NAMES] = b" ".join(map(b"".join, definitions))
        fields[Field.TYPES] = b" ".join([groups[0] for groups in definitions])
        fields[Field.IMPORTS] = b" ".join(re.findall(_IMPORT, lines))
        fields[Field.HEAD] = _head_comment(data)
    return fields
