"""Large texts in blocks of whole lines, for the readers that work on many lines at once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TextIO

import numpy as np

from hsearch.blob import Array
from hsearch.errors import GrammarError

_BLOCK_SIZE = 1 << 18
_LONGEST_LINE = 10_000_000


@dataclass
class Block:
    text: str
    path: Path
    first_line: int

    def part(self, start: int, end: int | None = None) -> Block:
        return Block(self.text[start:end], self.path, self.first_line + self.text.count("\n", 0, start))

    def error(self, row: int, message: str, fix: str | None = None) -> GrammarError:
        """`row` counts the block's lines from 0."""
        return GrammarError(f"{self.path}:{self.first_line + int(row)}: {message}", fix=fix)

    def error_at_end(self, message: str, fix: str | None = None) -> GrammarError:
        return self.error(self.text.count("\n"), message, fix)

    def check_encoding(self) -> None:
        bad = self.text.find("\0")
        try:
            self.text.encode()
        except UnicodeEncodeError as error:
            bad = error.start
        if bad >= 0:
            raise self.part(0, bad).error_at_end("this is not UTF-8 text", "save the file as UTF-8")


def blocks(file: TextIO, path: Path) -> Iterator[Block]:
    line = 1
    while text := file.read(_BLOCK_SIZE):
        rest = file.readline(_LONGEST_LINE)
        block = Block(text + rest, path, line)
        if len(rest) == _LONGEST_LINE:
            raise block.part(0, len(text)).error_at_end(f"this line has over {_LONGEST_LINE:,} characters")
        yield block
        line += block.text.count("\n")


class Numbering[Word: (str, bytes)]:
    """Numbers words as they first come."""

    def __init__(self) -> None:
        self._numbers: dict[Word, int] = defaultdict(count().__next__)

    def __call__(self, words: Sequence[Word]) -> Array:
        return np.fromiter(map(self._numbers.__getitem__, words), np.int32, len(words))

    def words(self) -> list[Word]:
        return list(self._numbers)
