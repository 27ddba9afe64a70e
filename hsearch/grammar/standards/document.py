"""One JSGF or SRGS file, and what its readers share: how its constructs become expressions."""

import math
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field

from hsearch.errors import GrammarError, HsearchWarning, Place
from hsearch.grammar import syntax
from hsearch.grammar.checks import check_depth, repeated
from hsearch.grammar.choices import Option, choice_of
from hsearch.grammar.formats import Format
from hsearch.grammar.limits import MAX_COUNT
from hsearch.grammar.lists import Entries
from hsearch.grammar.syntax import Expression
from hsearch.grammar.tokens import Source

_KEYS = {"star": "*", "pound": "#", **{key: key for key in "0123456789ABCD*#"}}
_LOOKS_LIKE_SCRIPT = re.compile(r"[=;]|\w\(|\$(?!\d)")
_SUREST = 0.999  # the probability of a repeat must not change what the grammar accepts


@dataclass
class Reference:
    """`call` gets its name once the rule is found. With no `file` it is local, with no `rule` the root."""

    call: syntax.HelperCall
    file: str
    rule: str
    media_type: str | None = None


@dataclass(eq=False)
class Definition:
    """`shared` are parts of the body that occur several times, and so become helpers of their own."""

    name: str = ""
    public: bool = False
    body: Expression = field(default_factory=lambda: syntax.Sequence([]))
    place: Place = field(init=False)
    references: list[Reference] = field(default_factory=list)
    shared: dict[syntax.HelperCall, Expression] = field(default_factory=dict)
    tags: list[tuple[syntax.Slot, str]] = field(default_factory=list)


