"""An alignment, and how it is put together from the results of its pieces."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import groupby
from statistics import fmean
from typing import Any, Literal

import numpy as np

from hsearch.align.pieces import Piece
from hsearch.align.transcript import Transcript
from hsearch.blob import Array
from hsearch.grammar.syntax import GARBAGE
from hsearch.result.nodes import FLAT_NODE, FlatTree, Names, Node
from hsearch.result.result import Result


@dataclass(frozen=True)
class Flag:
    """Where the transcript and the recording differ.

    `missing` words are written but not said, `extra` speech is said but not written, and `unknown` words are
    those that the model cannot say. `index` counts the transcript's tokens before the place. Words with no
    sound have the time at which they were due.
    """

    kind: Literal["missing", "extra", "unknown"]
    text: str
    index: int
    start: float
    end: float


@dataclass(eq=False)
class Alignment(Result):
    """Its words are those of the transcript that were heard, as they are written."""

    flags: list[Flag] = field(default_factory=list)
    marked_text: str = ""
    """The whole transcript, with `[-missing words-]`, `[?unknown words?]`, and `[+…+]` for extra speech."""

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"flags": list(map(asdict, self.flags))}

    def branches(self) -> Iterator[Node]:
        """The nodes of `tree`, each made anew and not kept, so that they need not all fit in memory."""
        tree = self.make_tree
        return (part()[0] for part in tree.parts(1)) if isinstance(tree, FlatTree) else iter(self.tree)


class Assembly:
    """Takes the pieces in order. It keeps their nodes flat, and nothing of the graphs that they came from."""

    def __init__(
        self, transcript: Transcript, frame_rate: float, is_faint: Callable[[int, int], bool]
    ) -> None:
        self._transcript, self._frame_rate, self._is_faint = transcript, frame_rate, is_faint
        self._nodes = bytearray()
        self._numbers: dict[str, int] = {}  # of the names, in place of their addresses
        self._spans: dict[int, tuple[float, float]] = {}  # by the token's place
        self._extras: list[Flag] = []
        self._confidences: list[float] = []
        self._scores = np.zeros(3)
        self._levels: tuple[str, ...] = ()
        self._language_scale, self._is_silent = 1.0, True

    def add(self, piece: Piece, result: Result) -> None:
        self._is_silent &= result.status == "no_input"
        tree = result.make_tree
        if not isinstance(tree, FlatTree):
            return
        nodes = tree.nodes.copy()
        nodes["start_frame"] += piece.start
        nodes["end_frame"] += piece.start
        tops = np.flatnonzero(nodes["parent"] < 0)
        names = [self._note(piece, tree.names[row[1]], *row[3:7]) for row in nodes[tops].tolist()]
        below = nodes["parent"] >= 0
        nodes["level"] = self._renumber(nodes["level"], tree.names)
        nodes["symbol"][below] = self._renumber(nodes["symbol"][below], tree.names)
        nodes["symbol"][tops] = list(map(self._number, names))
        nodes["parent"][below] += len(self._nodes) // FLAT_NODE.itemsize
        self._nodes += nodes.data.cast("B")
        self._scores += result.score or 0, result.acoustic_score or 0, result.language_score or 0
        self._levels, self._language_scale = result.levels, result.language_scale

    def _note(self, piece: Piece, symbol: str, first: int, last: int, filler: bool, confidence: float) -> str:
        """Returns the name to show for a node of the words' level."""
        start, end = first / self._frame_rate, last / self._frame_rate
        if not filler:
            place = self._transcript.places[piece.words[int(symbol)]]
            self._spans[place] = start, end
            self._confidences.append(confidence)
            return str(self._transcript.tokens[place][0])
        if symbol == GARBAGE and not self._is_faint(first, last):
            index = next(reversed(self._spans), -1) + 1
            if self._extras and self._extras[-1].index == index:
                start = self._extras.pop().start
            self._extras.append(Flag("extra", "", index, start, end))
        return symbol

    def _number(self, name: str) -> int:
        return self._numbers.setdefault(name, len(self._numbers) + 1)

    def _renumber(self, addresses: Array, names: Names) -> Array:
        distinct, which = np.unique(addresses, return_inverse=True)
        return np.array([self._number(names[address]) for address in distinct.tolist()], np.uintp)[which]

    def finish(self) -> Alignment:
        transcript = self._transcript
        unheard = dict.fromkeys(set(transcript.places).difference(self._spans), "missing")
        unheard |= dict.fromkeys(transcript.unknown, "unknown")
        flags, marked_text = self._flags(unheard)
        if not self._spans:
            status: Any = "no_input" if self._is_silent else "no_match"
            return Alignment(status, flags=flags, marked_text=marked_text)
        names = Names()
        names.update((number, name) for name, number in self._numbers.items())
        score, acoustic_score, language_score = self._scores.tolist()
        return Alignment(
            "match",
            transcript.written(
                place for place in range(len(transcript.tokens)) if place not in unheard
            ).lstrip(),
            score=score,
            acoustic_score=acoustic_score,
            language_score=language_score,
            confidence=fmean(self._confidences + [0.0] * len(unheard)),
            make_tree=FlatTree(np.frombuffer(self._nodes, FLAT_NODE), self._frame_rate, names, b"", 0),
            levels=self._levels,
            language_scale=self._language_scale,
            flags=flags,
            marked_text=marked_text,
        )

    def _flags(self, unheard: dict[int, Any]) -> tuple[list[Flag], str]:
        tokens, flags, due = self._transcript.tokens, list(self._extras), 0.0
        shown = [(flag.index, " [+…+] ") for flag in flags]
        for kind, run in groupby(range(len(tokens)), unheard.get):
            places = list(run)
            text = self._transcript.written(places)
            if kind:
                flags.append(Flag(kind, text.lstrip(), places[0], due, due))
                mark = "-" if kind == "missing" else "?"
                shown.append((places[0], f" [{mark}{text.lstrip()}{mark}]"))
            else:
                shown += [(place, self._transcript.written([place])) for place in places]
                due = max(self._spans.get(place, (0, due))[1] for place in places)
        shown.sort(key=lambda pair: pair[0])
        return sorted(flags, key=lambda flag: flag.index), " ".join(
            "".join(text for _, text in shown).split()
        )
