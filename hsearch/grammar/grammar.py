"""A grammar, parsed and checked as far as it can be without a model."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from hsearch.collector import collection_paused
from hsearch.grammar.assembly import assemble_file, assemble_text
from hsearch.grammar.syntax import Syntax


@dataclass(frozen=True, repr=False)
class Grammar:
    """Make one with `parse` or `load`. Both raise GrammarError."""

    syntax: Syntax

    @classmethod
    def parse(cls, text: str, folder: str | os.PathLike[str] | None = None) -> Self:
        """From text in any format. Its file names start from `folder`, or the working directory."""
        if not isinstance(text, str):
            raise TypeError(
                f"a grammar's text is a str, not {type(text).__name__}; Grammar.load reads a file"
            )
        with collection_paused():
            return cls(assemble_text(text, Path(folder or "").absolute()))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """From a `.hsg`, JSGF, SRGS or FSG file, whose file names are relative to its own folder."""
        with collection_paused():
            return cls(assemble_file(Path(path)))
