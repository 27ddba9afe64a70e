"""What a decoding gives: the text, the slots and the timed tree of every level."""

from __future__ import annotations  # or inspect.signature would look up names that load late

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from hsearch.errors import HsearchError
from hsearch.result.nodes import FlatTree, Node

if TYPE_CHECKING:
    from hsearch.lattice.lattice import Lattice
    from hsearch.lattice.rescoring import NGramSource

__all__ = ["Node", "Result", "Status"]

Status = Literal["match", "no_match", "no_input", "error"]
_FIELDS = ("status", "text", "confidence", "score", "acoustic_score", "language_score", "intent", "slots")
_OPTIONAL_FIELDS = ("slot_confidences", "tags", "start", "end", "ended_by")
_ALTERNATIVE_FIELDS = ("text", "score", "acoustic_score", "language_score", "confidence", "intent", "slots")
_PART_NODES = 5000


@dataclass(eq=False)
class Result:
    """`text`, `intent`, `slots` and `tree` are empty, and `score` is None, unless the status is `match`."""

    status: Status
    text: str = ""
    intent: str | None = None
    slots: dict[str, Any] = field(default_factory=dict)
    score: float | None = None
    acoustic_score: float | None = None
    language_score: float | None = None
    confidence: float | None = None
    """From 0 to 1. A `no_match` has that of the match that was rejected, or 0 if there was none."""
    error: str | None = None
    slot_confidences: dict[str, float] = field(default_factory=dict)
    """For each name in `slots`, the lowest confidence among its words."""
    tags: list[str] = field(default_factory=list)
    """Those of a JSGF or SRGS grammar along the path, as they are written."""
    start: float | None = None
    end: float | None = None
    ended_by: str | None = None
    """For an utterance of a stream: its span in seconds, and which timeout ended it."""
    make_tree: Callable[[], list[Node]] = field(default=list, repr=False)
    alternatives: list[Result] = field(default_factory=list, repr=False)
    """If `nbest` was asked for: distinct texts, best first. The first is this result's own."""
    lattice: Lattice | None = field(default=None, repr=False)
    levels: tuple[str, ...] = field(default=(), repr=False)
    language_scale: float = field(default=1.0, repr=False)
    """What `language_score` is multiplied by in `score`."""

    @classmethod
    def failure(cls, message: str) -> Result:
        return cls("error", error=message)

    @cached_property
    def tree(self) -> list[Node]:
        """The top level's symbols and the fillers between them. It is built on first use."""
        return self.make_tree()

    def segments(self, level: str, fillers: bool = True) -> list[Node]:
        """The nodes of one level, in the order of time. `fillers=False` drops fillers and all below them."""
        if self.levels and level not in self.levels:
            raise HsearchError(f"there is no level '{level}'; the levels are: {', '.join(self.levels)}")
        if isinstance(self.make_tree, FlatTree):
            return self.make_tree.of_level(level, fillers, self.levels.index(level))
        if isinstance(self.make_tree, Forest):
            return [node for result in self.make_tree.results for node in result.segments(level, fillers)]
        return list(_find(self.tree, level, fillers))

    def rescored(self, model: NGramSource | Callable[[str], float], weight: float = 1.0) -> Result:
        """The best alternative under an n-gram, or under a function from a text to its natural-log score.

        Each language score becomes `weight` times the model's plus `1 - weight` times the old one. Texts that
        the model rules out are dropped. The lattice stays as it is.
        """
        from hsearch.lattice.rescoring import as_ngram, blend

        score_text = model if callable(model) else as_ngram(model).score
        ranked = []
        for old in self.alternatives or [self]:
            if old.score is None or old.language_score is None:
                return self
            language = blend(old.language_score, float(score_text(old.text)), weight)
            if not language < math.inf:
                raise ValueError(f"the score of '{old.text}' is {language}")
            if language > -math.inf:
                score = old.score + old.language_scale * (language - old.language_score)
                ranked.append(replace(old, score=score, language_score=language))
        ranked.sort(key=lambda result: -(result.score or 0))
        return replace(ranked[0], alternatives=ranked, lattice=self.lattice) if ranked else Result("no_match")

    def to_dict(self) -> dict[str, Any]:
        return self.summary() | {"tree": [top for part in self.tree_in_parts() for top in part]}

    def tree_in_parts(self) -> Iterator[list[dict[str, Any]]]:
        """The `tree` of `to_dict`, a few top nodes at a time: that of an hour takes hundreds of megabytes."""
        tree = None if "tree" in vars(self) else self.make_tree  # one that was built may have been changed
        if isinstance(tree, FlatTree):
            yield from map(
                FlatTree.dicts, tree.parts(_PART_NODES) if len(tree.nodes) > _PART_NODES else [tree]
            )
        elif isinstance(tree, Forest):
            yield from (part for result in tree.results for part in result.tree_in_parts())
        elif self.tree:
            yield [node.to_dict() for node in self.tree]

    def summary(self) -> dict[str, Any]:
        """All of `to_dict` but the tree."""
        fields = {name: getattr(self, name) for name in _FIELDS}
        optional = {name: getattr(self, name) for name in _OPTIONAL_FIELDS}
        fields |= {name: value for name, value in optional.items() if value not in (None, [], {})}
        if self.alternatives:
            fields["alternatives"] = [
                {name: getattr(other, name) for name in _ALTERNATIVE_FIELDS}
                | ({"tags": other.tags} if other.tags else {})
                for other in self.alternatives
            ]
        return fields if self.error is None else fields | {"error": self.error}


@dataclass
class Forest:
    """Makes one tree of those of some results."""

    results: list[Result]

    def __call__(self) -> list[Node]:
        return [node for result in self.results for node in result.tree]


def _find(nodes: list[Node], level: str, fillers: bool) -> Iterator[Node]:
    for node in nodes:
        if fillers or not node.filler:
            yield from [node] if node.level == level else _find(node.children, level, fillers)
