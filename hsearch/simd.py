"""The instruction set that the C kernels use."""

import os

import numpy as np

from hsearch.blob import Array
from hsearch.errors import HsearchError
from hsearch.native import lib

MAX_LANES = 16
"""The floats in the widest vector. Tables are padded to it, so that one blob serves every instruction set."""

_CODES = {"portable": lib.HS_SIMD_PORTABLE, "avx2": lib.HS_SIMD_AVX2, "avx512": lib.HS_SIMD_AVX512}


def available_simd() -> list[str]:
    """The instruction sets of this processor, slowest first."""
    return [name for name, code in _CODES.items() if lib.hs_simd_available(code)]


def chosen_simd() -> int:
    """The `hs_simd` that the variable HSEARCH_SIMD names, or else the best."""
    name = os.environ.get("HSEARCH_SIMD")
    if name and name not in available_simd():
        raise HsearchError(f"HSEARCH_SIMD is '{name}', but this processor has {', '.join(available_simd())}")
    return int(_CODES[name] if name else lib.HS_SIMD_BEST)


def padded_rows(values: Array) -> Array:
    """As the kernels take a matrix: in single precision, with rows of whole vectors."""
    return np.pad(values, [(0, 0), (0, -values.shape[1] % MAX_LANES)]).astype(np.float32)
