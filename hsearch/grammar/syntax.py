"""The syntax tree that every grammar format is parsed to. Nodes compare by identity."""

from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from hsearch.errors import Place

if TYPE_CHECKING:
    from hsearch.grammar.lists import SplitList

Value = str | int | float | bool

GARBAGE = "<garbage>"
"""The word that matches any speech, and the helper that stands for it. Results show it as a filler."""

TAG_SLOT = "<tag>"
"""Starts the name of a slot that carries a JSGF or SRGS tag. For a literal tag, its rule's name follows."""

WORD_SLOT = "<word>"
"""The slot that carries a word past script tags, to the slot around them."""


@dataclass(eq=False, slots=True)
class Symbol:
    name: str
    place: Place | None = None


@dataclass(eq=False, slots=True)
class Self:
    """`SELF`: the symbol that the rule is expanding."""

    place: Place | None = None


@dataclass(eq=False, slots=True)
class Sequence:
    """With no items, it matches nothing at no cost."""

    items: list[Expression]


@dataclass(eq=False, slots=True)
class Choice:
    """Options with their probabilities, which sum to 1. `[E]` is a choice between E and nothing."""

    options: list[tuple[float, Expression]]


@dataclass(eq=False, slots=True)
class Phrases:
    """One option of a long choice, which stands for all its strings of words. They have no nodes."""

    split: SplitList
    place: Place | None = None


@dataclass(eq=False, slots=True)
class Loop:
    """`E+`, or `E*` if it may be skipped. `again` is the probability of one more round."""

    body: Expression
    again: float
    skippable: bool


@dataclass(eq=False, slots=True)
class Count:
    """`E{least,most}`: each count is equally likely."""

    body: Expression
    least: int
    most: int
    place: Place | None = None


@dataclass(eq=False, slots=True)
class AnyOrder:
    items: list[Expression]
    place: Place | None = None


@dataclass(eq=False, slots=True)
class Graph:
    """Arcs are (from, to, label, probability), with an empty Sequence on an empty arc. 0 is the start."""

    arcs: list[tuple[int, int, Expression, float]]
    finals: dict[int, float]
    place: Place | None = None


@dataclass(eq=False, slots=True)
class HelperCall:
    name: str
    place: Place | None = None


@dataclass(eq=False, slots=True)
class ListCall:
    name: str
    place: Place | None = None


@dataclass(eq=False, slots=True)
class NGram:
    path: Path
    place: Place | None = None
    from_model: bool = False


@dataclass(eq=False, slots=True)
class Slot:
    name: str
    body: Expression
    place: Place | None = None


@dataclass(eq=False, slots=True)
class Valued:
    """`E -> value`."""

    body: Expression
    value: Value
    place: Place | None = None


@dataclass(eq=False, slots=True)
class Combined:
    operation: Literal["sum", "product", "join"]
    body: Expression
    place: Place | None = None


Expression = (
    Symbol | Self | Sequence | Choice | Phrases | Loop | Count | AnyOrder | Graph
    | HelperCall | ListCall | NGram | Slot | Valued | Combined
)  # fmt: skip


def parts(expression: Expression) -> list[Expression]:
    """The expressions directly inside this one."""
    match expression:
        case Sequence() | AnyOrder():
            return expression.items
        case Choice():
            return [option for _, option in expression.options]
        case Graph():
            return [label for _, _, label, _ in expression.arcs]
        case Loop() | Count() | Slot() | Valued() | Combined():
            return [expression.body]
    return []


def walk(expression: Expression) -> list[Expression]:
    """This expression and all inside it, outer ones first."""
    found = [expression]
    for outer in found:
        if type(outer) is not Symbol:  # most are
            found.extend(parts(outer))
    return found


Reference = HelperCall | ListCall | Self


def references(expression: Expression) -> list[Reference]:
    return [node for node in walk(expression) if isinstance(node, Reference)]


@dataclass(eq=False, slots=True)
class ClassName:
    name: str
    place: Place | None = None


class Wildcard(Enum):
    ANY = "*"
    EDGE = "^"


Neighbour = Symbol | Self | ClassName | Wildcard


@dataclass(eq=False, slots=True)
class Context:
    """`when left _ right at position of level`; both sides are in reading order."""

    left: list[Neighbour] = field(default_factory=list)
    right: list[Neighbour] = field(default_factory=list)
    position: Literal["first", "last", "only", "inside"] | None = None
    position_level: str | None = None


@dataclass(eq=False, slots=True)
class Rule:
    """A head of None is `*`."""

    head: str | None
    context: Context
    body: Expression
    place: Place | None = None


@dataclass(eq=False, slots=True)
class WeightRule:
    head: str | None
    context: Context
    probability: float
    place: Place | None = None


@dataclass(eq=False, slots=True)
class Filler:
    probability: float
    place: Place | None = None


@dataclass(eq=False, slots=True)
class FileName:
    """A file that a statement names, resolved against the folder of the file that holds the statement."""

    path: Path
    place: Place | None = None


@dataclass(eq=False, slots=True)
class Level:
    """Settings are `scale`, `penalty`, `beam` and `max_active`."""

    name: str
    rules: list[Rule] = field(default_factory=list)
    weight_rules: list[WeightRule] = field(default_factory=list)
    helpers: dict[str, Expression] = field(default_factory=dict)
    classes: dict[str, list[Symbol]] = field(default_factory=dict)
    fillers: dict[str, Filler] = field(default_factory=dict)
    lexicons: list[FileName] = field(default_factory=list)
    contexts: list[FileName] = field(default_factory=list)
    settings: dict[str, float] = field(default_factory=dict)
    place: Place | None = None


@dataclass(eq=False, slots=True)
class Syntax:
    """A grammar with its includes merged in.

    `outer` holds what stands outside all levels: its helpers and classes serve every level, and its other
    statements belong to the first. A list that is only declared maps to None.
    """

    start: Expression | None = None
    outer: Level = field(default_factory=lambda: Level(""))
    levels: list[Level] = field(default_factory=list)
    lists: dict[str, Expression | None] = field(default_factory=dict)
