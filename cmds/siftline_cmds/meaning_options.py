"""The flags that `chunk` and `judge` share with `intentgrep`."""

from typing import Annotated

from siftline.chunk import chunking as cutting
from siftline.judge import question
from siftline_cmds.cli.command_line import Flag

Unit = Annotated[cutting.Unit, Flag("--unit", "What one span is.")]
Input = Annotated[cutting.Input, Flag("--input", "Plain text, or one {id?, text, metadata?} object a line.")]
Lines = Annotated[int, Flag("--lines", "The height of a window.", "N")]
Overlap = Annotated[int | None, Flag("--overlap", "The lines that windows share.  [default: 2]", "N")]
ContextLines = Annotated[int, Flag("--context-lines", "Neighbouring lines for the model, on each side.", "N")]
TextField = Annotated[str, Flag("--text-field", "The key of a JSONL row's text, as a.b if nested.", "KEY")]

Conditions = Annotated[
    list[str] | None,
    Flag("-e --condition --regexp", "A condition; any one selects.", "TEXT"),
]
ConditionFiles = Annotated[list[str] | None, Flag("-f --file", "Read conditions, one a line.", "FILE")]
Task = Annotated[question.Task, Flag("--task", "Find evidence, test a condition, or go by the wording.")]
Profile = Annotated[question.Profile, Flag("--profile", "What kind of text this is.")]
Threshold = Annotated[float, Flag("--threshold", "The least score that selects, from 0 to 1.", "SCORE")]
Invert = Annotated[bool, Flag("-v --invert-match", "Select what is below the threshold.")]
MaxCount = Annotated[int | None, Flag("-m --max-count", "Select the first N of each file.", "N", min=0)]
Plan = Annotated[bool, Flag("--plan", "Say what would be judged and spent, and stop.")]
Model = Annotated[str | None, Flag("--model", "A Jev model, or a local model's name or folder.", "NAME")]
NoCache = Annotated[bool, Flag("--no-cache", "Neither read nor store scores.")]
MaxCandidates = Annotated[
    int | None, Flag("--max-candidates", "Refuse more.  [Jev's default: 500]", "N", min=1)
]
Instructions = Annotated[str | None, Flag("--instructions", "Jev: further rules for judging.", "TEXT")]
InstructionsFile = Annotated[
    str | None, Flag("--instructions-file", "Jev: read the rules from a file.", "FILE")
]
BaseUrl = Annotated[str | None, Flag("--base-url", "Jev: a compatible service.", "URL")]
Layout = Annotated[question.Layout | None, Flag("--layout", "Jev: where candidates go.  [default: isolated]")]
BatchSize = Annotated[
    int | None, Flag("--batch-size", "Jev: candidates a request.  [default: 8]", "N", min=1)
]
Concurrency = Annotated[int | None, Flag("--concurrency", "Jev: requests at once.  [default: 4]", "N", min=1)]
Timeout = Annotated[int | None, Flag("--timeout", "Jev: for each attempt.  [default: 30000]", "MS", min=1)]
Retries = Annotated[int | None, Flag("--retries", "Jev: further attempts.  [default: 2]", "N", min=0)]
MaxRequests = Annotated[int | None, Flag("--max-requests", "Attempts in all.  [default: 100]", "N", min=1)]
MaxInputBytes = Annotated[
    int | None, Flag("--max-input-bytes", "Bytes sent in all.  [default: 1000000]", "N", min=1)
]
MaxRequestBytes = Annotated[
    int | None, Flag("--max-request-bytes", "Bytes a request.  [default: 24000]", "N", min=1)
]
