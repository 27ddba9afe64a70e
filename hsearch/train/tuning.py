"""Chooses a model's scale, penalty and beam on utterances that it was not trained on."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from hsearch.blob import Array
from hsearch.decoder import Decoder
from hsearch.evaluation import count_errors
from hsearch.files import write_atomically
from hsearch.grammar.grammar import Grammar
from hsearch.grammar.lists import Entry
from hsearch.grammar.syntax import NGram, Syntax
from hsearch.models.loading import GrammarSource
from hsearch.models.model import Model
from hsearch.train.options import File

_SCALES = 8.0, 16.0
_PENALTIES = -25.0, 15.0
_BEAM_SHARES = 0.85, 0.7, 0.55

Settings = dict[str, float]


def word_loop(model: Model, words: Iterable[Entry], **options: Any) -> Decoder:
    """A decoder of any sequence of the words, which rejects nothing."""
    decoder = Decoder(Grammar.parse("start = $words+/0.9/; list words;"), model, reject=0, **options)
    decoder.set_list("words", words)
    return decoder


def words_of(sentences: Iterable[str]) -> list[str]:
    return sorted({word for sentence in sentences for word in sentence.split()})


def word_errors(decoder: Decoder, trials: list[tuple[str, Array]]) -> int:
    references = {str(index): text for index, (text, _) in enumerate(trials)}
    texts = (decoder.decode_features(features).text for _, features in trials)
    return count_errors(references, dict(zip(references, texts, strict=True))).total


def tuned_settings(
    model: Model,
    trials: list[tuple[str, Array]],
    sentences: list[str],
    grammar: File | None,
    settings: Settings,
    work: Path,
) -> Settings:
    """`trials` are transcripts with their features.

    With no `grammar`, the scale is chosen under an n-gram of the training `sentences`, and the penalty under
    a flat loop of their words, so that the pair suits strong and weak grammars alike.
    """
    write_atomically(work / "sentences.txt", "\n".join(sentences).encode())
    ngram, words = Grammar(Syntax(NGram(work / "sentences.txt"))), words_of(sentences)

    def errors(source: GrammarSource | None, candidate: Settings) -> int:
        """With no `source`, under the loop."""
        changed, beam = _with_settings(model, candidate), candidate["beam"]
        if source is None:
            return word_errors(word_loop(changed, words, beam=beam), trials)
        return word_errors(Decoder(source, changed, beam=beam, reject=0), trials)

    def best(source: GrammarSource | None, name: str, values: Iterable[float]) -> tuple[int, Settings]:
        """A few errors are luck, so a change must save more than that."""
        present = errors(source, settings)
        fewest, value = min((errors(source, settings | {name: value}), value) for value in values)
        if present - fewest > math.sqrt(present) / 2:
            return fewest, settings | {name: value}
        return present, settings

    _, settings = best(grammar or ngram, "scale", _SCALES)
    fewest, settings = best(grammar, "penalty", _PENALTIES)
    beams = [round(share * settings["beam"]) for share in _BEAM_SHARES]
    # The beam stays a step wider than the narrowest that did no harm.
    for wider, narrower in pairwise(beams):
        if errors(grammar, settings | {"beam": narrower}) > fewest:
            break
        settings = settings | {"beam": wider}
    return settings


def _with_settings(model: Model, settings: Settings) -> Model:
    top, *lower = model.levels
    top = replace(top, settings=top.settings | {name: settings[name] for name in ("scale", "penalty")})
    return Model(model.scorer, model.labels, front_end=model.front_end, levels=[top, *lower])
