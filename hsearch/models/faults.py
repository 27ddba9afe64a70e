"""What goes wrong when tables are made from a file that holds something else than it should."""

import contextlib
from collections.abc import Callable, Iterator

import numpy as np

from hsearch.errors import ModelError


@contextlib.contextmanager
def refusing_damage(refusal: Callable[[str], Exception]) -> Iterator[None]:
    """Raises `refusal(cause)` for a missing field, one of another type or shape, or a wild number."""
    try:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            yield
    except KeyError as error:
        raise refusal(f"it lacks {error}") from None
    except ArithmeticError as error:
        raise refusal(f"it holds a number that is out of range ({error})") from None
    except (
        ModelError,
        TypeError,
        ValueError,
        AttributeError,
        IndexError,
        SyntaxError,
        RecursionError,
    ) as error:
        raise refusal(str(error)) from None
