"""Writes a decoder's tables, scorer and front end as one file."""

import json
import warnings
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from hsearch.blob import Array, Blob, pack
from hsearch.compiled import pronunciations
from hsearch.compiled.layout import HEADER, MODEL, SCORER_KINDS
from hsearch.errors import HsearchWarning
from hsearch.files import write_atomically
from hsearch.frontend.mfcc import NORMALIZATIONS
from hsearch.grammar.compiled import MAGIC
from hsearch.models.model import Model
from hsearch.native import ffi, lib
from hsearch.network.network import Network
from hsearch.network.records import records

_NOTHING = np.zeros(0, np.uint8)


def write_compiled(
    path: Path, network: Network, parts: Mapping[int, Blob], model: Model, is_en_us: bool
) -> None:
    arrays = {"network": network.blob, **_model_arrays(model)}
    arrays |= {f"part.{part.index}": parts.get(part.index, _NOTHING) for part in network.parts}
    arrays |= {f"has_rule.{level}": own.has_rule for level, own in enumerate(network.vocabularies)}
    notes = _notes(network, model) | {"is_en_us": is_en_us}
    arrays["notes"] = np.frombuffer(json.dumps(notes).encode(), np.uint8)
    arrays[pronunciations.ARRAY] = pronunciations.pronunciations_array(network, is_en_us)
    write_atomically(path, sealed(pack(arrays)))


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
        warnings.warn(message, HsearchWarning, stacklevel=4)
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
