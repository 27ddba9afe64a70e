import gc
import itertools
import multiprocessing
import threading
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import soundfile

import hsearch
from hsearch.batch import decode_batch
from hsearch.parallel.spreading import ROWS_AHEAD_PER_WORKER

CHECKOUT = Path(__file__).parents[2]
CLIPS = sorted((CHECKOUT / "examples/audio").glob("*.flac"))


def test_threads_keep_the_order_and_read_only_a_little_ahead():
    model = hsearch.Model(scorer=None, labels=["a"])
    decoder = hsearch.Decoder(hsearch.Grammar.parse("start = a+;  level state;"), model)
    lengths = [5000, *range(1, 100)]
    taken = itertools.count()
    inputs = ((str(next(taken)), np.zeros((length, 1))) for length in lengths)
    first = list(itertools.islice(decode_batch(decoder, inputs, jobs=2), 3))
    assert [(name, len(result.text.split())) for name, result in first] == [("0", 5000), ("1", 1), ("2", 2)]
    assert next(taken) <= len(first) + 2 * ROWS_AHEAD_PER_WORKER


def loop(scorer=None):
    return hsearch.Decoder(hsearch.Grammar.parse("start = a+;  level state;"), hsearch.Model(scorer, ["a"]))


def shown(results):
    return [result.to_dict() for result in results]


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        yield pool


def test_32_threads_on_one_grammar_give_the_serial_results():
    decoder = hsearch.Decoder(CHECKOUT / "grammars/home.hsg", nbest=3)
    serial = shown(map(decoder.decode, CLIPS))
    rounds = 64 // len(CLIPS) + 1
    with ThreadPoolExecutor(32) as threads:
        assert shown(decoder.decode_many(CLIPS * rounds, executor=threads)) == serial * rounds


@pytest.mark.parametrize("jobs", [1, 2])
def test_memory_does_not_grow_with_the_batch_even_with_no_cycle_collector(jobs):
    def held_after(count):
        for _, result in itertools.islice(results, count):
            result.to_dict()
        return tracemalloc.get_traced_memory()[0]

    contents = (np.full((50, 1), np.nan if index % 5 == 0 else 0) for index in itertools.count())
    results = decode_batch(loop(), (("", content) for content in contents), jobs)
    gc.disable()
    tracemalloc.start()
    try:
        early = held_after(50)
        assert held_after(600) - early < 200_000  # a few results are in flight
    finally:
        tracemalloc.stop()
        gc.enable()
        results.close()


@pytest.mark.parametrize("jobs", [1, 2])
def test_lack_of_memory_is_the_error_of_one_input(jobs):
    decoder = loop(lambda features: np.zeros((1 << 60 if features.any() else len(features), 1), np.int8))
    with ThreadPoolExecutor(jobs) as threads:
        inputs = [np.zeros((2, 1)), np.ones((2, 1)), np.zeros((3, 1))]
        results = list(decoder.decode_many(inputs, executor=threads if jobs > 1 else None))
    assert [result.text for result in results] == ["a a", "", "a a a"]
    assert "out of memory" in results[1].error


def test_closing_the_results_stops_the_threads():
    before = threading.active_count()
    results = decode_batch(loop(), itertools.repeat(("", np.zeros((9, 1)))), jobs=3)
    next(results)
    results.close()
    assert threading.active_count() == before


def test_one_input_is_not_mistaken_for_many():
    with pytest.raises(TypeError, match="for one input"):
        loop().decode_many("clip.wav")


def test_processes_get_the_lists_hotwords_and_intents_of_the_call(processes):
    grammar = "list names; start = call | stop; level phrase { call = $names; stop = c; } "
    grammar += "level word { a = x; b = y; c = z; } level state;"
    decoder = hsearch.Decoder(hsearch.Grammar.parse(grammar), hsearch.Model(None, ["x", "y", "z"]))
    decoder.set_list("names", ["a", "b"])
    decoder.set_intents(["call"])
    inputs = [np.array([[-1, -1.5, 0]])] * 20
    results = decoder.decode_many(inputs, executor=processes, hotwords={"b": 5}, nbest=3)
    decoder.set_list("names", ["a"])
    assert [[other.text for other in result.alternatives] for result in results] == [["b", "a"]] * 20


@pytest.mark.slow
@pytest.mark.parametrize("compiled", [False, True])
def test_processes_decode_files_as_the_caller_would(processes, tmp_path, monkeypatch, compiled):
    grammar = CHECKOUT / "grammars/home.hsg"
    if compiled:
        hsearch.compile_grammar(grammar, grammar := tmp_path / "home.hsc")
    processes.submit(int).result()
    monkeypatch.chdir(tmp_path)
    soundfile.read(CLIPS[0], dtype="int16")[0].tofile("clip.raw")
    Path("empty.wav").touch()
    Path("text.wav").write_text("no audio")
    inputs = [*CLIPS, "clip.raw", "absent.wav", "empty.wav", "text.wav"]
    decoder = hsearch.Decoder(grammar, lattice=True)
    results = shown(decoder.decode_many(inputs, executor=processes))
    assert results == shown(decoder.decode_many(inputs))
    assert [result["status"] for result in results[-3:]] == ["error"] * 3


def test_a_scorer_that_cannot_travel_is_named(processes):
    with pytest.raises(hsearch.HsearchError, match=r"cannot be sent.*lambda"):
        list(loop(lambda features: features).decode_many([np.zeros((2, 1))], executor=processes))
