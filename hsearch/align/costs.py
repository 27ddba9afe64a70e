"""How readily a path may leave the transcript."""

from dataclasses import astuple, dataclass
from math import inf

from hsearch.models.model import Model


@dataclass(frozen=True)
class Costs:
    """What a path pays for leaving the transcript, in the units of the frames' scores."""

    skip: float
    """For a run of words that are not said."""
    longer_skip: float
    """A run of two pays half of this as well, and a long one all: a paragraph must stay within the beam."""
    extra: float
    """For a stretch of other speech."""
    extra_unit: float
    """For each phone or letter of that stretch."""
    skip_after_extra: float
    """In place of `skip`, where other speech stands for the words. If it is low, odd names get lost."""
    trust: float
    """How much worse the transcript as written may score and still stand, if all its words are sure."""


AS_WRITTEN = Costs(skip=inf, longer_skip=0, extra=inf, extra_unit=0, skip_after_extra=inf, trust=0)
_CTC = Costs(skip=20, longer_skip=8, extra=10, extra_unit=3, skip_after_extra=30, trust=10)
_EN_US = Costs(skip=50, longer_skip=30, extra=65, extra_unit=23, skip_after_extra=35, trust=70)
_EN_US_BEAM = 104


def costs_for(model: Model) -> Costs:
    """A model's beam shows how far apart its scores lie, and a path that pays more than that is pruned."""
    if model.tokens:
        return _CTC
    beam = model.levels[-1].settings.get("beam", _EN_US_BEAM) if model.levels else _EN_US_BEAM
    return Costs(*(cost * min(beam / _EN_US_BEAM, 10) for cost in astuple(_EN_US)))
