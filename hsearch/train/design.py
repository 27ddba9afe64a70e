"""What is settled before training: the levels above the HMMs, the lexicon, and each HMM's topology."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from hsearch.errors import GrammarError
from hsearch.files import read_text, write_atomically
from hsearch.grammar.grammar import Grammar
from hsearch.grammar.lexicon import read_lexicon
from hsearch.grammar.syntax import Level, Rule, Sequence, Syntax
from hsearch.grammar.words import fold
from hsearch.models.folder import LEXICON, TREES, UPPER_LEVELS, model_levels
from hsearch.models.loading import load_stack
from hsearch.network.compiler import compile_network
from hsearch.train.options import Options
from hsearch.train.questions import read_questions
from hsearch.train.topology import Topology, quoted

DESIGNS = Path(__file__).parent / "designs"
STATE_LEVEL = "state"


class Design:
    """`level` is the level whose symbols, the units, are HMMs. `files` are for the model's folder.

    If the topology's level is `word`, each word is a unit. Otherwise the units are
    whatever the upper levels and the lexicon end in; with neither, the letters of the words.
    """

    def __init__(self, words: Iterable[str], options: Options, work: Path) -> None:
        lexicon, upper = (Path(file) if file else None for file in (options.lexicon, options.levels))
        topology = Path(options.topology or DESIGNS / "phones.hsg")
        prototypes = _only_level(topology)
        self.level, self._fillers = prototypes.name, prototypes.fillers
        self.files: dict[str, str] = {}
        self._upper_names: list[str] = []
        distinct = list({fold(word): word for word in sorted(set(words))}.values())
        if self.level != "word":
            self.files[UPPER_LEVELS] = read_text(upper or DESIGNS / "words.hsg", GrammarError)
            if lexicon:
                read_lexicon(lexicon)  # so that its errors name the user's file, and not the copy
            if lexicon or not upper:
                self.files[LEXICON] = (
                    read_text(lexicon, GrammarError) if lexicon else _letter_lexicon(distinct)
                )
            self._upper_names = _self_contained_levels(upper or DESIGNS / "words.hsg", self.level)
        for name, text in self.files.items():
            write_atomically(work / name, text.encode())

        units = distinct if self.level == "word" else self._lowest_symbols(work)
        shapes = _topologies(prototypes)
        self.topologies: dict[str, Topology] = {}
        for unit in dict.fromkeys([*units, *self._fillers]):
            if not (shape := shapes.get(unit) or shapes.get(None)):
                raise GrammarError(f"{topology} has no rule for '{unit}'", fix="add one, or: * = 1+ 2+ 3+;")
            self.topologies[unit] = shape.for_unit(unit)
        self.states = list(dict.fromkeys(name for own in self.topologies.values() for name in own.states))
        self.questions = (
            read_questions(Path(options.questions), list(self.topologies)) if options.questions else []
        )

    def levels(self, stays: Mapping[str, float], has_trees: bool, settings: Mapping[str, float]) -> str:
        """The model's levels as a grammar. `settings` are `scale`, `penalty` and `beam`."""
        blocks = self._upper_blocks()
        top = next(iter(blocks))
        blocks[top] += [f"{name} {settings[name]:g};" for name in ("scale", "penalty")]
        own = blocks[self.level]
        own += [f'contexts "{TREES}";'] if has_trees else []
        own += [f"filler {quoted(name)} /{filler.probability:g}/;" for name, filler in self._fillers.items()]
        own += [f"{quoted(unit)} = {shape.expression(stays)};" for unit, shape in self.topologies.items()]
        return self._grammar(blocks | {STATE_LEVEL: [f"beam {settings['beam']:g};"]})

    def _upper_blocks(self) -> dict[str, list[str]]:
        blocks: dict[str, list[str]] = {name: [] for name in [*self._upper_names, self.level]}
        if LEXICON in self.files:
            blocks["word" if "word" in blocks else self._upper_names[-1]].append(f'lexicon "{LEXICON}";')
        return blocks

    def _grammar(self, blocks: Mapping[str, list[str]]) -> str:
        parts = [f'include "{UPPER_LEVELS}";\n'] if self._upper_names else []
        for name, lines in blocks.items():
            parts.append("\n  ".join([f"level {quoted(name)} {{", *lines]) + "\n}\n")
        return "\n".join(parts)

    def _lowest_symbols(self, work: Path) -> list[str]:
        grammar = Grammar.parse(f"start = (); {self._grammar(self._upper_blocks())}", work)
        return sorted(compile_network(load_stack(grammar, None), {}).vocabularies[-1].names)


def _letter_lexicon(words: list[str]) -> str:
    spellings = {
        word: [letter for letter in fold(word) if unicodedata.category(letter)[0] in "LMN"] for word in words
    }
    return "".join(f"{word} {' '.join(letters)}\n" for word, letters in spellings.items() if letters)


def _levels_in(path: Path) -> list[Level]:
    return model_levels(Grammar.load(path).syntax, path)


def _only_level(topology: Path) -> Level:
    levels = [level for level in _levels_in(topology) if level.rules]
    if len(levels) != 1 or levels[0].name == STATE_LEVEL:
        fix = "for example: level phone { * = 1+ 2+ 3+; }"
        raise GrammarError(f"{topology} must have rules in one level, that of the HMMs", fix=fix)
    return levels[0]


def _self_contained_levels(upper: Path, unit_level: str) -> list[str]:
    levels = [
        level for level in _levels_in(upper) if level.rules or level.name not in (unit_level, STATE_LEVEL)
    ]
    names = [level.name for level in levels]
    if not names or {unit_level, STATE_LEVEL} & set(names):
        raise GrammarError(f"{upper} must hold the levels above '{unit_level}', and only those")
    places = [rule.place for level in levels for rule in level.rules if rule.place]
    if any(level.lexicons or level.contexts for level in levels) or len({own.path for own in places}) > 1:
        fix = "write all rules in it, and give a dictionary as the lexicon"
        raise GrammarError(f"{upper} is copied into the model, so it cannot name other files", fix=fix)
    return names


def _topologies(level: Level) -> dict[str | None, Topology]:
    """By the head of the rule, which is None for `*`."""
    rules: list[Rule] = level.rules
    syntax = Syntax(Sequence([]), levels=[replace(level, fillers={}), Level(STATE_LEVEL)])
    automata = compile_network(load_stack(Grammar(syntax), None), {}).automata
    return {rule.head: Topology.of(rule, automata[rule]) for rule in rules}
