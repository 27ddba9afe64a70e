"""What the commands show: results on standard output, everything else on standard error."""

import errno
import io
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import IntEnum
from typing import TextIO

from hsearch.files import writing


class Exit(IntEnum):
    OK = 0
    BAD_INPUT = 1
    BAD_SETUP = 2  # a bad grammar, model or usage
    INTERRUPTED = 130  # these two are what a shell reports for SIGINT and SIGPIPE
    CLOSED_PIPE = 141


_LINE_BREAKS = re.compile(r"[\x00-\x1f\x85\u2028\u2029]")


def prepare_streams() -> None:
    if sys.stderr is None:  # `print` would take standard output in its place
        sys.stderr = io.StringIO()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def emit(line: str, end: str = "\n") -> None:
    """Print a result at once, since a pipeline may be waiting for it."""
    with writing("to standard output"):
        if sys.stdout is None:
            raise OSError(errno.EBADF, "it is closed")
        _print(line, end, sys.stdout)


def _print(line: str, end: str, stream: TextIO) -> None:
    try:
        print(line, end=end, file=stream, flush=True)
    except OSError:
        # Python would try the unwritten text again at exit, and print that failure itself.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise


def plain_line(name: str, text: str) -> str:
    """`ID words`, on one line whatever a file's name holds."""
    return _LINE_BREAKS.sub(" ", f"{name} {text}" if text else name)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def emit_json(value: object) -> None:
    emit(as_json(value))


def tell(message: str) -> None:
    """A log that cannot be written is no reason to lose results."""
    with suppress(OSError):
        _print(message, "\n", sys.stderr)


def warn(message: object) -> None:
    tell(f"hsearch: warning: {message}")


def complain(message: object) -> None:
    tell(f"hsearch: error: {message}")


def with_progress[Item](items: Iterable[Item], total: int) -> Iterator[Item]:
    """The items, under a progress bar if a person is watching. The bar steps aside while each is handled."""
    if total < 2 or not sys.stderr.isatty():
        yield from items
        return
    from tqdm import tqdm

    with tqdm(total=total, unit="input", leave=False) as bar:
        for item in items:
            bar.update()
            with bar.external_write_mode():
                yield item
