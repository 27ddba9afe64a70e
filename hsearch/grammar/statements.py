"""The statement rules of hsg.lark to a flat record of one file, one method a rule."""

from dataclasses import dataclass
from typing import Literal, cast

from hsearch.errors import GrammarError, Place
from hsearch.grammar import literals, syntax
from hsearch.grammar.expressions import ExpressionBuilder
from hsearch.grammar.limits import MAX_CONTEXT_WIDTH
from hsearch.grammar.syntax import Expression
from hsearch.grammar.tokens import Token


@dataclass(eq=False, slots=True)
class Named:
    """A statement that gives a name its meaning, and so may stand only once in its scope."""

    name: str
    place: Place


@dataclass(eq=False, slots=True)
class Start(Named):
    body: Expression


@dataclass(eq=False, slots=True)
class Helper(Named):
    body: Expression


@dataclass(eq=False, slots=True)
class List(Named):
    body: Expression | None


@dataclass(eq=False, slots=True)
class Class(Named):
    members: list[syntax.Symbol]


@dataclass(eq=False, slots=True)
class Filler(Named):
    probability: float


@dataclass(eq=False, slots=True)
class Setting(Named):
    value: float


@dataclass(eq=False, slots=True)
class Level(Named):
    statements: list[Statement]


@dataclass(eq=False, slots=True)
class FileStatement:
    keyword: str
    file: syntax.FileName


Statement = Named | FileStatement | syntax.Rule | syntax.WeightRule


class StatementBuilder(ExpressionBuilder):
    def file(self, *statements: Statement) -> list[Statement]:
        return list(statements)

    def level(self, name: Token, *statements: Statement) -> Statement:
        return Level(self.symbol(name).name, name.place, list(statements))

    def start(self, keyword: Token, _equals: Token, body: Expression) -> Statement:
        return Start("start", keyword.place, body)

    def rule(self, head: Token, context: syntax.Context | None, body: Expression) -> Statement:
        return syntax.Rule(self._head(head), context or syntax.Context(), body, head.place)

    def weight_rule(self, head: Token, context: syntax.Context, weight: Token) -> Statement:
        return syntax.WeightRule(self._head(head), context, literals.weight(weight), head.place)

    def helper(self, name: Token, body: Expression) -> Statement:
        return Helper(name.name, name.place, body)

    def entries(self, name: Token, body: Expression | None) -> Statement:
        return List(name.name, name.place, body)

    def members(self, name: Token, *members: syntax.Symbol) -> Statement:
        return Class(name.name, name.place, list(members))

    def filler(self, name: Token, weight: Token) -> Statement:
        return Filler(self.symbol(name).name, name.place, literals.probability(weight))

    def file_name(self, keyword: Token, file: Token) -> Statement:
        find = literals.included_file if keyword.text == "include" else literals.existing_file
        return FileStatement(keyword.text, syntax.FileName(find(file), file.place))

    def setting(self, name: Token, value: Token) -> Statement:
        return Setting(name.text, name.place, literals.setting(name.text, value))

    def context(
        self,
        left: list[syntax.Neighbour],
        right: list[syntax.Neighbour],
        position: Token | None,
        level: Token | None,
    ) -> syntax.Context:
        if position is None or level is None:
            return syntax.Context(left, right)
        where = cast(Literal["first", "last", "only", "inside"], position.text)
        return syntax.Context(left, right, where, level.name)

    def side(self, *neighbours: Token) -> list[syntax.Neighbour]:
        if len(neighbours) > MAX_CONTEXT_WIDTH:
            raise GrammarError(
                f"a context can have at most {MAX_CONTEXT_WIDTH} neighbours a side",
                neighbours[MAX_CONTEXT_WIDTH].place,
                "shorten it, or write the rule at a higher level",
            )
        return [self._neighbour(token) for token in neighbours]

    def _neighbour(self, token: Token) -> syntax.Neighbour:
        if token.text == "SELF":
            return self.self_symbol(token)
        if token.text in ("*", "^"):
            return syntax.Wildcard(token.text)
        return syntax.ClassName(token.name, token.place) if token.type == "CLASS_NAME" else self.symbol(token)

    def _head(self, token: Token) -> str | None:
        return None if token.text == "*" else self.symbol(token).name
