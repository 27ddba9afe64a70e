"""`mmi` and `mpe` beside `tri`, with `an4.lm`, cross-validated over the speakers of `an4/train`."""

from benchmarks.options import Options
from benchmarks.recipe_folds import System, compare

SYSTEMS = {"tri": System("tri"), "mmi": System("mmi", "tri"), "mpe": System("mpe", "tri")}


def run(options: Options) -> str:
    return compare(SYSTEMS, options)
