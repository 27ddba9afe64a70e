"""From the names on a command line to things to decode: audio files, score matrices and data folders."""

import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from hsearch.data_folder import read_recordings, read_speakers
from hsearch.errors import InputError
from hsearch.search.matrices import unpadded

Sound = Path | BinaryIO | NDArray[Any]
# Audio, a score matrix, or the reason why there is neither. Errors are values, so that a batch goes on.
Content = Sound | InputError

_LENGTHS = "lengths.npy"


class Inputs:
    """Pairs of an id and its content, for one pass. Ids are listed at once; matrices are read in turn."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = list(names)
        self._groups = [_expand(name) for name in self._names]

    def speakers(self) -> dict[str, str]:
        """By id, from the `utt2spk` of each data folder."""
        paths = (path.parent if path.suffix.lower() == ".scp" else path for path in map(Path, self._names))
        return {
            name: speaker for path in paths if path.is_dir() for name, speaker in read_speakers(path).items()
        }

    def __len__(self) -> int:
        return sum(len(ids) for ids, _ in self._groups)

    def __iter__(self) -> Iterator[tuple[str, Content]]:
        for ids, contents in self._groups:
            yield from zip(ids, contents, strict=True)


def _expand(name: str) -> tuple[list[str], Iterable[Content]]:
    """The ids that one name stands for, and their contents."""
    path = Path(name)
    suffix = path.suffix.lower()
    try:
        if name == "-":
            return ["stdin"], [_standard_input()]
        if path.is_dir() or suffix == ".scp":
            recordings = read_recordings(_recording_table(path))
            return [name for name, _ in recordings], [audio for _, audio in recordings]
        if suffix == ".npz":
            members = _list_archive(path)
            if _LENGTHS in members and len(members) == 2:
                lengths, batch = _read_archive(path, sorted(members, key=lambda member: member != _LENGTHS))
                return _split_batch(path, batch, lengths)
            return [member.removesuffix(".npy") for member in members], _read_archive(path, members)
        if suffix == ".npy":
            return (
                _split_batch(path, *_read_single(path))
                if _holds_batch(path)
                else ([path.stem], _read_single(path))
            )
        return [path.stem], [path]
    except (InputError, OSError) as error:
        return [path.stem or name], [InputError(str(error))]


def _standard_input() -> Content:
    if sys.stdin is None or sys.stdin.isatty():
        return InputError("nothing is piped to standard input")
    return sys.stdin.buffer


def _recording_table(path: Path) -> Path:
    table = path / "wav.scp" if path.is_dir() else path
    if path.is_dir() and not table.exists():
        raise InputError(f"{path} has no wav.scp; to decode the files in it, name them: {path / '*.wav'}")
    return table


def _read_single(path: Path) -> Iterator[Content]:
    yield _read_matrix(path, lambda: path.open("rb"))


def _holds_batch(path: Path) -> bool:
    try:
        return bool(np.load(path, mmap_mode="r").ndim == 3)
    except Exception:  # reading it in turn will say why
        return False


def _split_batch(
    path: Path, batch: Content, lengths: Content | None = None
) -> tuple[list[str], Iterable[Content]]:
    if not (isinstance(batch, np.ndarray) and isinstance(lengths, np.ndarray | None)):
        return [path.stem], [own for own in (batch, lengths) if isinstance(own, InputError)][:1]
    matrices = unpadded(batch, lengths)
    return [f"{path.stem}-{index}" for index in range(len(matrices))] if len(matrices) != 1 else [
        path.stem
    ], matrices


def _list_archive(path: Path) -> list[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.namelist()
    except zipfile.BadZipFile:
        raise InputError(f"{path} is cut short or is not a .npz file, as numpy.savez writes") from None
    if not members:
        raise InputError(f"{path} holds no matrices")
    return members


def _read_archive(path: Path, members: list[str]) -> Iterator[Content]:
    with zipfile.ZipFile(path) as archive:
        for member in members:
            yield _read_matrix(path, partial(archive.open, member))


def _read_matrix(path: Path, open_file: Callable[[], IO[bytes]]) -> NDArray[Any] | InputError:
    try:
        with open_file() as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except Exception as error:  # a damaged file can raise from NumPy, zipfile, zlib or Python's tokenizer
        return InputError(f"cannot read a matrix of numbers from {path}: {error}")
