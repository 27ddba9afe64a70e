"""A Sphinx model as ordinary levels: words from a dictionary, cross-word triphones, and tied states."""

import glob
import math
from dataclasses import replace
from pathlib import Path

from hsearch.blob import Blob, pack, pack_strings, unpack, unpack_strings
from hsearch.cache import cached
from hsearch.grammar.lexicon import read_lexicon
from hsearch.grammar.syntax import Context, FileName, Filler, Level, Rule, Sequence, Symbol
from hsearch.models.calibrations import SPHINX
from hsearch.models.model import Model
from hsearch.models.sphinx.acoustics import en_us_folder
from hsearch.models.sphinx.mdef import POSITIONS, read_mdef
from hsearch.models.sphinx.model import SphinxModel
from hsearch.models.sphinx.parameters import read_transitions
from hsearch.models.sphinx.reader import blaming, require
from hsearch.network.bulk import ContextTable

_WORD_SETTINGS = {"scale": 7.0, "penalty": -8.0}
_STATE_SETTINGS = {
    "beam": 104.0,
    "min_active": 300,
    "max_active": 4000,
    "empty_share": 0.3,
    "lookahead": 1.8,
    "frames_ahead": 6,
}
_SILENCE, _NOISE = math.exp(-5 / 7), 1e-4


def load_sphinx_model(folder: Path) -> Model:
    # With none of its own, a model says the words of en-us as far as it has their phones.
    dictionary = _find(folder, ".dic", ".dict") or en_us_folder() / "cmudict-en-us.dict"
    words = Level("word", lexicons=[FileName(dictionary)], settings=dict(_WORD_SETTINGS))
    for name, phones in _filler_words(folder).items():
        words.rules.append(Rule(name, Context(), Sequence([Symbol(phone) for phone in phones])))
        words.fillers[name] = Filler(_SILENCE if phones == ["SIL"] else _NOISE)
    levels = [
        words,
        Level("phone", contexts=[FileName(folder / "mdef")]),
        Level("state", settings=dict(_STATE_SETTINGS)),
    ]
    model = SphinxModel(folder, levels, _find(folder, ".lm.bin", ".lm", ".arpa"))
    contexts = read_contexts(folder / "mdef")
    silence = contexts.outputs[contexts.context_free[contexts.symbols.index("SIL")]]
    model.calibration = replace(SPHINX, silence=list(map(str, silence)))
    return model


def _find(folder: Path, *suffixes: str) -> Path | None:
    """A file in the model's folder, or beside it and named after it, as in the layout of en-us."""
    name = glob.escape(folder.resolve().name)
    patterns = [pattern for suffix in suffixes for pattern in (f"*{suffix}", f"../*{name}{suffix}")]
    return next((path for pattern in patterns for path in sorted(folder.glob(pattern))), None)


def _filler_words(folder: Path) -> dict[str, list[str]]:
    fillers = {"<sil>": ["SIL"]}
    if (folder / "noisedict").exists():
        noises = read_lexicon(folder / "noisedict")
        for word, variant in zip(noises.words, noises.first_variant, strict=False):
            phones = [
                noises.units[unit]
                for unit in noises.spelling[slice(*noises.first_unit[variant : variant + 2])]
            ]
            if phones not in fillers.values():
                fillers[word] = phones
    return fillers


def read_contexts(mdef: Path) -> ContextTable:
    """From a model definition, and the `transition_matrices` beside it."""
    transitions = mdef.with_name("transition_matrices")
    with blaming(mdef.parent):
        arrays = unpack(cached("sphinx-contexts-1", [mdef, transitions], lambda: _convert(mdef, transitions)))
    symbols = unpack_strings(arrays.pop("symbols"))
    return ContextTable(symbols, symbols.index("SIL"), **arrays)


def _convert(mdef_path: Path, transitions: Path) -> Blob:
    mdef, matrices = read_mdef(mdef_path), read_transitions(transitions)
    fits = mdef.matrices.max() < len(matrices) and mdef.senones.shape[1] == matrices.shape[1]
    require(fits, "mdef and transition_matrices do not belong together")
    return pack(
        {
            "symbols": pack_strings(mdef.phones),
            "in_context": mdef.hmm_table()[:, [POSITIONS.index(position) for position in "iebs"]],
            "context_free": mdef.base_hmm,
            "outputs": mdef.senones,
            "matrix_of": mdef.matrices,
            "matrices": matrices,
        }
    )
