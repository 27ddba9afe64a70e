"""What decoders and sentence parsers share: a compiled grammar whose lists can be refilled."""

import copy
import os
import threading
from collections.abc import Iterable
from typing import Self

from hsearch.blob import Array, Blob
from hsearch.errors import GrammarError, suggest
from hsearch.grammar.hotwords import NO_HOTWORDS, Hotwords
from hsearch.grammar.lists import ListSource, SplitList, as_entries, read_list, split_list
from hsearch.network.automaton import Part
from hsearch.network.compiler import compile_network
from hsearch.network.hotwords import NEW_WORDS, hotword_blobs
from hsearch.network.network import Network
from hsearch.network.spelling import with_words
from hsearch.network.stack import Stack
from hsearch.network.unlisted import open_rule, unable_to_spell
from hsearch.result.result import Result
from hsearch.scorers.scorer import Attachment
from hsearch.search.engine import Engine
from hsearch.search.request import BEST_ONLY, Request

_MOST_ADDITIONS = 200


class Searcher:
    def __init__(
        self,
        source: Stack | Network,
        options: dict[str, float],
        frame_rate: float,
        request: Request = BEST_ONLY,
    ) -> None:
        """`source` is a stack to compile, or the network of a compiled file."""
        self._options, self._frame_rate = options, frame_rate
        self._lists: dict[str, SplitList] = {}
        self._hotwords = NO_HOTWORDS
        self.source = source
        self._lock = threading.RLock()  # the C decoder serves one call at a time
        self._busy = False
        self._single_frames = request.needs_single_frames(
            source if isinstance(source, Stack) else source.stack
        )
        self._engine = Engine(self._compile({}, self._single_frames), options, frame_rate)

    @property
    def network(self) -> Network:
        return self._engine.network

    @property
    def part_blobs(self) -> dict[int, Blob]:
        return self._engine.part_blobs

    def set_list(self, name: str, entries: ListSource) -> None:
        """Replace a list's entries: texts, a mapping from text to value, or the `Path` of a list file.

        If that fails, the list stays as it was.
        """
        declared = [
            key[1:]
            for key in self.network.stack.start.scope.definitions
            if key.startswith("$") and key[1:] != NEW_WORDS
        ]
        if name not in declared:
            raise GrammarError(
                f"the grammar has no list '{name}'", fix=suggest(name, declared, f"declare it: list {name};")
            )
        split = split_list(read_list(entries) if isinstance(entries, os.PathLike) else as_entries(entries))
        with self._lock:
            self._require_idle()
            lists = self._lists | {name: split}
            parts = [part for part in self.network.parts if part.list_name == name]
            if all(self.network.covers(part.level, split.words) for part in parts):
                self._fill(parts, split)
            else:
                self._engine = self._recompile(lists, self._single_frames)
            self._lists = lists
            self._forget_old_words()

    def set_intents(self, intents: Iterable[str] | None) -> None:
        """Allow only these symbols of the top level, or with None all again. Their scores do not change."""
        stack, top = self.network.stack, self.network.vocabularies[0]
        if stack.layers[0].name == "word":
            raise GrammarError(
                "the grammar has no intents", fix="put a level above the words: level phrase { … }"
            )
        known = [top.names[symbol] for symbol in top.used]
        allowed = known if intents is None else [intents] if isinstance(intents, str) else list(intents)
        if unknown := [name for name in allowed if name not in known]:
            fix = suggest(str(unknown[0]), known, f"its intents are: {', '.join(known):.200}")
            raise GrammarError(f"the grammar has no intent '{unknown[0]}'", fix=fix)
        with self._lock:
            self._require_idle()
            self._engine.switch_off(frozenset(known) - set(allowed))

    def cues(self) -> Array:
        """What the latest match's confidences came from: a row for the utterance, then one for each word.

        The columns are those of `hsearch.network.calibration.CUES`.
        """
        with self._lock:
            return self._engine.cues()

    def _fill(self, parts: list[Part], split: SplitList) -> None:
        network, blobs = self.network, {}
        for part in parts:
            symbols = network.vocabularies[part.level].find_with_rules(split.words)
            if part.level == network.stack.text_level:
                network = with_words(network, split.words, symbols)
            blobs[part.index] = network.list_blob(part, split, symbols)
        self._move_to(network)
        self._engine.set_parts(blobs)

    def _use_hotwords(self, hotwords: Hotwords) -> None:
        if hotwords is not self._hotwords:
            self._require_idle()
            if hotwords.shunned != self._hotwords.shunned and open_rule(self.network.stack):
                self._engine = self._recompile(self._lists, self._single_frames, hotwords)
            else:
                self._move_to(with_words(self.network, hotwords.words))
                _set_hotwords(self._engine, hotwords)
            self._hotwords = hotwords
            self._forget_old_words()

    def _move_to(self, network: Network) -> None:
        if network is not self.network:
            self._engine = self._engine.on(network)

    def _forget_old_words(self) -> None:
        """Lists and hotwords that keep changing would leave ever more spelled words in the tables."""
        stack = self.network.stack
        if stack.speller and len(stack.layers[stack.text_level].tiers[0].spelled) > _MOST_ADDITIONS:
            self._engine = self._recompile(self._lists, self._single_frames)

    def copy(self) -> Self:
        """Another one with the same tables and lists, which another thread can use at the same time."""
        with self._lock:
            twin = copy.copy(self)
            twin._lock, twin._busy = threading.RLock(), False
            twin._engine = self._engine.on(self.network)
        return twin

    def without_rejection(self) -> Self:
        """A copy that gives its best match, however doubtful."""
        with self._lock:
            twin = self.copy()
            twin._options = self._options | {"reject": 0}
            twin._engine = self._engine.on(self.network, twin._options)
        return twin

    def _search(self, frames: Array, scorer: Attachment | None, request: Request = BEST_ONLY) -> Result:
        with self._lock:
            self._require_idle()
            if (single_frames := request.needs_single_frames(self.network.stack)) != self._single_frames:
                self._engine, self._single_frames = self._recompile(self._lists, single_frames), single_frames
            self._busy = True
            try:
                if scorer:
                    scorer.pointer.feature_count = frames.shape[1]
                return self._engine.decode(frames, scorer, request)
            finally:
                self._busy = False

    def _require_idle(self) -> None:
        if self._busy:
            raise RuntimeError("a scorer cannot use the decoder that is calling it")

    def _compile(
        self, extra: dict[int, list[str]], single_frames: bool, shunned: frozenset[str] = frozenset()
    ) -> Network:
        if isinstance(self.source, Stack):
            return compile_network(unable_to_spell(self.source, shunned), extra, single_frames)
        if single_frames and not self.source.single_frames:
            raise GrammarError(
                "this file was not compiled for searches by segments, exact alternatives or frame lattices",
                fix="compile it with --search segmental, or give the grammar itself",
            )
        return with_words(self.source, list(dict.fromkeys(extra.get(self.source.stack.text_level, []))))

    def _recompile(
        self, lists: dict[str, SplitList], single_frames: bool, hotwords: Hotwords | None = None
    ) -> Engine:
        """A level with a `*` rule takes any symbol, but its tables hold only those it has been told of."""
        hotwords = hotwords or self._hotwords
        extra: dict[int, list[str]] = {}
        for part in self.network.parts:
            if part.list_name in lists:
                extra.setdefault(part.level, []).extend(lists[part.list_name].words)
        if hotwords.words:
            extra.setdefault(self.network.stack.text_level, []).extend(hotwords.words)
        engine = Engine(
            self._compile(extra, single_frames, hotwords.shunned), self._options, self._frame_rate
        )
        engine.set_parts(_list_blobs(engine.network, lists))
        engine.switch_off(self._engine.intents_off)
        if hotwords.words:
            _set_hotwords(engine, hotwords)
        return engine


def _set_hotwords(engine: Engine, hotwords: Hotwords) -> None:
    trie, parts = hotword_blobs(engine.network, hotwords)
    engine.set_parts(parts)
    engine.set_hotwords(trie)


def _list_blobs(network: Network, lists: dict[str, SplitList]) -> dict[int, Blob]:
    return {
        part.index: network.list_blob(part, lists[part.list_name])
        for part in network.parts
        if part.list_name in lists
    }
