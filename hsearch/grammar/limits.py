"""How large a grammar may be. Each limit is far above real use, and stops a slip from hanging a run."""

MAX_NESTING = 100
MAX_COUNT = 10_000
MAX_ANY_ORDER = 12  # n items take 2**n states
MAX_CONTEXT_WIDTH = 16
MAX_LEVELS = 64
MAX_EMPTY_LEVELS = 10  # with a rule that can match nothing: each multiplies the ways to pass a frame by
MAX_COPIES = 256  # of a node, on average: `E{2,}` holds E twice, so nesting it doubles them
MAX_LENGTH = 1_000_000  # of a path in symbols, with counts, helpers and levels written out
MAX_ROUNDS = 200_000  # of all counts and `&` together, each of which takes an arc
MAX_CALL_DEPTH = 2000
MAX_RECURSIVE_ARCS = 1_000_000  # rules that call each other, times their arcs: each gets a copy of all
MAX_TREE_NODES = 100_000  # when the trees of one rule are merged
MAX_GRAMMAR_BYTES = 32 << 20
