"""The `hsearch` program: chooses a command, and turns its errors into messages and exit statuses."""

import argparse
import atexit
import gc
import importlib
import os
import sys
import warnings
from collections.abc import Sequence

from hsearch.cli import console
from hsearch.cli.console import Exit
from hsearch.errors import HsearchError, InputError

# Each is a module with `add_arguments(parser)` and `run(arguments)`; its docstring is its help.
COMMANDS = [
    "decode", "align", "spot", "check", "draw", "compile", "ngram", "rescore", "score", "train", "adapt",
]  # fmt: skip


def main(argv: Sequence[str] | None = None) -> int:
    # OpenBLAS starts a spinning thread a core when NumPy loads, and decoding uses none of them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # starting up makes many objects and little garbage
    atexit.register(gc.freeze)  # or Python would search them all for cycles as it exits
    console.prepare_streams()
    try:
        arguments = _parse(sys.argv[1:] if argv is None else argv)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: console.warn(message)
            return int(arguments.run(arguments))
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except BrokenPipeError:
        return Exit.CLOSED_PIPE
    except RecursionError:
        console.complain("rules or slots lie too deep inside one another for this command")
        return Exit.BAD_SETUP
    except MemoryError:
        console.complain("out of memory")
        return Exit.BAD_SETUP
    except HsearchError as error:
        console.complain(error)
        return Exit.BAD_INPUT if isinstance(error, InputError) else Exit.BAD_SETUP
    except OSError as error:
        console.complain(f"{error.filename}: {error.strerror}" if error.filename else error)
        return Exit.BAD_SETUP


class _Parser(argparse.ArgumentParser):
    def print_help(self, file: object = None) -> None:
        """Its base says nothing of a failed write."""
        console.emit(self.format_help(), end="")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        console.emit(f"hsearch {version('hsearch')}")
        parser.exit()


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="hsearch", description="A generalized hierarchical search decoder.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name in argv[:1] if argv and argv[0] in COMMANDS else COMMANDS:  # only the help needs them all
        command = importlib.import_module(f"hsearch.cli.{name}")
        own = commands.add_parser(name, help=command.__doc__, description=command.__doc__)
        own.set_defaults(run=command.run)
        command.add_arguments(own)
    return parser.parse_args(argv)
