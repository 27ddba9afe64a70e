"""Finds the slots that can repeat, and refuses values that cannot be combined. Slots reach across levels."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

from hsearch.errors import GrammarError
from hsearch.grammar import syntax
from hsearch.grammar.choices import spelled_out
from hsearch.grammar.syntax import Expression, Slot
from hsearch.network.scope import name_of
from hsearch.network.stack import Stack, Tier
from hsearch.network.vocabulary import Vocabulary


class _Content(NamedTuple):
    """What one match of an expression can hand to the slot around it."""

    slots: frozenset[Slot] = frozenset()
    value_count: int = 0  # 2 stands for any more
    has_text: bool = False  # a value that is no number
    lists: frozenset[str] = frozenset()


_NOTHING = _Content()


@dataclass
class SlotFacts:
    repeating: set[Slot] = field(default_factory=set)
    numeric_lists: set[str] = field(default_factory=set)  # those whose values are summed or multiplied


def analyse_slots(stack: Stack, vocabularies: list[Vocabulary]) -> SlotFacts:
    facts = SlotFacts()
    below: dict[int | None, _Content] = {}  # by symbol; None is any symbol
    for level in reversed(range(len(stack.layers))):
        heads: dict[int | None, _Content] = {}
        for tier in stack.tiers_above(level):
            reader = _Reader(tier, vocabularies[level], below, facts)
            for rule in tier.source.rules:
                content = reader.read(rule.body)
                if level or stack.text_level == 0:  # intents keep their slots apart
                    reader.spread_repeats(content)
                if level and content != _NOTHING:
                    head = None if rule.head is None else vocabularies[level - 1].find(rule.head)
                    heads[head] = _either([content, heads.get(head, _NOTHING)])
        below = heads
    return facts


def _either(contents: Iterable[_Content]) -> _Content:
    distinct = set(contents) - {_NOTHING}
    if len(distinct) < 2:
        return distinct.pop() if distinct else _NOTHING
    return _Content(
        frozenset().union(*(content.slots for content in distinct)),
        max(content.value_count for content in distinct),
        any(content.has_text for content in distinct),
        frozenset().union(*(content.lists for content in distinct)),
    )


class _Reader:
    def __init__(
        self, tier: Tier, vocabulary: Vocabulary, symbols: dict[int | None, _Content], facts: SlotFacts
    ) -> None:
        self._vocabulary = vocabulary
        self._symbols = symbols
        self._facts = facts
        self._ngrams = tier.scope.ngrams
        self._called: dict[str, _Content] = {}
        for group in tier.scope.groups:
            bodies = {name: tier.scope.definitions[name] or syntax.Sequence([]) for name in group}
            while True:  # recursion settles because contents only grow, and are finite
                contents = {name: self.read(body) for name, body in bodies.items()}
                settled = contents.items() <= self._called.items()
                self._called |= contents
                if settled or not tier.scope.is_recursive(group):
                    break

    def read(self, node: Expression) -> _Content:
        match node:
            case syntax.Symbol():
                if not self._symbols:
                    return _NOTHING
                heads = self._vocabulary.find(node.name), None
                return _either(self._symbols.get(head, _NOTHING) for head in heads)
            case syntax.Self():
                return _either(self._symbols.values())
            case syntax.NGram():
                word = _either(
                    [*self._symbols.values(), *map(self.read, self._ngrams[node].classes.values())]
                )
                return self._both(word, word)
            case syntax.Sequence() | syntax.AnyOrder():
                items = [item for item in node.items if self._symbols or type(item) is not syntax.Symbol]
                return reduce(self._both, map(self.read, items), _NOTHING)
            case syntax.Choice():
                return _either(map(self.read, [option for _, option in node.options]))
            case syntax.Phrases():
                return self._read_phrases(node)
            case syntax.Loop() | syntax.Count():
                once = self.read(node.body)
                return once if isinstance(node, syntax.Count) and node.most < 2 else self._both(once, once)
            case syntax.Graph():
                return self._read_graph(node)
            case syntax.HelperCall():
                return self._called.get(name_of(node), _NOTHING)
            case syntax.ListCall():
                declared = self._called.get(name_of(node), _NOTHING)
                return declared._replace(lists=declared.lists | {node.name})
            case syntax.Valued():
                return _Content(self._read_untagged(node).slots, 1, type(node.value) in (str, bool))
            case syntax.Combined():
                return self._read_combined(node)
            case syntax.Slot():
                return self._read_slot(node)

    def spread_repeats(self, content: _Content) -> None:
        """A name that can repeat is a list, whichever of its slots fills it."""
        names = {slot.name for slot in content.slots & self._facts.repeating}
        self._facts.repeating.update(slot for slot in content.slots if slot.name in names)

    def _both(self, first: _Content, second: _Content) -> _Content:
        if first is _NOTHING or second is _NOTHING:
            return second if first is _NOTHING else first
        names = {slot.name for slot in first.slots} & {slot.name for slot in second.slots}
        both = _either([first, second])._replace(value_count=min(2, first.value_count + second.value_count))
        self._facts.repeating.update(slot for slot in both.slots if slot.name in names)
        return both

    def _read_phrases(self, phrases: syntax.Phrases) -> _Content:
        if self._symbols:
            return _either(self.read(option) for _, option in spelled_out(phrases))
        kinds = set(map(type, phrases.split.entries.values)) - {type(None)}
        return _Content(value_count=1, has_text=not kinds.isdisjoint([str, bool])) if kinds else _NOTHING

    def _read_graph(self, graph: syntax.Graph) -> _Content:
        arcs = [(source, target, self.read(label)) for source, target, label, _ in graph.arcs]
        if all(content == _NOTHING for _, _, content in arcs):
            return _NOTHING
        reached, before = {0: _NOTHING}, None
        while reached != before:
            before = dict(reached)
            for source, target, content in arcs:
                if source in reached:
                    reached[target] = _either(
                        [self._both(reached[source], content), reached.get(target, _NOTHING)]
                    )
        return _either(reached.get(node, _NOTHING) for node in graph.finals)

    def _read_untagged(self, node: syntax.Valued | syntax.Combined) -> _Content:
        """Tags travel as slots, and a slot with slots inside has no value."""
        inside = self.read(node.body)
        if any(slot.name.startswith((syntax.TAG_SLOT, syntax.WORD_SLOT)) for slot in inside.slots):
            fix = "put the rule in a slot by itself, which then takes its tags"
            raise GrammarError("a value cannot be made of a JSGF or SRGS rule with tags", node.place, fix)
        return inside

    def _read_combined(self, node: syntax.Combined) -> _Content:
        inside = self._read_untagged(node)
        if node.operation != "join":
            self._facts.numeric_lists |= inside.lists
            if inside.has_text:
                fix = "give every value inside it as a number, or use join( for text"
                raise GrammarError(f"{node.operation}( meets a value that is not a number", node.place, fix)
        return _Content(
            inside.slots, int(inside.value_count > 0 or bool(inside.lists)), node.operation == "join"
        )

    def _read_slot(self, slot: Slot) -> _Content:
        inside = self.read(slot.body)
        if inside.value_count > 1:
            fix = "combine them with sum(…), product(…) or join(…), or give each a slot of its own"
            raise GrammarError(f"the slot '{slot.name}' can hold several values", slot.place, fix)
        self.spread_repeats(inside)
        return _Content(frozenset([slot]))
