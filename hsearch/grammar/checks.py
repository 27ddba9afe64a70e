"""What can be wrong with a well-formed grammar, as far as that shows without a model."""

import functools
from collections.abc import Collection, Hashable, Iterable, Mapping

from hsearch.errors import GrammarError, Place, suggest
from hsearch.grammar import syntax
from hsearch.grammar.limits import MAX_NESTING
from hsearch.grammar.mistakes import too_deep
from hsearch.grammar.syntax import Expression


def repeated(title: str, place: Place | None, earlier: Place | None) -> GrammarError:
    return GrammarError(f"{title} is already defined, at {earlier}", place, "merge the two, or remove one")


def check_depth(expression: Expression, place: Place | None) -> None:
    """Repeats and slots nest without brackets, so counting brackets is not enough."""
    layer = [expression]
    for _ in range(MAX_NESTING + 1):
        for node in layer:
            if type(node) is syntax.Sequence:  # sequences nest only through brackets
                layer.extend(item for item in node.items if type(item) is not syntax.Symbol)
        nesting = (node for node in layer if type(node) not in (syntax.Symbol, syntax.Sequence))
        layer = [part for node in nesting for part in syntax.parts(node)]
        if not layer:
            return
    raise too_deep(place)


def check_meaning(tree: syntax.Syntax) -> None:
    calls = _Calls(tree)
    outer = tree.outer
    calls.check([tree.start] if tree.start else [], outer.helpers, in_rule=False)
    calls.check(outer.helpers.values(), outer.helpers, in_rule=True)
    for index, level in enumerate(tree.levels or [syntax.Level("")]):
        members = [outer, level] if index == 0 else [level]
        rules = [rule for member in members for rule in member.rules]
        weight_rules = [rule for member in members for rule in member.weight_rules]
        classes = outer.classes | level.classes
        _check_contexts("a rule", rules, classes)
        _check_contexts("a weight", weight_rules, classes)
        bodies = [*(rule.body for rule in rules), *level.helpers.values()]
        calls.check(bodies, outer.helpers | level.helpers, in_rule=True)
    every_helper = {name: body for level in [outer, *tree.levels] for name, body in level.helpers.items()}
    calls.check(filter(None, tree.lists.values()), every_helper, in_rule=False)


class _Calls:
    def __init__(self, tree: syntax.Syntax) -> None:
        self._tree = tree
        self._references = functools.cache(syntax.references)

    def check(self, roots: Iterable[Expression], helpers: Mapping[str, Expression], *, in_rule: bool) -> None:
        """Follow the calls from `roots`: a list takes its helpers from the level that calls it."""
        bodies = list(roots)
        seen = set(bodies)
        for body in bodies:
            for reference in self._references(body):
                called = self._resolve(reference, helpers, in_rule)
                if called and called not in seen:
                    seen.add(called)
                    bodies.append(called)

    def _resolve(
        self, reference: syntax.Reference, helpers: Mapping[str, Expression], in_rule: bool
    ) -> Expression | None:
        if isinstance(reference, syntax.Self):
            if not in_rule:
                fix = 'it stands for the head of a rule; the symbol is written "SELF"'
                raise GrammarError("SELF is used outside a rule", reference.place, fix)
            return None
        name = reference.name
        if isinstance(reference, syntax.ListCall):
            if name not in self._tree.lists:
                fix = suggest(name, self._tree.lists, f"declare it: list {name};")
                raise GrammarError(f"there is no list ${name}", reference.place, fix)
            return self._tree.lists[name]
        if name not in helpers and f"<{name}>" == syntax.GARBAGE:
            return None
        if name not in helpers:
            owners = [level.name for level in self._tree.levels if name in level.helpers]
            fix = suggest(name, helpers, f"define it: <{name}> = …;")
            if owners:
                fix = f"it belongs to level {owners[0]}; move it outside all levels to share it"
            raise GrammarError(f"there is no helper <{name}> here", reference.place, fix)
        return helpers[name]


def _check_contexts(
    kind: str, rules: Iterable[syntax.Rule | syntax.WeightRule], classes: Collection[str]
) -> None:
    first_with: dict[Hashable, syntax.Rule | syntax.WeightRule] = {}
    for rule in rules:
        context = rule.context
        for neighbour in context.left + context.right:
            if isinstance(neighbour, syntax.ClassName) and neighbour.name not in classes:
                fix = suggest(neighbour.name, classes, f"define it: class {neighbour.name} = …;")
                raise GrammarError(f"there is no class @{neighbour.name} here", neighbour.place, fix)
        sides = (tuple(map(_identity, context.left)), tuple(map(_identity, context.right)))
        earlier = first_with.setdefault((rule.head, sides, context.position, context.position_level), rule)
        if earlier is not rule:
            where = " in this context" if any(sides) or context.position else ""
            raise repeated(f"{kind} for '{rule.head or '*'}'{where}", rule.place, earlier.place)


def _identity(neighbour: syntax.Neighbour) -> tuple[type, str | None]:
    return type(neighbour), getattr(neighbour, "name", None)
