"""A picture of a result: its tiers over the spectrogram."""

from __future__ import annotations  # or inspect.signature would look up names that load late

import math
import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hsearch.blob import Array
from hsearch.errors import HsearchError
from hsearch.frontend.audio import AudioSource, audio_blocks
from hsearch.outputs.tiers import Results, Span, end_of, one_line, tiers_of, utterances

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LONGEST_SECONDS = 30.0

_RATE, _WINDOW, _HOP, _FFT_SIZE = 16000, 128, 32, 512  # a wide band, which shows formants
_DECIBELS_SHOWN = 65
_INCHES_A_SECOND, _LEAST_INCHES, _MOST_INCHES = 4.0, 8.0, 40.0
_TIER_INCHES, _SPECTROGRAM_INCHES = 0.5, 2.6
_POINTS, _SMALL_POINTS = 10, 6
_CHARACTER_WIDTH = 0.65  # of the font's size
_COLOURS = ("#dbe9f6", "#fdebd0", "#dff0d8", "#ebdff0")


def draw_result(
    results: Results,
    audio: AudioSource | None = None,
    path: str | os.PathLike[str] | None = None,
    *,
    rate: float | None = None,
    span: tuple[float, float] | None = None,
) -> Figure:
    """A matplotlib figure, also saved if `path` names a .png, .svg or .pdf. With no audio, only the tiers.

    `rate` is that of an array or a headerless file, by default 16,000. `span` is the seconds to show.
    """
    from hsearch.pictures import plot_format, write_figure

    plot_format(Path(path or "unsaved.png"))
    from matplotlib.figure import Figure

    check_span(span)
    results = list(utterances(results))
    start, end = span or (0.0, LONGEST_SECONDS)
    samples, duration = (None, end_of(results)) if audio is None else _excerpt(audio, rate, start, end)
    if duration <= start:
        raise HsearchError(f"there is nothing to draw from {start:g} s on: the input ends at {duration:g} s")
    if span is None and duration > end:
        warnings.warn(f"the picture shows only the first {end:g} s; choose a span for others", stacklevel=2)
    end = min(end, duration)

    tiers = tiers_of(results) or {"word": []}
    lowest = list(tiers)[-1]
    tiers[lowest] = _runs(tiers[lowest]) if len(tiers) > 1 else tiers[lowest]
    heights = [_TIER_INCHES] * len(tiers) + ([] if samples is None else [_SPECTROGRAM_INCHES])
    width = min(max(_INCHES_A_SECOND * (end - start), _LEAST_INCHES), _MOST_INCHES)
    figure = Figure(figsize=(width + 1, sum(heights) + 0.7), layout="constrained")
    rows = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for depth, (level, spans) in enumerate(tiers.items()):
        shown = [
            own._replace(start=max(own.start, start), end=min(own.end, end))
            for own in spans
            if (own.end > start and own.start < end) or start <= own.start == own.end <= end
        ]
        _draw_tier(rows[depth], level, shown, _COLOURS[depth % len(_COLOURS)], 72 * width / (end - start))
    if samples is not None:
        _draw_spectrogram(rows[-1], samples, start, end)
    rows[-1].set(xlim=(start, end), xlabel="Seconds")
    if path:
        write_figure(figure, Path(path))
    return figure


def check_span(span: tuple[float, float] | None) -> None:
    if span and not (span[0] >= 0 and 0 < round(span[1] - span[0], 6) <= LONGEST_SECONDS):
        raise HsearchError(
            f"a picture's span must start at 0 or later and last up to {LONGEST_SECONDS:g} s, "
            f"unlike {span[0]:g} to {span[1]:g}"
        )


def _excerpt(audio: AudioSource, rate: float | None, start: float, end: float) -> tuple[Array, float]:
    """The samples of a span, and how many seconds were read: all, or more than `end`."""
    first, stop, count, pieces = round(start * _RATE), math.ceil(end * _RATE), 0, []
    for block in audio_blocks(audio, rate, _RATE):
        pieces.append(block[max(first - count, 0) : stop - count].copy())
        if (count := count + len(block)) > stop:
            break
    return np.concatenate(pieces), count / _RATE


def _runs(frames: list[Span]) -> list[Span]:
    """The lowest level has a symbol for each frame, which leaves no room for a label."""
    runs: list[Span] = []
    for frame in frames:
        if runs and (runs[-1].label, runs[-1].end) == (frame.label, frame.start):
            runs[-1] = runs[-1]._replace(end=frame.end)
        else:
            runs.append(frame)
    return runs


def _draw_tier(axes: Axes, level: str, spans: list[Span], colour: str, points_a_second: float) -> None:
    axes.set(ylim=(0, 1), yticks=[])
    axes.tick_params(bottom=axes.get_subplotspec().is_last_row())  # type: ignore[union-attr]
    axes.set_ylabel(one_line(level), rotation=0, ha="right", va="center", parse_math=False, usetex=False)
    boxes = [(span.start, span.end - span.start) for span in spans]
    axes.broken_barh(boxes, (0, 1), facecolor=colour, edgecolor="0.45", linewidth=0.5)
    axes.vlines([span.start for span in spans if span.start == span.end], 0, 1, color="tab:red")
    for span in spans:
        room = (span.end - span.start) * points_a_second
        size = min(_POINTS, room / (_CHARACTER_WIDTH * max(len(span.label), 1)))
        if room >= _SMALL_POINTS:  # or it would cover its neighbours
            axes.text(
                (span.start + span.end) / 2,
                0.5,
                span.label,
                fontsize=max(size, _SMALL_POINTS),
                rotation=90 if size < _SMALL_POINTS else 0,
                ha="center",
                va="center",
                clip_on=True,
                in_layout=False,
                parse_math=False,
                usetex=False,
            )


def _draw_spectrogram(axes: Axes, samples: Array, start: float, end: float) -> None:
    padded = np.pad(samples, _WINDOW // 2 + 1)
    emphasized = padded[1:] - 0.97 * padded[:-1]
    frames = np.lib.stride_tricks.sliding_window_view(emphasized, _WINDOW)[::_HOP]
    spectra = np.fft.rfft(frames * np.hanning(_WINDOW).astype(np.float32), _FFT_SIZE)
    decibels = 20 * np.log10(abs(spectra.T) + 1e-7)
    loudest = max(float(decibels.max()), -60.0)  # so that digital silence is white
    axes.imshow(
        decibels,
        cmap="Greys",
        vmin=loudest - _DECIBELS_SHOWN,
        vmax=loudest,
        origin="lower",
        aspect="auto",
        interpolation_stage="data",
        extent=(start, end, 0, _RATE / 2000),
    )
    axes.set_ylabel("kHz")
