"""Shows results. In: any record. Out: text for a person, a program or a model."""

from siftline.render.needs import fit_query
from siftline.render.stage import render
from siftline.render.style import FORMATS, Style
from siftline.render.tally import Tally

__all__ = ["FORMATS", "Style", "Tally", "fit_query", "render"]
