"""Models and compiled files so small that thousands of damaged copies can be tried in seconds."""

import itertools
import struct

import numpy as np

import hsearch
from hsearch.frontend.mfcc import FrontEnd
from hsearch.frontend.parts import Mixing, Posteriors, Projection, SpeakerTransform, Splice, Sum
from hsearch.frontend.settings import MfccSettings
from hsearch.frontend.transform import INPUT, Transform
from hsearch.models import folder as folders
from hsearch.models.archives import archive
from hsearch.models.sphinx.features import read_front_end
from hsearch.scorers.gaussians import Gaussians
from hsearch.scorers.kernel_machine import Kernel, KernelMachine
from hsearch.scorers.posteriors import PosteriorScorer
from hsearch.train.folder_writing import write_folder
from tests.ctc.synthetic import LETTERS, peaky, spoken
from tests.reference.generator import random_case

RATE, WIDTH = 8000, 4
SAMPLES = np.random.default_rng(0).normal(0, np.repeat([1e-4, 0.1, 1e-4], [1600, 2400, 800])).astype("f4")
PHONES = ["A", "B", "SIL"]
WORDS = {"the": "A B", "cat": "B A", "a": "A"}
PIECES = ["<pad>", "▁the", "▁c", "at", *"▁thecazb"]
GRAMMAR = """
start = say;
level phrase { say = [<garbage>] a:(the -> 1 | $pets) b:ngram("own.arpa"); }
list pets;
"""
_NESTED = """
start = (pair:<pair> [total:sum((c -> 1) (a -> 2 | b -> 3)*)] [join((a -> "x") (c -> "y"))])+;
<pair> = a <pair> b | c;
"""
_LEVELS = """
level word { lexicon "words.dict"; filler hush /0.5/; hush = SIL; }
level phone { A = a+; B = b+; SIL = sil+; }
level state { beam 60; }
"""
_LEXICON = "".join(f"{word} {phones}\n" for word, phones in WORDS.items())
_TEXT_MDEF = """0.3
3 n_base
1 n_tri
12 n_state_map
7 n_tied_state
6 n_tied_ci_state
3 n_tied_tmat
A - - - n/a 0 0 1 N
B - - - n/a 1 2 3 N
SIL - - - filler 2 4 5 N
A B SIL e n/a 0 6 1 N
"""


def _numbers(*shape):
    return np.random.default_rng(shape).uniform(0.5, 1.5, shape)


def _integers(*values):
    return np.array(values, "<i4").tobytes()


def write_grammar(folder, words=("the", "cat")):
    unigrams = "".join(f"-1 {word} -1\n" for word in ["<s>", "</s>", *words])
    counts = f"ngram 1={len(words) + 2}\nngram 2=1\n"
    arpa = f"\\data\\\n{counts}\\1-grams:\n{unigrams}\\2-grams:\n-1 the cat\n\\end\\\n"
    (folder / "own.arpa").write_text(arpa)
    return hsearch.Grammar.parse(GRAMMAR, folder)


def _parameter_file(sizes, values):
    """With no checksum, which would stop most damage at the door."""
    return b"s3\nendhdr\n" + _integers(0x11223344, *sizes, values.size) + values.astype("<f4").tobytes()


def _binary_mdef():
    header = b"BMDF" + _integers(1, 0, 3, 4, 2, 6, 7, 3, 4, 3, 0, 2) + b"A\0B\0SIL\0"
    rows = [(0, 0, 0, 0, 0, 0), (1, 1, 0, 0, 0, 0), (2, 2, 1, 0, 0, 0), (3, 0, 2, 0, 1, 2)]
    sequences = np.array([0, 1, 2, 3, 4, 5, 6, 1], "<u2").tobytes()
    return header + b"".join(struct.pack("<2i4B", *row) for row in rows) + _integers(8) + sequences


