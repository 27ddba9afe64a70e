"""Whatever is wrong with a compiled file or a model, the outcome is a result or an hsearch error."""

import os
from collections import Counter

import numpy as np
import pytest

import hsearch
from hsearch.blob import unpack
from hsearch.compiled.layout import HEADER
from hsearch.compiled.writing import sealed
from hsearch.native import call, create, ffi, lib
from hsearch.network.records import STEP, Step
from tests.fuzz import binary_damage as damage
from tests.fuzz import small_files

pytestmark = pytest.mark.filterwarnings("ignore::hsearch.HsearchWarning", "error::RuntimeWarning")
_OPTIONS = {"max_depth": 4, "max_active": 200, "reject": 0}


@pytest.fixture(params=[range(20), pytest.param(range(20, 170), marks=pytest.mark.slow)], ids=["few", "many"])
def seeds(request):
    """HSEARCH_FUZZ_SEEDS=1000:9000 asks for others."""
    asked = os.environ.get("HSEARCH_FUZZ_SEEDS")
    return range(*map(int, asked.split(":"))) if asked else request.param


def outcomes(seeds, attempt):
    counts = Counter()
    for seed in seeds:
        try:
            counts[attempt(np.random.default_rng(seed))] += 1
        except hsearch.HsearchError:
            counts["refused"] += 1
        except Exception as error:
            error.add_note(f"with the seed {seed}")
            raise
    return counts


def replace_file(path, content):
    """A decoder may still have the old one mapped."""
    path.unlink()
    path.write_bytes(content)


def use(decoder, heard):
    """In every way that reads other tables. Returns the status of the plain result."""
    is_audio = heard.ndim == 1
    decode = decoder.decode if is_audio else decoder.decode_scores
    result = decode(heard, nbest=2, lattice=True)
    result.to_dict()
    if decoder.model.rescorer is None and not getattr(decoder.model.scorer, "longest_segment", 0):
        for own in decoder.stream(takes="audio" if is_audio else "scores").results([heard]):
            own.to_dict()
    if any(part.list_name == "pets" for part in decoder.network.parts):
        decoder.set_list("pets", {"a": 3, "cat the": 4})
        decoder.set_intents(["say"])
        decode(heard, hotwords=["the cat"]).to_dict()
    return result.status


def listen_as_c_does(path, samples):
    """Python makes its front end anew, so only a C program reads the stored one."""
    content = np.memmap(path, mode="r")
    compiled = create("hs_compiled", ffi.from_buffer(content), len(content))
    model = lib.hs_compiled_describe(compiled)
    scorer, decoder, utterance = (
        ffi.new(kind) for kind in ("hs_scorer *", "hs_decoder **", "hs_utterance *")
    )
    call(lib.hs_compiled_scorer, compiled, False, lib.HS_SIMD_BEST, scorer)
    scorer = ffi.gc(scorer, lambda own: own.release(own.payload))
    call(lib.hs_compiled_decoder, compiled, ffi.NULL, decoder)
    decoder = ffi.gc(decoder[0], lib.hs_decoder_destroy)
    stream = create(
        "hs_stream", decoder, scorer, model.frontend, model.frontend_size, ffi.addressof(model, "stream")
    )
    call(lib.hs_stream_feed, stream, ffi.from_buffer("float[]", samples), len(samples))
    lib.hs_stream_finish(stream)
    call(lib.hs_stream_next, stream, utterance)


@pytest.mark.parametrize("kind", small_files.COMPILED)
def test_a_compiled_file_that_is_wrong_under_a_right_checksum(kind, seeds, tmp_path):
    path, heard = small_files.write_compiled(kind, tmp_path)
    contents = np.frombuffer(path.read_bytes()[HEADER.itemsize :], np.uint8)
    usual = use(hsearch.Decoder(path, **_OPTIONS), heard)

    def attempt(random):
        replace_file(path, sealed(damage.damaged_blob(contents, random)))
        if heard.ndim == 1 and kind != "segmental":
            listen_as_c_does(path, heard)
        return use(hsearch.Decoder(path, **_OPTIONS), heard)

    counts = outcomes(seeds, attempt)
    assert counts["refused"] and counts[usual]


def test_a_call_that_would_nest_without_end_is_refused(tmp_path):
    path, _ = small_files.write_compiled("nested", tmp_path)
    contents = np.fromfile(path, np.uint8)[HEADER.itemsize :]
    kinds = unpack(unpack(contents)["network"])["steps"].view(STEP)["kind"]
    kinds[kinds == Step.RECURSE] = Step.CALL
    replace_file(path, sealed(contents))
    with pytest.raises(hsearch.GrammarError, match="damaged: bad calls"):
        hsearch.Decoder(path)


def test_any_other_damage_to_a_compiled_file_is_refused(seeds, tmp_path):
    path, _ = small_files.write_compiled("posteriors", tmp_path)
    content = path.read_bytes()
    for random in map(np.random.default_rng, seeds):
        places = np.r_[:12, 16:32, HEADER.itemsize : len(content)]  # the rest of the header is unused
        if (changed := damage.damaged_bytes(content, random, places)) != content:
            replace_file(path, changed)
            with pytest.raises(hsearch.GrammarError, match=r"corrupt|cut short|not a compiled|in format"):
                hsearch.Decoder(path)


def damaged_file(path, content, random):
    if random.random() < 0.8:
        if path.suffix == ".npz":
            return damage.damaged_archive(content, random)
        if path.suffix == ".json":
            return damage.damaged_json(content, random)
        if path.suffix == ".params" or content.startswith(b"0.3"):
            return damage.damaged_text(content, random)
    return damage.damaged_bytes(content, random, np.r_[:40, : len(content)])


@pytest.mark.parametrize("kind", small_files.MODELS)
def test_a_damaged_model(kind, seeds, tmp_path):
    folder = small_files.MODELS[kind](tmp_path / "model")
    paths = [path for path in sorted(folder.iterdir()) if path.suffix not in (".hsg", ".dict", ".txt")]
    grammar = hsearch.Grammar.parse("start = (the | cat)+;")
    assert use(hsearch.Decoder(grammar, folder, **_OPTIONS), small_files.SAMPLES) == "match"

    def attempt(random):
        path = paths[random.integers(len(paths))]
        content = path.read_bytes()
        replace_file(path, damaged_file(path, content, random))
        try:
            return use(hsearch.Decoder(grammar, folder, **_OPTIONS), small_files.SAMPLES)
        finally:
            replace_file(path, content)

    counts = outcomes(seeds, attempt)
    assert counts["refused"] and counts["match"]


def test_a_damaged_sphinx_ngram(seeds, tmp_path):
    content, places = small_files.sphinx_trigram()
    path, model = tmp_path / "own.lm.bin", hsearch.Model(labels=["the", "cat"])
    path.write_bytes(content)
    scores = np.array([[0, -9], [-9, 0]])
    assert hsearch.Decoder(path, model).decode_scores(scores).text == "the cat"

    def attempt(random):
        replace_file(path, damage.damaged_bytes(content, random, places))
        return use(hsearch.Decoder(path, model, **_OPTIONS), scores)

    counts = outcomes(seeds, attempt)
    assert counts["refused"] and counts["match"]
