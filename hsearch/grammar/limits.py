"""How large a grammar may be. Each limit is far above real use, and stops a slip from hanging a run."""

MAX_NESTING = 100
MAX_COUNT = 10_000
MAX_ANY_ORDER = 12  # n items take 2**n states
MAX_CONTEXT_WIDTH = 16
MAX_LEVELS = 64
MAX_COPIES = 256  # of a node, on average: `E{2,}` holds E twice, so nesting it doubles them
MAX_NESTED_COUNT = 1_000_000  # the product of SRGS repeats that lie inside one another
