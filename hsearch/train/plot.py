"""The likelihood of each iteration, as a picture."""

import importlib.util
from itertools import groupby
from pathlib import Path

from hsearch.errors import HsearchError
from hsearch.train.parameters import Iteration


def check_plot(path: Path) -> None:
    """Find out before training, not after it."""
    if importlib.util.find_spec("matplotlib") is None:
        raise HsearchError("a plot needs matplotlib: pip install matplotlib")
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise HsearchError(f"the name of the plot must end in .png, .svg or .pdf, unlike {path}")


def plot(history: list[Iteration], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    of_gaussians = (iteration for iteration in history if not iteration.is_classifier)
    for stage, group in groupby(enumerate(of_gaussians, 1), lambda pair: pair[1].stage):
        numbers, iterations = zip(*group, strict=True)
        label = f"{stage}: {iterations[-1].states} states, {iterations[-1].gaussians} Gaussians"
        axes.plot(numbers, [iteration.likelihood for iteration in iterations], marker="o", label=label)
    axes.set(xlabel="Iteration", ylabel="Log likelihood a frame")
    axes.legend()
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)
