"""The likelihood of each iteration, as a picture."""

from itertools import groupby
from pathlib import Path

from hsearch.pictures import write_figure
from hsearch.train.parameters import Iteration


def plot(history: list[Iteration], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    of_gaussians = (
        iteration for iteration in history if not (iteration.is_classifier or iteration.is_discriminative)
    )
    for stage, group in groupby(enumerate(of_gaussians, 1), lambda pair: pair[1].stage):
        numbers, iterations = zip(*group, strict=True)
        label = f"{stage}: {iterations[-1].states} states, {iterations[-1].gaussians} Gaussians"
        axes.plot(numbers, [iteration.likelihood for iteration in iterations], marker="o", label=label)
    axes.set(xlabel="Iteration", ylabel="Log likelihood a frame")
    axes.legend()
    path.parent.mkdir(parents=True, exist_ok=True)
    write_figure(figure, path)
