"""Opens a compiled file with the C loader, and gives Python its view of the tables."""

import json
import mmap
from pathlib import Path
from typing import Any

import numpy as np

from hsearch.blob import Array, Blob, unpack, unpack_strings
from hsearch.compiled.checks import check_network
from hsearch.compiled.layout import HEADER
from hsearch.errors import GrammarError, ModelError
from hsearch.frontend.mfcc import FrontEnd
from hsearch.frontend.settings import MfccSettings
from hsearch.frontend.transform import Transform
from hsearch.grammar.syntax import Context, Level, NGram, Rule
from hsearch.models.faults import refusing_damage
from hsearch.models.loading import ModelSource, load_model
from hsearch.models.model import Model
from hsearch.models.sphinx.acoustics import en_us_folder
from hsearch.native import call, create, ffi, lib
from hsearch.network.automaton import Part
from hsearch.network.network import Network
from hsearch.network.records import NETWORK
from hsearch.network.scope import Scope
from hsearch.network.stack import Layer, Stack, Tier
from hsearch.network.vocabulary import Vocabulary
from hsearch.pronunciation.guesser import Guesser, guesser_for
from hsearch.scorers.posteriors import PosteriorScorer
from hsearch.scorers.scorer import Attachment, Scorer
from hsearch.simd import chosen_simd


class _StoredScorer(Scorer):
    def __init__(self, handle: Any) -> None:
        self._handle = handle
        own = self.attach()
        self.feature_count, self.output_count = own.pointer.feature_count, own.pointer.output_count
        self.longest_segment = own.pointer.longest_segment

    def attach(self, exact: bool = False) -> Attachment:
        scorer = ffi.new("hs_scorer *")
        call(lib.hs_compiled_scorer, self._handle, exact, chosen_simd(), scorer)
        return Attachment(ffi.gc(scorer, lambda own: own.release(own.payload)), self._handle)


def load_compiled(path: Path, source: ModelSource | None) -> tuple[Network, Model]:
    """A model that is given takes the place of the file's own. It must have the same labels."""
    try:
        with path.open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if path.stat().st_size else b""
        handle = create("hs_compiled", ffi.from_buffer(content), len(content))
    except ModelError as error:
        raise GrammarError(f"{path}: {error}") from None
    with refusing_damage(lambda cause: GrammarError(f"{path}: the compiled file is damaged: {cause}")):
        arrays = unpack(np.frombuffer(content, np.uint8)[HEADER.itemsize :])
        notes = json.loads(arrays["notes"].tobytes())
        model = _stored_model(handle, arrays, notes)
        network = _network(arrays, notes, model)
        check_network(network, handle)
    if source is not None:
        if (given := load_model(source)).labels != model.labels:
            raise ModelError(
                f"{path} was compiled for a model with other labels; leave the model out, or compile it again"
            )
        model, network.stack.speller = given, given.speller or guesser_for(given.levels)
    return network, model


def _stored_model(handle: Any, arrays: dict[str, Array], notes: dict[str, Any]) -> Model:
    labels, frame_rate = (
        unpack_strings(unpack(arrays["network"])["outputs.text"]),
        lib.hs_compiled_describe(handle).stream.frame_rate,
    )
    if notes["ctc"]:
        from hsearch.models.ctc.model import CtcModel

        return CtcModel(labels, frame_rate=frame_rate, **notes["ctc"])
    scorer: Scorer | None = _StoredScorer(handle) if len(arrays["scorer"]) else None
    if notes["scorer"] == PosteriorScorer.__name__:
        scorer = PosteriorScorer(unpack(arrays["scorer"])["offsets"])
    front_end = (
        FrontEnd(MfccSettings(**notes["front_end"]), Transform.from_arrays(unpack(arrays["transform"])))
        if len(arrays["front_end"])
        else None
    )
    model = Model(scorer, labels, front_end=front_end, frame_rate=frame_rate)
    model.speller = Guesser(en_us_folder() / "cmudict-en-us.dict", ("SIL",)) if notes["is_en_us"] else None
    return model


def _network(arrays: dict[str, Array], notes: dict[str, Any], model: Model) -> Network:
    """It has no rules, only what lists, hotwords and results need."""
    tables = unpack(arrays["network"])
    layers, vocabularies = [], []
    for level, noted in enumerate(notes["levels"]):
        tokens = model.tokens if level == tables["settings"].view(NETWORK)["token_level"][0] else None
        tier = Tier(
            Level(noted["name"]), Scope([], {}), {}, from_model=True, prefix=noted["prefix"], tokens=tokens
        )
        layers.append(Layer(noted["name"], [tier], noted["settings"], {}))
        vocabularies.append(vocabulary := Vocabulary(noted["name"], is_open=False))
        is_lowest = level == len(notes["levels"]) - 1
        vocabulary.define(model.labels if is_lowest else unpack_strings(tables[f"{level}.text"]))
        vocabulary.has_rule = arrays[f"has_rule.{level}"]
    vocabularies[0].used = dict.fromkeys(notes["intents"])
    rules = [Rule("start", Context(), NGram(Path()))] if notes["is_dictation"] else []
    start = Tier(Level("", rules), Scope([], dict.fromkeys(notes["lists"])), {})
    stack = Stack(
        start,
        layers,
        model.labels,
        (model.speller or guesser_for(model.levels)) if notes["has_speller"] else None,
    )
    parts = [
        Part(index, noted["level"], noted["list_name"], None) for index, noted in enumerate(notes["parts"])
    ]
    blobs: dict[int, Blob] = {part.index: blob for part in parts if len(blob := arrays[f"part.{part.index}"])}
    return Network(arrays["network"], stack, vocabularies, {}, parts, blobs, set(notes["numeric_lists"]))
