"""What a decoding gives: the text, the slots and the timed tree of every level."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

Status = Literal["match", "no_match", "no_input", "error"]


@dataclass(slots=True)
class Node:
    """One symbol of one level. Times are seconds, and the end is exclusive; a typed sentence has none."""

    level: str
    symbol: str
    score: float
    filler: bool = False
    start: float | None = None
    end: float | None = None
    start_frame: int | None = None
    end_frame: int | None = None
    children: list["Node"] = field(default_factory=list, repr=False)

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"level": self.level, "symbol": self.symbol}
        if self.start is not None:
            fields |= {
                "start": self.start,
                "end": self.end,
                "start_frame": self.start_frame,
                "end_frame": self.end_frame,
            }
        fields["score"] = round(self.score, 4)
        if self.filler:
            fields["filler"] = True
        fields["children"] = [child.to_dict() for child in self.children]
        return fields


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
    error: str | None = None
    make_tree: Callable[[], list[Node]] = field(default=list, repr=False)

    @classmethod
    def failure(cls, message: str) -> "Result":
        return cls("error", error=message)

    @cached_property
    def tree(self) -> list[Node]:
        """The top level's symbols and the fillers between them. It is built on first use."""
        return self.make_tree()

    def segments(self, level: str, fillers: bool = True) -> list[Node]:
        """The nodes of one level, in the order of time. `fillers=False` drops fillers and all below them."""
        return list(_find(self.tree, level, fillers))

    def to_dict(self) -> dict[str, Any]:
        fields = {
            name: getattr(self, name)
            for name in (
                "status",
                "text",
                "confidence",
                "score",
                "acoustic_score",
                "language_score",
                "intent",
                "slots",
            )
        }
        fields["tree"] = [node.to_dict() for node in self.tree]
        return fields if self.error is None else fields | {"error": self.error}


def _find(nodes: list[Node], level: str, fillers: bool) -> Iterator[Node]:
    for node in nodes:
        if fillers or not node.filler:
            yield from [node] if node.level == level else _find(node.children, level, fillers)
