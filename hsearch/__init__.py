"""A generalized hierarchical search decoder.

Names load on first use, so that the command line can start before NumPy does.
"""

import importlib
from typing import TYPE_CHECKING

from hsearch.errors import GrammarError, HsearchError, HsearchWarning, InputError, ModelError

if TYPE_CHECKING:
    from hsearch.align.aligner import Aligner
    from hsearch.align.alignment import Alignment
    from hsearch.decoder import Decoder
    from hsearch.grammar.grammar import Grammar
    from hsearch.inspection.drawing import draw_grammar
    from hsearch.inspection.report import check_grammar
    from hsearch.inspection.typed import check_sentence
    from hsearch.lattice.lattice import Lattice
    from hsearch.models.ctc.model import CtcModel
    from hsearch.models.loading import load_model
    from hsearch.models.model import Model
    from hsearch.models.posteriors import with_priors
    from hsearch.result.result import Node, Result
    from hsearch.scorers.callbacks import CScorer
    from hsearch.scorers.kernel import KernelScorer, SegmentKernelScorer
    from hsearch.scorers.segments import SegmentScorer
    from hsearch.search.compiling import compile_grammar
    from hsearch.search.sentences import SentenceParser
    from hsearch.search.spotting import Spotter

__all__ = [
    "Aligner", "Alignment", "CScorer", "CtcModel", "Decoder", "Grammar", "GrammarError", "HsearchError",
    "HsearchWarning", "InputError", "KernelScorer", "Lattice", "Model", "ModelError", "Node", "Result",
    "SegmentKernelScorer", "SegmentScorer", "SentenceParser", "Spotter", "check_grammar", "check_sentence",
    "compile_grammar", "draw_grammar", "load_model", "with_priors",
]  # fmt: skip

_MODULES = {
    "Aligner": "align.aligner",
    "Alignment": "align.alignment",
    "CScorer": "scorers.callbacks",
    "CtcModel": "models.ctc.model",
    "Decoder": "decoder",
    "Grammar": "grammar.grammar",
    "KernelScorer": "scorers.kernel",
    "Lattice": "lattice.lattice",
    "Model": "models.model",
    "Node": "result.result",
    "Result": "result.result",
    "SegmentKernelScorer": "scorers.kernel",
    "SegmentScorer": "scorers.segments",
    "SentenceParser": "search.sentences",
    "Spotter": "search.spotting",
    "check_grammar": "inspection.report",
    "check_sentence": "inspection.typed",
    "compile_grammar": "search.compiling",
    "draw_grammar": "inspection.drawing",
    "load_model": "models.loading",
    "with_priors": "models.posteriors",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'hsearch' has no attribute '{name}'")
    globals()[name] = getattr(importlib.import_module(f"hsearch.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
