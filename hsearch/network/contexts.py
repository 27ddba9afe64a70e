"""What the `when` of a rule asks, how rules rank, and how much each level's window must hold."""

import warnings
from dataclasses import dataclass
from itertools import count

import numpy as np

from hsearch.blob import Array
from hsearch.errors import GrammarError, HsearchWarning, suggest
from hsearch.grammar.syntax import ClassName, Neighbour, Rule, Self, Symbol, WeightRule, Wildcard
from hsearch.network.decisions import Test
from hsearch.network.records import Ask
from hsearch.network.stack import Layer, Stack, Tier
from hsearch.network.trees import questions
from hsearch.network.vocabulary import Vocabulary

AnyRule = Rule | WeightRule


def rank(rule: AnyRule) -> tuple[int, int, bool]:
    """The lowest wins; a stable sort leaves ties to the first written."""
    items = rule.context.left + rule.context.right
    named = sum(item is not Wildcard.ANY for item in items)
    plain = sum(isinstance(item, Symbol | Self) for item in items)
    return -named, -plain, rule.head is None


def word_distance(stack: Stack, level: int) -> int:
    """How far above `level` the words of a table of tied contexts are."""
    return level - stack.text_level if stack.text_level < level else 1


def _position_distance(stack: Stack, level: int, rule: AnyRule) -> int:
    names = [layer.name for layer in stack.layers[:level]]
    name = str(rule.context.position_level)
    if name not in names:
        fix = suggest(name, names, f"the levels above are: {', '.join(names) or 'none'}")
        raise GrammarError(f"there is no level '{name}' above '{stack.layers[level].name}'", rule.place, fix)
    return level - names.index(name)


def tests_of(rule: AnyRule, tier: Tier, stack: Stack, level: int, vocabulary: Vocabulary) -> tuple[Test, ...]:
    """From left to right, so that the newest symbol is asked about last."""
    context = rule.context
    tests = []
    if context.position:
        distance = _position_distance(stack, level, rule)
        within, at_border = frozenset(range(distance)), frozenset(range(distance, level + 1))
        for offset, end in (-1, "first"), (0, "last"):
            tests.append(Test(Ask.CLOSES, offset, at_border if context.position in (end, "only") else within))
    for offset, item in [*enumerate(context.left, -len(context.left)), *enumerate(context.right, 1)]:
        if isinstance(item, Self):
            tests.append(Test(Ask.SAME, offset, frozenset([1])))
        elif item is not Wildcard.ANY:
            tests.append(Test(Ask.SYMBOL, offset, _keys(item, tier, vocabulary)))
    return tuple(tests)


def _keys(item: Neighbour, tier: Tier, vocabulary: Vocabulary) -> frozenset[int]:
    if isinstance(item, Symbol):
        return frozenset([vocabulary.find(item.name) + 1])
    if isinstance(item, ClassName):
        return frozenset(vocabulary.find(member.name) + 1 for member in tier.classes[item.name]) - {0}
    return frozenset([0])


def warn_of_unknown_members(tier: Tier, vocabulary: Vocabulary) -> None:
    items = [item for rule in tier.all_rules() for item in rule.context.left + rule.context.right]
    for name in dict.fromkeys(item.name for item in items if isinstance(item, ClassName)):
        unknown = [member for member in tier.classes[name] if vocabulary.find(member.name) < 0]
        if unknown and not vocabulary.is_open:
            listed = ", ".join(member.name for member in unknown)
            message = (
                f"{unknown[0].place}: the level '{vocabulary.level}' lacks {listed}, of the class {name}"
            )
            warnings.warn(message, HsearchWarning, stacklevel=2)


@dataclass
class Window:
    left: int = 0
    right: int = 0
    reach: int = 0
    guesses: bool = True

    def widen(self, left: int, right: int) -> None:
        self.left, self.right = max(self.left, left), max(self.right, right)


def plan_windows(stack: Stack, searched_count: int) -> list[Window]:
    """For the levels that the search has stages for."""
    windows = [Window() for _ in range(searched_count)]

    def carry_borders(upper: int, lower: int, for_positions: bool) -> None:
        for level in range(max(upper + 1, 0), lower + 1):
            windows[level].reach = max(windows[level].reach, level - upper)
            # Only the next symbol shows that a border has passed, and a filler must know that too.
            if for_positions and (level == lower or stack.layers[level].fillers):
                windows[level].widen(1, 1)
                windows[level].guesses &= level == lower

    for level, layer in enumerate(stack.layers[:searched_count]):
        if layer is not stack.layers[-1] and layer.settings.keys() & {"beam", "max_active"}:
            carry_borders(level, searched_count - 1, for_positions=False)
        for tier in layer.tiers:
            windows[level].guesses &= not (tier.tables or tier.trees)
            places = {question.about for tree in tier.trees.values() for question in questions(tree)}
            offsets = [place for place in places if isinstance(place, int)]
            windows[level].widen(-min(offsets, default=0), max(offsets, default=0))
            if tier.tables or len(offsets) < len(places):
                carry_borders(level - word_distance(stack, level), level, for_positions=True)
            for rule in tier.all_rules():
                windows[level].widen(len(rule.context.left), len(rule.context.right))
                if rule.context.position:
                    carry_borders(level - _position_distance(stack, level, rule), level, for_positions=True)
    return windows


def stand_ins(layer: Layer, vocabulary: Vocabulary, window: Window) -> Array:
    """For each symbol, the first that no context tells it from. Empty if they may all differ."""
    if not (window.left or window.right) or any(tier.tables or tier.trees for tier in layer.tiers):
        return np.zeros(0, np.int32)
    told_apart = [frozenset(range(1, len(layer.passing) + 1))]
    for rule, tier in [(rule, own) for own in layer.tiers for rule in own.all_rules()]:
        neighbours = rule.context.left + rule.context.right
        is_in_context = bool(neighbours or rule.context.position)
        if any(isinstance(item, Self) for item in neighbours) or (
            is_in_context and isinstance(rule, Rule) and not rule.head
        ):
            return np.zeros(0, np.int32)
        if rule.head and (is_in_context or isinstance(rule, WeightRule)):
            told_apart.append(_keys(Symbol(rule.head), tier, vocabulary))
        told_apart += [_keys(item, tier, vocabulary) for item in neighbours if not isinstance(item, Wildcard)]

    sets_of: dict[int, list[int]] = {}
    for number, keys in enumerate(dict.fromkeys(told_apart)):
        for key in keys:
            sets_of.setdefault(key - 1, []).append(number)
    unmentioned = next(symbol for symbol in count() if symbol not in sets_of)
    result = np.full(len(vocabulary.names), unmentioned, np.int32)
    first_in: dict[tuple[int, ...], int] = {}
    for symbol, numbers in sets_of.items():
        result[symbol] = first_in.setdefault(tuple(numbers), symbol)
    return result
