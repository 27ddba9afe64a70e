"""Rules that come in bulk, as arrays: lexicons and tables of tied contexts."""

from dataclasses import dataclass, fields
from pathlib import Path

from hsearch.blob import Array, Blob, pack, pack_strings, unpack, unpack_strings
from hsearch.cache import cached
from hsearch.grammar.lexicon import Lexicon, read_lexicon

__all__ = ["ContextTable", "Lexicon", "load_lexicon"]

_WORTH_CACHING = 200_000  # bytes


@dataclass(frozen=True, eq=False)
class ContextTable:
    """Picks an HMM by a symbol, its place in its word and its two neighbours.

    An HMM is a transition matrix, whose last column is the exit, and an output for each state. Outputs are
    the symbols "0", "1" and so on of the level below.
    """

    symbols: list[str]
    edge: int  # the symbol that stands in for the ends of the utterance, and for unknown neighbours
    in_context: Array  # [symbol][2 × is first + is last][left][right]
    context_free: Array  # [symbol]
    outputs: Array  # [hmm][state]
    matrix_of: Array  # [hmm]
    matrices: Array  # [matrix][from][to]


def load_lexicon(path: Path) -> Lexicon:
    if not path.is_file() or path.stat().st_size < _WORTH_CACHING:
        return read_lexicon(path)
    arrays = unpack(cached("lexicon-1", [path], lambda: _pack_lexicon(read_lexicon(path))))
    return Lexicon(unpack_strings(arrays.pop("words")), unpack_strings(arrays.pop("units")), **arrays)


def _pack_lexicon(lexicon: Lexicon) -> Blob:
    columns = {column.name: getattr(lexicon, column.name) for column in fields(lexicon)}
    return pack(
        {name: pack_strings(items) if isinstance(items, list) else items for name, items in columns.items()}
    )
