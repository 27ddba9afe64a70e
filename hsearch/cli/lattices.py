"""Where the commands put lattices."""

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING

from hsearch.cli import options
from hsearch.cli.formats import make_folder
from hsearch.cli.ids import file_stem
from hsearch.cli.sources import Sources

if TYPE_CHECKING:
    from hsearch.lattice.lattice import Lattice

_SUFFIXES = {"slf": ".slf", "openfst": ".fst.txt", "dot": ".dot", "svg": ".svg", "png": ".png", "pdf": ".pdf"}


def add_arguments(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--lattice", metavar="FOLDER", type=options.path, help="write each lattice there, under its id"
    )
    group.add_argument(
        "--lattice-format",
        choices=list(_SUFFIXES),
        default="slf",
        help="HTK SLF (the default), OpenFst text or a picture",
    )


def prepare(arguments: argparse.Namespace) -> None:
    if arguments.lattice:
        make_folder(arguments.lattice)


def write(arguments: argparse.Namespace, sources: Sources, name: str, lattice: Lattice | None) -> None:
    if arguments.lattice and lattice:
        path = arguments.lattice / (file_stem(name) + _SUFFIXES[arguments.lattice_format])
        sources.protect_from(path)
        replace(lattice, name=name).save(path)
