"""An input of any length, of which any stretch can be had as frames."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile

import numpy as np

from hsearch.blob import Array
from hsearch.files import writing
from hsearch.frontend.mfcc import FrontEnd

_MOST_BYTES_IN_MEMORY = 4 << 20
_SAMPLE_BYTES = 4
_FAINT_SHARE = 0.02  # of the highest sample


@dataclass(frozen=True)
class Recording:
    frame_count: int
    frames: Callable[[int, int], Array]
    """From one frame up to another."""
    is_faint: Callable[[int, int], bool] = lambda start, end: False
    """Beside the rest of the recording. Frames cannot tell, since their own mean is taken from them."""

    @classmethod
    def of_matrix(cls, matrix: Array) -> Recording:
        return cls(len(matrix), lambda start, end: matrix[start:end])


@contextmanager
def spooled(blocks: Iterable[Array], front_end: FrontEnd) -> Iterator[Recording]:
    """It keeps samples, not features, so that each stretch gets the cepstral mean of its own speaker."""
    hop, window = front_end.settings.hop, front_end.settings.window_size
    with SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY) as file:
        highest = 0.0
        for block in blocks:
            with writing("a temporary file (TMPDIR names its folder)"):
                file.write(np.ascontiguousarray(block, np.float32).data)
                file.flush()
            highest = np.abs(block).max(initial=highest)
        frame_count = -(-file.tell() // (_SAMPLE_BYTES * hop))

        def samples(start: int, end: int) -> Array:
            file.seek(start * hop * _SAMPLE_BYTES)
            return np.frombuffer(file.read(((end - start) * hop + window) * _SAMPLE_BYTES), np.float32)

        yield Recording(
            frame_count,
            lambda start, end: front_end.listen([samples(start, end)])[: end - start],
            lambda start, end: np.abs(samples(start, end)).max(initial=0) < _FAINT_SHARE * highest,
        )
