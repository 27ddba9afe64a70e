import shutil
from pathlib import Path

import numpy as np
import pytest

from hsearch.errors import ModelError
from hsearch.frontend.audio import load_audio
from hsearch.models.sphinx import parameters
from hsearch.models.sphinx.acoustics import en_us_folder, load_acoustics, read_mixtures
from hsearch.models.sphinx.features import read_front_end
from hsearch.models.sphinx.mdef import POSITIONS, read_mdef

EN_US = en_us_folder() / "en-us"
TIDIGITS = Path("/usr/share/pocketsphinx/test/data/tidigits/hmm")
NOISE = np.random.default_rng(0).normal(0, 0.1, 4000)
TEXT_MDEF = """\
# base left right position attribute matrix senones
0.3
4 n_base
5 n_tri
27 n_state_map
13 n_tied_state
8 n_tied_ci_state
4 n_tied_tmat
+UM+ - - - filler 0 0 1 N
A - - - n/a 1 2 3 N
B - - - n/a 2 4 5 N
SIL - - - filler 3 6 7 N
A B B s n/a 1 8 3 N
A B B b n/a 1 9 3 N
A SIL A e n/a 1 10 3 N
B A SIL e n/a 2 11 5 N
+UM+ A A i filler 0 12 1 N
"""


@pytest.fixture
def models(shared):
    return shared / "formats" / "sphinx-models"


@pytest.fixture
def en_us_copy(tmp_path):
    return shutil.copytree(EN_US, tmp_path / "model")


def senones_of(mdef, base, left, right, position):
    base, left, right = map(mdef.phones.index, (base, left, right))
    return mdef.senones[mdef.hmm_table()[base, POSITIONS.index(position), left, right]].tolist()


def write_parameters(path, sizes, values, order="<"):
    fields = np.array([0x11223344, *sizes, np.size(values)], f"{order}i4")
    path.write_bytes(
        b"s3\nversion 1.0\n  endhdr\n" + fields.tobytes() + np.array(values, f"{order}f4").tobytes()
    )


def test_the_binary_mdef_of_en_us():
    mdef = read_mdef(EN_US / "mdef")
    assert (len(mdef.phones), mdef.silence, mdef.senone_count) == (42, 32, 5126)
    assert [mdef.phones[phone] for phone in np.flatnonzero(mdef.is_filler)] == ["+NSN+", "+SPN+", "SIL"]
    assert senones_of(mdef, "G", "SIL", "OW", "b") == [2030, 2064, 2078]
    assert senones_of(mdef, "OW", "G", "F", "e") == [3568, 3601, 3631]
    assert senones_of(mdef, "SIL", "G", "F", "s") == [96, 97, 98]


@pytest.mark.parametrize(
    ("triphone", "first_senone"),
    [
        ("A B B s", 8),  # listed
        ("A B B e", 9),  # b comes before s
        ("A +UM+ A e", 10),  # a filler counts as silence
        ("A B A b", 10),  # silence on the left, then another position
        ("B A B s", 4),  # silence on both sides is not listed
        ("B A B e", 11),  # silence on the right
        ("B A B i", 4),  # no silence inside a word
        ("+UM+ A A i", 0),  # a filler ignores its context
    ],
)
def test_unlisted_triphones_fall_back(tmp_path, triphone, first_senone):
    (tmp_path / "mdef").write_text(TEXT_MDEF)
    assert senones_of(read_mdef(tmp_path / "mdef"), *triphone.split())[0] == first_senone


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("5 n_tri", "6 n_tri", "cut short"),
        ("B A SIL", "B C SIL", "unknown context"),
        ("11 5 N", "13 5 N", "unknown senone"),
        ("11 5 N", "11 N", "number of states"),
        ("SIL", "PAU", "no phone named SIL"),
    ],
)
def test_a_wrong_text_mdef(tmp_path, old, new, message):
    (tmp_path / "mdef").write_text(TEXT_MDEF.replace(old, new))
    with pytest.raises(ModelError, match=f"mdef: .*{message}"):
        read_mdef(tmp_path / "mdef")


@pytest.mark.parametrize("order", "<>")
def test_transition_counts_are_normalized_and_floored(tmp_path, order):
    write_parameters(tmp_path / "matrices", [1, 2, 3], [[30, 10, 0], [0, 1e9, 1]], order)
    expected = [[[0.75, 0.25, 0], [0, 1 / 1.0001, 1e-4 / 1.0001]]]
    np.testing.assert_allclose(parameters.read_transitions(tmp_path / "matrices"), expected)


