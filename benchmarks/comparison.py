"""Timing contenders on the same clips, and the ratios that may be claimed from it."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from tqdm import tqdm

from benchmarks import markdown
from benchmarks.contenders import Answer, Contender
from benchmarks.corpus import SAMPLES_PER_FRAME, Samples
from benchmarks.options import HSEARCH

# A setting is reasonable while it makes at most this many times the errors of the peer's best.
REASONABLE_ERROR_RATIO = 1.5

# From the answers by id to an error rate.
Judge = Callable[[Mapping[str, Answer]], float]


@dataclass(frozen=True)
class Measurement:
    decoder: str
    setting: str
    error_rate: float
    microseconds_per_frame: float


def measure(contender: Contender, clips: Mapping[str, Samples], judge: Judge) -> Measurement:
    answers = {}
    seconds = 0.0
    for name, samples in tqdm(clips.items(), contender.decoder, leave=False, disable=None):
        start = time.process_time()
        answers[name] = contender.recognize(samples)
        seconds += time.process_time() - start
    frames = sum(map(len, clips.values())) / SAMPLES_PER_FRAME
    return Measurement(contender.decoder, contender.setting, judge(answers), 1e6 * seconds / frames)


def speedup(ours: Measurement, peer: Measurement) -> float:
    return peer.microseconds_per_frame / ours.microseconds_per_frame


def fastest_within(error_rate: float, measurements: Iterable[Measurement]) -> Measurement | None:
    good_enough = [row for row in measurements if row.error_rate <= error_rate]
    return min(good_enough, key=lambda row: row.microseconds_per_frame, default=None)


def baselines(ours: Measurement, peers: list[Measurement]) -> dict[str, Measurement]:
    """The peer's settings that it is fair to compare with, by the reason why."""
    if as_good := fastest_within(ours.error_rate, peers):
        return {"fastest setting with no more errors": as_good}
    lowest = min(peer.error_rate for peer in peers)
    return {
        "most accurate setting": fastest_within(lowest, peers),
        "fastest reasonable setting": fastest_within(lowest * REASONABLE_ERROR_RATIO, peers),
    }


def tabulate(measurements: Iterable[Measurement], error_name: str) -> str:
    rows = [
        [row.decoder, row.setting, f"{row.error_rate:.1%}", f"{row.microseconds_per_frame:.1f}"]
        for row in measurements
    ]
    return markdown.table(["Decoder", "Setting", error_name, "CPU µs a frame"], rows)


def compare(
    contenders: Iterable[Contender], clips: Mapping[str, Samples], judge: Judge, error_name: str
) -> str:
    """A row for each contender, and below them how hsearch stands to the peer."""
    measurements = [measure(contender, clips, judge) for contender in contenders]
    return "\n\n".join([tabulate(measurements, error_name), *claims(measurements)])


def claims(measurements: list[Measurement]) -> list[str]:
    """How hsearch's first row stands to the peer."""
    ours = next((row for row in measurements if row.decoder == HSEARCH), None)
    peers = [row for row in measurements if row.decoder != HSEARCH]
    if not (ours and peers):
        return []
    return [speed_claim(ours, peer, reason) for reason, peer in baselines(ours, peers).items()]


def speed_claim(ours: Measurement, peer: Measurement, reason: str) -> str:
    return (
        f"hsearch runs at **{speedup(ours, peer):.1f}x** the speed of the peer's {reason} ({peer.setting})."
    )
