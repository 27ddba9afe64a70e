"""One `.hsg` text to its statements, which are built as the parser goes."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import cast

import lark

from hsearch.grammar.lalr import load_parser
from hsearch.grammar.mistakes import check_nesting, explain
from hsearch.grammar.statements import Statement, StatementBuilder
from hsearch.grammar.tokens import Source, tokenize


class _Transformer:
    """Passes the children of a rule to the builder's method of that name, as its arguments."""

    def __getattr__(self, rule: str) -> Callable[[list[object]], object]:
        build = getattr(StatementBuilder(), rule)
        return lambda children: build(*children)


@functools.cache
def _parser() -> lark.Lark:
    return load_parser(Path(__file__).with_name("hsg.lark"), "basic", _Transformer())


def parse_statements(source: Source) -> list[Statement]:
    tokens = tokenize(source)
    check_nesting(tokens)
    terminal_of = {terminal.pattern.value: terminal.name for terminal in _parser().terminals}
    feed = _parser().parse_interactive().feed_token
    for index, token in enumerate(tokens):
        token.type = terminal_of.get(token.type, token.type)
        try:
            statements = feed(cast(lark.Token, token))
        except lark.UnexpectedToken as error:
            spelling_of = {name: spelling for spelling, name in terminal_of.items()}
            expected = {spelling_of.get(name, name) for name in error.expected}
            raise explain(tokenize(source), index, expected) from None
    return cast(list[Statement], statements)