@pytest.mark.parametrize("name", ["en-us", "an4_ci_cont"])
def test_cepstra_match_those_of_pocketsphinx(simd, models, name):
    front_end, scorer = load_acoustics(EN_US if name == "en-us" else models / name)
    samples = load_audio(models / "audio" / "goforward.raw", None, front_end.rate)
    expected = np.fromfile(models / "generated" / f"goforward.{name}.mfc", ">f4")[1:].reshape(-1, 13)
    np.testing.assert_allclose(front_end.cepstra(samples), expected, atol=0.001)
    assert np.isfinite(scorer(front_end.features(samples))).all()


def test_en_us_hears_silence_before_the_speech(models):
    front_end, scorer = load_acoustics(EN_US)
    mdef = read_mdef(EN_US / "mdef")
    scores = scorer(front_end.features(load_audio(models / "audio" / "goforward.raw", None, 16000)))
    is_silence = mdef.is_filler[mdef.senone_phones()[scores[:, :126].argmax(axis=1)]]
    assert is_silence[:35].mean() > 0.6
    assert is_silence[50:200].mean() < 0.2


def test_tidigits_has_four_streams_and_four_bit_weights():
    if not TIDIGITS.is_dir():
        pytest.skip("Debian's pocketsphinx-testdata is not installed")
    front_end, scorer = load_acoustics(TIDIGITS)
    assert scorer(front_end.features(NOISE)).shape == (24, 670)
    sums = read_mixtures(TIDIGITS).weights.sum(axis=2)
    assert (sums.shape, sums.min().round(2), sums.max().round(2)) == ((670, 4), 0.28, 1.57)


def test_a_feature_transform_comes_before_the_choice_of_streams(tmp_path):
    (tmp_path / "feat.params").write_text("-cmn batch  # the whole utterance\n")
    plain = read_front_end(tmp_path).features(NOISE)
    transform = np.random.default_rng(0).normal(size=(39, 39))
    write_parameters(tmp_path / "feature_transform", [1, 39, 39], transform)
    (tmp_path / "feat.params").write_text("-cmn batch -ldadim 29")
    np.testing.assert_allclose(read_front_end(tmp_path).features(NOISE), plain @ transform[:29].T, atol=1e-3)
    (tmp_path / "feat.params").write_text("-cmn batch -svspec 7,2-4/0")
    expected = plain @ transform[[7, 2, 3, 4, 0]].T
    np.testing.assert_allclose(read_front_end(tmp_path).features(NOISE), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-nfilt", "pairs"),
        ("-nfilt many", "-nfilt cannot be 'many'"),
        ("-agc max", "-agc max is not supported"),
        ("-feat s3_1x39", "-feat s3_1x39 is not supported"),
        ("-svspec 0-39", "among 39 features"),
        ("-samprate 8000", "half the sample rate"),
        ("-feat s2_4x", "gives 51 features, but means has 39"),
    ],
)
def test_wrong_feature_options(en_us_copy, options, message):
    (en_us_copy / "feat.params").write_text(options)
    with pytest.raises(ModelError, match=f"feat.params.*{message}"):
        load_acoustics(en_us_copy)


@pytest.mark.parametrize("name", ["mdef", "means", "variances", "sendump"])
@pytest.mark.parametrize("kept", [0, 30, 100_000, -3])
def test_a_cut_file_is_named(en_us_copy, name, kept):
    (en_us_copy / name).write_bytes((EN_US / name).read_bytes()[:kept])
    with pytest.raises(ModelError, match=f"{name}: it is {'cut short' if kept else ''}"):
        load_acoustics(en_us_copy)


@pytest.mark.parametrize("name", ["feat.params", "mdef", "means", "variances", "sendump"])
def test_a_missing_file_is_named(en_us_copy, name):
    (en_us_copy / name).unlink()
    with pytest.raises(ModelError, match=f"{name}: No such file|neither a {name}"):
        load_acoustics(en_us_copy)


def test_the_cache_serves_until_a_file_changes(en_us_copy, monkeypatch):
    converted = load_acoustics(en_us_copy)[1]
    with monkeypatch.context() as patch:
        patch.delattr(parameters, "read_means")
        np.testing.assert_array_equal(load_acoustics(en_us_copy)[1].blob, converted.blob)
    content = bytearray((en_us_copy / "means").read_bytes())
    content[5000] ^= 1
    (en_us_copy / "means").write_bytes(content)
    with pytest.raises(ModelError, match="means: its checksum is wrong"):
        load_acoustics(en_us_copy)
