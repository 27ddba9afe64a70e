"""What csrc/compiled/compiled.c and this package agree on."""

import os
from pathlib import Path
from typing import TypeGuard

import numpy as np

MAGIC = b"\x89hsearch"
SUFFIX = ".hsc"
HEADER = np.dtype(
    [
        ("magic", "S8"),
        ("version", "<u4"),
        ("unused", "<u4"),
        ("size", "<u8"),
        ("checksum", "<u8"),
        ("padding", "V32"),
    ]
)
MODEL = np.dtype(
    [
        ("frame_rate", "<f8"),
        ("rate", "<i4"),
        ("scorer_kind", "<i4"),
        ("normalization", "<i4"),
        ("unused", "<i4"),
    ]
)
SCORER_KINDS = ["", "GmmScorer", "KernelScorer", "SegmentKernelScorer", "PosteriorScorer"]


def is_compiled(grammar: object) -> TypeGuard[str | os.PathLike[str]]:
    """By its name too, so that one whose beginning is lost gets the right message."""
    if not isinstance(grammar, str | os.PathLike) or not (path := Path(grammar)).is_file():
        return False
    with path.open("rb") as file:
        return path.suffix == SUFFIX or file.read(len(MAGIC)) == MAGIC
