"""A Sphinx FSG file to a graph. Each line is a keyword and its fields."""

import re
from collections.abc import Iterator

from hsearch.errors import GrammarError, suggest
from hsearch.grammar import syntax
from hsearch.grammar.standards.document import read_probability
from hsearch.grammar.tokens import Source, Token

_FORMS = {
    "FSG_BEGIN": "[name]",
    "NUM_STATES": "count",
    "START_STATE": "state",
    "FINAL_STATE": "state",
    "TRANSITION": "from to probability [word]",
    "FSG_END": "",
}
_SHORT = {"N": "NUM_STATES", "S": "START_STATE", "F": "FINAL_STATE", "T": "TRANSITION"}
_SILENCES = ("<sil>", "<s>", "</s>")  # the model's fillers do their work


def read_fsg(source: Source) -> syntax.Graph:
    """State n is node n + 1, since a graph starts at node 0."""
    lines = _lines(source)
    _fields(next(lines), "FSG_BEGIN")
    count = _whole_number(*_fields(next(lines), "NUM_STATES"))
    start = _node(_fields(next(lines), "START_STATE")[0], count)
    final = _node(_fields(next(lines), "FINAL_STATE")[0], count)
    graph = syntax.Graph([(0, start, syntax.Sequence([]), 1.0)], {final: 1.0}, source.place(0))
    while (line := next(lines))[0].text not in ("FSG_END", ""):
        origin, target, weight, *word = _fields(line, "TRANSITION")
        label: syntax.Expression = syntax.Sequence([])
        if word and word[0].text not in _SILENCES:
            label = syntax.Symbol(re.sub(r"(?<=.)\(\d+\)$", "", word[0].text), word[0].place)
        probability = read_probability(weight.text, weight.place)
        graph.arcs.append((_node(origin, count), _node(target, count), label, probability))
    _fields(line, "FSG_END")
    if (extra := next(lines)[0]).text:
        raise GrammarError("the file goes on after FSG_END", extra.place, "keep one grammar in a file")
    return graph


def _lines(source: Source) -> Iterator[list[Token]]:
    """The last has one empty token."""
    for line in re.finditer(r"(?m)^[^\S\n]*[^#\s].*", source.text):
        words = re.finditer(r"\S+", re.split(r"\s#\s", line[0])[0])
        yield [Token("WORD", word[0], line.start() + word.start(), source) for word in words]
    yield [Token("WORD", "", len(source.text.rstrip()), source)]


def _fields(line: list[Token], keyword: str) -> list[Token]:
    first, *fields = line
    form = _FORMS[keyword]
    fix = f"the line is: {keyword} {form}".strip()
    if _SHORT.get(first.text, first.text) != keyword:
        found = f"'{first.text}'" if first.text else "the end of the file"
        fix = fix if first.text in _FORMS else suggest(first.text.upper(), [keyword], fix)
        raise GrammarError(f"{keyword} was expected here, not {found}", first.place, fix)
    most = len(form.split())
    if keyword != "FSG_BEGIN" and not most - form.count("[") <= len(fields) <= most:
        raise GrammarError(
            f"this line has too {'many' if len(fields) > most else 'few'} fields", first.place, fix
        )
    return fields


def _whole_number(token: Token) -> int:
    if not re.fullmatch("[0-9]{1,9}", token.text):
        raise GrammarError(f"'{token.text}' is not a whole number", token.place, "use 0 to 999999999")
    return int(token.text)


def _node(token: Token, count: int) -> int:
    if (state := _whole_number(token)) >= count:
        fix = f"NUM_STATES is {count}, and states count from 0"
        raise GrammarError(f"there is no state {state}", token.place, fix)
    return state + 1
