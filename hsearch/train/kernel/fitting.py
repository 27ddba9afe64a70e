"""Fitting a classifier so that Ctrl-C need not wait for LIBSVM or LAPACK."""

import ctypes
import threading
from concurrent.futures import Future
from typing import Any

from hsearch.errors import HsearchError
from hsearch.native import Stopped


def fit_interruptibly(estimator: Any, *arguments: object) -> Any:
    """Those libraries see no signals, so they get a thread, which ends at its next line of Python."""
    fitted: Future[Any] = Future()

    def fit() -> None:
        try:
            fitted.set_result(estimator.fit(*arguments))
        except BaseException as error:
            fitted.set_exception(error)

    thread = threading.Thread(target=fit, daemon=True)
    thread.start()
    try:
        return fitted.result()
    except ValueError as error:  # scikit-learn's way to refuse parameters and data
        raise HsearchError(f"the classifier cannot be fitted: {error}") from error
    finally:
        if not fitted.done():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Stopped)
            )
