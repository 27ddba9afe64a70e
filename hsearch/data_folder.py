"""Kaldi's data folders, whose files have a line for each utterance: its id, white space, and the rest."""

import os
import warnings
from pathlib import Path

from hsearch.errors import HsearchWarning, InputError
from hsearch.files import read_text


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    lines = read_text(path, InputError).split("\n")
    return [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]


def split_id(line: str) -> tuple[str, str]:
    name, *rest = line.split(maxsplit=1)
    return name, "".join(rest)


def read_recordings(table: Path) -> list[tuple[str, Path | InputError]]:
    """The ids of a `wav.scp`, each with its audio file or with the reason why it has none."""
    recordings = []
    for number, line in read_lines(table):
        name, entry = split_id(line)
        recordings.append((name, _locate(entry, table.parent, f"{table}:{number}")))
    if not recordings:
        raise InputError(f"{table} lists no recordings")
    if table.with_name("segments").exists():
        message = f"{table.with_name('segments')} is not used: each recording is decoded whole"
        warnings.warn(message, HsearchWarning, stacklevel=2)
    return recordings


def read_speakers(folder: Path) -> dict[str, str]:
    """Each utterance's speaker, from the folder's `utt2spk`; none if it has no such file."""
    table, speakers = folder / "utt2spk", {}
    for number, line in read_lines(table) if table.exists() else ():
        name, speaker = split_id(line)
        if not speaker:
            raise InputError(f"{table}:{number}: expected an id, white space and the name of a speaker")
        speakers[name] = speaker
    return speakers


def _locate(entry: str, folder: Path, place: str) -> Path | InputError:
    if not entry:
        return InputError(f"{place}: expected an id, white space and the path of an audio file")
    if entry.endswith("|"):
        return InputError(f"{place}: hsearch never runs commands; give the path of an audio file instead")
    for path in (folder / entry, Path(entry)):
        if os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
            return path
    return InputError(f"{place}: found no file '{entry}', from {folder} or from the working directory")
