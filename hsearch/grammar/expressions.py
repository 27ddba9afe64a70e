"""The expression rules of hsg.lark to syntax nodes, one method a rule, with the shorthands spelled out."""

from typing import Literal, NamedTuple, cast

from hsearch.errors import GrammarError
from hsearch.grammar import choices, literals, syntax
from hsearch.grammar.limits import MAX_ANY_ORDER, MAX_COPIES, MAX_COUNT
from hsearch.grammar.lists import Entries
from hsearch.grammar.syntax import Expression
from hsearch.grammar.tokens import Token, phrases

_EVEN_ODDS = 0.5

Option = tuple[Token | None, Expression]


class Arc(NamedTuple):
    origin: int
    target: int
    label: Expression
    probability: float


class Final(NamedTuple):
    node: Token
    probability: float


class ExpressionBuilder:
    def choice(self, *runs: list[Option] | Entries) -> Expression:
        first_weight, first = cast(list[Option], runs[0])[0]
        if len(runs) == 1 and first_weight is None:
            return first
        options: list[choices.Option | Entries] = []
        for run in runs:
            options += [run] if isinstance(run, Entries) else [(literals.weight(w), body) for w, body in run]
        if first_weight and len(runs) == 1:
            raise GrammarError(
                "this weight has no alternative to be weighed against",
                first_weight.place,
                "remove it, or add an alternative after '|'; an optional part is written [E]/0.3/",
            )
        return choices.choice_of(options, first_weight.place if first_weight else None)

    def phrases(self, bar: Token) -> list[Option] | Entries:
        is_long = bar.run.count("|") >= choices.FEWEST_PHRASES
        if is_long and "/" not in bar.run and "->" not in bar.run:
            return choices.plain_run(bar.run)
        found = list(phrases(bar))
        if len(found) >= choices.FEWEST_PHRASES:
            return Entries(
                [" ".join(text.split()) for _, text, _, _ in found],
                [literals.value(value) if value else None for _, _, _, value in found],
                [literals.weight(weight) for weight, _, _, _ in found],
            )
        options: list[Option] = []
        for weight, text, offset, value in found:
            words = self.sequence(*(syntax.Symbol(*word) for word in bar.source.words(text, offset)))
            options.append((weight, self.valued(words, value) if value else words))
        return options

    def option(self, weight: Token | None, *parts: Expression | Token) -> list[Option]:
        """`parts` are the items with an `&` between each two."""
        items = cast(list[Expression], list(parts[::2]))
        if len(items) == 1:
            return [(weight, items[0])]
        place = cast(Token, parts[1]).place
        if len(items) > MAX_ANY_ORDER:
            raise GrammarError(
                f"'&' joins {len(items)} items, and the limit is {MAX_ANY_ORDER}",
                place,
                "use a loop over a choice, as in (a | b | c)+",
            )
        return [(weight, syntax.AnyOrder(items, place))]

    def sequence(self, *items: Expression) -> Expression:
        return items[0] if len(items) == 1 else syntax.Sequence(list(items))

    def valued(self, body: Expression, value: Token) -> Expression:
        return syntax.Valued(body, literals.value(value), value.place)

    def slot(self, name: Token, body: Expression) -> Expression:
        return syntax.Slot(name.name, body, name.place)

    def loop(self, body: Expression, sign: Token, weight: Token | None) -> Expression:
        again = literals.probability(weight, _EVEN_ODDS)
        if weight and again == 1:
            raise GrammarError("a loop that repeats with probability 1 never ends", weight.place, "lower it")
        return syntax.Loop(body, again, skippable=sign.text == "*")

    def count(self, body: Expression, count: Token) -> Expression:
        bounds = [bound.strip() for bound in count.text[1:-1].split(",")]
        if any(float(bound or 0) > MAX_COUNT for bound in bounds):
            raise GrammarError(f"a count can be at most {MAX_COUNT}", count.place, "use '+' for any number")
        least, most = int(float(bounds[0])), int(float(bounds[-1] or 0))
        if not bounds[-1]:
            return _at_least(body, least, count)
        if least > most:
            raise GrammarError("the smaller count comes first", count.place, f"write {{{most},{least}}}")
        return syntax.Count(body, least, most, count.place)

    def group(self, body: Expression | None) -> Expression:
        return body or syntax.Sequence([])

    def optional(self, body: Expression, weight: Token | None) -> Expression:
        present = literals.probability(weight, _EVEN_ODDS)
        return syntax.Choice([(present, body), (1 - present, syntax.Sequence([]))])

    def helper_call(self, helper: Token) -> Expression:
        return syntax.HelperCall(helper.name, helper.place)

    def list_call(self, call: Token) -> Expression:
        return syntax.ListCall(call.name, call.place)

    def ngram(self, file: Token) -> Expression:
        return syntax.NGram(literals.existing_file(file), file.place)

    def combined(self, operation: Token, body: Expression) -> Expression:
        return syntax.Combined(cast(Literal["sum", "product", "join"], operation.text), body, operation.place)

    def graph(self, keyword: Token, *parts: Arc | Final | Token) -> Expression:
        finals: dict[int, float] = {}
        for token, probability in (part for part in parts if isinstance(part, Final)):
            node = literals.node(token)
            if node in finals:
                raise GrammarError(f"node {node} is already final", token.place, "remove one of the two")
            finals[node] = probability
        if not finals:
            raise GrammarError("this graph has no final node", keyword.place, "add one, as in 'final 1;'")
        return syntax.Graph([part[:] for part in parts if isinstance(part, Arc)], finals, keyword.place)

    def arc(self, origin: Token, target: Token, label: Expression | None, weight: Token | None) -> Arc:
        return Arc(
            literals.node(origin), literals.node(target), self.group(label), literals.probability(weight)
        )

    def final(self, node: Token, weight: Token | None) -> Final:
        return Final(node, literals.probability(weight))

    def symbol(self, token: Token) -> syntax.Symbol:
        name = token.name
        if not name:
            raise GrammarError("a symbol cannot be empty", token.place, "write () for nothing")
        return syntax.Symbol(name, token.place)

    def self_symbol(self, token: Token) -> syntax.Self:
        return syntax.Self(token.place)


def _at_least(body: Expression, least: int, count: Token) -> Expression:
    loop = syntax.Loop(body, _EVEN_ODDS, skippable=least == 0)
    if least < 2:
        return loop
    nodes = syntax.walk(body)
    if len(nodes) > len(set(nodes)) * MAX_COPIES:
        raise GrammarError("too many counts without an upper end lie inside this one", count.place, "use '+'")
    return syntax.Sequence(
        [body if least == 2 else syntax.Count(body, least - 1, least - 1, count.place), loop]
    )
