"""The flags that `chunk` and `judge` share with `intentgrep`."""

from typing import Annotated

from typer import Option

from siftline.chunk import options as cutting
from siftline.judge import question

Unit = Annotated[cutting.Unit, Option(help="What one span is.")]
Input = Annotated[cutting.Input, Option(help="Plain text, or one {id?, text, metadata?} object a line.")]
Lines = Annotated[int, Option(metavar="N", help="The height of a window.")]
Overlap = Annotated[int | None, Option(metavar="N", help="The lines that windows share.  [default: 2]")]
ContextLines = Annotated[int, Option(metavar="N", help="Neighbouring lines for the model, on each side.")]
TextField = Annotated[str, Option(metavar="KEY", help="The key of a JSONL row's text.")]

Conditions = Annotated[
    list[str] | None,
    Option("-e", "--condition", "--regexp", metavar="TEXT", help="A condition; any one selects."),
]
ConditionFiles = Annotated[
    list[str] | None, Option("-f", "--file", metavar="FILE", help="Read conditions, one a line.")
]
Task = Annotated[question.Task, Option(help="Find evidence on a subject, or test a condition.")]
Profile = Annotated[question.Profile, Option(help="What kind of text this is.")]
Threshold = Annotated[float, Option(metavar="SCORE", help="The least score that selects, from 0 to 1.")]
Invert = Annotated[bool, Option("-v", "--invert-match", help="Select what is below the threshold.")]
MaxCount = Annotated[
    int | None, Option("-m", "--max-count", min=0, metavar="N", help="Select the first N of each file.")
]
Plan = Annotated[bool, Option("--plan", help="Say what would be judged and spent, and stop.")]
Model = Annotated[str | None, Option(metavar="NAME", help="A Jev model, or a local model's name or folder.")]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor store scores.")]
MaxCandidates = Annotated[int | None, Option(min=1, metavar="N", help="Refuse more.  [Jev's default: 500]")]
Instructions = Annotated[str | None, Option(metavar="TEXT", help="Jev: further rules for judging.")]
InstructionsFile = Annotated[str | None, Option(metavar="FILE", help="Jev: read the rules from a file.")]
BaseUrl = Annotated[str | None, Option(metavar="URL", help="Jev: a compatible service.")]
Layout = Annotated[question.Layout | None, Option(help="Jev: where candidates go.  [default: isolated]")]
BatchSize = Annotated[int | None, Option(min=1, metavar="N", help="Jev: candidates a request.  [default: 8]")]
Concurrency = Annotated[int | None, Option(min=1, metavar="N", help="Jev: requests at once.  [default: 4]")]
Timeout = Annotated[int | None, Option(min=1, metavar="MS", help="Jev: for each attempt.  [default: 30000]")]
Retries = Annotated[int | None, Option(min=0, metavar="N", help="Jev: further attempts.  [default: 2]")]
MaxRequests = Annotated[int | None, Option(min=1, metavar="N", help="Attempts in all.  [default: 100]")]
MaxInputBytes = Annotated[
    int | None, Option(min=1, metavar="N", help="Bytes sent in all.  [default: 1000000]")
]
MaxRequestBytes = Annotated[int | None, Option(min=1, metavar="N", help="Bytes a request.  [default: 24000]")]
