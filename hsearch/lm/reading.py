"""Opens n-gram files, and tells their kinds apart by content."""

import io
import re
from pathlib import Path

from hsearch.compression import unpacked
from hsearch.errors import GrammarError
from hsearch.lm import sphinx
from hsearch.lm.arpa import read_arpa
from hsearch.lm.model import MAX_ORDER, NGramModel
from hsearch.lm.sentences import read_sentences

_DEFAULT_ORDER = 3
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
    if order is not None and not 1 <= order <= MAX_ORDER:
        raise GrammarError(f"the order of an n-gram must be 1 or more, and at most {MAX_ORDER}, not {order}")
    with unpacked(path, GrammarError) as file:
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
        with unpacked(path, GrammarError) as file:
            head = file.peek()
    except GrammarError, OSError:
        head = b""
    return head.startswith(sphinx.MAGIC) or _is_arpa(head, path) or _unsupported(head) is not None


def _is_arpa(head: bytes, path: Path) -> bool:
    """The name counts too, so that a damaged model is never taken for sentences."""
    return bool(_ARPA_MARK.search(head) or _ARPA_NAME.search(path.name))


def _unsupported(head: bytes) -> tuple[str, str] | None:
    return next((advice for magic, advice in _UNSUPPORTED.items() if magic in head[:24]), None)
