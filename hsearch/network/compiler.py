"""Runs the passes in order."""

from dataclasses import replace
from functools import partial

import numpy as np

from hsearch.collector import collection_paused
from hsearch.grammar.syntax import Expression, Phrases, Rule
from hsearch.network.automaton import Automaton, Part
from hsearch.network.cycles import check_cycles
from hsearch.network.expressions import Translator
from hsearch.network.garbage import with_garbage
from hsearch.network.hotwords import NEW_WORDS, unlisted_words
from hsearch.network.network import ExtraSymbols, Network
from hsearch.network.slots import SlotFacts, analyse_slots
from hsearch.network.spelling import with_spellings
from hsearch.network.stack import Stack
from hsearch.network.tables import Tables
from hsearch.network.tokens import UNLISTED
from hsearch.network.vocabulary import Vocabulary, build_vocabularies


@collection_paused()
def compile_network(stack: Stack, extra: ExtraSymbols, single_frames: bool = False) -> Network:
    stack = with_spellings(with_garbage(stack), extra.get(stack.text_level, ()))
    vocabularies = build_vocabularies(stack, extra)
    facts = analyse_slots(stack, vocabularies)
    automata, parts = _translate(stack, vocabularies, facts)
    if stack.takes_unlisted_words:
        _open_ngrams(stack, vocabularies[stack.text_level], parts)
    check_cycles(stack, vocabularies, automata)
    return _lay_out(stack, vocabularies, automata, parts, facts.numeric_lists, single_frames)


@collection_paused()
def with_its_own_words_only(network: Network) -> Network:
    """Without the rest of the dictionary, which is most of the tables. Only lists and n-grams need it."""
    stack, level = network.stack, network.stack.text_level
    if not (stack.layers[level].tiers and (own := stack.layers[level].tiers[0]).lexicons):
        return network
    words = network.vocabularies[level]
    is_used = (np.isin(words.find_all(lexicon.words), list(words.used)) for lexicon in own.lexicons)
    lexicons = [
        lexicon.subset(kept) for lexicon, kept in zip(own.lexicons, is_used, strict=True) if kept.any()
    ]
    stack = stack.with_word_tier(replace(own, lexicons=lexicons))
    vocabularies = build_vocabularies(stack, {})
    return _lay_out(stack, vocabularies, network.automata, network.parts, set(), network.single_frames)


def _lay_out(
    stack: Stack,
    vocabularies: list[Vocabulary],
    automata: dict[Rule, Automaton],
    parts: list[Part],
    numeric_lists: set[str],
    single_frames: bool,
) -> Network:
    blob = Tables(stack, vocabularies, automata, single_frames).pack(parts)
    _check_rules_remain(stack, vocabularies)
    network = Network(blob, stack, vocabularies, automata, parts, {}, numeric_lists)
    for part in parts:
        if isinstance(part.source, Phrases):
            network.part_blobs[part.index] = network.list_blob(part, part.source.split)
        elif part.ngram:
            network.part_blobs[part.index] = part.ngram.blob
    return network


def _translate(
    stack: Stack, vocabularies: list[Vocabulary], facts: SlotFacts
) -> tuple[dict[Rule, Automaton], list[Part]]:
    automata = {}
    parts: list[Part] = []

    def make_part(level: int, list_name: str | None, source: Expression | None) -> Part:
        parts.append(Part(len(parts), level, list_name, source))
        return parts[-1]

    for level, vocabulary in enumerate(vocabularies):
        for tier in stack.tiers_above(level):
            translator = Translator(tier, facts.repeating, vocabulary, partial(make_part, level))
            for rule in tier.source.rules:
                automaton = translator.translate(rule.body)
                if automaton.finals or not translator.lacks_symbols_of(rule):
                    automata[rule] = automaton
    return automata, parts


def _open_ngrams(stack: Stack, words: Vocabulary, parts: list[Part]) -> None:
    if ngrams := [part for part in parts if part.ngram and part.level == stack.text_level]:
        parts.append(Part(len(parts), stack.text_level, NEW_WORDS, None))
        for part in ngrams:
            part.unlisted = unlisted_words(parts[-1], is_open=words.find(UNLISTED) >= 0)


def _check_rules_remain(stack: Stack, vocabularies: list[Vocabulary]) -> None:
    """A word whose every pronunciation was skipped is as unknown as one that never had any."""
    for level, vocabulary in enumerate(vocabularies[:-1]):
        required = np.fromiter(vocabulary.required, int)
        if lost := set(required[~vocabulary.has_rule[required]].tolist()):
            scopes = [tier.scope for tier in stack.tiers_above(level)]
            names = {name for scope in scopes for name in scope.symbols if vocabulary.find(name) in lost}
            if uses := [use for scope in scopes for use in scope.uses_of(names)]:
                raise vocabulary.unknown_error(uses, is_lowest=False)
