"""From the names on a command line to things to decode: audio files, score matrices and data folders."""

import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hsearch.data_folder import read_recordings, read_speakers
from hsearch.errors import InputError
from hsearch.search.matrices import unpadded

Sound = Path | BinaryIO | NDArray[Any]
# Audio, a score matrix, or the reason why there is neither. Errors are values, so that a batch goes on.
Content = Sound | InputError

_LENGTHS = "lengths.npy"


class _Group(NamedTuple):
    """What one name stands for."""

    ids: list[str]
    contents: Iterable[Content]
    lists_ids: bool = False
    data_folder: Path | None = None


class Inputs:
    """Pairs of an id and its content, for one pass. Ids are listed at once; matrices are read in turn."""

    def __init__(self, names: Iterable[str]) -> None:
        self._groups = [_expand(name) for name in names]

    @property
    def listed_ids(self) -> list[str]:
        """Those that a data folder or an archive gives, as against those made of a file's name."""
        return [name for group in self._groups if group.lists_ids for name in group.ids]

    @property
    def data_folders(self) -> list[Path]:
        return [group.data_folder for group in self._groups if group.data_folder]

    def speakers(self) -> dict[str, str]:
        """By id, from the `utt2spk` of each data folder."""
        return {name: own for folder in self.data_folders for name, own in read_speakers(folder).items()}

    def __len__(self) -> int:
        return sum(len(group.ids) for group in self._groups)

    def __iter__(self) -> Iterator[tuple[str, Content]]:
        for group in self._groups:
            yield from zip(group.ids, group.contents, strict=True)


def _expand(name: str) -> _Group:
    path = Path(name)
    suffix = path.suffix.lower()
    try:
        if not name:
            raise InputError("the name of an input is empty")
        if name == "-":
            return _Group(["stdin"], [_standard_input()])
        if path.is_dir() or suffix == ".scp":
            recordings = read_recordings(table := _recording_table(path))
            return _Group([own for own, _ in recordings], [own for _, own in recordings], True, table.parent)
        if suffix == ".npz":
            members = _list_archive(path)
            if _LENGTHS in members and len(members) == 2:
                lengths, batch = _read_archive(path, sorted(members, key=lambda member: member != _LENGTHS))
                return _split_batch(path, batch, lengths)
            return _Group([own.removesuffix(".npy") for own in members], _read_archive(path, members), True)
        if suffix == ".npy" and _holds_batch(path):
            return _split_batch(path, *_read_single(path))
        return _Group([path.stem], _read_single(path) if suffix == ".npy" else [path])
    except InputError as error:
        return _Group([path.stem or name], [error])
    except OSError as error:
        return _Group([path.stem or name], [InputError(f"cannot read {path}: {error.strerror}")])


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


def _split_batch(path: Path, batch: Content, lengths: Content | None = None) -> _Group:
    if not (isinstance(batch, np.ndarray) and isinstance(lengths, np.ndarray | None)):
        return _Group([path.stem], [own for own in (batch, lengths) if isinstance(own, InputError)][:1])
    if not (matrices := unpadded(batch, lengths)):
        raise InputError(f"{path} holds no matrices")
    numbered = [f"{path.stem}-{index}" for index in range(len(matrices))]
    return _Group(numbered if len(matrices) > 1 else [path.stem], matrices)


def _list_archive(path: Path) -> list[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.namelist()
    except zipfile.BadZipFile, NotImplementedError, ValueError:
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
