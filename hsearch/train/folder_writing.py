"""Writes a model folder in place of an old one, and keeps what the user has added or edited."""

import contextlib
import hashlib
import json
import shutil
import warnings
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from hsearch.errors import HsearchWarning, ModelError
from hsearch.files import require_writable, write_atomically
from hsearch.folders import replacing, restore
from hsearch.frontend.mfcc import FrontEnd
from hsearch.models.archives import archive
from hsearch.models.folder import (
    FORMAT,
    LEXICON,
    OWN_FILES,
    SETTINGS,
    TEXTS,
    TRANSFORM,
    is_model_folder,
    read_settings,
)


def check_replaceable(folder: Path) -> None:
    restore(folder)
    require_writable(folder)
    if folder.exists() and not (folder.is_dir() and (is_model_folder(folder) or not any(folder.iterdir()))):
        raise ModelError(f"{folder} exists and is not an hsearch model; choose another folder")
    if Path.cwd().is_relative_to(folder.resolve()):
        raise ModelError(f"{folder} holds the working directory; give the model a folder of its own")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _keep_edits(folder: Path, new: Path, files: Mapping[str, bytes]) -> None:
    """Keep, under another name, the texts that someone has edited, and a lexicon that nothing replaces."""
    digests = {}
    with contextlib.suppress(ModelError):
        digests = read_settings(folder).get("digests", {})
    for name in (name for name in TEXTS if (folder / name).is_file()):
        content = (folder / name).read_bytes()
        is_edited = _digest(content) != digests.get(name) and content != files.get(name)
        if is_edited or (name == LEXICON and name not in files):
            kept = f"{name}.{_digest(content)[:8]}.old"
            write_atomically(new / kept, content)
            warnings.warn(f"the earlier {name} is kept as {folder / kept}", HsearchWarning, stacklevel=2)


def _own_files(folder: Path, parent: str, _: list[str]) -> tuple[str, ...]:
    return OWN_FILES if Path(parent) == folder else ()


def write_folder(
    folder: Path, settings: dict[str, Any], front_end: FrontEnd, files: dict[str, bytes]
) -> None:
    """The new folder is whole before it takes the place of an old one, whose foreign files it keeps."""
    check_replaceable(folder)
    folder = folder.resolve()
    digests = {name: _digest(files[name]) for name in TEXTS if name in files}
    settings = {
        "hsearch_format": FORMAT,
        **settings,
        "front_end": asdict(front_end.settings),
        "digests": digests,
    }
    files = files | {
        SETTINGS: f"{json.dumps(settings, indent=2)}\n".encode(),
        TRANSFORM: archive(front_end.transform.arrays()),
    }

    with replacing(folder) as new:
        if folder.exists():
            shutil.copytree(folder, new, True, partial(_own_files, folder), dirs_exist_ok=True)
            _keep_edits(folder, new, files)
        for name, content in files.items():
            write_atomically(new / name, content)
            if (folder / name).exists():
                shutil.copymode(folder / name, new / name)