def write_sphinx_model(folder, is_tied):
    """The tied one has the binary mdef and a sendump, and the other has a feature transform."""
    codebook_count, widths = (3, [6, 6]) if is_tied else (7, [5])
    sizes, values = [codebook_count, len(widths), 4, *widths], _numbers(codebook_count, 4, sum(widths))
    options = "-samprate 8000 -nfilt 8 -ncep 4 -lowerf 100 -upperf 3500 -nfft 256 -lifter 22 -cmn batch"
    files = {
        "means": _parameter_file(sizes, values),
        "variances": _parameter_file(sizes, 9 * values),
        "transition_matrices": _parameter_file([3, 2, 3], np.tile([[1, 1, 0], [0, 1, 1]], (3, 1, 1))),
        "words.dict": _LEXICON.encode(),
    }
    if is_tied:
        files["feat.params"] = f"{options} -svspec 0-5/6-11 -cmninit 9,1 -remove_noise yes".encode()
        files["mdef"] = _binary_mdef()
        files["sendump"] = _integers(16) + b"feature_count 2\0" + _integers(0, 4, 7) + bytes(range(56))
    else:
        files["feat.params"] = f"{options} -ldadim 5 -frate 100 -wlen 0.025 -alpha 0.9".encode()
        files["mdef"] = _TEXT_MDEF.encode()
        files["mixture_weights"] = _parameter_file([7, 1, 4], _numbers(7, 1, 4))
        files["feature_transform"] = _parameter_file([1, 12, 12], _numbers(12, 12) - 1)
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


