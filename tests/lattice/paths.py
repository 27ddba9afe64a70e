"""Plain walks over lattices, to check them by."""

from collections import defaultdict


def all_paths(lattice):
    ending_at = defaultdict(list, {0: [()]})
    for arc in lattice.arcs:
        ending_at[arc.target] += [(*path, arc) for path in ending_at[arc.source]]
    return ending_at[len(lattice.times) - 1]


def total(path, part="score"):
    return sum(getattr(arc, part) for arc in path)


def text_of(path):
    return " ".join(arc.symbol for arc in path if not arc.filler)


def best_of(pairs):
    """{key: its highest score}"""
    best = {}
    for key, score in pairs:
        best[key] = max(score, best.get(key, score))
    return best


def scores_by_text(lattice):
    return best_of((text_of(path), total(path)) for path in all_paths(lattice))


def contents(lattice):
    return lattice and lattice.arcs
