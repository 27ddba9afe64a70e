from pathlib import Path

import numpy as np
import pytest

from hsearch.errors import InputError
from hsearch.inputs import Inputs


def test_paths_in_a_data_folder(tmp_path):
    Path("data/my audio").mkdir(parents=True)
    for name in ["data/my audio/take 1.wav", "data/both.wav", "both.wav", "here.wav"]:
        Path(name).touch()
    lines = ["spaces\tmy audio/take 1.wav ", "", "near both.wav", "far here.wav", f"full {tmp_path}/both.wav"]
    Path("data/wav.scp").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert list(Inputs(["data"])) == [
        ("spaces", Path("data/my audio/take 1.wav")),
        ("near", Path("data/both.wav")),
        ("far", Path("here.wav")),
        ("full", tmp_path / "both.wav"),
    ]
    assert list(Inputs(["data/wav.scp"])) == list(Inputs(["data"]))


def test_bad_lines_of_a_data_folder_fail_one_by_one():
    Path("good.wav").touch()
    Path("wav.scp").write_text("command touch ran |\nbare\nlost absent.wav\ngood good.wav\n")
    contents = dict(Inputs(["."]))
    assert "wav.scp:1: hsearch never runs commands" in str(contents["command"])
    assert not Path("ran").exists()
    assert "wav.scp:2: expected an id" in str(contents["bare"])
    assert "wav.scp:3: found no file 'absent.wav'" in str(contents["lost"])
    assert contents["good"] == Path("good.wav")


def test_a_folder_must_list_its_recordings():
    assert "has no wav.scp" in str(dict(Inputs(["."]))["."])
    Path("wav.scp").write_text("\n")
    assert "lists no recordings" in str(dict(Inputs(["."]))["."])


def test_matrices_are_counted_first_and_read_in_turn():
    np.savez_compressed("pair.npz", **{"b.1": np.ones((2, 3)), "a": np.zeros((1, 3))})
    inputs = Inputs(["pair.npz", "late.npy"])
    assert len(inputs) == 3
    np.save("late.npy", np.ones((4, 3)))
    assert [(name, len(matrix)) for name, matrix in inputs] == [("b.1", 2), ("a", 1), ("late", 4)]


def test_pickles_are_not_loaded():
    objects = np.array([{"a": 1}], dtype=object)
    np.save("alone.npy", objects)
    np.savez("mixed.npz", pickled=objects, plain=np.ones((2, 3)))
    kinds = [type(content) for _, content in Inputs(["alone.npy", "mixed.npz"])]
    assert kinds == [InputError, InputError, np.ndarray]


@pytest.mark.parametrize(("name", "save"), [("cut.npy", np.save), ("cut.npz", np.savez)])
@pytest.mark.parametrize("length", [0, 20, 200])
def test_a_file_that_is_cut_short_is_named(name, save, length):
    save(name, np.ones((50, 3)))
    Path(name).write_bytes(Path(name).read_bytes()[:length])
    [(_, error)] = Inputs([name])
    assert isinstance(error, InputError)
    assert name in str(error)
