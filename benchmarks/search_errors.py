"""Search errors, and speeds at equal rates of them."""

import numpy as np

from benchmarks import markdown
from benchmarks.comparison import Measurement, fastest_within, speedup
from hsearch.blob import Array

TOLERANCE = 0.1
RATES = [0.02, 0.05, 0.1, 0.2, 0.4]


def error_rates(scores: Array) -> Array:
    """From runs × utterances: how often each run found no path, or a worse one than another run did."""
    return (np.isinf(scores) | (scores < scores.max(axis=0) - TOLERANCE)).mean(axis=1)


def at_equal_rates(ours: list[Measurement], peers: list[Measurement]) -> str:
    rows = []
    for rate in RATES:
        our, peer = fastest_within(rate, ours), fastest_within(rate, peers)
        ratio = f"**{speedup(our, peer):.1f}x**" if our and peer else ""
        rows.append([f"{rate:.0%}", *(row.setting if row else "none" for row in (our, peer)), ratio])
    return markdown.table(["Search errors at most", "hsearch's fastest", "The peer's fastest", "Speed"], rows)
