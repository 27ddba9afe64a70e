import ctypes
import gc

import numpy as np
import pytest

from hsearch.errors import HsearchError, ModelError
from hsearch.native import ffi
from hsearch.scorers.callbacks import CScorer, PythonScorer

FEATURES = np.arange(12, dtype=np.float32).reshape(4, 3)
FLOATS = ctypes.POINTER(ctypes.c_float)
CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int, FLOATS, FLOATS, ctypes.c_int32, FLOATS)


@pytest.mark.parametrize("convert", [np.asfortranarray, np.float16, np.int64, np.ndarray.tolist])
def test_a_function_may_return_any_kind_of_matrix(convert):
    scorer = PythonScorer(lambda block: convert(-block[:, 1:]), 2)
    np.testing.assert_array_equal(scorer(FEATURES), -FEATURES[:, 1:])


def test_a_function_may_change_its_block():
    features = FEATURES.copy()
    np.testing.assert_array_equal(
        PythonScorer(lambda block: np.negative(block, out=block), 3)(features), -FEATURES
    )
    np.testing.assert_array_equal(features, FEATURES)


@pytest.mark.parametrize("returned", [None, 0.5, np.zeros(2), np.zeros((2, 4)), np.full((4, 2), "a")])
def test_a_wrong_result_is_described(returned):
    with pytest.raises(ModelError, match=r"numbers of shape \(4, 2\)"):
        PythonScorer(lambda block: returned, 2)(FEATURES)


@pytest.mark.parametrize("failure", [KeyError("mine"), KeyboardInterrupt(), SystemExit(3)])
def test_an_exception_reaches_the_caller_unchanged(failure, capfd):
    def broken(block):
        raise failure

    with pytest.raises(type(failure)) as caught:
        PythonScorer(broken, 2)(FEATURES)
    assert caught.value is failure
    assert caught.traceback[-1].name == "broken"
    assert capfd.readouterr().err == ""


def first_feature_times_payload(payload, features, frame_count, scores):
    for frame in range(frame_count):
        scores[frame] = features[3 * frame] * payload[0]
    return 0


def test_a_c_function_by_ctypes_pointers_that_only_the_scorer_holds():
    scorer = CScorer(CALLBACK(first_feature_times_payload), ctypes.pointer(ctypes.c_float(-2)), 3, 1)
    gc.collect()
    np.testing.assert_array_equal(scorer(FEATURES), -2 * FEATURES[:, :1])


def test_a_c_function_by_cffi_pointers_or_plain_addresses():
    function = ffi.callback("int(float *, float *, int32_t, float *)", first_feature_times_payload)
    pointers = function, ffi.new("float *", -2)
    for addresses in (pointers, [int(ffi.cast("uintptr_t", pointer)) for pointer in pointers]):
        np.testing.assert_array_equal(CScorer(*addresses, 3, 1)(FEATURES), -2 * FEATURES[:, :1])


def test_a_c_function_may_report_failure():
    with pytest.raises(HsearchError, match="reported a failure"):
        CScorer(CALLBACK(lambda *arguments: 7), None, 3, 1)(FEATURES)


@pytest.mark.parametrize("function", [0, None, "score", len])
def test_what_is_no_function_pointer_is_refused(function):
    with pytest.raises(ModelError, match="pointer"):
        CScorer(function, None, 3, 1)
