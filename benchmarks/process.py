"""Fresh processes, and the cost of a whole one from its start to its exit."""

import multiprocessing
import resource
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).parent.parent
CLIP = CHECKOUT / "examples/audio/kitchen_light.flac"
HOME_GRAMMAR = CHECKOUT / "grammars/home.hsg"


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def fresh_processes(at_a_time: int) -> ProcessPoolExecutor:
    """Each call gets a new interpreter, so that none finds a cache in memory warmed by another."""
    return ProcessPoolExecutor(at_a_time, multiprocessing.get_context("spawn"), max_tasks_per_child=1)


def decode_clip(*arguments: str, runs: int) -> Cost:
    return decode(str(HOME_GRAMMAR), str(CLIP), *arguments, runs=runs)


def decode(*arguments: str, runs: int) -> Cost:
    """The median wall time and peak memory of `hsearch decode`."""
    command = [sys.executable, "-m", "hsearch", "decode", *arguments]
    probe = [sys.executable, __file__, *command]
    costs = [subprocess.check_output(probe, text=True).split() for _ in range(runs)]
    return Cost(*(statistics.median(map(float, column)) for column in zip(*costs, strict=True)))


def _probe(command: list[str]) -> None:
    """Runs in a small process of its own, because a child's peak memory starts from its parent's."""
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)


if __name__ == "__main__":
    _probe(sys.argv[1:])
