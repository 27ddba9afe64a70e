"""Runs the passes in order."""

from functools import partial

from hsearch.collector import collection_paused
from hsearch.grammar.syntax import Expression, Rule, Symbol
from hsearch.network.automaton import Automaton, Part
from hsearch.network.cycles import check_cycles
from hsearch.network.expressions import Translator
from hsearch.network.garbage import with_garbage
from hsearch.network.hotwords import NEW_WORDS, unlisted_words
from hsearch.network.lists import split_list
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
    blob = Tables(stack, vocabularies, automata, single_frames).pack(parts)
    _check_rules_remain(stack, vocabularies)
    network = Network(blob, stack, vocabularies, automata, parts, {}, facts.numeric_lists)
    for part in parts:
        if part.entries:
            network.part_blobs[part.index] = network.list_blob(part, split_list(part.entries))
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
        if lost := {symbol for symbol in vocabulary.required if not vocabulary.has_rule[symbol]}:
            nodes = (node for tier in stack.tiers_above(level) for node in tier.scope.expressions)
            if uses := [
                node for node in nodes if isinstance(node, Symbol) and vocabulary.find(node.name) in lost
            ]:
                raise vocabulary.unknown_error(uses, is_lowest=False)
