"""HTK SLF in and out, OpenFst text and pictures."""

import gzip
import shutil
from collections import Counter
from math import log

import numpy as np
import pytest

import hsearch
from hsearch import Lattice
from tests.lattice.paths import total

ODD_WORDS = [
    "two words",
    'say "hi"',
    "'em",
    "back\\slash",
    "!NULL",
    "<s>",
    "[noise]",
    "да",
    "#1",
    "a=b",
    "<b>&",
]
SLF = """VERSION=1.0
base=10 lmscale=2 wdpenalty=-1
N=4 L=4
I=3 t=0 W=first
I=1 t=0.5 W=caf\\303\\251
I=2 t=0.5 W="the cafe"
I=0 t=1 W=!NULL
J=0 S=3 E=1 a=-2 l=-1
J=1 S=3 E=2 a=-1 l=-2 # a comment
J=2 S=1 E=0
J=3 S=2 E=0
"""


@pytest.fixture(scope="module")
def lattice():
    quoted = ['"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"' for word in ODD_WORDS]
    rules = "".join(f"{word} = s{index}+;" for index, word in enumerate(quoted))
    grammar = f"""start = ({" | ".join(quoted)})+;
        level word {{ scale 1.5; penalty -2; filler hush /0.5/; hush = s0; {rules} }} level state;"""
    model = hsearch.Model(labels=[f"s{index}" for index in range(len(quoted))])
    scores = np.random.default_rng(0).normal(0, 3, (8, len(quoted)))
    return hsearch.Decoder(hsearch.Grammar.parse(grammar), model, lattice=True).decode_scores(scores).lattice


def load(tmp_path, content):
    (tmp_path / "some.slf").write_bytes(content.encode() if isinstance(content, str) else content)
    return Lattice.load(tmp_path / "some.slf")


def test_slf_keeps_everything(lattice, tmp_path):
    def summed(some, part):
        sums = Counter()
        for arc in some.arcs:
            sums[arc.start, arc.end, arc.symbol, arc.filler] += getattr(arc, part)
        return dict(sums)

    assert {arc.symbol for arc in lattice.arcs} == {*ODD_WORDS, "hush", ""}
    lattice.save(tmp_path / "out.slf")
    loaded = Lattice.load(tmp_path / "out.slf")
    for part in ("score", "language_score", "posterior"):
        assert summed(loaded, part) == pytest.approx(summed(lattice, part), abs=1e-3)


@pytest.mark.parametrize(
    "content",
    [SLF, SLF.replace("\n", "\r\n"), "\ufeff" + SLF, gzip.compress(SLF.encode(), mtime=0)],
    ids=["plain", "crlf", "bom", "gzip"],
)
def test_words_on_nodes_and_another_base(tmp_path, content):
    loaded = load(tmp_path, content)
    assert loaded.text == "first café"
    assert total(loaded.best_path()) == pytest.approx(-6 * log(10))
    assert loaded.weighted(scale=0.5).text == "first the cafe"


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("a=-2", "a=-2,5", r"some.slf:8: a= must be a number"),
        ("a=-2", "a=nan", r":8: a= must be a number"),
        ("J=3 S=2 E=0\n", "", r":3: 4 links are announced, but the file has 3"),
        ("S=1 E=0", "S=1 E=9", r":10: there is no node 9"),
        ("S=1 E=0", "S=1", r":10: expected E="),
        ("J=3", "J=2", r":11: J=2 comes twice"),
        ("S=1 E=0", "S=1 E=1", r":5: this node lies on a cycle"),
        ("S=1 E=0", "S=3 E=0", r"2 nodes could be the end"),
        ("VERSION=1.0", "start=1 end=2", r"no path leads"),
        ("VERSION=1.0", "SUBLAT=inner", r":1: sub-lattices"),
        ("VERSION=1.0", "hello there", r":1: expected NAME=VALUE"),
        ("\\251", "", r":5: the escapes"),
        ("base=10", "base=1", r":2: 1.0 is no base"),
        (SLF, "", r"expected N="),
    ],
)
def test_bad_slf_is_refused_with_its_line(tmp_path, old, new, complaint):
    with pytest.raises(hsearch.InputError, match=complaint):
        load(tmp_path, SLF.replace(old, new))


@pytest.mark.parametrize(
    ("name", "arc_count", "word"),
    [
        ("generated/goforward.pocketsphinx.slf", 735, "forward"),
        ("slf-sphinx4/correct.slf", 96, "green"),
        ("slf-theanolm/lattice.slf", 39, "didn't"),
    ],
)
def test_other_tools_lattices(shared, name, arc_count, word):
    loaded = Lattice.load(shared / "formats/slf" / name)
    assert len(loaded.arcs) == arc_count
    assert word in loaded.text.split()
    assert sum(arc.posterior for arc in loaded.arcs if arc.source == 0) == pytest.approx(1)


def test_openfst_finds_the_same_best_path(lattice, tmp_path):
    kaldifst = pytest.importorskip("kaldifst")
    lattice.save(tmp_path / "out.txt")
    best = kaldifst.shortest_path(kaldifst.compile((tmp_path / "out.txt").read_text()))
    _, labels, _, cost = kaldifst.get_linear_symbol_sequence(best)
    names = kaldifst.SymbolTable.read_text(str(tmp_path / "out.syms"))
    assert " ".join(names.find(label) for label in labels).replace("_", " ") == lattice.text
    assert cost.value == pytest.approx(-total(lattice.best_path()), abs=1e-3)


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_a_picture_shows_words_as_they_are(lattice, tmp_path):
    from xml.etree import ElementTree

    lattice.pruned(lattice.posteriors() > 1e-3).save(tmp_path / "out.svg")
    shown = {text.strip() for text in ElementTree.parse(tmp_path / "out.svg").getroot().itertext()}
    assert shown >= {*ODD_WORDS}


def test_an_unknown_suffix_is_refused(lattice, tmp_path):
    with pytest.raises(hsearch.HsearchError, match=r"must end in \.slf"):
        lattice.save(tmp_path / "out.doc")
