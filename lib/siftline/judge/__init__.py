"""Selects spans by meaning. In: `span`. Out: the selected ones, with `score`. Other records pass through.

`stage` is the generator, and `question` says what it is asked and what a `Backend` must do to answer. There
are two back ends: `on_device.LocalBackend`, over the models of `local`, and `jev.JevBackend`. A remote one is
sent nothing until all the input has been read and checked, and never sees a credential file or a
symbolic link.
"""

from siftline.judge.question import Backend, Question, Selection
from siftline.judge.stage import Plan, admitted, check_count, judge, plan

__all__ = ["Backend", "Plan", "Question", "Selection", "admitted", "check_count", "judge", "plan"]
