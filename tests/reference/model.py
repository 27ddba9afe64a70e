"""The grammars' data model. Levels are numbered from the top; a probability of None is left unwritten."""

from dataclasses import dataclass, field

ANY = "*"
EDGE = "^"
SELF = "SELF"


@dataclass
class Sequence:
    items: list


@dataclass
class Choice:
    items: list
    weights: list

    def probabilities(self):
        weights = [1 if weight is None else weight for weight in self.weights]
        return [weight / sum(weights) for weight in weights]


@dataclass
class Option:
    item: object
    p: float | None = None


@dataclass
class Loop:
    item: object
    at_least: int
    p: float | None = None


@dataclass
class Count:
    item: object
    at_least: int
    at_most: int | None


@dataclass
class AnyOrder:
    items: list


@dataclass
class Graph:
    arcs: list  # (source, target, symbol or None, p)
    finals: dict  # node -> p


@dataclass(eq=False)
class Helper:
    """Stands in an expression for a call of itself, so recursion is a cycle of objects."""

    name: str
    body: object = field(default=None, repr=False)
    is_left_recursive: bool = False


@dataclass
class WordList:
    name: str
    entries: Choice


@dataclass
class Slot:
    name: str
    item: object
    value: str | None = None


@dataclass(frozen=True)
class SymbolClass:
    name: str
    members: tuple


@dataclass(frozen=True)
class Position:
    place: str
    level: int

    @property
    def is_first(self):
        return self.place in ("first", "only")

    @property
    def is_last(self):
        return self.place in ("last", "only")


@dataclass(eq=False)
class Rule:
    """Has a body, or else is a weight rule with a probability. Plain strings in a body are symbols."""

    head: str
    body: object = None
    left: tuple = ()
    right: tuple = ()
    position: Position | None = None
    p: float | None = None

    @property
    def has_context(self):
        return bool(self.left or self.right or self.position)


@dataclass
class Level:
    name: str
    rules: list = field(default_factory=list)
    weight_rules: list = field(default_factory=list)
    fillers: dict = field(default_factory=dict)  # symbol -> p
    scale: float = 1
    penalty: float = 0


@dataclass
class Grammar:
    start: object
    levels: list


def or_half(p):
    return 0.5 if p is None else p


def item_matches(item, neighbour, centre):
    if isinstance(item, SymbolClass):
        return neighbour in item.members
    return item == ANY or neighbour == (centre if item == SELF else item)


def ranked_rules(rules, symbol):
    """The rules that could apply to a symbol, the winner first. The stable sort keeps ties as written."""

    def rank(rule):
        named = [item for item in rule.left + rule.right if item != ANY]
        plain = [item for item in named if isinstance(item, str) and item != EDGE]
        return -len(named), -len(plain), rule.head == ANY

    return sorted((rule for rule in rules if rule.head in (symbol, ANY)), key=rank)


def filler_rule(level, symbol):
    return next((rule for rule in ranked_rules(level.rules, symbol) if not rule.has_context), None)
