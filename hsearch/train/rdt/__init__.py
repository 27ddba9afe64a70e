"""The region-dependent transform of the features, trained under MPE."""

from importlib.util import find_spec

from hsearch.errors import HsearchError

if not find_spec("scipy"):
    raise HsearchError("the recipes rdt and sat-rdt need SciPy; install hsearch with its extra 'rdt'")
