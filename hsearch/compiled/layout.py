"""What csrc/compiled/ and this package agree on."""

import numpy as np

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
