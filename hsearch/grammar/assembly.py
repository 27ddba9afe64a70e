"""The statements of a file, and of the files that it includes, to one syntax tree."""

import itertools
import math
from pathlib import Path

from hsearch.errors import GrammarError, Place
from hsearch.grammar import statements, syntax
from hsearch.grammar.checks import check_depth, check_meaning, repeated
from hsearch.grammar.formats import Format, format_of, is_file, read_source
from hsearch.grammar.limits import MAX_LEVELS, MAX_NESTING
from hsearch.grammar.sizes import check_sizes
from hsearch.grammar.statements import Statement
from hsearch.grammar.tokens import Source

_Name = tuple[type, syntax.Level | None, str]  # the kind of statement, its scope, and what it defines


def assemble_text(text: str, folder: Path) -> syntax.Syntax:
    assembly = _Assembly()
    assembly.add_all(_parse(Source(text, "<grammar>", folder)), assembly.tree.outer)
    return assembly.finish()


def assemble_file(path: Path) -> syntax.Syntax:
    """`FILE#a,b` starts from these rules of a JSGF or SRGS grammar."""
    assembly = _Assembly()
    name, _, rules = str(path).rpartition("#")
    if is_file(name) and not is_file(path):
        assembly.add_all(_parse(read_source(Path(name)), rules=rules.split(",")), assembly.tree.outer)
    else:
        assembly.include(syntax.FileName(path), assembly.tree.outer)
    return assembly.finish()


class _Assembly:
    def __init__(self) -> None:
        self.tree = syntax.Syntax()
        self._levels: dict[str, syntax.Level] = {}
        self._levels_above: dict[str, set[str]] = {}
        self._files: dict[Path, list[Statement]] = {}
        self._open_files: list[Path] = []
        self._included: set[tuple[Path, syntax.Level]] = set()
        self._definitions: dict[tuple[_Name, str | None], statements.Named] = {}
        self._include_depths: dict[_Name, int] = {}

    def finish(self) -> syntax.Syntax:
        self.tree.levels = self._ordered_levels()
        check_meaning(self.tree)
        check_sizes(self.tree)
        return self.tree

    def include(self, file: syntax.FileName, level: syntax.Level) -> None:
        source = read_source(file.path, file.place)
        identity = file.path.resolve()
        if identity in self._open_files:
            circle = [*self._open_files[self._open_files.index(identity) :], identity]
            message = f"these files include each other: {' -> '.join(path.name for path in circle)}"
            raise GrammarError(message, file.place, "move what they share to a file of its own")
        if len(self._open_files) > MAX_NESTING:
            message = f"includes are nested more than {MAX_NESTING} deep"
            raise GrammarError(message, file.place, "include the files side by side")
        if (identity, level) in self._included:
            return
        self._included.add((identity, level))
        if identity not in self._files:
            self._files[identity] = _parse(source, included=file.place is not None)
        self._open_files.append(identity)
        self.add_all(self._files[identity], level)
        self._open_files.pop()

    def add_all(self, block: list[Statement], level: syntax.Level) -> None:
        for statement in block:
            match statement:
                case syntax.Rule():
                    check_depth(statement.body, statement.place)
                    level.rules.append(statement)
                case syntax.WeightRule():
                    level.weight_rules.append(statement)
                case statements.FileStatement("include"):
                    self.include(statement.file, level)
                case statements.FileStatement():
                    (level.lexicons if statement.keyword == "lexicon" else level.contexts).append(
                        statement.file
                    )
                case statements.Named() if self._takes_effect(statement, level):
                    self._define(statement, level)
        names = [statement.name for statement in block if isinstance(statement, statements.Level)]
        for upper, lower in itertools.pairwise(names):
            self._levels_above[lower].add(upper)

    def _takes_effect(self, statement: statements.Named, level: syntax.Level) -> bool:
        """A second definition is an error, but a start or setting overrides those of included files."""
        is_global = isinstance(statement, statements.Start | statements.List | statements.Level)
        name = (type(statement), None if is_global else level, statement.name)
        once_a_file = isinstance(statement, statements.Start | statements.Setting | statements.Level)
        key = (name, statement.place.path if once_a_file else None)
        if earlier := self._definitions.get(key):
            if earlier is statement:  # its file is included in two levels
                return False
            raise repeated(_title(statement), statement.place, earlier.place)
        self._definitions[key] = statement
        if isinstance(statement, statements.Start | statements.Setting):
            if self._include_depths.get(name, math.inf) <= len(self._open_files):
                return False
            self._include_depths[name] = len(self._open_files)
        return True

    def _define(self, statement: statements.Named, level: syntax.Level) -> None:
        name, place = statement.name, statement.place
        match statement:
            case statements.Start():
                self.tree.start = statement.body
            case statements.Helper():
                level.helpers[name] = statement.body
            case statements.List():
                self.tree.lists[name] = statement.body
            case statements.Class():
                level.classes[name] = statement.members
            case statements.Filler():
                level.fillers[name] = syntax.Filler(statement.probability, place)
            case statements.Setting():
                level.settings[name] = statement.value
            case statements.Level():
                self.add_all(statement.statements, self._level(name, place))
        if isinstance(statement, statements.Start | statements.Helper | statements.List) and statement.body:
            check_depth(statement.body, place)

    def _level(self, name: str, place: Place) -> syntax.Level:
        if name not in self._levels:
            if len(self._levels) == MAX_LEVELS:
                raise GrammarError(f"a grammar can have at most {MAX_LEVELS} levels", place, "merge some")
            self._levels[name] = syntax.Level(name, place=place)
            self._levels_above[name] = set()
        return self._levels[name]

    def _ordered_levels(self) -> list[syntax.Level]:
        """In the order that each file gives its own, and otherwise as first met."""
        waiting, ordered = dict(self._levels), []
        while waiting:
            top = next((name for name in waiting if self._levels_above[name].isdisjoint(waiting)), None)
            if top is None:
                raise GrammarError(
                    f"the included files disagree on the order of the levels {', '.join(waiting)}",
                    next(iter(waiting.values())).place,
                    "write the levels top first in every file",
                )
            ordered.append(waiting.pop(top))
        return ordered


def _parse(source: Source, included: bool = False, rules: list[str] | None = None) -> list[Statement]:
    form = format_of(source)
    if rules and form in (Format.HSG, Format.FSG):
        raise GrammarError(f"only JSGF and SRGS have rules to choose with '#', and {source.name} is neither")
    if form is not Format.HSG:
        from hsearch.grammar.standards.linking import included_grammar, whole_grammar

        return included_grammar(source, form) if included else whole_grammar(source, form, rules or [])
    from hsearch.grammar.parser import parse_statements  # lark is slow to import, and not every run needs it

    return parse_statements(source)


def _title(statement: statements.Named) -> str:
    kind = type(statement).__name__.lower()
    return "'start'" if isinstance(statement, statements.Start) else f"the {kind} '{statement.name}'"
