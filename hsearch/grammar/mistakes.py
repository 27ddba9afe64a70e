"""Says in words what is wrong where the parser stopped, and what was probably meant."""

from hsearch.errors import GrammarError, Place, suggest
from hsearch.grammar.limits import MAX_NESTING
from hsearch.grammar.tokens import END, QUOTE_IT, STATEMENT_KEYWORDS, Token

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_FORMS = {
    "start": "start = a b | c;",
    "level": "level word { … }",
    "list": "list rooms = hall | attic;",
    "class": "class vowel = AA IY;",
    "filler": "filler hush /0.1/;",
    "include": 'include "numbers.hsg";',
    "lexicon": 'lexicon "words.dict";',
    "contexts": 'contexts "mdef";',
    "scale": "scale 6.5;",
    "penalty": "penalty -2.8;",
    "beam": "beam 60;",
    "max_active": "max_active 2000;",
    "final": "final 2 /0.5/;",
}
_MISPLACED = {
    "WEIGHT": "a weight starts an alternative, or follows ']', '+' or '*'",
    "DECIMAL": QUOTE_IT,
    "CLASS_NAME": "a class can stand only in a context; use a helper here",
    "^": "'^' can stand only in a context",
    "_": "'_' marks the symbol's own place, once, after 'when'; the symbol is written \"_\"",
    "SELF": 'the symbol is written "SELF"',
    "{": "a count looks like {3}, {2,4} or {2,}",
}


def too_deep(place: Place | None) -> GrammarError:
    return GrammarError(f"this is nested more than {MAX_NESTING} deep", place, "move inner parts to helpers")


def check_nesting(tokens: list[Token]) -> None:
    depth = 0
    for token in tokens:
        if token.type in ("(", "["):
            depth += 1
            if depth > MAX_NESTING:
                raise too_deep(token.place)
        elif token.type in (")", "]"):
            depth -= 1


def explain(tokens: list[Token], index: int, expected: set[str]) -> GrammarError:
    """The error for `tokens[index]`, where the parser could have taken only the `expected` types."""
    start = _statement_start(tokens, index)
    statement = tokens[start : index + 1]
    opened = _open_brackets(tokens[:index])
    return (
        _missing_part(statement, expected)
        or _unbalanced(statement, opened)
        or _missing_semicolon(statement, expected)
        or _unexpected(statement, expected)
    )


def _statement_start(tokens: list[Token], index: int) -> int:
    """The end of a graph is the only brace that does not start a statement."""
    start, graphs = 0, []
    for position, token in enumerate(tokens[:index]):
        if token.type == "{":
            graphs.append(start if tokens[position - 1].type == "graph" else None)
        if token.type in (";", "{", "}"):
            outer = graphs.pop() if token.type == "}" else None
            start = position + 1 if outer is None else outer
    return start


def _open_brackets(tokens: list[Token]) -> list[Token]:
    opened = []
    for token in tokens:
        if token.type in _CLOSERS:
            opened.append(token)
        elif token.type in _CLOSERS.values():
            opened.pop()
    return opened


def _missing_part(statement: list[Token], expected: set[str]) -> GrammarError | None:
    if len(statement) < 2:
        return None
    before, token = statement[-2:]
    if before.type == "WEIGHT" and "(" in expected and ";" not in expected:
        return GrammarError("this weight has no alternative after it", before.place, "write () for nothing")
    if before.type in ("|", "&", "=", ":", "[") and "(" in expected and token.type not in _MISPLACED:
        fix = "add a symbol, or () for nothing" + (f", or remove the '{before.text}'" * (before.type in "|&"))
        return GrammarError(f"something must follow this '{before.text}'", before.place, fix)
    if before.type == "->" and "DECIMAL" in expected:
        fix = "add a quoted string, a number, true or false"
        return GrammarError("a value must follow this '->'", before.place, fix)
    return None


def _unbalanced(statement: list[Token], opened: list[Token]) -> GrammarError | None:
    token = statement[-1]
    closer = _CLOSERS[opened[-1].type] if opened else None
    if token.type in _CLOSERS.values() and all(_CLOSERS[bracket.type] != token.type for bracket in opened):
        fix = f"close the '{opened[-1].text}' with '{closer}'" if closer in (")", "]") else "remove it"
        return GrammarError(f"this '{token.text}' closes nothing", token.place, fix)
    ends = (END,) if closer == "}" else (END, ";", "=", *_CLOSERS.values())
    if closer and token.type != closer and (token.type in ends or token.type == "level"):
        return GrammarError(
            f"this '{opened[-1].text}' is never closed",
            opened[-1].place,
            f"add '{closer}' before {_shown(token)}"
            + (f" on line {token.place.line}" if token.type != END else ""),
        )
    return None


def _missing_semicolon(statement: list[Token], expected: set[str]) -> GrammarError | None:
    """Without its `;` a statement swallows the words of the next, up to the first sign that cannot go on."""
    token = statement[-1]
    line = token.place.line
    earlier_lines = [other for other in statement if other.place.line < line]
    runs_on = token.type in ("=", "{", "_", "^", "CLASS_NAME", "WEIGHT", "DECIMAL")
    line_opener = statement[len(earlier_lines)]
    if ";" not in expected:
        return None
    if token.type in (END, "}") or (line_opener is token and "(" not in expected):
        last = statement[-2]
    elif earlier_lines and runs_on and (token.type in ("=", "_") or _opens_statement(statement, line_opener)):
        last = earlier_lines[-1]
    elif token.type == "=" and len(statement) > 4:
        last = statement[-3]
    else:
        return None
    place = last.source.place(last.offset + len(last.text))
    return GrammarError("a ';' is missing", place, f"end the statement with ';' after '{last.text}'")


def _opens_statement(statement: list[Token], token: Token) -> bool:
    following = statement[statement.index(token) + 1 :][:1]
    return token.text in STATEMENT_KEYWORDS or any(other.text == "when" for other in following)


def _unexpected(statement: list[Token], expected: set[str]) -> GrammarError:
    first, token = statement[0], statement[-1]
    types = [other.type for other in statement[:-1]]
    if token is first and token.type == ";":
        fix = "remove it; only statements end with ';', and a level does not"
    elif token.text.startswith(("//", "/*")):
        fix = "a comment starts with '#'"
    elif expected == {"STRING"}:
        fix = "put the file's name in double quotes"
    elif "=" in types and first.type != "class":
        after_value = (
            "a value ends its alternative; put 'E -> value' in brackets, and quote a value with spaces"
        )
        fix = after_value if types[-2] == "->" else _MISPLACED.get(token.type, f"remove it, or {QUOTE_IT}")
    elif "when" in types:
        fix = "a context has one '_', and '=' or a weight after it, as in 'a when b _ c = …;'"
    elif first.type != "WORD" and first.text in _FORMS:
        fix = f"the form is '{_FORMS[first.text]}'"
    elif "->" in types or expected & {"->", "final"}:
        fix = "a graph holds arcs, as in '0 -> 1 a /0.5/;', and final nodes, as in 'final 1;'"
    else:
        fix = suggest(
            first.text.lower(), _FORMS, "a rule looks like 'a = b c;', and the top one 'start = b c;'"
        )
    return GrammarError(f"{_shown(token)} was not expected here", token.place, fix)


def _shown(token: Token) -> str:
    return "the end of the file" if token.type == END else f"'{token.text}'"
