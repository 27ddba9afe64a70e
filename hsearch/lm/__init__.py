"""Back-off n-grams: read from files, estimated from sentences, and written as ARPA."""

from hsearch.lm.model import NGramModel
from hsearch.lm.reading import read_ngram

__all__ = ["NGramModel", "read_ngram"]
