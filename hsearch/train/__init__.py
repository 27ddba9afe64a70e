"""Training and adaptation of Gaussian mixture models, on the networks that the decoder searches."""

from hsearch.train.options import Options
from hsearch.train.recipes import train
from hsearch.train.trainer import Trainer
from hsearch.train.trellis import Search
from hsearch.train.tying import Tying

__all__ = ["Options", "Search", "Trainer", "Tying", "train"]
