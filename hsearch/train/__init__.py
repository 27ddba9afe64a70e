"""Training and adaptation of Gaussian mixture models, on the networks that the decoder searches."""

from hsearch.train.adaptation.enrolment import adapt
from hsearch.train.adaptation.two_pass import decode_by_speaker
from hsearch.train.estimation.inner_loops import Search
from hsearch.train.options import TRANSFORMS, Options, Regions, Tying
from hsearch.train.parameters import Iteration
from hsearch.train.projection_steps import estimate_hlda, estimate_lda, estimate_mllt, project
from hsearch.train.recipes import train
from hsearch.train.speaker_steps import estimate_speakers, estimate_warps
from hsearch.train.trainer import Trainer

__all__ = [
    "TRANSFORMS",
    "Iteration",
    "Options",
    "Regions",
    "Search",
    "Trainer",
    "Tying",
    "adapt",
    "decode_by_speaker",
    "estimate_hlda",
    "estimate_lda",
    "estimate_mllt",
    "estimate_speakers",
    "estimate_warps",
    "project",
    "train",
]
