"""Live audio on the en-us model."""

import numpy as np
import pytest
import soxr

import hsearch

RATE = 16000
LIGHT, TIMER = "turn on the kitchen light", "set a timer for twenty five minutes"
BEFORE_KITCHEN = int(0.84 * RATE)


def chunks(samples, size=320):
    return (samples[first : first + size] for first in range(0, len(samples), size))


def streamed(decoder, samples, size=320, **options):
    return list(decoder.stream(**options).results(chunks(samples, size)))


def outline(results):
    return [(result.text, result.ended_by) for result in results]


def starts(result):
    return np.array([word.start for word in result.segments("word", fillers=False)])


def on(grammar, **options):
    return hsearch.Decoder(hsearch.Grammar.parse(grammar), **options)


def test_each_utterance_comes_soon_after_its_end(home, scene):
    samples, arrivals = scene(2, "kitchen_light", 3, "timer", 2), []
    with home.stream(rate=RATE) as stream:
        for index, chunk in enumerate(chunks(samples)):
            arrivals += [(result, (index + 1) * 0.02) for result in stream.feed(chunk)]
        assert stream.finish() == []
    assert outline(result for result, _ in arrivals) == [(LIGHT, "complete"), (TIMER, "complete")]
    assert arrivals[1][0].slots == {"seconds": 1500}
    assert starts(arrivals[0][0]) == pytest.approx(2 + starts(home.decode(scene("kitchen_light"))), abs=0.06)
    for result, arrival in arrivals:
        assert 0.3 < arrival - result.segments("word", fillers=False)[-1].end < 0.8
        assert (result.start, result.end) == (result.tree[0].start, result.tree[-1].end)


@pytest.mark.parametrize("rate", [16000, 44100])
def test_chunks_change_nothing(home, scene, rate):
    samples = soxr.resample(scene("kitchen_light", 1, "timer") / np.float32(2**15), RATE, rate)
    whole = [result.to_dict() for result in streamed(home, samples, len(samples), rate=rate)]
    assert [result["text"] for result in whole] == [LIGHT, TIMER]
    for size in [97, 4000] + [1] * (rate == RATE):
        assert [result.to_dict() for result in streamed(home, samples, size, rate=rate)] == whole


def test_samples_may_come_in_any_form(home, scene):
    samples = scene("kitchen_light", 1)
    stereo = np.column_stack([samples, samples])
    expected = streamed(home, samples)[0].to_dict()
    for form in [
        samples.tobytes(),
        samples / 2**15,
        samples.astype(np.int32) << 16,
        samples.tolist(),
        stereo,
    ]:
        assert streamed(home, form, 333)[0].to_dict() == expected
    assert streamed(home, stereo.tobytes(), 333, channels=2)[0].to_dict() == expected


def test_partial_results_grow_and_change_nothing(home, scene):
    samples, partials, results = scene(1, "timer", 1), [], []
    with home.stream() as stream:
        for chunk in chunks(samples):
            results += stream.feed(chunk)
            partials.append(stream.partial())
    assert [result.to_dict() for result in results] == [
        result.to_dict() for result in streamed(home, samples)
    ]
    assert (partials[0].start, partials[-1].text) == (None, "")
    assert {"set a timer", TIMER} <= {partial.text for partial in partials}
    stables = [partial.stable for partial in partials if partial.start is not None]
    assert stables == sorted(stables, key=len)
    assert stables[-1].startswith("set a timer for")
    assert all(
        partial.text.startswith(partial.stable) and TIMER.startswith(partial.stable) for partial in partials
    )


@pytest.mark.parametrize("gain", [0.02, 1])
def test_the_first_utterance_is_right_at_any_level(home, scene, gain):
    assert streamed(home, scene("timer", hiss=0) * (gain / 2**15))[0].text == TIMER


def test_a_clip_that_ends_with_its_speech_keeps_the_last_word(home, scene):
    samples = scene("kitchen_light")
    end = home.decode(samples).segments("word", fillers=False)[-1].end
    assert outline(streamed(home, samples[: int(end * RATE) + 7], 4000)) == [(LIGHT, "finish")]


def test_a_hesitation_does_not_end_a_sentence_until_the_incomplete_timeout(home, scene):
    begun, rest = np.split(scene("kitchen_light", hiss=0), [BEFORE_KITCHEN])
    assert outline(streamed(home, scene(begun, 1, rest, 1))) == [(LIGHT, "complete")]
    (result,) = streamed(home, scene(begun, 3), incomplete=2)
    assert result.ended_by == "incomplete"
    assert result.end == pytest.approx(2.84, abs=0.15)


