"""What compiles, but is probably not what the grammar's author meant."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from hsearch import grammar
from hsearch.errors import Place
from hsearch.grammar.syntax import ClassName, Expression, Rule, walk
from hsearch.inspection.gaps import find_gaps
from hsearch.inspection.notation import heading
from hsearch.inspection.subject import Subject
from hsearch.network.automaton import Part
from hsearch.network.contexts import AnyRule, rank
from hsearch.network.decisions import Test
from hsearch.network.scope import Scope
from hsearch.network.stack import Tier

_LIBRARY = Path(grammar.__file__).with_name("library")


def find_faults(subject: Subject) -> Iterator[str]:
    empty = [part for part in subject.network.parts if part.list_name and not subject.content(part).finals]
    for name in dict.fromkeys(part.list_name for part in empty):
        yield f"the list ${name} is empty, so its branch is closed until it is filled"
    live = {subject.stack.start: subject.stack.start.source.rules}
    for level, layer in enumerate(subject.stack.layers):
        for rule, context in find_gaps(subject, level):
            yield _at(rule.place, f"no rule matches '{context}', so the symbol cannot occur there")
        used = {None, *subject.in_use[level]}
        for tier in layer.tiers:
            if not tier.from_model:
                live[tier] = [r for r in tier.source.rules if subject.levels[level].head_of(r) in used]
                yield from _unreached_rules(tier, live[tier], level, empty)
                yield from _shadowed(subject, level, tier, tier.source.rules)
                yield from _shadowed(subject, level, tier, tier.source.weight_rules)
    yield from _unreached_definitions(live)
    yield from _unused_classes(list(live))


def _at(place: Place | None, message: str) -> str:
    return f"{place}: {message}" if place else message


def _unreached_rules(tier: Tier, live: list[Rule], level: int, empty: list[Part]) -> Iterator[str]:
    """A rule may be waiting for the entries of a list."""
    remark = ", unless a list brings its symbol" if any(part.level <= level for part in empty) else ""
    reached = set(live)
    for rule in tier.source.rules:
        if rule not in reached:
            yield _at(rule.place, f"the rule '{heading(rule)}' is unreachable: nothing uses it{remark}")


def _shadowed(subject: Subject, level: int, tier: Tier, rules: Sequence[AnyRule]) -> Iterator[str]:
    earlier: dict[int | None, list[tuple[AnyRule, tuple[Test, ...]]]] = defaultdict(list)
    for rule in sorted(rules, key=rank):
        head, tests = subject.levels[level].head_of(rule), subject.levels[level].tests_of(rule, tier)
        rivals = earlier[head] + earlier[None]
        if winner := next((other for other, asked in rivals if _implies(tests, asked)), None):
            reason = f"'{heading(winner)}' matches wherever it does, and comes first"
            yield _at(rule.place, f"the rule '{heading(rule)}' can never win: {reason}")
        earlier[head].append((rule, tests))


def _implies(known: tuple[Test, ...], asked: tuple[Test, ...]) -> bool:
    return all(any(fact[:2] == test[:2] and fact.keys <= test.keys for fact in known) for test in asked)


def _unreached_definitions(live: dict[Tier, list[Rule]]) -> Iterator[str]:
    """Several tiers may see one definition, and two levels may each have their own of one name."""
    reached = set()
    for tier, rules in live.items():
        scope = Scope((rule.body for rule in rules), tier.scope.definitions)
        reached |= {(name, scope.definitions[name]) for group in scope.groups for name in group}
    for name, body in dict.fromkeys(item for tier in live for item in tier.scope.definitions.items()):
        if (name, body) not in reached and not (body and _is_from_library(body)):
            yield f"the {'list' if name[0] == '$' else 'helper'} {name} is unreachable: nothing uses it"


def _is_from_library(body: Expression) -> bool:
    place = next(filter(None, (getattr(node, "place", None) for node in walk(body))), None)
    return place is not None and Path(place.path).parent == _LIBRARY


def _unused_classes(tiers: list[Tier]) -> Iterator[str]:
    unused = {id(members): name for tier in tiers for name, members in tier.classes.items()}
    for tier in tiers:
        for item in (item for rule in tier.all_rules() for item in rule.context.left + rule.context.right):
            if isinstance(item, ClassName):
                unused.pop(id(tier.classes[item.name]), None)
    for name in unused.values():
        yield f"the class @{name} is unused: no context names it"
