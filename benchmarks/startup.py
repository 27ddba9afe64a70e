"""The whole `hsearch decode` process on a two-second clip, with a warm cache."""

from benchmarks import markdown
from benchmarks.options import Options
from benchmarks.process import decode_clip

RUNS = 9


def run(options: Options) -> str:
    decode_clip(runs=1)  # fills the cache
    cost = decode_clip(runs=RUNS)
    row = [f"{cost.seconds:.2f} s", f"{cost.megabytes:.0f} MB"]
    return markdown.table([f"Wall time, median of {RUNS}", "Peak memory"], [row])
