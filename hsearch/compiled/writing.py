"""Writes a decoder's tables, scorer and front end as one file."""

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from hsearch.blob import Array, Blob, pack
from hsearch.compiled.layout import HEADER, MAGIC, MODEL, SCORER_KINDS, is_compiled
from hsearch.errors import GrammarError, HsearchError, HsearchWarning
from hsearch.files import write_atomically
from hsearch.frontend.mfcc import NORMALIZATIONS
from hsearch.grammar.lists import Entry
from hsearch.grammar.syntax import Value
from hsearch.models.loading import GrammarSource, ModelSource
from hsearch.models.model import Model
from hsearch.native import ffi, lib
from hsearch.network.compiler import compile_network
from hsearch.network.network import Network
from hsearch.network.records import records
from hsearch.network.stack import Stack
from hsearch.search.decoder import Decoder

ListSource = Iterable[Entry] | Mapping[str, Value | None] | os.PathLike[str]
_NOTHING = np.zeros(0, np.uint8)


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
    decoder = Decoder(grammar, model, **options)
    for name, entries in (lists or {}).items():
        decoder.set_list(name, entries)
    network, parts = decoder.network, decoder.part_blobs
    if not any(part.list_name or part.ngram for part in network.parts):
        network = _with_its_own_words_only(decoder)
        parts = network.part_blobs
    arrays = {"network": network.blob, **_model_arrays(decoder.model)}
    arrays |= {f"part.{part.index}": parts.get(part.index, _NOTHING) for part in network.parts}
    arrays |= {f"has_rule.{level}": own.has_rule for level, own in enumerate(network.vocabularies)}
    notes = _notes(network, decoder.model) | {"is_en_us": model in (None, "en-us")}
    arrays["notes"] = np.frombuffer(json.dumps(notes).encode(), np.uint8)
    write_atomically(Path(output), sealed(pack(arrays)))


def _with_its_own_words_only(decoder: Decoder) -> Network:
    """With no list, nothing can ever need the rest of the dictionary, which is most of the tables."""
    stack, level = decoder.source, decoder.network.stack.text_level
    assert isinstance(stack, Stack)
    if not (stack.layers[level].tiers and (own := stack.layers[level].tiers[0]).lexicons):
        return decoder.network
    vocabulary = decoder.network.vocabularies[level]
    is_used = (np.isin(vocabulary.find_all(lexicon.words), list(vocabulary.used)) for lexicon in own.lexicons)
    lexicons = [
        lexicon.subset(kept) for lexicon, kept in zip(own.lexicons, is_used, strict=True) if kept.any()
    ]
    return compile_network(
        stack.with_word_tier(replace(own, lexicons=lexicons)), {}, decoder.network.single_frames
    )


def sealed(contents: Blob) -> bytes:
    checksum = lib.hs_checksum(ffi.from_buffer(contents), len(contents))
    header = records(
        HEADER, 1, magic=MAGIC, version=lib.HS_COMPILED_VERSION, size=len(contents), checksum=checksum
    )
    return b"".join([header.data, contents.data])


def _model_arrays(model: Model) -> dict[str, Array]:
    scorer, front_end = model.scorer, model.front_end
    kind = type(scorer).__name__ if type(scorer).__name__ in SCORER_KINDS else ""
    left_out = {
        "scorer": scorer and not kind,
        "neural network": model.listener is not front_end,
        "second pass": model.rescorer or model.is_speaker_adaptive,
    }
    for name in (name for name, is_left_out in left_out.items() if is_left_out):
        message = (
            f"a compiled file cannot hold the model's {name}; to have that, name the model when you decode"
        )
        warnings.warn(message, HsearchWarning, stacklevel=3)
    settings = records(MODEL, 1, frame_rate=model.frame_rate, scorer_kind=SCORER_KINDS.index(kind))
    arrays = {
        "model": settings,
        "scorer": vars(scorer)["blob"] if kind else _NOTHING,
        "front_end": _NOTHING,
    }
    if front_end and kind:
        settings["rate"], settings["normalization"] = (
            front_end.rate,
            NORMALIZATIONS[front_end.settings.normalization],
        )
        arrays |= {"front_end": front_end.blob, "transform": pack(front_end.transform.arrays())}
    return arrays


def _notes(network: Network, model: Model) -> dict[str, Any]:
    """What only Python needs, to fill lists and to name things."""
    stack, tokens = network.stack, model.tokens
    levels = [
        {
            "name": layer.name,
            "settings": {"scale": layer.scale},
            "prefix": layer.tiers[0].prefix if layer.tiers else "",
        }
        for layer in stack.layers
    ]
    return {
        "levels": levels,
        "intents": list(network.vocabularies[0].used) if stack.layers[0].name != "word" else [],
        "parts": [{"level": part.level, "list_name": part.list_name} for part in network.parts],
        "lists": [name for name in stack.start.scope.definitions if name.startswith("$")],
        "numeric_lists": sorted(network.numeric_lists),
        "is_dictation": stack.is_dictation,
        "has_speller": stack.speller is not None,
        "scorer": type(model.scorer).__name__,
        "ctc": tokens and {"blank": tokens.blank, "border": None if tokens.pieces else tokens.border or ""},
        "front_end": model.front_end and asdict(model.front_end.settings),
    }
