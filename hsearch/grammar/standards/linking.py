"""A JSGF, SRGS or FSG grammar, with all that it refers to, as statements: each rule becomes a helper."""

import re
from collections.abc import Sequence
from pathlib import Path

from hsearch.errors import GrammarError
from hsearch.grammar import statements, syntax
from hsearch.grammar.choices import all_options
from hsearch.grammar.formats import Format
from hsearch.grammar.standards.document import Definition, Document
from hsearch.grammar.standards.fsg import read_fsg
from hsearch.grammar.standards.references import Documents, rule_of
from hsearch.grammar.statements import Statement
from hsearch.grammar.tokens import Source


def whole_grammar(source: Source, form: Format, chosen: Sequence[str] = ()) -> list[Statement]:
    """The `chosen` rules, or else the active ones, are the intents."""
    place = source.place(0)
    if form is Format.FSG:
        return [statements.Start("start", place, read_fsg(source))]
    documents = Documents(source, form)
    first = documents.first
    active = [
        rule_of(first, name, None, from_outside=name != first.declared.get("root"))
        for name in dict.fromkeys(chosen)
    ] or _active_rules(first)
    if not active:
        fix = "make a rule public" + ("" if form is Format.JSGF else ", or declare a root")
        raise GrammarError("this grammar has no rule to start from", place, fix)
    intents: list[Statement] = [
        syntax.Rule(rule.name, syntax.Context(), syntax.HelperCall(rule.name, rule.place), rule.place)
        for rule in active
    ]
    start = first.choice([(1, syntax.Symbol(rule.name, rule.place)) for rule in active], place)
    return [
        statements.Start("start", place, start),
        statements.Level("phrase", place, [*intents, *_helpers(documents, active, prefix="")]),
    ]


def included_grammar(source: Source, form: Format) -> list[Statement]:
    """Only the public rules and the root keep their names, so that the others clash with nothing."""
    place = source.place(0)
    if form is Format.FSG:
        name = re.sub(r"[^\w-]", "_", Path(source.name).stem)
        start = statements.Start("start", place, syntax.HelperCall(name, place))
        return [start, statements.Helper(name, place, read_fsg(source))]
    documents = Documents(source, form)
    first = documents.first
    offered = [rule for rule in first.rules.values() if _is_offered(first, rule)]
    helpers = _helpers(documents, offered, prefix=f"{source.name}#")
    _keep_words_beside_script(helpers)
    calls = [syntax.HelperCall(rule.name, rule.place) for rule in _active_rules(first)]
    starts = [first.choice([(1, call) for call in calls], place)] if calls else []
    return [*helpers, *(statements.Start("start", place, body) for body in starts)]


def _active_rules(document: Document) -> list[Definition]:
    if "root" in document.declared:
        return [document.rules[document.declared["root"]]]
    return [rule for rule in document.rules.values() if rule.public]


def _is_offered(document: Document, rule: Definition) -> bool:
    return rule.public or rule.name == document.declared.get("root")


def _helpers(documents: Documents, wanted: list[Definition], prefix: str) -> list[statements.Helper]:
    """For the `wanted` rules and all that they reach. `prefix` goes before the names that are not offered."""
    first = documents.first
    for rule in first.rules.values():  # a mistake counts even in a rule that nothing uses
        for reference in rule.references:
            documents.find(reference, first)
    names = {rule: rule.name for rule in wanted}
    reached = [(first, rule) for rule in wanted]
    helpers = []
    for document, rule in reached:
        for reference in rule.references:
            other, callee = documents.find(reference, document)
            if callee not in names:
                names[callee] = prefix + ("" if other is first else f"{other.source.name}#") + callee.name
                reached.append((other, callee))
            reference.call.name = names[callee]
        helpers.append(statements.Helper(names[rule], rule.place, rule.body))
        for number, (call, body) in enumerate(rule.shared.items(), 1):
            call.name = f"{names[rule]} repeat {number}"
            helpers.append(statements.Helper(call.name, rule.place, body))
    return helpers


def _keep_words_beside_script(helpers: list[statements.Helper]) -> None:
    """A slot that holds slots forgets its words. Tags are slots, and script gives no value in their place."""
    nodes = [node for helper in helpers for node in syntax.walk(helper.body)]
    if any(isinstance(node, syntax.Slot) and node.name == syntax.TAG_SLOT for node in nodes):
        for choice in (node for node in nodes if isinstance(node, syntax.Choice)):
            choice.options = all_options(choice)
        for node in [node for helper in helpers for node in syntax.walk(helper.body)]:
            if isinstance(node, syntax.Sequence):
                node.items = [
                    syntax.Slot(syntax.WORD_SLOT, item) if isinstance(item, syntax.Symbol) else item
                    for item in node.items
                ]
