"""What the compiler knows of a CTC model's tokens, and the trie of those that have several letters."""

from dataclasses import dataclass

import numpy as np

from hsearch.blob import Array, starts_of
from hsearch.network.records import EDGE, NODE, records

UNLISTED = "<unlisted>"
"""The word that stands for any string of letters. Results show the letters."""


@dataclass(frozen=True, eq=False)
class Tokens:
    """Words are spelled in `letters`, and end with the `border` if there is one.

    With no `pieces`, letters and border are tokens themselves. Else each token stands for its letters there.
    """

    written: dict[str, str]
    """Each token that the search may use, with what it adds to an unlisted word."""
    blank: str
    border: str | None
    letters: list[str]
    pieces: dict[str, str]

    @property
    def symbols(self) -> list[str]:
        """In the order in which an n-gram's words are sorted, which saves its lexical trees the sorting."""
        return sorted(
            {*self.written, *self.letters, *filter(None, [self.border])},
            key=lambda own: (own != self.border, own),
        )


def piece_arrays(tokens: Tokens, symbols: list[str], outputs: list[str]) -> tuple[dict[str, Array], int]:
    """The arrays of an `hs_pieces`, and the node that the border leads to."""
    symbol_of = {name: symbol for symbol, name in enumerate(symbols)}
    spellings = {piece: tuple(map(symbol_of.__getitem__, text)) for piece, text in tokens.pieces.items()}
    prefixes = {spelling[:end] for spelling in spellings.values() for end in range(len(spelling) + 1)}
    # In this order, edge n leads to node n + 1, and the edges are sorted by source and then by label.
    node_of = {prefix: node for node, prefix in enumerate(sorted(prefixes, key=lambda own: (len(own), own)))}
    parents = np.array([node_of[prefix[:-1]] for prefix in node_of], np.int32)
    labels = [prefix[-1] for prefix in node_of if prefix]
    first_edges = starts_of(np.bincount(parents[1:], minlength=len(node_of)))
    node_of_piece = {piece: node_of[spelling] for piece, spelling in spellings.items()}
    symbol_of_node = np.full(len(node_of), -1, np.int32)
    symbol_of_node[list(node_of_piece.values())] = [symbol_of[piece] for piece in node_of_piece]
    arrays = {
        "nodes": records(NODE, len(first_edges), first_edge=first_edges),
        "edges": records(EDGE, len(labels), label=labels, target=np.arange(1, len(node_of))),
        "symbols": symbol_of_node,
        "parents": parents,
        "node_of_output": np.array([node_of_piece.get(output, 0) for output in outputs], np.int32),
    }
    border_node = node_of[symbol_of[str(tokens.border)],]
    return {f"pieces.{name}": array for name, array in arrays.items()}, border_node
