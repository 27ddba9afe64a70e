"""Tells a compiled file, which may stand wherever a grammar does, from a grammar's source."""

import os
from pathlib import Path
from typing import TypeGuard

MAGIC = b"\x89hsearch"
SUFFIX = ".hsc"


def is_compiled(grammar: object) -> TypeGuard[str | os.PathLike[str]]:
    """By its name too, so that one whose beginning is lost gets the right message."""
    if not isinstance(grammar, str | os.PathLike) or not (path := Path(grammar)).is_file():
        return False
    with path.open("rb") as file:
        return path.suffix == SUFFIX or file.read(len(MAGIC)) == MAGIC
