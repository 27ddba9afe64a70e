"""Lays out the tables of a network, as csrc/network/network.h reads them."""

import math
import warnings

import numpy as np

from hsearch.blob import Array, Blob, pack
from hsearch.errors import GrammarError, HsearchWarning
from hsearch.grammar.syntax import GARBAGE, NGram, Rule
from hsearch.network.automaton import Automaton, Part
from hsearch.network.calibration import UNCALIBRATED, CalibratedLevel, in_order
from hsearch.network.contexts import Window, plan_windows, stand_ins
from hsearch.network.graphs import GraphTable
from hsearch.network.hmms import Hmms, can_cut
from hsearch.network.records import GRAPH_NODE, LEVEL, NETWORK, NO_CAP, PART, Column, records, string_table
from hsearch.network.rules import LevelRules
from hsearch.network.stack import Layer, Stack
from hsearch.network.subgraphs import Subgraphs
from hsearch.network.tokens import UNLISTED, piece_arrays
from hsearch.network.vocabulary import Vocabulary

_INSTANCES_PER_RULE = 16
_DEFAULT_PRUNING = {
    "beam": 100.0,
    "min_active": 0,
    "max_active": 10_000,
    "token_beam": math.inf,
    "empty_share": 0.0,
    "lookahead": 0.0,
    "frames_ahead": 0,
}


