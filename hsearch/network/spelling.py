"""Has the model spell the words that no rule covers, when compiling and afterwards."""

import bisect
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress

import numpy as np

from hsearch.blob import Array, pack, unpack
from hsearch.grammar.syntax import Rule
from hsearch.grammar.words import fold_all
from hsearch.network.bulk import Lexicon
from hsearch.network.graphs import GraphTable
from hsearch.network.network import Network
from hsearch.network.records import LEAF, LEVEL, QUESTION, VARIANT, Ask, records, string_table
from hsearch.network.scope import symbols_of
from hsearch.network.stack import Stack, Tier
from hsearch.network.subgraphs import Subgraphs
from hsearch.network.vocabulary import named_in

_WORDS_READ_FOR_A_SEARCH = 30  # reading this many costs as much as one bisection


def with_spellings(stack: Stack, extra: Iterable[str]) -> Stack:
    """The same stack with a lexicon of the words that it uses but cannot say, and of the `extra` ones."""
    layer = stack.layers[stack.text_level]
    if stack.speller is None or layer.has_wildcard():
        return stack
    above = stack.tiers_above(stack.text_level)
    written = [name for tier in above for name in tier.scope.symbols]
    written += [symbol.name for symbol in named_in(layer)]
    lacking = _lacking(stack, [*written, *extra])
    lexicons = [stack.speller(lacking)] if lacking else []
    if stack.speller.is_exact:
        ngrams = [ngram.tables for tier in above for ngram in tier.scope.ngrams.values()]
        lexicons[:0] = [stack.speller(_lacking(stack, ngram.words), strictly=True) for ngram in ngrams]
    return _with_lexicons(stack, lexicons)


def _with_lexicons(stack: Stack, lexicons: list[Lexicon]) -> Stack:
    own = stack.layers[stack.text_level].tiers[0]
    lexicons = [lexicon for lexicon in lexicons if lexicon.words]
    return stack.with_word_tier(
        replace(own, lexicons=[*own.lexicons, *lexicons], spelled=[*own.spelled, *lexicons])
    )


def _lacking(stack: Stack, words: list[str]) -> list[str]:
    known = [words for tier in stack.layers[stack.text_level].tiers for words in _sayable(stack, tier)]
    keys = fold_all(words)
    lacking = set(keys)
    for listed in sorted(known, key=len):
        if len(lacking) * _WORDS_READ_FOR_A_SEARCH < len(listed):
            lacking = {key for key in lacking if not _is_found_by_bisection(key, listed)}
        if lacking:
            lacking.difference_update(fold_all(listed))
    return list(dict.fromkeys(compress(words, map(lacking.__contains__, keys)))) if lacking else []


def _is_found_by_bisection(word: str, listed: list[str]) -> bool:
    """Dictionaries are more or less sorted, so this mostly saves reading one through."""
    place = bisect.bisect_left(listed, word)
    return listed[place : place + 1] == [word]


def _sayable(stack: Stack, tier: Tier) -> list[list[str]]:
    """The words that the tier has a rule for, in units that the level below has."""
    rules = tier.source.rules
    if tier.from_model:
        return [[rule.head or "" for rule in rules], *tier.bulk_symbols()]
    units = {unit for own in stack.layers[stack.text_level + 1].tiers for unit in own.own_symbols()}

    def is_sayable(rule: Rule) -> bool:
        return units.issuperset(symbols_of(tier.scope.reach(rule)))

    return [
        [rule.head or "" for rule in rules if is_sayable(rule)],
        *(_sayable_words(lexicon, units) for lexicon in tier.lexicons),
    ]


def _sayable_words(lexicon: Lexicon, units: set[str]) -> list[str]:
    is_known = np.array([unit in units or unit.rstrip("0123456789") in units for unit in lexicon.units])
    is_whole = np.minimum.reduceat(is_known[lexicon.spelling], lexicon.first_unit[:-1])
    has_variant = np.maximum.reduceat(is_whole, lexicon.first_variant[:-1])
    return [word for word, is_sayable in zip(lexicon.words, has_variant, strict=True) if is_sayable]