class Document:
    """A reader builds the expressions of a rule, and then ends the rule with `define`."""

    def __init__(self, source: Source, form: Format) -> None:
        self.source, self.form = source, form
        self.rules: dict[str, Definition] = {}
        self.imports: list[Reference] = []
        self.declared: dict[str, str] = {}
        self.places: dict[str, Place] = {}
        self._rule = Definition()

    @property
    def mode(self) -> str:
        return self.declared.get("mode", "voice")

    def shown(self, rule: str) -> str:
        return f"<{rule}>" if self.form is Format.JSGF else f"${rule}"

    def declare(self, name: str, value: str, place: Place) -> None:
        if name in self.declared:
            raise repeated(f"the {name}", place, self.places[name])
        if name == "mode" and value not in ("voice", "dtmf"):
            raise GrammarError(f"there is no mode '{value}'", place, "use voice or dtmf")
        self.declared[name], self.places[name] = value, place

    def skip_lexicon(self, uri: str, place: Place) -> None:
        message = f"{place}: the lexicon {uri} is not loaded; the model's pronunciations are used"
        warnings.warn(message, HsearchWarning, stacklevel=2)

    def define(self, name: str, public: bool, body: Expression, place: Place) -> None:
        if name in ("NULL", "VOID") or (name == "GARBAGE" and self.form is not Format.JSGF):
            raise GrammarError(f"{self.shown(name)} is a special rule", place, "give yours another name")
        if name in self.rules:
            raise repeated(f"the rule {self.shown(name)}", place, self.rules[name].place)
        rule, self._rule = self._rule, Definition()
        rule.name, rule.public, rule.body, rule.place = name, public, body, place
        for slot, text in rule.tags:
            slot.name += name if self._is_literal(text) else ""
        self.rules[name] = rule

    def _is_literal(self, tag: str) -> bool:
        if "tag-format" in self.declared:
            return self.declared["tag-format"].endswith("-literals")
        return not _LOOKS_LIKE_SCRIPT.search(tag)

    def words(self, text: str, place: Place) -> Expression:
        """A token may hold spaces, but a model knows only its words."""
        names = text.split()
        if not names:
            raise GrammarError("a token cannot be empty", place, f"write {self.shown('NULL')} for nothing")
        if self.mode == "dtmf":
            if wrong := [name for name in names if name not in _KEYS]:
                fix = "the keys are 0 to 9, A to D, * and #; put spaces between them"
                raise GrammarError(f"'{wrong[0]}' is not a DTMF key", place, fix)
            names = [_KEYS[name] for name in names]
        return syntax.Sequence([syntax.Symbol(name, place) for name in names])

    def tag(self, text: str, place: Place) -> Expression:
        slot = syntax.Slot(syntax.TAG_SLOT, syntax.Valued(syntax.Sequence([]), text, place), place)
        self._rule.tags.append((slot, text))
        return slot

    def special(self, name: str, place: Place) -> Expression | None:
        if name == "GARBAGE" and self.form is not Format.JSGF:
            return self.repeat(syntax.Sequence([syntax.Symbol(syntax.GARBAGE, place)]), 0, 1, place)
        if name == "VOID":
            return syntax.Choice([])
        return syntax.Sequence([]) if name == "NULL" else None

    def reference(self, file: str, rule: str, place: Place, media_type: str | None = None) -> Expression:
        call = syntax.HelperCall(rule, place)
        self._rule.references.append(Reference(call, file, rule, media_type))
        return call

    def sequence(self, items: list[Expression]) -> Expression:
        runs = (item.items if isinstance(item, syntax.Sequence) else [item] for item in items)
        return syntax.Sequence([item for run in runs for item in run])

    def choice(self, options: Sequence[Option | Entries], place: Place) -> Expression:
        choice = choice_of(options, place)
        return choice.options[0][1] if len(options) == 1 else choice

    def counted(self, body: Expression, counts: str, probability: str | None, place: Place) -> Expression:
        """`counts` is as SRGS writes them."""
        if not (bounds := re.fullmatch(r"\s*([0-9]+)\s*(?:(-)\s*([0-9]*)\s*)?", counts)):
            raise GrammarError(f"'{counts}' is not a repeat", place, "write one like 3, 0-1 or 2-")
        low, high = bounds[1], bounds[3] if bounds[2] else bounds[1]
        if max(float(low), float(high or 0)) > MAX_COUNT:
            raise GrammarError(f"a repeat can be at most {MAX_COUNT}", place, "use 1- for any number")
        least, most = int(float(low)), int(float(high)) if high else None
        if most is not None and least > most:
            raise GrammarError("the smaller count comes first", place, f"write {most}-{least}")
        if probability is None:
            return self.repeat(body, least, most, place)
        again = read_probability(probability, place)
        return self.repeat(body, least, most, place, min(max(again, 1 - _SUREST), _SUREST))

    def repeat(
        self, body: Expression, least: int, most: int | None, place: Place, again: float | None = None
    ) -> Expression:
        """`again` is the probability of each round after the `least`."""
        check_depth(body, place)
        inside = syntax.walk(body)
        if not any(isinstance(node, syntax.Symbol | syntax.Phrases | syntax.HelperCall) for node in inside):
            least, most = min(least, 1), int(most != 0)  # a tag counts once, however often it is repeated
        if most == 0:
            return syntax.Sequence([])
        if (least, most) == (0, 1):
            return syntax.Choice([(again or 0.5, body), (1 - (again or 0.5), syntax.Sequence([]))])
        if most is None and least < 2:
            return syntax.Loop(body, again or 0.5, skippable=least == 0)
        if most is not None and (again is None or least == most):
            return syntax.Count(body, least, most, place)
        call = syntax.HelperCall("", place)
        self._rule.shared[call] = body
        again, last = again or 0.5, most or least
        steps = [(done, done + 1) for done in range(last)] + ([] if most else [(last, last)])
        return syntax.Graph(
            [(done, after, call, 1.0 if done < least else again) for done, after in steps],
            {done: 1.0 if done == most else 1 - again for done in range(least, last + 1)},
            place,
        )


def read_weight(text: str, place: Place) -> float:
    number = re.fullmatch(r"\s*((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)[fF]?\s*", text)
    if not number or math.isinf(float(number[1])):
        raise GrammarError(f"'{text}' is not a weight", place, "write a number from 0 up, like 3 or 0.25")
    return float(number[1])


def read_probability(text: str, place: Place) -> float:
    if (probability := read_weight(text, place)) > 1:
        raise GrammarError(f"{text.strip()} is not a probability", place, "use a number from 0 to 1")
    return probability