def test_the_no_input_timeout_counts_from_the_latest_result(home, scene):
    results = streamed(home, scene(2.5, "kitchen_light", 3), no_input=2)
    assert [result.status for result in results] == ["no_input", "match", "no_input"]
    assert (results[0].end, results[0].ended_by) == (2, "no_input")
    assert results[2].end == pytest.approx(results[1].end + 2)


def test_speech_with_no_pause_is_cut_at_the_maximum(scene):
    decoder = on(f"start = ({LIGHT.replace(' ', ' | ')})+;", reject=0)
    results = streamed(decoder, scene(*["kitchen_light"] * 5), maximum=3, complete=2, incomplete=2)
    assert {result.ended_by for result in results[:-1]} == {"maximum"}
    assert all(2.6 < result.end - result.start <= 3.001 for result in results[:-1])
    assert [result.end for result in results[:-1]] == [result.start for result in results[1:]]


def test_a_path_that_the_beam_loses_is_still_found(scene):
    sentence = f"{LIGHT} please"
    decoder = on(f"start = {sentence};", beam=15, reject=0)
    assert streamed(decoder, scene("kitchen_light", 2))[0].text == sentence


@pytest.mark.parametrize("count", [0, 1, 100, 2 * RATE])
def test_nothing_to_hear_is_no_input(home, count):
    assert [result.status for result in streamed(home, np.zeros(count))] == ["no_input"]


def test_a_click_is_passed_over(home, scene):
    assert outline(streamed(home, scene(1, np.full(3, 9000), 3, "timer", 1))) == [(TIMER, "complete")]


def test_times_do_not_drift_in_an_hour(home, scene):
    clip = scene("kitchen_light", 1, hiss=0)
    with home.stream() as stream:
        for _ in range(3600):
            assert not stream.feed(np.zeros(RATE, np.int16))
        (result,) = stream.feed(clip)
    assert starts(result) - 3600 == pytest.approx(starts(home.decode(clip)), abs=0.05)


def test_the_decoder_can_be_used_and_changed_meanwhile(home, scene):
    decoder = home.copy()
    begun, rest = np.split(scene("timer", 1), [int(1.5 * RATE)])
    with decoder.stream() as stream, decoder.stream() as other:
        stream.feed(begun)
        assert other.feed(scene("kitchen_light", 1))[0].text == LIGHT
        assert len(decoder.decode(scene("kitchen_light"), nbest=2).alternatives) > 0
        assert stream.feed(rest)[0].to_dict() == streamed(home, scene("timer", 1))[0].to_dict()
        decoder.set_list("contacts", ["Grace Hopper"])
        assert stream.feed(scene("call", 1))[0].text == "call Grace Hopper"


def test_alternatives_and_lattices_are_on_the_streams_clock(scene):
    decoder = on(
        "start = turn (on | off) the kitchen (light | lights);", nbest=2, lattice=True, lattice_beam=300
    )
    (result,) = streamed(decoder, scene(5, "kitchen_light", 1))
    assert starts(result.alternatives[1])[0] == pytest.approx(5.17, abs=0.06)
    assert (result.lattice.times[0], result.lattice.times[-1]) == (result.start, result.end)


def test_bad_input_is_refused_and_the_stream_goes_on(home, scene):
    with home.stream() as stream:
        for bad in [np.full(9, np.nan, np.float32), np.full(9, 3000.0), np.zeros((2, 2, 2)), "clip.wav"]:
            with pytest.raises(hsearch.InputError):
                stream.feed(bad)
        assert stream.feed(scene("timer", 1))[0].text == TIMER
    with pytest.raises(hsearch.HsearchError, match="finished"):
        stream.feed(np.zeros(9))
    for options in [{"complete": 0}, {"maximum": None}, {"overlap": 20}, {"rate": 5}, {"no_input": "2"}]:
        with pytest.raises(hsearch.HsearchError):
            home.stream(**options)


def test_a_search_by_segments_gets_whole_utterances(scene):
    decoder = on(f"start = {LIGHT} | {TIMER};", search="segmental")
    results = streamed(decoder, scene(1, "kitchen_light", 2, "timer"), 4000)
    assert outline(results) == [(LIGHT, "complete"), (TIMER, "finish")]
    assert starts(results[0])[0] == pytest.approx(1.17, abs=0.06)


