"""A model that classifies whole segments: each phone is one segment, and no HMM takes part."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from hsearch.blob import Array
from hsearch.grammar import syntax
from hsearch.grammar.syntax import Choice, Context, Expression, Level, Loop, Rule, Symbol
from hsearch.models.folder import TrainedModel
from hsearch.models.model import Model
from hsearch.scorers.kernel import SegmentKernelScorer
from hsearch.scorers.kernel_machine import KernelMachine

_LOWEST_LEVEL = "segment"


class Allophone(NamedTuple):
    """A phone between its neighbours in a word. A neighbour is empty at the word's border."""

    left: str
    phone: str
    right: str

    @property
    def label(self) -> str:
        return f"{self.left or '#'}-{self.phone}+{self.right or '#'}"


def with_classifier(base: TrainedModel, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> Model:
    """The base lends its front end, the levels above its HMMs, and its beam."""
    *upper, hmms, states = base.levels
    phones, allophones = settings["phones"], [Allophone(*names) for names in settings["allophones"]]
    rules = [
        Rule(phone, Context(), _body(phone, settings["silences"], settings["optional"])) for phone in phones
    ]
    rules += [Rule(own.phone, _context(own, upper[-1].name), Symbol(own.label)) for own in allophones]
    levels = [
        *upper,
        replace(hmms, rules=rules, contexts=[]),
        Level(_LOWEST_LEVEL, settings={"beam": states.settings["beam"]}),
    ]
    gains, tables = arrays["gains"], arrays["tables"]
    machine = KernelMachine.from_arrays(arrays)
    scorer = SegmentKernelScorer(machine, len(gains), "none", settings["context"], gains, tables)
    labels = [*phones, *(own.label for own in allophones)]
    return Model(scorer, labels, front_end=base.front_end, levels=levels)


def _body(phone: str, silences: Sequence[str], optional: Sequence[str]) -> Expression:
    """Segments are bounded, but a silence is not."""
    body: Expression = Loop(Symbol(phone), 0.5, skippable=False) if phone in silences else Symbol(phone)
    return Choice([(0.5, body), (0.5, syntax.Sequence([]))]) if phone in optional else body


def _context(allophone: Allophone, word_level: str) -> Context:
    left, _, right = allophone
    return Context(
        [Symbol(left)] if left else [],
        [Symbol(right)] if right else [],
        ("inside" if right else "last") if left else ("first" if right else "only"),
        word_level,
    )