class Tables:
    """The levels here are those that the search has stages for, which differ from the stack's at the bottom.

    Usually the lowest level is only the states of HMMs, and has no stages. If some HMM is more than one
    chain, a hidden level of chains takes its place. If it has contexts, fillers or calls, or if
    `single_frames` asks, it is searched like any other level, with an HMM of one frame for each symbol.
    """

    def __init__(
        self,
        stack: Stack,
        vocabularies: list[Vocabulary],
        automata: dict[Rule, Automaton],
        single_frames: bool,
    ) -> None:
        self._stack = stack
        self._lowest = stack.layers[-1]
        self._graphs = GraphTable()
        self._hmms = Hmms(self._lowest, vocabularies[-1], self._graphs)
        self._subgraphs = [Subgraphs(vocabulary, self._graphs) for vocabulary in vocabularies]
        self._subgraphs[0].add(automata[stack.start.source.rules[0]], {}, 1)

        self._is_cut = not single_frames and _cuts_into_hmms(stack, automata)
        below: list[Subgraphs | Hmms | None] = [*self._subgraphs[1:], None]
        if self._is_cut:
            below[-2:] = [self._hmms]
        self._layers = stack.layers[: len(below)]
        self._rules = [
            LevelRules(stack, level, vocabularies[level], automata, taker)
            for level, taker in enumerate(below)
        ]
        if not self._is_cut:
            self._hmms.add_single_frames()
        elif not self._hmms.all_whole:
            self._add_level_of_chains()

    def pack(self, parts: list[Part]) -> Blob:
        arrays = self._part_arrays(parts)
        settings = []
        for level, window in enumerate(plan_windows(self._stack, len(self._layers))):
            subgraphs = self._subgraphs[level]
            own = subgraphs.arrays() | self._rules[level].arrays() | string_table(subgraphs.vocabulary.names)
            tokens = self._layers[level].tokens
            written = [tokens.written.get(name, "") for name in subgraphs.vocabulary.names] if tokens else []
            own |= string_table(self._in_case_of_ngram(written, parts), "written.")
            own["stand_ins"] = stand_ins(self._layers[level], subgraphs.vocabulary, window)
            arrays |= {f"{level}.{name}": array for name, array in own.items()}
            settings.append(self._level_settings(level, window, len(own["stand_ins"]) > 0))
        arrays["levels"] = np.concatenate(settings)
        arrays |= string_table([*(layer.name for layer in self._layers), self._lowest.name], "levels.")
        arrays |= string_table(self._hmms.vocabulary.names, "outputs.")

        pruning = {
            name: self._lowest.settings.get(name, default) for name, default in _DEFAULT_PRUNING.items()
        }
        arrays |= self._graphs.arrays() | self._hmms.arrays(
            with_runs=self._is_cut and pruning["frames_ahead"] > 0
        )
        arrays["shape_of_symbol"] = np.append(arrays["hmms"]["shape"], np.int32(-1))[
            self._rules[-1].context_free
        ]
        token_settings = self._add_tokens(arrays)
        arrays["settings"] = records(
            NETWORK,
            1,
            level_count=len(self._layers),
            part_count=len(parts),
            output_count=len(self._hmms.vocabulary.names),
            shape_count=len(arrays["shapes"]),
            run_count=len(arrays["runs"]),
            text_level=self._stack.text_level,
            has_intent=self._stack.layers[0].name != "word",
            shows_frames=self._is_cut,
            single_frames=not self._is_cut,
            can_gain=self._is_cut or _can_gain(arrays, parts),
            **token_settings,
            **self._confidence_settings(parts),
            **pruning | {"max_active": self._cap(pruning["max_active"])},
        )
        return pack(arrays)

    def _cap(self, stated: float) -> float:
        """Rules that begin alike but share no tree are all alive at once, so a default cap makes room."""
        if any("max_active" in tier.source.settings for tier in self._lowest.tiers if not tier.from_model):
            return min(stated, NO_CAP)
        rule_count = sum(own.graph_count for own in self._subgraphs[: self._stack.text_level + 1])
        return min(max(stated, _INSTANCES_PER_RULE * rule_count), NO_CAP)

    def _confidence_settings(self, parts: list[Part]) -> dict[str, object]:
        sources = (tier.source for tier in self._lowest.tiers)
        calibration = next(
            (own.calibration for own in sources if isinstance(own, CalibratedLevel)), UNCALIBRATED
        )
        plain = calibration.grammar
        free = calibration.ngram if any(part.ngram for part in parts) else plain
        silence = [*map(self._hmms.vocabulary.find, calibration.silence), -1, -1, -1]
        return {
            "silence": silence[:3],
            "reject": calibration.threshold,
            "utterance_weights": in_order(plain.utterance) + in_order(free.utterance),
            "word_weights": in_order(plain.word) + in_order(free.word),
        }

    def _add_tokens(self, arrays: dict[str, Array]) -> dict[str, int]:
        """Adds the trie of the pieces, if there are any, and returns the settings for the tokens."""
        tokens, level, outputs = self._stack.tokens, self._stack.token_level, self._hmms.vocabulary
        if tokens is None:
            return {"token_level": -1, "blank": -1, "border": -1}
        settings = {
            "token_level": level,
            "blank": outputs.find(tokens.blank),
            "border": outputs.find(tokens.border or ""),
        }
        if tokens.pieces and level > self._stack.text_level:
            pieces, settings["border_node"] = piece_arrays(
                tokens, self._subgraphs[level].vocabulary.names, outputs.names
            )
            arrays |= pieces
            settings["piece_node_count"] = len(pieces["pieces.parents"])
        return settings

    @staticmethod
    def _in_case_of_ngram(written: list[str], parts: list[Part]) -> list[str]:
        """Tokens of one case spell a word in the case of the listed words around it."""
        text, ngram = (
            "".join(written),
            next((part.ngram for part in parts if part.ngram and part.unlisted), None),
        )
        if ngram is None or not (text.isupper() or text.islower()):
            return written
        sample = ngram.words[:: len(ngram.words) // 100 + 1]
        is_upper = sum(map(str.isupper, sample)) > len(sample) / 2
        return list(map(str.upper if is_upper else str.lower, written))

    def _add_level_of_chains(self) -> None:
        chains = self._subgraphs[-1] = self._hmms.over_chains
        layer = Layer(
            self._lowest.name, [], {"scale": self._lowest.scale}, {}, passing=chains.vocabulary.names
        )
        self._layers.append(layer)
        stack = Stack(self._stack.start, self._layers, None)
        self._rules.append(LevelRules(stack, len(self._rules), chains.vocabulary, {}, None))

    def _level_settings(self, level: int, window: Window, has_stand_ins: bool) -> Array:
        layer = self._layers[level]
        pruning = {} if layer is self._lowest else layer.settings
        find, tokens = self._subgraphs[level].vocabulary.find, layer.tokens
        return records(
            LEVEL,
            1,
            **vars(window),
            has_stand_ins=has_stand_ins,
            question_count=self._rules[level].diagram.question_count,
            hidden_count=len(layer.passing),
            rules=self._rules[level].rules,
            weight_rules=self._rules[level].weight_rules,
            border=find(tokens.border or "") if tokens else -1,
            unlisted=find(UNLISTED) if self._stack.tokens and level == self._stack.text_level else -1,
            garbage=find(GARBAGE) if level == self._stack.text_level else -1,
            symbol_count=len(self._subgraphs[level].vocabulary.names),
            filler_count=len(layer.fillers),
            variant_count=self._subgraphs[level].variant_count,
            scale=layer.scale,
            penalty=layer.penalty,
            beam=pruning.get("beam", math.inf),
            max_active=min(pruning.get("max_active", NO_CAP), NO_CAP),
        )

    def _part_arrays(self, parts: list[Part]) -> dict[str, Array]:
        rows, ngram_symbols = [], Column()
        for part in parts:
            start = (
                self._graphs.add(part.declared, self._subgraphs[part.level].spell) if part.declared else -1
            )
            symbols = self._ngram_symbols(part, part.ngram.words) if part.ngram else np.zeros(0)
            rows.append((start, ngram_symbols.extend(symbols), len(symbols)))
        return {"parts": np.array(rows, PART), "ngram_symbols": ngram_symbols.array()}

    def _ngram_symbols(self, part: Part, words: list[str]) -> Array:
        assert isinstance(part.source, NGram)
        subgraphs = self._subgraphs[part.level]
        symbols = subgraphs.vocabulary.find_with_rules(words)
        for label, automaton in part.classes.items():
            symbols[label] = GRAPH_NODE - self._graphs.add(automaton, subgraphs.spell)
        left_out = [
            words[label] for label in np.flatnonzero(symbols == -1) if words[label].lower() != "<unk>"
        ]
        name, level = part.source.path.name, subgraphs.vocabulary.level
        if (symbols == -1).all():
            raise GrammarError(f"no word of {name} is a symbol of the level '{level}'", part.source.place)
        if left_out and not (part.source.from_model or subgraphs.vocabulary.find(UNLISTED) >= 0):
            examples = ", ".join(left_out[:10]) + ", …" * (len(left_out) > 10)
            message = (
                f"{name}: the model cannot say {len(left_out)} of its words, so they are left out: {examples}"
            )
            warnings.warn(message, HsearchWarning, stacklevel=2)
        unlisted = GRAPH_NODE - self._graphs.add(part.unlisted, subgraphs.spell) if part.unlisted else -1
        return np.concatenate((symbols, unlisted), axis=None)


def _can_gain(arrays: dict[str, Array], parts: list[Part]) -> bool:
    """Whether the grammar can add to a path's score, so that the scorer's best is no bound on it."""
    weights = [array["weight"] for array in arrays.values() if "weight" in (array.dtype.names or ())]
    weights += [array for name, array in arrays.items() if name.endswith("rule_weights")]
    weights += [arrays["levels"]["penalty"], -arrays["levels"]["scale"]]
    return any((array > 0).any() for array in weights) or any(
        part.ngram and part.ngram.can_gain for part in parts
    )


def _cuts_into_hmms(stack: Stack, automata: dict[Rule, Automaton]) -> bool:
    """Whether the lowest level is nothing but the states of the subgraphs above it."""
    level = len(stack.layers) - 1
    lowest = stack.layers[level]
    if stack.text_level == level or lowest.fillers or any(tier.source.weight_rules for tier in lowest.tiers):
        return False
    return all(
        not tier.lexicons and all(can_cut(automata[rule]) for rule in tier.source.rules if rule in automata)
        for tier in stack.tiers_above(level)
    )
