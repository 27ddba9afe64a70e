"""All that `hsearch check` says about a grammar."""

import functools
import math
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hsearch.errors import GrammarError, InputError
from hsearch.files import read_text
from hsearch.grammar.lists import ListSource
from hsearch.inspection.faults import find_faults
from hsearch.inspection.guesses import Guess, find_guesses
from hsearch.inspection.language import count_paths, measure_language
from hsearch.inspection.sampling import Sampler
from hsearch.inspection.subject import Subject, choose_model, read_once
from hsearch.models.loading import GrammarSource, ModelSource
from hsearch.network.automaton import Call, Label, Part
from hsearch.network.bulk import ContextTable
from hsearch.network.contexts import Window, plan_windows
from hsearch.network.stack import HIDDEN


@dataclass
class LevelSizes:
    """Only what the start or a filler leads to counts. `context` is the width to the left and the right."""

    name: str
    symbols: int
    rules: int
    nodes: int
    arcs: int
    context: tuple[int, int]
    fillers: dict[str, float]
    settings: dict[str, float]


@dataclass
class NGramSizes:
    """`text` has its perplexity on a text, if one was given, with the counts of words and unknown words."""

    file: str
    order: int
    words: int
    usable_words: int
    histories: int
    arcs: int
    text: dict[str, float] | None


@dataclass
class Report:
    """Unless exact, `sentences` is an upper bound (None if uncounted) and `perplexity` an estimate."""

    levels: list[LevelSizes]
    lists: dict[str, float]
    ngrams: list[NGramSizes]
    table_bytes: int
    sentences: float | None
    sentences_exact: bool
    perplexity: float | None
    perplexity_exact: bool
    guesses: list[Guess]
    samples: list[str]
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        """Fit for JSON: infinity is the string "infinite"."""
        fields: dict[str, Any] = _spell_infinity(asdict(self))
        return fields


def check_grammar(
    grammar: GrammarSource,
    model: ModelSource | None = None,
    *,
    lists: Mapping[str, ListSource] | None = None,
    samples: int = 0,
    seed: int = 0,
    text_file: str | os.PathLike[str] | None = None,
) -> Report:
    """Compile a grammar and measure it. With no model it takes en-us, unless it spells out all its levels.

    `lists` are filled as by `Decoder.set_list`. Each n-gram is measured on `text_file`, a sentence a line.
    """
    grammar = read_once(grammar)
    subject = Subject(grammar, choose_model(grammar, model), lists or {})
    ngrams = _ngram_sizes(subject, None if text_file is None else Path(text_file))
    language = measure_language(subject, seed)
    warnings = list(find_faults(subject))
    drawn = Sampler(subject, seed).sentences(max(samples, 1)) if language.sentences != 0 else []
    if language.sentences == 0:
        warnings.append("the grammar matches nothing")
    elif not drawn:
        warnings.append("the grammar probably matches nothing: thousands of draws gave no sentence")
    windows = plan_windows(subject.stack, len(subject.levels))
    return Report(
        levels=[_level_sizes(subject, level, window) for level, window in enumerate(windows)],
        lists={part.list_name: _list_size(subject, part) for part in subject.network.parts if part.list_name},
        ngrams=ngrams,
        table_bytes=subject.table_bytes(),
        **asdict(language),
        guesses=find_guesses(subject),
        samples=drawn[:samples],
        warnings=warnings,
    )


def _level_sizes(subject: Subject, level: int, window: Window) -> LevelSizes:
    """A rule counts once however many symbols it serves; a table of contexts counts by its HMMs."""
    layer, expansions, used = subject.stack.layers[level], subject.levels[level], subject.in_use[level]
    shown = [symbol for symbol in used if not subject.vocabularies[level].names[symbol].startswith(HIDDEN)]
    copies = {}
    for symbol in shown:
        for found in expansions.of(symbol):
            table = found.source
            copies[found.automaton] = (
                len(expansions.tied_hmms(table, symbol, used)) if isinstance(table, ContextTable) else 1
            )
    rule_count = sum(copies.values()) + len(expansions.weight_rules)
    for automaton in list(copies):
        copies |= {label.automaton: 1 for label in subject.labels_in(automaton) if isinstance(label, Call)}
    return LevelSizes(
        layer.name,
        len(shown),
        rule_count,
        nodes=sum(len(automaton.arcs) * count for automaton, count in copies.items()),
        arcs=sum(automaton.size() * count for automaton, count in copies.items()),
        context=(window.left, window.right),
        fillers={name: filler.probability for name, filler in layer.fillers.items()},
        settings=dict(layer.settings),
    )


def _list_size(subject: Subject, part: Part) -> float:
    @functools.cache
    def ways(label: Label) -> float:
        if not isinstance(label, Call | Part):
            return 1
        if isinstance(label, Call):
            return math.inf if label.recursive else count_paths(label.automaton, ways)
        entries = subject.entries.get(label)
        return len(entries.texts) if entries else count_paths(subject.content(label), ways)

    return ways(part)


def _ngram_sizes(subject: Subject, text_file: Path | None) -> list[NGramSizes]:
    if text_file and not subject.ngrams:
        raise GrammarError("the grammar has no n-gram to measure on a text")
    lines = read_text(text_file, InputError).split("\n") if text_file else []
    sentences = [line for line in lines if line.strip()]
    if text_file and not sentences:
        raise InputError(f"{text_file} has no sentences; write one on each line")
    return [
        NGramSizes(
            str(ngram.path), ngram.tables.order, len(ngram.tables.words), len(ngram.words),
            ngram.history_count, ngram.arc_count,
            ngram.tables.perplexity(sentences)._asdict() if sentences else None,
        )
        for ngram in subject.ngrams.values()
    ]  # fmt: skip


def _spell_infinity(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _spell_infinity(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_spell_infinity, value))
    return "infinite" if value == math.inf else value
