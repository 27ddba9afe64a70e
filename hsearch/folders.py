"""Replacing a whole folder, which takes two renames, so that a full disk or a kill loses nothing.

`.NAME.new` is filled, the folder becomes `.NAME.old`, and the new one takes its name. Both hidden folders
exist at once only between those renames, and the old one is then whole.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hsearch.files import lock, writing


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """An empty folder to fill. It takes the place of `folder` if the block succeeds."""
    real, new, old = _places(folder)
    with writing(folder):
        real.parent.mkdir(parents=True, exist_ok=True)
        with _locked(real.parent):
            _tidy(real, new, old)
            try:
                new.mkdir()
                yield new
                if real.exists():
                    real.rename(old)
                new.rename(real)
            finally:
                _tidy(real, new, old)


def restore(folder: Path) -> None:
    """Bring the folder back, if a process was killed between the renames."""
    if not os.path.exists(folder):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        real, new, old = _places(folder)
        if os.path.exists(old):  # noqa: PTH110
            with writing(folder), _locked(real.parent):
                _tidy(real, new, old)


def _places(folder: Path) -> tuple[Path, Path, Path]:
    real = Path(os.path.realpath(folder))
    return real, real.with_name(f".{real.name}.new"), real.with_name(f".{real.name}.old")


def _tidy(folder: Path, new: Path, old: Path) -> None:
    if old.exists() and new.exists() and not folder.exists():
        old.rename(folder)
    for leftover in old, new:
        shutil.rmtree(leftover, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        lock(descriptor)
        yield
    finally:
        os.close(descriptor)