@pytest.mark.slow
def test_a_neural_model_gets_whole_utterances(scene):
    pytest.importorskip("transformers")
    decoder = on(f"start = {LIGHT} | {TIMER};", model="hf:facebook/wav2vec2-base-960h")
    results = streamed(decoder, scene(1, "kitchen_light", 2, "timer", 1))
    assert outline(results) == [(LIGHT, "complete"), (TIMER, "complete")]
    assert starts(results[0])[0] == pytest.approx(1.17, abs=0.15)


@pytest.mark.parametrize("start", ['ngram("said.txt")', f"({LIGHT})+"])
def test_a_long_file_gives_one_result_on_its_own_clock(scene, start, tmp_path):
    (tmp_path / "said.txt").write_text(f"{LIGHT}\n{TIMER}\n")
    decoder = hsearch.Decoder(hsearch.Grammar.parse(f"start = {start};", tmp_path))
    result = decoder.decode(scene("kitchen_light", 70, "kitchen_light"))
    assert (result.text, result.ended_by) == (f"{LIGHT} {LIGHT}", None)
    first, second = starts(result).reshape(2, -1)
    assert second - first == pytest.approx(70 + len(scene("kitchen_light")) / RATE, abs=0.06)


def test_a_long_file_is_not_cut_within_a_sentence(scene):
    decoder = on(f"start = first:({LIGHT}) [second:({TIMER})];")
    assert decoder.decode(scene("kitchen_light", 65, "timer")).slots == {"first": LIGHT, "second": TIMER}


def test_a_long_file_of_several_sentences_is_for_splitting(home, scene):
    samples = scene("groceries", 2, "sentence", 60, "kitchen_light", 2, "timer", 2, "digits", 1, "groceries")
    assert [result.text for result in home.split(samples) if result.status == "match"] == [LIGHT, TIMER]
    with pytest.warns(hsearch.HsearchWarning, match="--split"):
        assert home.decode(samples).text == f"{LIGHT} {TIMER}"


@pytest.mark.slow
@pytest.mark.parametrize("pause", [0, 1])
def test_memory_levels_off(scene, pause):
    resource = pytest.importorskip("resource")
    samples, sizes = scene("kitchen_light", pause), []
    with on(f"start = ({LIGHT.replace(' ', ' | ')})+;").stream(complete=0.9) as stream:
        for count in [100, 700]:
            assert sum(len(stream.feed(samples)) for _ in range(count)) > count / 20
            with open("/proc/self/statm") as file:  # noqa: PTH123
                sizes.append(int(file.read().split()[1]) * resource.getpagesize())
    assert sizes[1] - sizes[0] < 2e6


def test_keywords_are_found_once_each_in_speech_with_no_pause(scene):
    spotter = hsearch.Spotter(["kitchen light", "nine two six", "elephant"])
    parts = ["timer", "kitchen_light", "digits", "groceries"]
    samples, period = scene(*parts * 3), len(scene(*parts)) / RATE
    with spotter.stream(RATE) as stream:
        found = [hit for chunk in chunks(samples) for hit in stream.feed(chunk)] + stream.finish()
    assert [hit.keyword for hit in found] == ["kitchen light", "nine two six"] * 3
    first = len(scene("timer")) / RATE + 0.84
    assert [hit.start for hit in found[::2]] == pytest.approx(first + period * np.arange(3), abs=0.1)
    assert all(0 < hit.confidence <= 1 for hit in found)
    recorded = list(spotter.spot(samples))
    assert [hit.keyword for hit in recorded] == [hit.keyword for hit in found]
    assert [hit.end for hit in recorded] == pytest.approx([hit.end for hit in found], abs=0.05)


def test_a_partial_result_outlasts_other_calls_and_follows_the_grammar(scene):
    decoder = hsearch.Decoder("grammars/home.hsg")
    with decoder.stream(RATE) as stream:
        stream.feed(scene("timer")[: 2 * RATE])
        before = stream.partial()
        assert before.text.startswith("set a timer")
        decoder.decode(scene("kitchen_light"))
        assert stream.partial() == stream.partial() == before
        decoder.set_intents(["lights"])
        assert "timer" not in stream.partial().text
