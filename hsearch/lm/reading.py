"""Opens n-gram files, and tells their kinds apart by content."""

import bz2
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hsearch.errors import GrammarError
from hsearch.lm import sphinx
from hsearch.lm.arpa import read_arpa
from hsearch.lm.model import NGramModel
from hsearch.lm.sentences import read_sentences

_DEFAULT_ORDER = 3
_HEAD_SIZE = 1 << 16
_ARPA_MARK = re.compile(rb"(?:^|[\r\n]|\xef\xbb\xbf)[ \t]*\\(?:data\\|1-grams:)[ \t]*[\r\n]")
_ARPA_NAME = re.compile(r"\.(arpa|lm)(\.gz|\.bz2)?$", re.IGNORECASE)
_UNSUPPORTED = {
    b"Darpa Trigram LM": (
        "the old Sphinx DMP format",
        "convert it with `pocketsphinx_lm_convert -i FILE -o model.lm.bin`",
    ),
    b"mmap lm http": ("KenLM's binary format", "use the ARPA file that it was built from"),
}


def read_ngram(path: str | Path, order: int | None = None) -> NGramModel:
    """The model in an ARPA or Sphinx `.lm.bin` file, or one estimated from a text with a sentence a line.

    `order` is the length of the longest n-grams: by default all of a model's, and 3 for a text.
    """
    path = Path(path)
    if order is not None and order < 1:
        raise GrammarError(f"the order of an n-gram must be 1 or more, not {order}")
    with _opened(path) as file:
        head = file.peek()
        if unsupported := _unsupported(head):
            raise GrammarError(f"{path} is in {unsupported[0]}, which is not supported", fix=unsupported[1])
        if head.startswith(sphinx.MAGIC):
            model = sphinx.read_sphinx(file, path)
        else:
            # Bad bytes are kept until they matter: then their line is known, and a preamble may hold any.
            text = io.TextIOWrapper(file, "utf-8-sig", "surrogateescape")
            if not _is_arpa(head, path):
                return read_sentences(text, path, order or _DEFAULT_ORDER)
            model = read_arpa(text, path)
    return model.truncated(order) if order and order < model.order else model


def is_ngram_file(path: str | Path) -> bool:
    """Whether a file holds a ready-made n-gram, and not sentences or a grammar. Reads only its start."""
    path = Path(path)
    try:
        if not path.is_file():  # looking into a pipe would use it up
            return False
        with _opened(path) as file:
            head = file.peek()
    except (GrammarError, OSError):
        head = b""
    return head.startswith(sphinx.MAGIC) or _is_arpa(head, path) or _unsupported(head) is not None


def _is_arpa(head: bytes, path: Path) -> bool:
    """The name counts too, so that a damaged model is never taken for sentences."""
    return bool(_ARPA_MARK.search(head) or _ARPA_NAME.search(path.name))


def _unsupported(head: bytes) -> tuple[str, str] | None:
    return next((advice for magic, advice in _UNSUPPORTED.items() if magic in head[:24]), None)


@contextmanager
def _opened(path: Path) -> Iterator["io.BufferedReader[Any]"]:
    """The file's bytes, decompressed if need be."""
    try:
        with path.open("rb", _HEAD_SIZE) as file:
            source: Any = file
            if source.peek().startswith(b"\x1f\x8b"):
                source = gzip.GzipFile(fileobj=file)
            elif re.match(rb"BZh[1-9]", source.peek()):
                source = bz2.BZ2File(file)
            yield io.BufferedReader(source, _HEAD_SIZE)
    except EOFError:
        raise GrammarError(f"{path}: the compressed file is cut short") from None
    except (OSError, zlib.error) as error:
        raise GrammarError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
