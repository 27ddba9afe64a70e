"""The pictures: word errors against time, and false accepts against false rejects."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.comparison import Measurement
from benchmarks.options import HSEARCH, POCKETSPHINX, describe

LINES = {HSEARCH: ("hsearch", "#0b62a4"), POCKETSPHINX: ("PocketSphinx", "#c4560c")}
STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.family": "sans-serif",
    "svg.fonttype": "none",  # text stays text, which keeps the file small
    "svg.hashsalt": "",  # the same figures give the same file
}


@contextmanager
def _drawing(path: Path) -> Iterator[Any]:
    # Imported here, or every fresh process of a task would wait for it.
    from matplotlib import figure, rc_context

    with rc_context(STYLE):
        picture = figure.Figure(figsize=(6.4, 3.4), layout="constrained")
        axes = picture.subplots()
        yield axes
        axes.grid(color="0.92")
        axes.legend(frameon=False)
        picture.savefig(path, metadata={"Date": None})


def errors_against_time(measurements: list[Measurement], path: Path) -> None:
    from matplotlib import ticker

    with _drawing(path) as axes:
        for decoder, (name, colour) in LINES.items():
            points = {
                row.setting: (row.microseconds_per_frame, 100 * row.error_rate)
                for row in measurements
                if row.decoder == decoder
            }
            if points:
                axes.plot(
                    *zip(*sorted(points.values(), key=lambda point: point[1]), strict=True),
                    "o-",
                    color=colour,
                    label=name,
                )
            if default := points.get(describe({})):
                axes.annotate("default", default, (0, -14), textcoords="offset points", ha="center", c=colour)
        axes.set(xscale="log", xlabel="CPU time for 10 ms of speech (µs)", ylabel="Word error rate (%)")
        axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.xaxis.set_minor_locator(ticker.NullLocator())
        axes.margins(0.08, 0.12)


def accepts_against_rejects(
    confidences: Mapping[str, tuple[list[float], list[float]]], default: float, path: Path
) -> None:
    """For each task, the confidences of speech inside its grammar and of speech outside it."""
    with _drawing(path) as axes:
        for (name, (inside, outside)), (_, colour) in zip(confidences.items(), LINES.values(), strict=True):
            thresholds = np.array([default, *sorted({0, 1, *inside, *outside})])[:, None]
            accepts, rejects = 100 * (outside >= thresholds).mean(1), 100 * (inside < thresholds).mean(1)
            axes.plot(accepts[1:], rejects[1:], color=colour, label=name)
            axes.plot(accepts[0], rejects[0], "o", color=colour)
            axes.annotate("default", (accepts[0], rejects[0]), (6, 6), textcoords="offset points", c=colour)
        axes.set(xlabel="False accepts (%)", ylabel="False rejects (%)", xlim=(-1, 60), ylim=(-1, 60))
