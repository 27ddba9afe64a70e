"""What a decoding is asked to keep beside its best path."""

import math
from dataclasses import dataclass

from hsearch.errors import HsearchError, suggest
from hsearch.network.stack import Stack

SEARCHES = "viterbi", "segmental", "stack"
"""In the order of `hs_search_kind`."""

_BEAM = 20.0
_BEAM_PER_SCALE = 6.0


@dataclass(frozen=True)
class Request:
    """The fields are the `Decoder`'s arguments of the same names."""

    nbest: int = 0
    lattice: bool | str = False
    lattice_beam: float | None = None
    max_markers: int | None = None
    exact: bool = False
    search: str = "viterbi"

    def __post_init__(self) -> None:
        if self.search not in SEARCHES:
            advice = suggest(self.search, SEARCHES, f"the searches are: {', '.join(SEARCHES)}")
            raise HsearchError(f"there is no search '{self.search}'; {advice}")
        if self.nbest < 0:
            raise HsearchError(f"nbest must be 0 or more, not {self.nbest}")
        if self.lattice_beam is not None and not self.lattice_beam > 0:
            raise HsearchError(f"lattice_beam must be above 0, not {self.lattice_beam}")
        if self.max_markers is not None and self.max_markers < 1:
            raise HsearchError(f"max_markers must be above 0, not {self.max_markers}")

    def level(self, stack: Stack) -> str:
        """The name of the lattice's level."""
        names = [layer.name for layer in stack.layers]
        if not isinstance(self.lattice, str):
            return names[stack.text_level]
        if self.lattice not in names:
            advice = suggest(self.lattice, names, f"the levels are: {', '.join(names)}")
            raise HsearchError(f"there is no level '{self.lattice}' to make a lattice of; {advice}")
        return self.lattice

    def beam(self, stack: Stack) -> float:
        """Scores spread with the language weight, so by default the beam does too."""
        if not (self.nbest or self.lattice):
            return 0.0
        default = math.inf if self.exact else _BEAM + _BEAM_PER_SCALE * stack.layers[stack.text_level].scale
        return self.lattice_beam or default

    def needs_single_frames(self, stack: Stack) -> bool:
        """Paths that merge within an HMM leave no rival, and an HMM's states are no level of the search."""
        is_lowest = bool(self.lattice) and self.level(stack) == stack.layers[-1].name
        return is_lowest or self.search != "viterbi" or (self.exact and bool(self.nbest or self.lattice))


BEST_ONLY = Request()