def with_words(network: Network, words: list[str], symbols: Array | None = None) -> Network:
    """The same tables with those of the words that they lack and that the model can spell, if there are any.

    Nothing is compiled again, and all symbols keep their numbers. `symbols` saves finding the words'.
    """
    stack, level = network.stack, network.stack.text_level
    vocabulary = network.vocabularies[level]
    if stack.speller is None or vocabulary.is_open:
        return network
    lacking = np.flatnonzero((vocabulary.find_with_rules(words) if symbols is None else symbols) < 0).tolist()
    if not lacking or not (lexicon := stack.speller([words[index] for index in lacking])).words:
        return network

    arrays = unpack(network.blob)
    settings = arrays["levels"] = arrays["levels"].view(LEVEL).copy()
    units = Subgraphs(network.vocabularies[level + 1], GraphTable())
    subgraphs = units.add_lexicon(lexicon, stack.layers[level].tiers[0].prefix, stack.border)
    is_sayable = subgraphs >= 0  # a dictionary may have phones that its model lacks
    sayable = list(compress(lexicon.words, is_sayable))
    subgraphs = subgraphs[is_sayable] + len(arrays[f"{level + 1}.first_variant"]) - 1
    _append_subgraphs(arrays, f"{level + 1}.", units.arrays())
    settings["variant_count"][level + 1] += units.variant_count

    extended = vocabulary.extended(sayable)
    decisions = _first_decisions(arrays, f"{level}.", int(settings["rules"][level]), len(extended.names))
    decisions[extended.find_all(sayable) + 1] = LEAF - subgraphs
    _append_words(arrays, f"{level}.", extended.names[len(vocabulary.names) :], decisions)
    settings["rules"][level] = settings["question_count"][level]
    settings["question_count"][level] += 1
    settings["symbol_count"][level] = len(extended.names)
    vocabularies = [extended if own is vocabulary else own for own in network.vocabularies]
    return replace(
        network, blob=pack(arrays), vocabularies=vocabularies, stack=_with_lexicons(stack, [lexicon])
    )


def _append(arrays: dict[str, Array], name: str, more: Array) -> None:
    arrays[name] = np.concatenate([arrays[name], more.view(np.uint8) if more.dtype.names else more])


def _append_subgraphs(arrays: dict[str, Array], prefix: str, more: dict[str, Array]) -> None:
    variants = more["variants"].view(VARIANT).copy()
    variants["spelling"] += len(arrays[f"{prefix}spellings"])
    _append(
        arrays, f"{prefix}first_variant", more["first_variant"][1:] + arrays[f"{prefix}first_variant"][-1]
    )
    _append(arrays, f"{prefix}variants", variants)
    _append(arrays, f"{prefix}spellings", more["spellings"])


def _first_decisions(arrays: dict[str, Array], prefix: str, root: int, symbol_count: int) -> Array:
    """By symbol plus one. A root that is a table of just this kind is taken in, and gives up its room."""
    decisions = np.full(symbol_count + 1, root, np.int32)
    if root >= 0:
        kind, offset, first_key, first, count, otherwise = (
            arrays[f"{prefix}questions"].view(QUESTION)[root].item()
        )
        if (kind, offset, first_key) == (Ask.SYMBOL, 0, -1):
            known = arrays[f"{prefix}decisions"]
            decisions[:count], decisions[count:] = known[first : first + count], otherwise
            arrays[f"{prefix}decisions"] = known[:first] if first + count == len(known) else known
    return decisions


def _append_words(arrays: dict[str, Array], prefix: str, names: list[str], decisions: Array) -> None:
    first, first_symbol = len(arrays[f"{prefix}decisions"]), len(arrays[f"{prefix}starts"]) - 1
    question = records(QUESTION, 1, first_key=-1, first_decision=first, count=len(decisions), otherwise=-1)
    _append(arrays, f"{prefix}questions", question)
    _append(arrays, f"{prefix}decisions", decisions)
    strings = string_table(names)
    _append(arrays, f"{prefix}starts", strings["starts"][1:] + arrays[f"{prefix}starts"][-1])
    _append(arrays, f"{prefix}text", strings["text"])
    if len(arrays[f"{prefix}stand_ins"]):
        _append(arrays, f"{prefix}stand_ins", first_symbol + np.arange(len(names), dtype=np.int32))
