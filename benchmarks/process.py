"""Fresh processes, and the cost of a whole one from its start to its exit."""

import multiprocessing
import resource
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple, dataclass
from pathlib import Path

CHECKOUT = Path(__file__).parent.parent
CLIP = CHECKOUT / "examples/audio/kitchen_light.flac"
HOME_GRAMMAR = CHECKOUT / "grammars/home.hsg"


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    cpu_seconds: float


def fresh_processes(at_a_time: int) -> ProcessPoolExecutor:
    """Each call gets a new interpreter, so that none finds a cache in memory warmed by another."""
    return ProcessPoolExecutor(at_a_time, multiprocessing.get_context("spawn"), max_tasks_per_child=1)


def decode_clip(*arguments: str, runs: int) -> Cost:
    return decode(str(HOME_GRAMMAR), str(CLIP), *arguments, runs=runs)


def decode(*arguments: str, runs: int) -> Cost:
    """The median wall time and peak memory of `hsearch decode`."""
    costs = [astuple(run_hsearch("decode", *arguments)) for _ in range(runs)]
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def run_hsearch(*arguments: str | Path) -> Cost:
    probe = [sys.executable, __file__, sys.executable, "-m", "hsearch", *arguments]
    ended = subprocess.run(probe, capture_output=True, text=True)
    if ended.returncode:
        raise RuntimeError(f"hsearch {arguments[0]} failed:\n{ended.stderr}")
    return Cost(*map(float, ended.stdout.split()))


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _probe(command: list[str]) -> None:
    """Runs in a small process of its own, because a child's peak memory starts from its parent's."""
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6, children_cpu_seconds())


if __name__ == "__main__":
    _probe(sys.argv[1:])
