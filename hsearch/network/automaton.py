"""Weighted automata over the symbols of one level. Weights are ln p, not yet scaled."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from hsearch.grammar.syntax import Expression, Value

if TYPE_CHECKING:
    from hsearch.network.ngrams import NGramTables


class Action(IntEnum):
    """What a tag does to the brackets around a slot or a value; csrc/network/network.h explains each."""

    BEGIN = 0
    REOPEN = 1
    END = 2
    DEFER = 3


class Meaning(IntEnum):
    NOTHING = 0
    SLOT = 1
    VALUE = 2
    SUM = 3
    PRODUCT = 4
    JOIN = 5


class Tag(NamedTuple):
    action: Action
    meaning: Meaning = Meaning.NOTHING
    value: Value = ""  # or the slot's name
    value_type: type = str  # keeps 1, 1.0 and true apart, which Python holds equal
    repeats: bool = False


@dataclass(eq=False)
class Call:
    """An automaton that is entered through the stack, not copied."""

    automaton: Automaton
    recursive: bool = False


@dataclass(eq=False)
class Part:
    """A graph that lies outside the tables, so that a decoder can replace it."""

    index: int
    level: int
    list_name: str | None
    source: Expression | None
    declared: Automaton | None = None  # what a list holds until it is replaced
    ngram: NGramTables | None = None
    classes: dict[int, Automaton] = field(default_factory=dict)  # by the n-gram's label
    unlisted: Automaton | None = None  # the words that may come in an n-gram besides its own


SELF = "\0"
"""The symbol that stands for the head of a rule."""

Label = str | Tag | Call | Part | None


class Arc(NamedTuple):
    label: Label
    weight: float
    target: int


@dataclass(eq=False)
class Automaton:
    """Node 0 is the start. `arcs[n]` leave node n."""

    arcs: list[list[Arc]] = field(default_factory=lambda: [[]])
    finals: dict[int, float] = field(default_factory=dict)

    def add_node(self) -> int:
        self.arcs.append([])
        return len(self.arcs) - 1

    def add_arc(self, source: int, target: int, label: Label = None, weight: float = 0.0) -> None:
        self.arcs[source].append(Arc(label, weight, target))

    def add_copy(self, other: Automaton) -> int:
        """Copy in the other's nodes and arcs, but not its finals. Returns where its node 0 went."""
        base = len(self.arcs)
        self.arcs += [[Arc(label, weight, base + to) for label, weight, to in arcs] for arcs in other.arcs]
        return base

    def embed(self, other: Automaton, source: int, target: int, weight: float) -> None:
        base = self.add_copy(other)
        self.add_arc(source, base, None, weight)
        for node, final_weight in other.finals.items():
            self.add_arc(base + node, target, None, final_weight)

    def ending_with(self, symbol: str) -> Automaton:
        """With the symbol after each of its strings, unless they all end with it already."""
        last_labels = {arc.label for arcs in self.arcs for arc in arcs if arc.target in self.finals}
        if last_labels == {symbol} and 0 not in self.finals:
            return self
        longer = Automaton([*map(list, self.arcs), []], {len(self.arcs): 0.0})
        for node, weight in self.finals.items():
            longer.add_arc(node, len(self.arcs), symbol, weight)
        return longer

    def size(self) -> int:
        return sum(map(len, self.arcs))

    def labels(self) -> Iterator[Label]:
        return (arc.label for arcs in self.arcs for arc in arcs)

    def symbols(self) -> list[str]:
        """Its own distinct symbols, without those of the automata that it calls."""
        return list(dict.fromkeys(label for label in self.labels() if isinstance(label, str)))

    def is_plain(self) -> bool:
        """Whether every arc takes a symbol."""
        return all(isinstance(label, str) for label in self.labels())

    def reachable(self, start: int, passable: Callable[[Label], bool]) -> list[int]:
        found, seen = [start], {start}
        for node in found:
            for label, _, target in self.arcs[node]:
                if target not in seen and passable(label):
                    seen.add(target)
                    found.append(target)
        return found

    def key(self) -> object:
        """Equal for automata that are built alike."""
        return tuple(map(tuple, self.arcs)), tuple(self.finals.items())
