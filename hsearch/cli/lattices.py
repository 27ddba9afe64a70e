"""Where the commands put lattices."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hsearch.cli.ids import file_stem

if TYPE_CHECKING:
    from hsearch.lattice.lattice import Lattice

_SUFFIXES = {"slf": ".slf", "openfst": ".fst.txt", "dot": ".dot", "svg": ".svg", "png": ".png", "pdf": ".pdf"}


def add_arguments(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--lattice", metavar="FOLDER", type=Path, help="write each lattice there, under its id"
    )
    group.add_argument(
        "--lattice-format",
        choices=list(_SUFFIXES),
        default="slf",
        help="HTK SLF (the default), OpenFst text or a picture",
    )


def prepare(arguments: argparse.Namespace) -> None:
    if arguments.lattice:
        arguments.lattice.mkdir(parents=True, exist_ok=True)


def write(arguments: argparse.Namespace, name: str, lattice: "Lattice | None") -> None:
    if arguments.lattice and lattice:
        replace(lattice, name=name).save(
            arguments.lattice / (file_stem(name) + _SUFFIXES[arguments.lattice_format])
        )
