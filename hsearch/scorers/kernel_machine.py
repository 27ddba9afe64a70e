"""What an SVM and an RVM have in common: a weighted sum of kernels for each class."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Self, cast, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hsearch.blob import Array
from hsearch.errors import ModelError

Kind = Literal["rbf", "poly", "linear"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_GREATEST_DEGREE = 32


@dataclass(frozen=True)
class Kernel:
    """exp(−gamma |a − b|²), (gamma a·b + coef0)^degree, or plain a·b, as in scikit-learn."""

    kind: Kind = "rbf"
    gamma: float = 1
    degree: int = 3
    coef0: float = 0

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ModelError(f"the kernel must be one of {', '.join(KINDS)}, not {self.kind!r}")
        if not (0 < self.gamma < math.inf and math.isfinite(self.coef0)):
            raise ModelError(f"gamma must be above 0 and coef0 finite, not {self.gamma} and {self.coef0}")
        if self.degree not in range(_GREATEST_DEGREE + 1):
            raise ModelError(f"the degree must be a whole number up to {_GREATEST_DEGREE}, not {self.degree}")

    def matrix(self, a: ArrayLike, b: ArrayLike) -> NDArray[np.float32]:
        """The kernel of each row of `a` with each row of `b`."""
        rows, columns = np.asarray(a, np.float32), np.asarray(b, np.float32)
        values: NDArray[np.float32] = rows @ columns.T
        if self.kind == "rbf":
            values -= np.einsum("ij,ij->i", rows, rows)[:, None] / 2
            values -= np.einsum("ij,ij->i", columns, columns) / 2
            values *= np.float32(2 * self.gamma)
            values.clip(-80, 0, out=values)  # subnormal numbers would slow all that follows
            np.exp(values, out=values)
        elif self.kind == "poly":
            values *= np.float32(self.gamma)
            values += np.float32(self.coef0)
            values **= int(self.degree)
        return values


@dataclass(eq=False)
class KernelMachine:
    """The decision values of x are kernel((x − shift) × scale, vectors) @ weights + biases."""

    kernel: Kernel
    vectors: Array  # [vector][dimension], already shifted and scaled
    weights: Array  # [vector][class], mostly zero
    biases: Array  # [class]
    shift: Array | None = None  # [dimension]
    scale: Array | None = None  # [dimension]

    def __post_init__(self) -> None:
        self.vectors = checked_array("vectors", self.vectors, None, None)
        self.biases = checked_array("biases", self.biases, None)
        self.weights = checked_array("weights", self.weights, len(self.vectors), self.class_count)
        if self.shift is not None:
            self.shift = checked_array("shift", self.shift, self.dimension_count)
        if self.scale is not None:
            self.scale = checked_array("scale", self.scale, self.dimension_count)
        if not (self.dimension_count and self.class_count):
            raise ModelError("a kernel machine needs at least one dimension and one class")

    @property
    def dimension_count(self) -> int:
        return int(self.vectors.shape[1])

    @property
    def class_count(self) -> int:
        return len(self.biases)

    def standardized(self, inputs: ArrayLike) -> NDArray[np.float32]:
        shift, scale = 0 if self.shift is None else self.shift, 1 if self.scale is None else self.scale
        return np.asarray((np.asarray(inputs, np.float32) - shift) * scale, np.float32)

    def decision(self, inputs: ArrayLike) -> NDArray[np.float32]:
        """In NumPy, holding inputs × vectors at once. `KernelScorer(machine, "none")` is the fast way."""
        kernels = self.kernel.matrix(self.standardized(inputs), self.vectors)
        return np.asarray(kernels @ self.weights + self.biases, np.float32)

    def arrays(self) -> dict[str, Array]:
        """For `numpy.savez`."""
        kernel = self.kernel
        optional = {"shift": self.shift, "scale": self.scale}
        return {
            "kernel": np.array(kernel.kind),
            "kernel_parameters": np.array([kernel.gamma, kernel.degree, kernel.coef0], np.float64),
            "vectors": self.vectors,
            "weights": self.weights,
            "biases": self.biases,
            **{name: values for name, values in optional.items() if values is not None},
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        """The inverse of `arrays`. Other names are ignored."""
        for name in "kernel", "kernel_parameters", "vectors", "weights", "biases":
            if name not in arrays:
                raise ModelError(f"the kernel machine lacks the array '{name}'")
        parameters = arrays["kernel_parameters"]
        checked_array("kernel_parameters", parameters, 3)
        gamma, degree, coef0 = parameters.tolist()
        kernel = Kernel(
            cast(Kind, str(arrays["kernel"])), gamma, degree if degree % 1 else int(degree), coef0
        )
        vectors, weights, biases = arrays["vectors"], arrays["weights"], arrays["biases"]
        return cls(kernel, vectors, weights, biases, arrays.get("shift"), arrays.get("scale"))


def checked_array(name: str, values: ArrayLike, *shape: int | None) -> NDArray[np.float32]:
    """As finite floats. `shape` has None for any size."""
    array = np.asarray(values)
    sizes_fit = all(wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=False))
    if array.ndim != len(shape) or not sizes_fit:
        expected = " × ".join("any" if size is None else str(size) for size in shape)
        raise ModelError(f"the kernel machine's {name} must have the shape {expected}, not {array.shape}")
    if array.dtype.kind not in "fiu" or not (abs(array) <= np.finfo(np.float32).max).all():
        raise ModelError(f"the kernel machine's {name} must hold finite numbers")
    return np.ascontiguousarray(array, np.float32)
