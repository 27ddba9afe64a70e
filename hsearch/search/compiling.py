"""From a grammar, its lists and a model to a compiled file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hsearch.compiled.writing import write_compiled
from hsearch.errors import GrammarError, HsearchError
from hsearch.grammar.compiled import is_compiled
from hsearch.grammar.lists import ListSource
from hsearch.models.loading import GrammarSource, ModelSource
from hsearch.network.compiler import with_its_own_words_only
from hsearch.search.recognizer import Recognizer


def compile_grammar(
    grammar: GrammarSource,
    output: str | os.PathLike[str],
    model: ModelSource | None = None,
    *,
    lists: Mapping[str, ListSource] | None = None,
    **options: Any,
) -> None:
    """`options` are a `Decoder`'s: `search`, `scale`, `penalty` and `open_vocabulary` shape the tables."""
    if unknown := options.keys() - {"search", "scale", "penalty", "open_vocabulary"}:
        raise TypeError(f"{min(unknown)} is an option for decoding, and no part of a compiled file")
    if is_compiled(grammar):
        raise GrammarError(f"{grammar} is compiled already")
    if Path(output).is_file() and Path(output).stat().st_size and not is_compiled(output):
        raise HsearchError(f"{output} exists and is not a compiled file; choose another name")
    decoder = Recognizer(grammar, model, **options)
    for name, entries in (lists or {}).items():
        decoder.set_list(name, entries)
    network, parts = decoder.network, decoder.part_blobs
    if not any(part.list_name or part.ngram for part in network.parts):
        network = with_its_own_words_only(network)
        parts = network.part_blobs
    write_compiled(Path(output), network, parts, decoder.model, is_en_us=model in (None, "en-us"))
