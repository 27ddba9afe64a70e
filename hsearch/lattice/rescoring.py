"""Puts another n-gram's scores on a lattice, splitting each node by the histories that reach it."""

import math
import os
from dataclasses import replace
from functools import cache

import numpy as np

from hsearch.errors import InputError
from hsearch.lattice.lattice import ARC, NO_SYMBOL, Lattice
from hsearch.network.ngrams import NGramTables, load_ngram

NGramSource = NGramTables | str | os.PathLike[str]


def as_ngram(source: NGramSource) -> NGramTables:
    return source if isinstance(source, NGramTables) else load_ngram(os.fspath(source))


def blend(old: float, new: float, weight: float) -> float:
    if not 0 <= weight <= 1:
        raise ValueError(f"the weight must be from 0 to 1, not {weight}")
    return (1 - weight) * old + weight * new if weight else old


def rescore_lattice(lattice: Lattice, source: NGramSource, weight: float) -> Lattice:
    """Paths with a word that the n-gram lacks are dropped, unless it has `<unk>`."""
    ngram = as_ngram(source)
    advance = cache(ngram.advance)
    # For each node, the number of its copy for each history.
    copies: list[dict[int, int]] = [{} for _ in lattice.times]
    copies[0][ngram.start] = 0
    rows, lacking = [], dict[str, None]()
    for acoustic, old, tail, head, symbol in lattice.table.tolist():
        word, is_filler = lattice.symbols[symbol]
        for history, copy in copies[tail].items():
            new, following = (0.0, history) if is_filler else advance(history, word)
            if (language := blend(old, new, weight)) > -math.inf:
                head_copy = copies[head].setdefault(following, len(copies[head]))
                rows.append((acoustic, language, tail, head, symbol, copy, head_copy))
            else:
                lacking[word] = None
    if not copies[-1]:
        raise InputError(
            f"every path of the lattice has a word that the n-gram lacks: {', '.join(lacking):.200}"
        )
    last = len(copies) - 1
    rows += [
        (0.0, blend(0.0, ngram.finish(history), weight), last, last + 1, len(lattice.symbols), copy, 0)
        for history, copy in copies[-1].items()
    ]

    counts = [*map(len, copies), 1]
    firsts = np.cumsum([0, *counts]).tolist()
    table = np.array(
        [
            (acoustic, language, firsts[tail] + tail_copy, firsts[head] + head_copy, symbol)
            for acoustic, language, tail, head, symbol, tail_copy, head_copy in rows
        ],
        ARC,
    )
    expanded = replace(
        lattice,
        table=table[np.argsort(table["source"], kind="stable")],
        symbols=[*lattice.symbols, NO_SYMBOL],
        times=np.repeat(np.append(lattice.times, lattice.times[-1]), counts),
    )
    return expanded.pruned(np.ones(len(table), bool))
