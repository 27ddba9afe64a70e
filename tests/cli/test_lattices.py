from pathlib import Path

import numpy as np
import pytest


def test_nbest_as_lines_and_as_json(hsearch, yes_no, scores):
    np.save("clip.npy", scores("yynn"))
    assert hsearch(*yes_no, "clip.npy", "--nbest", 2).out.splitlines()[0] == "clip-1 yes no"
    [result] = hsearch(*yes_no, "clip.npy", "--nbest", 3, "--json", "--exact").objects
    first, *others = result["alternatives"]
    assert first == {name: result[name] for name in first}
    assert {other["text"] for other in others} == {"yes yes no", "yes no no"}


@pytest.mark.parametrize(
    ("form", "files"), [("slf", ["slf"]), ("openfst", ["fst.syms", "fst.txt"]), ("dot", ["dot"])]
)
def test_lattices_stay_in_their_folder(hsearch, yes_no, scores, form, files):
    np.savez("clips.npz", **{"../up": scores("yd")})
    assert hsearch(*yes_no, "clips.npz", "--lattice", "out", "--lattice-format", form).out == "../up yes да\n"
    assert sorted(path.name for path in Path("out").iterdir()) == [f"%2E.%2Fup.{file}" for file in files]


def test_inputs_of_one_name_each_keep_their_lattice(hsearch, yes_no, scores):
    Path("other").mkdir()
    np.save("clip.npy", scores("y"))
    np.save("other/clip.npy", scores("n"))
    assert hsearch(*yes_no, "clip.npy", "other/clip.npy", "--lattice", "out").out == "clip yes\nclip~2 no\n"
    assert hsearch("rescore", "out").out == "clip yes\nclip~2 no\n"
    hsearch("rescore", "out/clip.slf", "out/clip.slf", "--lattice", "new")
    assert sorted(path.name for path in Path("new").iterdir()) == ["clip.slf", "clip~2.slf"]


def test_a_lattice_of_another_level(hsearch, yes_no, scores):
    np.save("clip.npy", scores("yyn"))
    hsearch(*yes_no, "clip.npy", "--lattice", "out", "--lattice-level", "state")
    assert hsearch("rescore", "out").out == "clip y y n\n"
    outcome = hsearch(*yes_no, "clip.npy", "--lattice", "out", "--lattice-level", "stat")
    assert (outcome.status, "did you mean 'state'" in outcome.err) == (2, True)


def test_rescore_applies_an_ngram_and_goes_past_a_bad_file(hsearch, yes_no, scores):
    np.save("clip.npy", (scores("yyd") + scores("yyn") * 0.9) / 2)
    assert hsearch(*yes_no, "clip.npy", "--lattice", "out").out == "clip yes да\n"
    Path("out/bad.slf").write_text("N=1 L=1\n")
    Path("said.txt").write_text("yes no\n" * 20 + "да\n", encoding="utf-8")
    outcome = hsearch("rescore", "out", "--ngram", "said.txt", "--lattice", "new")
    assert (outcome.status, outcome.out) == (1, "clip yes no\n")
    assert "bad.slf:1" in outcome.err
    [result] = hsearch("rescore", "new", "--json").objects
    assert [(word["symbol"], word["end"]) for word in result["words"]] == [("yes", 0.02), ("no", 0.03)]
