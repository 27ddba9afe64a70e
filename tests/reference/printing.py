"""A grammar as .hsg text."""

from .model import (
    AnyOrder,
    Choice,
    Count,
    Graph,
    Helper,
    Loop,
    Option,
    Sequence,
    Slot,
    SymbolClass,
    WordList,
)
from .ngram import NGram

MAIN_FILE = "grammar.hsg"


def grammar_text(grammar):
    return grammar_files(grammar)[MAIN_FILE]


def grammar_files(grammar):
    """{name: text}, for the grammar and each of its n-grams."""
    lists, files = {}, {}
    top = _Scope(grammar, lists, files)
    lines = [f"start = {top.expression(grammar.start)};", *top.declarations.values()]
    for level in grammar.levels:
        scope = _Scope(grammar, lists, files)
        statements = [f"filler {symbol} /{p}/;" for symbol, p in level.fillers.items()]
        if level.scale != 1:
            statements.append(f"scale {level.scale};")
        if level.penalty != 0:
            statements.append(f"penalty {level.penalty};")
        statements += [scope.rule(rule) for rule in level.rules + level.weight_rules]
        statements = [*scope.declarations.values(), *statements]
        if statements:
            lines += [f"level {level.name} {{", *(f"  {statement}" for statement in statements), "}"]
        else:
            lines.append(f"level {level.name};")
    return {MAIN_FILE: "\n".join([*lines, *lists.values()]) + "\n", **files}


def _probability(p):
    return "" if p is None else f"/{p}/"


class _Scope:
    """Prints one level's rules and gathers the helpers, classes and lists that they use."""

    def __init__(self, grammar, lists, files):
        self.files = files
        self.grammar = grammar
        self.lists = lists
        self.declarations = {}

    def rule(self, rule):
        words = [rule.head]
        if rule.has_context:
            words += ["when", *map(self.context_item, rule.left), "_", *map(self.context_item, rule.right)]
        if rule.position:
            words.append(f"at {rule.position.place} of {self.grammar.levels[rule.position.level].name}")
        words.append(_probability(rule.p) if rule.body is None else f"= {self.expression(rule.body)}")
        return " ".join(words) + ";"

    def context_item(self, item):
        if not isinstance(item, SymbolClass):
            return item
        self.declarations[item] = f"class {item.name} = {' '.join(item.members)};"
        return f"@{item.name}"

    def expression(self, expression):
        match expression:
            case Choice(items, weights):
                return " | ".join(
                    f"{_probability(weight)} {self.sequence(item)}".lstrip()
                    for item, weight in zip(items, weights, strict=True)
                )
            case AnyOrder(items):
                return " & ".join(map(self.sequence, items))
            case Graph(arcs, finals):
                steps = [(a, "->", b, symbol, _probability(p)) for a, b, symbol, p in arcs]
                steps += [("final", node, _probability(p)) for node, p in finals.items()]
                written = (" ".join(str(word) for word in step if word not in (None, "")) for step in steps)
                return f"graph {{ {'; '.join(written)}; }}"
        return self.sequence(expression)

    def sequence(self, expression):
        if isinstance(expression, Sequence):
            return " ".join(map(self.term, expression.items)) or "()"
        return self.term(expression)

    def term(self, expression):
        match expression:
            case Option(item, p):
                return f"[{self.expression(item)}]{_probability(p)}"
            case Loop(item, at_least, p):
                return f"{self.atom(item)}{'+' if at_least else '*'}{_probability(p)}"
            case Count(item, at_least, at_most) if at_least == at_most:
                return f"{self.atom(item)}{{{at_least}}}"
            case Count(item, at_least, at_most):
                return f"{self.atom(item)}{{{at_least},{at_most or ''}}}"
            case Slot(name, item, None):
                return f"{name}:{self.atom(item)}"
            case Slot(name, item, value):
                return f"{name}:({self.atom(item)} -> {value})"
        return self.atom(expression)

    def atom(self, expression):
        match expression:
            case str():
                return expression
            case Helper(name):
                if name not in self.declarations:
                    self.declarations[name] = None  # stops a recursive helper from printing itself forever
                    self.declarations[name] = f"<{name}> = {self.expression(expression.body)};"
                return f"<{name}>"
            case NGram(name):
                self.files[name] = expression.arpa_text()
                for meaning in expression.classes.values():
                    self.atom(meaning)
                return f'ngram("{name}")'
            case WordList(name, entries):
                self.lists[name] = f"list {name} = {self.expression(entries)};"
                return f"${name}"
        return f"({self.expression(expression)})"
