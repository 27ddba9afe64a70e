"""A feature transform: an acyclic graph of parts, from the cepstra around a frame to its features."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from hsearch.blob import Array, pack
from hsearch.errors import ModelError
from hsearch.frontend.parts import PARTS, Part, Projection, Splice, Trainable
from hsearch.native import create, ffi, lib
from hsearch.simd import chosen_simd

INPUT, SPAN, PROJECTED = "input", "span", "projected"  # the last two are the parts of a linear transform
LONGEST_REACH, MOST_PARTS, WIDEST_PART = 64, 64, 1 << 16

_PART = np.dtype([("kind", "i4"), ("width", "i4"), ("reach", "i4"), ("sources", "i4", 2)])


class Node(NamedTuple):
    part: Part
    sources: tuple[str, ...]
    width: int
    reach: int  # from the input. Its values begin that many frames later, and end that many earlier.


@dataclass(frozen=True, eq=False)
class Transform:
    """Begin with the width of the input, and `add` parts. The last one gives the features."""

    input_width: int
    nodes: Mapping[str, Node] = field(default_factory=dict)

    @classmethod
    def of(cls, projection: Array) -> Self:
        """From an array [feature][frame offset][cepstrum], with the frame itself in the middle."""
        if projection.ndim != 3 or projection.shape[1] % 2 == 0:
            raise ModelError("a projection must be features × an odd span × cepstra")
        spliced = cls(projection.shape[2]).add(SPAN, Splice(projection.shape[1] // 2))
        return spliced.add(PROJECTED, Projection(projection.reshape(len(projection), -1)))

    def add(self, name: str, part: Part, *sources: str) -> Self:
        """A new transform. The sources are earlier parts or `INPUT`; by default, the latest."""
        sources = sources or (self.output,)
        if name in self.names or not set(sources) <= set(self.names):
            raise ModelError(f"the part '{name}' needs a new name, and sources among {', '.join(self.names)}")
        widths = [self._width(source) for source in sources]
        width, reach = part.width(widths), part.reach + max(map(self._reach, sources))
        if not width or np.iscomplexobj(table := part.table()) or not np.isfinite(table).all():
            raise ModelError(f"the part '{name}' has bad weights, or does not fit sources of widths {widths}")
        if reach > LONGEST_REACH or len(self.nodes) == MOST_PARTS or width > WIDEST_PART:
            raise ModelError(
                f"a transform has at most {MOST_PARTS} parts, each at most {WIDEST_PART} wide, "
                f"and reaches at most {LONGEST_REACH} frames to each side"
            )
        return replace(self, nodes={**self.nodes, name: Node(part, sources, width, reach)})

    def then(self, part: Part) -> Self:
        """With one more part at the end, which needs no name."""
        return self.add(f"{type(part).__name__} {len(self.nodes)}", part)

    @property
    def names(self) -> list[str]:
        return [INPUT, *self.nodes]

    @property
    def output(self) -> str:
        return self.names[-1]

    @property
    def width(self) -> int:
        return self._width(self.output)

    @property
    def reach(self) -> int:
        return max(map(self._reach, self.names))

    def weights(self, name: str) -> Array:
        return self._trainable(name).weights

    def with_weights(self, weights: Mapping[str, Array]) -> Self:
        parts = {name: replace(self._trainable(name), weights=own) for name, own in weights.items()}
        return self._rebuilt({name: node.part for name, node in self.nodes.items()} | parts)

    def pruned(self) -> Self:
        """Without the parts that the output does not depend on."""
        needed = {self.output}
        for name, node in reversed(list(self.nodes.items())):
            needed.update(node.sources if name in needed else ())
        return self._rebuilt({name: node.part for name, node in self.nodes.items() if name in needed})

    def apply(self, inputs: Array) -> Array:
        """The features of all but the `reach` rows at each end."""
        return self.values(inputs, ())[self.output]

    def values(self, inputs: Array, kept: Collection[str] | None = None) -> dict[str, Array]:
        """Of the input, the output and the `kept` parts, by default all. Each lacks its reach at the ends."""
        inputs = np.ascontiguousarray(inputs, np.float32)
        if inputs.shape[1:] != (self.input_width,) or len(inputs) <= 2 * self.reach:
            raise ModelError(
                f"the transform takes more than {2 * self.reach} rows of {self.input_width} values"
            )
        tables = ffi.from_buffer(pack(self.tables()))
        handle = create("hs_transform", tables, len(tables), chosen_simd())
        values = {INPUT: inputs} | {
            name: np.empty((len(inputs) - 2 * node.reach, node.width), np.float32)
            for name, node in self.nodes.items()
            if kept is None or name in kept or name == self.output
        }
        pointers = [
            ffi.from_buffer("float[]", values[name]) if name in values else ffi.NULL for name in self.names
        ]
        lib.hs_transform_apply(handle, pointers[0], len(inputs) - 2 * self.reach, pointers[-1], pointers[1:])
        return values

    def backpropagate(
        self, values: Mapping[str, Array], slopes: Array, wanted: Collection[str]
    ) -> dict[str, Array]:
        """From the derivative of an objective by the output, to that by the weights of each `wanted` part.

        `values` are those of all parts. If `INPUT` is wanted, it gets the derivative by the input.
        """
        affected = set(wanted)
        for name, node in self.nodes.items():
            if not affected.isdisjoint(node.sources):
                affected.add(name)
        by_values, found = {self.output: slopes.astype(np.float32)} if self.output in affected else {}, {}
        for name, (part, sources, _, reach) in reversed(list(self.nodes.items())):
            if name not in by_values:
                continue
            own = by_values.pop(name)
            margins = [reach - part.reach - self._reach(source) for source in sources]
            inputs = [
                _trimmed(values[source], margin) for source, margin in zip(sources, margins, strict=True)
            ]
            if name in wanted:
                found[name] = self._trainable(name).weight_slopes(inputs, own)
            for number, (source, margin) in enumerate(zip(sources, margins, strict=True)):
                if source in affected:
                    total = by_values.setdefault(source, np.zeros_like(values[source]))
                    _trimmed(total, margin)[:] += part.source_slopes(number, inputs, values[name], own)
        return found | by_values

    def tables(self) -> dict[str, Array]:
        """The arrays that csrc/frontend/transform.c reads."""
        if not self.nodes or self._reach(self.output) != self.reach:
            raise ModelError("a transform must end in a part that reaches as far as any other")
        rows = [
            (part.kind, width, part.reach, [self.names.index(sources[end]) for end in (0, -1)])
            for part, sources, width, _ in self.nodes.values()
        ]
        return {
            "input_width": np.array([self.input_width], np.int32),
            "parts": np.array(rows, _PART),
            "part_weights": np.concatenate([node.part.packed() for node in self.nodes.values()]),
        }

    def arrays(self) -> dict[str, Array]:
        """To be stored. `layout` is JSON, and names the others."""
        layout = [(name, type(node.part).__name__, node.sources) for name, node in self.nodes.items()]
        return {"layout": np.frombuffer(json.dumps([self.input_width, layout]).encode(), np.uint8)} | {
            f"{number}.{name}": np.asarray(value)
            for number, node in enumerate(self.nodes.values())
            for name, value in vars(node.part).items()
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        input_width, layout = json.loads(arrays["layout"].tobytes())
        transform = cls(input_width)
        for number, (name, kind, sources) in enumerate(layout):
            own = {key.partition(".")[2]: arrays[key] for key in arrays if key.startswith(f"{number}.")}
            settings: dict[str, Any] = {
                key: value if value.ndim else value.item() for key, value in own.items()
            }
            transform = transform.add(name, PARTS[kind](**settings), *sources)
        return transform

    def _rebuilt(self, parts: Mapping[str, Part]) -> Self:
        rebuilt = type(self)(self.input_width)
        for name, part in parts.items():
            rebuilt = rebuilt.add(name, part, *self.nodes[name].sources)
        return rebuilt

    def _width(self, name: str) -> int:
        return self.input_width if name == INPUT else self.nodes[name].width

    def _reach(self, name: str) -> int:
        return 0 if name == INPUT else self.nodes[name].reach

    def _trainable(self, name: str) -> Trainable:
        if name not in self.nodes or not isinstance(part := self.nodes[name].part, Trainable):
            raise ModelError(f"the transform has no part '{name}' with weights to train")
        return part


def _trimmed(rows: Array, margin: int) -> Array:
    return rows[margin : len(rows) - margin]