def sphinx_trigram():
    """A `.lm.bin`, and the places of its bytes that are not in its large tables of weights."""

    def packed(widths, *records):
        fields = zip(itertools.chain(*records), itertools.cycle(widths))
        bits = "".join(f"{value:0{width}b}"[::-1] for value, width in fields)
        return int(bits[::-1], 2).to_bytes((len(bits) + 7) // 8 + 8, "little")

    head = b"Trie Language Model\3" + _integers(4, 2, 1, 1)
    tables = np.full(3 << 16, -9000, "<f4").tobytes()
    unigrams = b"".join(struct.pack("<2fI", -9000, -5000, child) for child in (0, 0, 0, 1, 2))
    bigrams = packed([3, 16, 16, 1], (3, 0, 0, 0), (1, 0, 0, 1), (0, 0, 0, 1))
    words = b"</s>\0<s>\0cat\0the\0"
    content = head + tables + unigrams + bigrams + packed([3, 16], (1, 0), (0, 0)) + _integers(17) + words
    return content, np.r_[: len(head) + 8, len(head) + len(tables) : len(content)]


def _front_end(**settings):
    """Its transform has every kind of part."""
    transform = (
        Transform(3)
        .add("span", Splice(1))
        .add("base", Projection(_numbers(WIDTH, 9) - 1))
        .add("regions", Posteriors(_numbers(2, 3), _numbers(2, 3), _numbers(2)), INPUT)
        .add("offsets", Mixing(_numbers(2, WIDTH, 9) - 1), "regions", "span")
        .add("sum", Sum(), "base", "offsets")
        .add("speaker", SpeakerTransform(_numbers(WIDTH, WIDTH + 1) - 1))
    )
    own = MfccSettings(rate=RATE, filter_count=8, cepstrum_count=3, highest_frequency=3500, **settings)
    return FrontEnd(own, transform)


def _classifier(use):
    dimension_count = {"frames": WIDTH, "hybrid": 2, "segmental": 3 * WIDTH + 1}[use]
    machine = KernelMachine(Kernel(gamma=0.01), _numbers(9, dimension_count), _numbers(9, 3), _numbers(3))
    if use == "frames":
        return {"link": "softmax", "gain": 1.0}, machine.arrays() | {"log_priors": -_numbers(3)}
    if use == "hybrid":
        weights = {"each": 1.0, "best": 1.0, "reference": 1.0}
        settings = {"context": 0, "labels": PHONES, "weights": weights, "nbest": 2, "segmentation": "each"}
        return settings, machine.arrays() | {"projection": _numbers(3 * WIDTH + 1, 2)}
    settings = {"phones": PHONES, "allophones": [], "silences": ["SIL"], "optional": [], "context": 0}
    return settings, machine.arrays() | {"gains": _numbers(12), "tables": -9 * _numbers(12, 3)}


def write_trained_model(folder, use=None):
    gaussians = Gaussians(_numbers(5, WIDTH), 9 * _numbers(5, WIDTH), _numbers(5), np.array([2, 1, 2]))
    settings = {
        "speaker_adaptive": False,
        "vtln": False,
        "search": {"lookahead": 1.0, "frames_ahead": 4},
        "confidence": {"weights": {"bias": 6.0}, "threshold": 0.2, "silence": ["sil"]},
    }
    files = {
        folders.LEVELS: _LEVELS.encode(),
        folders.LEXICON: _LEXICON.encode(),
        folders.LABELS: b"a\nb\nsil\n",
        folders.MIXTURES: archive(gaussians.arrays()),
    }
    if use:
        own, arrays = _classifier(use)
        settings["classifier"] = {"use": use, "settings": own}
        files[folders.CLASSIFIER] = archive(arrays)
    front_end = _front_end(prediction_order=4) if use == "frames" else _front_end(remove_noise=True)
    write_folder(folder, settings, front_end, files)
    return folder


def write_adapted_model(folder):
    base = write_sphinx_model(folder.with_name("base"), is_tied=True)
    arrays = {"means_0": _numbers(3, 4, 6), "means_1": _numbers(3, 4, 6), "weights": _numbers(7, 2, 4)}
    files = {folders.ADAPTED_MIXTURES: archive(arrays)}
    write_folder(folder, {"base": str(base)}, read_front_end(base), files)
    return folder


MODELS = {
    "sphinx_tied": lambda folder: write_sphinx_model(folder, True),
    "sphinx_continuous": lambda folder: write_sphinx_model(folder, False),
    "adapted": write_adapted_model,
    "gaussians": write_trained_model,
    "frames": lambda folder: write_trained_model(folder, "frames"),
    "hybrid": lambda folder: write_trained_model(folder, "hybrid"),
    "segmental": lambda folder: write_trained_model(folder, "segmental"),
}
COMPILED = [
    *("sphinx_tied", "gaussians", "frames", "segmental"),
    *("letters", "pieces", "large_ngram", "posteriors", "nested", "random_1", "random_2", "random_3"),
]
"""Between them they have every kind of table."""


def write_compiled(kind, folder):
    """The file's path, and what to decode with it: samples, or a matrix of scores."""
    path, grammar, lists = folder / f"{kind}.hsc", write_grammar(folder), {"pets": {"cat": 2}}
    if kind in MODELS:
        model, heard = MODELS[kind](folder / kind), SAMPLES
    elif kind == "pieces":
        model, heard = hsearch.CtcModel(PIECES), peaky("▁c at ▁the ▁ z a b", PIECES)
    elif kind == "posteriors":
        model = hsearch.Model(PosteriorScorer([0, -1]), ["the", "cat"])
        grammar, lists, heard = hsearch.Grammar.parse("start = (the | cat)+;"), {}, _numbers(6, 2) - 2
    elif kind == "nested":
        model, grammar = hsearch.Model(labels="abc"), hsearch.Grammar.parse(_NESTED)
        lists, heard = {}, np.where(np.array([*"aacbbcac"])[:, None] == model.labels, 0, -3)
    elif kind.startswith("random_"):
        case = random_case(int(kind[-1]))
        model, heard = hsearch.Model(labels=case.labels), case.matrix
        grammar, lists = hsearch.Grammar.parse(case.text), {}
    else:
        model, heard = hsearch.CtcModel(LETTERS), peaky(spoken("cat the zab"), LETTERS)
    if kind == "large_ngram":
        grammar = write_grammar(folder, ["the", *map("".join, itertools.product("abcehtz", repeat=3))][:320])
    hsearch.compile_grammar(grammar, path, model, lists=lists)
    return path, np.asarray(heard, np.float32)
