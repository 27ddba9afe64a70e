"""MMI and MPE training, on lattices of the training data."""

from hsearch.train.competitors import Criterion
from hsearch.train.discriminative.passes import MMI, MPE, Discrimination

__all__ = ["MMI", "MPE", "Criterion", "Discrimination"]
