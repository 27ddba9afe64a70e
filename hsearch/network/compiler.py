"""Runs the passes in order, and lays out the tables."""

import math
from functools import partial

import numpy as np

from hsearch.blob import Array, pack
from hsearch.errors import GrammarError
from hsearch.grammar.syntax import Choice, Expression, Rule, Symbol
from hsearch.network.automaton import Automaton, Part
from hsearch.network.contexts import Window, plan_windows
from hsearch.network.cycles import check_cycles
from hsearch.network.expressions import Translator
from hsearch.network.graphs import GraphTable
from hsearch.network.hmms import Hmms, can_cut
from hsearch.network.lists import plain_entries, split_list
from hsearch.network.network import ExtraSymbols, Network
from hsearch.network.records import LEVEL, NETWORK, NO_CAP, string_table
from hsearch.network.rules import LevelRules
from hsearch.network.slots import SlotFacts, analyse_slots
from hsearch.network.stack import Layer, Stack
from hsearch.network.subgraphs import Subgraphs
from hsearch.network.vocabulary import Vocabulary, build_vocabularies

_DEFAULT_BEAM, _DEFAULT_MAX_ACTIVE = 100.0, 10_000


def compile_network(stack: Stack, extra: ExtraSymbols) -> Network:
    vocabularies = build_vocabularies(stack, extra)
    facts = analyse_slots(stack, vocabularies)
    automata, parts = _translate(stack, vocabularies, facts)
    check_cycles(stack, vocabularies, automata)
    arrays, has_rule = _lay_out(stack, vocabularies, automata, parts)
    network = Network(pack(arrays), stack, vocabularies, automata, has_rule, parts, {}, facts.numeric_lists)
    _check_rules_remain(network)
    for part in parts:
        if isinstance(part.source, Choice) and (entries := plain_entries(part.source)):
            network.part_blobs[part.index] = network.list_blob(part, split_list(entries))
        elif part.source:
            raise GrammarError("n-grams cannot be compiled")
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


def _cuts_into_hmms(stack: Stack, automata: dict[Rule, Automaton]) -> bool:
    """Whether the lowest level is nothing but the states of the subgraphs above it."""
    level = len(stack.layers) - 1
    lowest = stack.layers[level]
    if stack.text_level == level or lowest.fillers or any(tier.source.weight_rules for tier in lowest.tiers):
        return False
    return all(
        not tier.lexicons and all(can_cut(automata[rule]) for rule in tier.source.rules if rule in automata)
        for tier in stack.tiers_above(level)
    )


def _lay_out(
    stack: Stack, vocabularies: list[Vocabulary], automata: dict[Rule, Automaton], parts: list[Part]
) -> tuple[dict[str, Array], list[Array]]:
    graphs = GraphTable()
    lowest = stack.layers[-1]
    subgraphs = [Subgraphs(vocabulary, graphs) for vocabulary in vocabularies]
    subgraphs[0].add(automata[stack.start.source.rules[0]], {}, 1)
    hmms = Hmms(lowest, vocabularies[-1], graphs)
    is_cut = _cuts_into_hmms(stack, automata)
    takers: list[Subgraphs | Hmms | None] = [*subgraphs[1:-1], hmms] if is_cut else [*subgraphs[1:], None]
    rules = [
        LevelRules(stack, level, vocabularies[level], automata, below) for level, below in enumerate(takers)
    ]

    layers = stack.layers[: len(rules)]
    hidden_counts = [len(layer.passing) for layer in layers]
    if not is_cut:
        hmms.add_single_frames()
    elif not hmms.all_whole:
        layers.append(Layer(lowest.name, [], {"scale": lowest.scale}, {}))
        hidden_counts.append(hmms.count)
        subgraphs[-1] = hmms.over_chains
        rules.append(
            LevelRules(Stack(stack.start, layers, None), len(rules), subgraphs[-1].vocabulary, {}, None)
        )

    arrays: dict[str, Array] = {}
    settings = []
    for level, window in enumerate(plan_windows(stack, len(layers))):
        tables = (
            subgraphs[level].arrays()
            | rules[level].arrays()
            | string_table(subgraphs[level].vocabulary.names)
        )
        arrays |= {f"{level}.{name}": array for name, array in tables.items()}
        pruning = _pruning({} if layers[level] is lowest else layers[level].settings, math.inf, NO_CAP)
        settings.append(
            (
                *_level_settings(layers[level], window, hidden_counts[level], rules[level], subgraphs[level]),
                *pruning,
            )
        )

    starts = [
        graphs.add(part.declared, subgraphs[part.level].spell) if part.declared else -1 for part in parts
    ]
    has_intent = stack.layers[0].name != "word"
    overall = (len(layers), len(parts), len(vocabularies[-1].names), stack.text_level, has_intent, is_cut)
    arrays |= graphs.arrays() | hmms.arrays() | string_table(vocabularies[-1].names, "outputs.")
    arrays |= string_table([*(layer.name for layer in layers), lowest.name], "levels.")
    arrays |= {"levels": np.array(settings, LEVEL), "part_starts": np.array(starts, np.int32)}
    arrays["settings"] = np.array(
        [(*overall, *_pruning(lowest.settings, _DEFAULT_BEAM, _DEFAULT_MAX_ACTIVE))], NETWORK
    )
    return arrays, [level_rules.has_rule for level_rules in rules[: len(takers)]]


def _level_settings(
    layer: Layer, window: Window, hidden_count: int, rules: LevelRules, subgraphs: Subgraphs
) -> tuple[float, ...]:
    return (
        window.left, window.right, window.reach, hidden_count, rules.rules, rules.weight_rules,
        len(layer.fillers), subgraphs.variant_count, layer.scale, layer.penalty,
    )  # fmt: skip


def _pruning(settings: dict[str, float], beam: float, max_active: int) -> tuple[float, int]:
    return settings.get("beam", beam), min(int(settings.get("max_active", max_active)), NO_CAP)


def _check_rules_remain(network: Network) -> None:
    """A word whose every pronunciation was skipped is as unknown as one that never had any."""
    for level, has_rule in enumerate(network.has_rule):
        vocabulary = network.vocabularies[level]
        if lost := {symbol for symbol in vocabulary.used if not has_rule[symbol]}:
            nodes = (node for tier in network.stack.tiers_above(level) for node in tier.scope.expressions)
            if uses := [
                node for node in nodes if isinstance(node, Symbol) and vocabulary.find(node.name) in lost
            ]:
                raise vocabulary.unknown_error(uses, is_lowest=False)
