"""Back-off n-grams: read from files, estimated from sentences, and written as ARPA."""

from hsearch.lm.arpa_writer import write_arpa
from hsearch.lm.model import NGramModel
from hsearch.lm.reading import is_ngram_file, read_ngram

__all__ = ["NGramModel", "is_ngram_file", "read_ngram", "write_arpa"]
