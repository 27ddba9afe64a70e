"""A picture of a lattice: time runs left to right, and likelier arcs are heavier."""

from pathlib import Path

import graphviz
import numpy as np

from hsearch.lattice.lattice import Lattice
from hsearch.pictures import label, write_picture

_MOST_ARCS = 300


def draw_lattice(lattice: Lattice, path: Path) -> None:
    shown = _likeliest_part(lattice)
    title = lattice.name or ""
    if len(shown.table) < len(lattice.table):
        title += f" (the likeliest {len(shown.table)} of {len(lattice.table)} arcs)"
    picture = graphviz.Digraph(
        graph_attr={"rankdir": "LR", "label": label(title.strip()), "labelloc": "t", "fontname": "Helvetica"},
        node_attr={"shape": "circle", "fontname": "Helvetica", "fontsize": "9", "margin": "0.02"},
        edge_attr={"fontname": "Helvetica", "fontsize": "11", "arrowsize": "0.6"},
    )
    for node, time in enumerate(shown.times.tolist()):
        picture.node(str(node), f"{time:.2f}")
    best = set(shown.best_path())
    for arc in shown.arcs:
        picture.edge(
            str(arc.source),
            str(arc.target),
            label(arc.symbol, f"{arc.posterior:.2f}"),
            penwidth=f"{0.5 + 3 * arc.posterior:.2f}",
            color="steelblue" if arc in best else "gray40",
            style="dashed" if arc.filler else "solid",
        )
    write_picture(picture, path)


def _likeliest_part(lattice: Lattice) -> Lattice:
    best = set(lattice.best_path())
    keep = np.array([arc in best for arc in lattice.arcs], bool)
    keep[np.argsort(-lattice.posteriors(), kind="stable")[:_MOST_ARCS]] = True
    return lattice.pruned(keep)
