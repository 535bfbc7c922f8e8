"""The flags that `chunk` and `judge` share with `intentgrep`."""

from typing import Annotated

from typer import Option

from siftline.chunk import options as cutting

Unit = Annotated[cutting.Unit, Option(help="What one span is.")]
Input = Annotated[cutting.Input, Option(help="Plain text, or one {id?, text, metadata?} object a line.")]
Lines = Annotated[int, Option(metavar="N", help="The height of a window.")]
Overlap = Annotated[int | None, Option(metavar="N", help="The lines that windows share.  [default: 2]")]
ContextLines = Annotated[int, Option(metavar="N", help="Neighbouring lines for the model, on each side.")]
TextField = Annotated[str, Option(metavar="KEY", help="The key of a JSONL row's text.")]
