"""What the readers of JSGF and of SRGS's ABNF share: the run of the parser, its errors, and expressions."""

import functools
import re
from pathlib import Path
from typing import ClassVar, cast

import lark
from lark import Token

from hsearch.errors import GrammarError, Place
from hsearch.grammar import choices
from hsearch.grammar.lalr import load_parser
from hsearch.grammar.limits import MAX_NESTING
from hsearch.grammar.lists import Entries
from hsearch.grammar.mistakes import too_deep
from hsearch.grammar.standards.document import Document, read_weight
from hsearch.grammar.syntax import Expression
from hsearch.grammar.tokens import END

_CLOSERS = {"(": ")", "[": "]"}
_UNCLOSED = {"/*": ("comment", "*/"), "{!{": ("tag", "}!}"), "{": ("tag", "}"), '"': ("token", '"')}

Option = tuple[Token | None, Expression]


@functools.cache
def _parser(name: str) -> lark.Lark:
    return load_parser(Path(__file__).with_name(name), "contextual")


class Reader:
    """Has a method for each rule of its `.lark` file, which gets the rule's children as its arguments."""

    rules_file: ClassVar[str]
    statement_fix: ClassVar[str]
    fixes: ClassVar[dict[str, str]]
    """By the character that is out of place."""

    def __init__(self, document: Document) -> None:
        self.document = document

    def read(self) -> None:
        built: dict[int, object] = {}
        waiting, parents_first = [self._parse()], []
        while waiting:
            parents_first.append(tree := waiting.pop())
            waiting += [child for child in tree.children if isinstance(child, lark.Tree)]
        for tree in reversed(parents_first[1:]):
            children = [built.get(id(child), child) for child in tree.children]
            built[id(tree)] = getattr(self, tree.data)(*children)

    def place(self, token: Token) -> Place:
        return self.document.source.place(token.start_pos or 0)

    def choice(self, *runs: list[Option] | Entries) -> Expression:
        options: list[choices.Option | Entries] = []
        for run in runs:
            options += [run] if isinstance(run, Entries) else [(self._weight(w), body) for w, body in run]
        first_weight, _ = cast(list[Option], runs[0])[0]
        return self.document.choice(options, self.place(first_weight or Token("", "")))

    def option(self, weight: Token | None, *items: Expression) -> list[Option]:
        return [(weight, self.document.sequence(list(items)))]

    def phrases(self, run: Token) -> list[Option] | Entries:
        if run.count("|") >= choices.FEWEST_PHRASES and self.document.mode == "voice":
            return choices.plain_run(run)
        options: list[Option] = []
        for phrase in re.finditer(r"[^|]+", run):
            words = self.document.source.words(phrase[0], (run.start_pos or 0) + phrase.start())
            options += self.option(None, *(self.document.words(*word) for word in words))
        return options

    def word(self, token: Token) -> Expression:
        return self.document.words(token, self.place(token))

    def quoted(self, token: Token) -> Expression:
        return self.document.words(re.sub(r'\\(["\\])', r"\1", token[1:-1]), self.place(token))

    def group(self, body: Expression | None) -> Expression:
        return body or self.document.sequence([])

    def optional(self, bracket: Token, body: Expression, _closer: Token) -> Expression:
        return self.document.repeat(body, 0, 1, self.place(bracket))

    def _weight(self, token: Token | None) -> float:
        return read_weight(token[1:-1], self.place(token)) if token else 1.0

    def _parse(self) -> lark.Tree[Token]:
        parser = _parser(self.rules_file).parse_interactive(self.document.source.text)
        tokens: list[Token] = []
        depth = 0
        try:
            for token in parser.iter_parse():
                tokens.append(token)
                depth += (token in _CLOSERS) - (token in _CLOSERS.values())
                if depth > MAX_NESTING:
                    raise too_deep(self.place(token))
            tree: lark.Tree[Token] = parser.feed_token(Token(END, ""))
        except lark.UnexpectedInput as error:
            at_end = isinstance(error, lark.UnexpectedToken) and error.token.type == END
            offset = len(self.document.source.text) if at_end else error.pos_in_stream or 0
            taken = [token for token in tokens if (token.start_pos or 0) < offset]
            raise self._explain(taken, offset) from None
        return tree

    def _explain(self, taken: list[Token], offset: int) -> GrammarError:
        source = self.document.source
        rest, place = source.text[offset : offset + 40], source.place(offset)
        start = max((i + 1 for i, token in enumerate(taken) if token.endswith(";")), default=0)
        statement = taken[start:]
        for opener, (what, closer) in _UNCLOSED.items():
            if rest.startswith(opener) and source.text.find(closer, offset + len(opener)) < 0:
                return GrammarError(f"this {what} is never closed", place, f"end it with '{closer}'")
        if statement and (error := self._unfinished(statement, rest[:1], place)):
            return error
        shown = repr(rest.split()[0]) if rest else "the end of the file"
        fix = self.statement_fix
        if "=" in statement:
            fix = self.fixes.get(rest[:1], "remove it, or put the token in double quotes")
        return GrammarError(f"{shown} was not expected here", place, fix)

    def _unfinished(self, statement: list[Token], sign: str, place: Place) -> GrammarError | None:
        """`sign` is the character at which the parser stopped, if there is one."""
        last = statement[-1]
        opened = []
        for token in statement:
            if token in _CLOSERS:
                opened.append(token)
            elif token in _CLOSERS.values():
                opened.pop()
        if sign in "|;)]" and (last in ("|", "=", "(", "[") or last.type == "WEIGHT"):
            fix = f"add a token, or {self.document.shown('NULL')} for nothing"
            return GrammarError(f"something must follow this '{last}'", self.place(last), fix)
        if opened and sign in ";=)]":
            fix = f"add '{_CLOSERS[opened[-1]]}'"
            return GrammarError(f"this '{opened[-1]}' is never closed", self.place(opened[-1]), fix)
        if sign in (")", "]"):
            return GrammarError(f"this '{sign}' closes nothing", place, "remove it")
        if sign == "=" and last.type == "RULE" and "=" in statement:  # it has swallowed the next rule's head
            last = statement[-3 if statement[-2] in ("public", "private") else -2]
        elif sign and ("=" in statement or len(statement) < 2 or last.end_line == place.line):
            return None
        fix = f"end the statement with ';' after '{last}'"
        return GrammarError("a ';' is missing", self.document.source.place(last.end_pos or 0), fix)
