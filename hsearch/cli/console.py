"""What the commands show: results on standard output, everything else on standard error."""

import io
import json
import os
import sys
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import TypeVar

Item = TypeVar("Item")


class Exit(IntEnum):
    OK = 0
    BAD_INPUT = 1
    BAD_SETUP = 2  # a bad grammar, model or usage
    INTERRUPTED = 130  # these two are what a shell reports for SIGINT and SIGPIPE
    CLOSED_PIPE = 141


def use_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def emit(line: str) -> None:
    """Print a result at once, since a pipeline may be waiting for it."""
    try:
        print(line, flush=True)
    except OSError:
        # Python would try the unwritten text again at exit, and print that failure itself.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def emit_json(value: object) -> None:
    emit(json.dumps(value, ensure_ascii=False, allow_nan=False))


def warn(message: object) -> None:
    print(f"hsearch: warning: {message}", file=sys.stderr)


def complain(message: object) -> None:
    print(f"hsearch: error: {message}", file=sys.stderr)


def with_progress(items: Iterable[Item], total: int) -> Iterator[Item]:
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
