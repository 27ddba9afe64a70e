import itertools

import numpy as np

import hsearch
from hsearch.batch import INPUTS_AHEAD_PER_THREAD, decode_batch


def test_threads_keep_the_order_and_read_only_a_little_ahead():
    model = hsearch.Model(scorer=None, labels=["a"])
    decoder = hsearch.Decoder(hsearch.Grammar.parse("start = a+;  level state;"), model)
    lengths = [5000, *range(1, 100)]
    taken = itertools.count()
    inputs = ((str(next(taken)), np.zeros((length, 1))) for length in lengths)
    first = list(itertools.islice(decode_batch(decoder, inputs, jobs=2), 3))
    assert [(name, len(result.text.split())) for name, result in first] == [("0", 5000), ("1", 1), ("2", 2)]
    assert next(taken) <= len(first) + 2 * INPUTS_AHEAD_PER_THREAD
