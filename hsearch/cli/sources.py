"""The files that a command reads, which none of its outputs may replace."""

import argparse
import os
import stat
from collections.abc import Iterable
from pathlib import Path

from hsearch.errors import HsearchError

_NOT_READ = "command", "output", "picture", "plot", "lattice"


class Sources:
    """A transcript, a list or a file of tokens may well have the name that a result would get."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self._identities: set[tuple[int, int] | None] = set()
        self.add(vars(arguments).get("list", {}).values())
        for value in (value for key, value in vars(arguments).items() if key not in _NOT_READ):
            for name in value if isinstance(value, list) else [value]:
                if isinstance(name, str | Path):
                    self.add([name, str(name).partition(":")[2]])  # as in ctc:TOKENS

    def add(self, paths: Iterable[str | Path]) -> None:
        self._identities.update(filter(None, map(_identity, paths)))

    def protect_from(self, output: Path) -> None:
        if _identity(output) in self._identities:
            raise HsearchError(f"{output} is an input of this command; choose another output")


def _identity(path: str | Path) -> tuple[int, int] | None:
    """The same under every name and link. Most arguments are no files, and have none."""
    try:
        status = os.stat(path)  # noqa: PTH116 (Path takes "" for the working directory)
    except OSError, ValueError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
