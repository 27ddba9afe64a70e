"""What hsearch raises and warns about."""

from collections.abc import Iterable
from typing import NamedTuple


class Place(NamedTuple):
    """A spot in a source file; lines and columns count from 1."""

    path: str
    line: int
    column: int
    source: str

    def __repr__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"

    def excerpt(self) -> str:
        """The line itself, with a caret under the spot."""
        line = self.source.split("\n")[self.line - 1].replace("\t", " ")
        start = max(0, self.column - 80)
        return f"    {line[start : start + 160].rstrip()}\n    {' ' * (self.column - 1 - start)}^"


class HsearchError(Exception):
    """The base of all errors that name a cause the user can mend."""


class GrammarError(HsearchError):
    """A grammar, or a file that it names, is wrong."""

    def __init__(self, message: str, place: Place | None = None, fix: str | None = None) -> None:
        lines = [f"{place}: {message}", place.excerpt()] if place else [message]
        super().__init__("\n".join([*lines, f"  fix: {fix}"] if fix else lines))
        self.place = place


class ModelError(HsearchError):
    """A model is missing, damaged, or of a kind that hsearch cannot use."""


class InputError(HsearchError):
    """Audio, a matrix or a data folder cannot be decoded."""


class WriteError(HsearchError, OSError):
    """An output cannot be written. Any older file of its name is as it was."""

    def __str__(self) -> str:
        return f"cannot write {self.filename}: {self.strerror}"


class HsearchWarning(UserWarning):
    """Something was skipped, or will probably not do what its author meant."""


def suggest(name: str, known: Iterable[str], otherwise: str) -> str:
    """The likely fix for a name that is not among the known ones."""
    import difflib

    nearest = difflib.get_close_matches(name, list(known), n=1)
    return f"did you mean '{nearest[0]}'?" if nearest else otherwise
