"""Decision trees, which replace a state by a tied state according to its symbol's context, and their file.

AA_1: -1 in ^ SIL
  yes: AA_1
  no: last
    yes: AA_1.2
    no: AA_1.3
"""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from hsearch.errors import GrammarError, Place
from hsearch.files import read_text
from hsearch.grammar.limits import MAX_CONTEXT_WIDTH

TREES_SUFFIX = ".trees"
EDGE = ""
"""The neighbour beyond an end of the utterance."""

About = int | Literal["first", "last"]

_DEEPEST = 200
_BARE = re.compile(r'(?!\^$|first$|last$)[^\s":#]+')
_FIELD = re.compile(r'"(?:[^"\\]|\\["\\])*"|#.*|[^\s":#]+|\S')
_OFFSET = re.compile(r"[-+]?[1-9][0-9]?")
_FORMS = "a line is 'STATE:', 'yes:' or 'no:', and then a tied state, 'first', 'last', or such as '-1 in A B'"


class Question(NamedTuple):
    """Is the neighbour at an offset among the `symbols`? Or is the symbol first or last in its word?"""

    about: About
    symbols: frozenset[str] = frozenset()


class Fork(NamedTuple):
    question: Question
    yes: Tree
    no: Tree


type Tree = Fork | str


def leaves(tree: Tree) -> list[str]:
    return [tree] if isinstance(tree, str) else leaves(tree.yes) + leaves(tree.no)


def questions(tree: Tree) -> list[Question]:
    return [] if isinstance(tree, str) else [tree.question, *questions(tree.yes), *questions(tree.no)]


def format_trees(trees: Mapping[str, Tree]) -> str:
    return "\n".join("".join(_format(_quoted(state), tree, 0)) for state, tree in trees.items())


def _format(heading: str, tree: Tree, depth: int) -> Iterator[str]:
    start = f"{'  ' * depth}{heading}: "
    if isinstance(tree, str):
        yield f"{start}{_quoted(tree)}\n"
        return
    about, symbols = tree.question
    asked = about if isinstance(about, str) else f"{about:+} in {' '.join(map(_quoted, sorted(symbols)))}"
    yield f"{start}{asked}\n"
    yield from _format("yes", tree.yes, depth + 1)
    yield from _format("no", tree.no, depth + 1)


def _quoted(name: str) -> str:
    return "^" if name == EDGE else name if _BARE.fullmatch(name) else json.dumps(name, ensure_ascii=False)


def read_trees(path: Path) -> dict[str, Tree]:
    if trees := parse_trees(read_text(path, GrammarError), str(path)):
        return trees
    raise GrammarError(f"{path} holds no trees", fix=_FORMS)


def parse_trees(text: str, name: str) -> dict[str, Tree]:
    reader = _Reader(text, name)
    trees = {}
    while reader.lines:
        state, rest = reader.take(None)
        if state in trees:
            raise reader.error(f"'{state}' has a tree already", "keep one of the two")
        trees[state] = reader.tree(rest, 0)
    return trees


class _Reader:
    """Indentation is only for the eye: a question is followed by all of its yes, and then by its no."""

    def __init__(self, text: str, name: str) -> None:
        self._text, self._name, self._number = text, name, 1
        split = ([field for field in _FIELD.findall(line) if field[0] != "#"] for line in text.split("\n"))
        self.lines = [(number, fields) for number, fields in enumerate(split, 1) if fields][::-1]

    def error(self, message: str, fix: str = _FORMS) -> GrammarError:
        return GrammarError(message, Place(self._name, self._number, 1, self._text), fix)

    def take(self, answer: str | None) -> tuple[str, list[str]]:
        if not self.lines:
            raise self.error(f"the file ends where a '{answer}:' is due")
        self._number, fields = self.lines.pop()
        if fields[1:2] != [":"] or (fields[0] != answer if answer else fields[0] in ("yes", "no")):
            raise self.error(f"expected '{answer}:'" if answer else "expected the name of a state, and ':'")
        return self._symbol(fields[0]), fields[2:]

    def tree(self, fields: list[str], depth: int) -> Tree:
        match fields:
            case ["first"]:
                question = Question("first")
            case ["last"]:
                question = Question("last")
            case [leaf]:
                return self._symbol(leaf)
            case [offset, "in", *symbols] if symbols and _OFFSET.fullmatch(offset):
                if abs(int(offset)) > MAX_CONTEXT_WIDTH:
                    raise self.error(f"a context can have at most {MAX_CONTEXT_WIDTH} neighbours a side")
                question = Question(int(offset), frozenset(map(self._symbol, symbols)))
            case _:
                raise self.error("this is neither a question nor a tied state")
        if depth == _DEEPEST:
            raise self.error(f"a tree can be at most {_DEEPEST} questions deep", "ask about larger sets")
        return Fork(question, *(self.tree(self.take(answer)[1], depth + 1) for answer in ("yes", "no")))

    def _symbol(self, field: str) -> str:
        if field in ('"', ":"):
            raise self.error(f"unexpected '{field}'", "put a symbol with such signs in double quotes")
        return EDGE if field == "^" else str(json.loads(field, strict=False)) if field[0] == '"' else field
