"""Parts of a grammar, written as its author would."""

from hsearch.grammar.syntax import ClassName, Neighbour, Self, Symbol
from hsearch.network.contexts import AnyRule


def heading(rule: AnyRule) -> str:
    """A rule up to its `=` or its weight."""
    context, words = rule.context, [rule.head or "*"]
    if context.left or context.right or context.position:
        words += ["when", *map(_neighbour, context.left), "_", *map(_neighbour, context.right)]
    if context.position:
        words += ["at", context.position, "of", str(context.position_level)]
    return " ".join(words)


def _neighbour(item: Neighbour) -> str:
    match item:
        case Symbol():
            return item.name
        case ClassName():
            return f"@{item.name}"
        case Self():
            return "SELF"
    return item.value
