"""The options --jobs and --cluster."""

import argparse
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from hsearch.cli import options

if TYPE_CHECKING:
    from concurrent.futures import Executor


def add_arguments(parser: argparse.ArgumentParser, jobs_help: str) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--jobs", metavar="N", type=options.positive_integer, default=1, help=jobs_help)
    group.add_argument(
        "--cluster",
        metavar="ADDRESS",
        help="the same on the workers of a Dask scheduler, such as tcp://HOST:8786",
    )


def chosen(arguments: argparse.Namespace) -> AbstractContextManager[Executor | None]:
    if arguments.cluster is not None:
        from hsearch.parallel.cluster import connected

        return connected(arguments.cluster)
    if arguments.jobs > 1:
        from hsearch.parallel.crews import OwnThreads

        return OwnThreads(arguments.jobs)
    return nullcontext()
