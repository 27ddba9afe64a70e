"""Tells the kinds of n-gram file apart by their content."""

from pathlib import Path

from hsearch.lm.model import NGramModel
from hsearch.lm.sphinx import read_sphinx


def read_ngram(path: str | Path) -> NGramModel:
    with Path(path).open("rb") as file:
        return read_sphinx(file, Path(path))
