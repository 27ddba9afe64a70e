"""`--format`, `-o` and `--picture`."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from hsearch.cli import live

CHECKOUT = Path(__file__).parents[2]
HOME, TIMER = CHECKOUT / "grammars/home.hsg", CHECKOUT / "examples/audio/timer.flac"
TEXT = "set a timer for twenty five minutes"


@pytest.fixture(autouse=True)
def matrices(in_empty_folder, scores):
    np.save("a.npy", scores("yyynn"))
    np.save("b.npy", scores("ddd"))


@pytest.fixture(scope="module")
def twice():
    samples = soundfile.read(TIMER, dtype="int16")[0]
    return np.concatenate([samples, np.zeros(32000, np.int16), samples])


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def test_ctm_takes_many_inputs_and_keeps_them_apart(hsearch, yes_no):
    outcome = hsearch(*yes_no, "a.npy", "b.npy", "a.npy", "--format", "ctm")
    assert [line.split()[:5] for line in outcome.out.splitlines()][1:4] == [
        ["a", "1", "0.030", "0.020", "no"],
        ["b", "1", "0.000", "0.030", "да"],
        ["a~2", "1", "0.000", "0.030", "yes"],
    ]


@pytest.mark.parametrize(
    ("file", "start"),
    [("x.srt", "1\n00:"), ("new/x.VTT", "WEBVTT"), ("x.TextGrid", "File type"), ("x.json", '{"id": "b"')],
)
def test_a_suffix_chooses_the_format(hsearch, yes_no, file, start):
    outcome = hsearch(*yes_no, "b.npy", "-o", file)
    assert (outcome.status, outcome.out) == (0, "")
    assert Path(file).read_text("utf-8").startswith(start)
    assert "да" in Path(file).read_text("utf-8")


@pytest.mark.parametrize("split", [[], ["--split"]])
def test_a_failed_input_leaves_its_old_file_and_the_others_are_written(hsearch, yes_no, split):
    Path("out").mkdir()
    Path("out/lost.srt").write_text("old")
    assert hsearch(*yes_no, "a.npy", "lost.npy", "b.npy", "--format", "srt", "-o", "out", *split).status == 1
    assert hsearch(*yes_no, "lost.npy", "-o", "out/lost.srt", *split).status == 1
    assert names("out") == ["a.srt", "b.srt", "lost.srt"]
    assert Path("out/lost.srt").read_text() == "old"


@pytest.mark.parametrize("split", [[], ["--split"]])
def test_ids_stay_in_the_folder_and_apart(hsearch, yes_no, scores, split):
    ids = ["../up", "..", "x/y", "x%2Fy", "a", "A", "a~2", "nul", "é" * 300, "é" * 301]
    np.savez("many.npz", **dict.fromkeys(ids, scores("yyy")))
    outcome = hsearch(*yes_no, "a.npy", "many.npz", "--format", "vtt", "-o", "deep/out", *split)
    assert (outcome.status, names("deep"), len(names("deep/out"))) == (0, ["out"], len(ids) + 1)
    assert "yes no" in Path("deep/out/a.vtt").read_text()
    assert "written as 'A~3'" in outcome.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("b.npy --format srt", "add -o FOLDER"),
        ("b.npy -o x.vtt", "add -o FOLDER"),
        ("--format srt -o x.vtt", "should end in .srt"),
        ("--format srt -o labels", "cannot make the folder"),
        ("--format ctm --ctm-level tone", "no level 'tone'"),
        ("--format ctm --nbest 2", "text or json"),
        ("--span 0 1", "needs --picture"),
        ("b.npy --picture x.png", "one input"),
        ("--picture x.doc", ".png, .svg or .pdf"),
        ("--picture x.png --span 0 31", "up to 30 s"),
        ("--picture x.png --span 0 nan", "up to 30 s"),
    ],
)
def test_bad_usage(hsearch, yes_no, options, message):
    if "--picture" in options.split():
        pytest.importorskip("matplotlib")
    outcome = hsearch(*yes_no, "a.npy", *options.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_utterances_share_their_inputs_file_and_clock(hsearch, twice):
    srt = pytest.importorskip("srt")
    soundfile.write("twice.wav", twice, 16000)
    first, second = srt.parse(hsearch("decode", HOME, "twice.wav", "--split", "--format", "srt").out)
    assert (first.content, second.content, second.index) == (TEXT, TEXT, 2)
    assert (second.start - first.start).total_seconds() == pytest.approx(len(twice) / 32000 + 1, abs=0.1)


def test_live_cues_come_before_the_pipe_closes(twice):
    command = [sys.executable, "-m", "hsearch", "decode", HOME, "-", "--rate", "16000", "--format", "vtt"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(twice.tobytes())
        process.stdin.flush()
        assert [process.stdout.readline().decode() for _ in range(4)][::3] == ["WEBVTT\n", f"{TEXT}\n"]
        assert TEXT in process.communicate()[0].decode()


def test_ctrl_c_keeps_what_was_heard(hsearch, twice, monkeypatch):
    def chunks():
        yield twice.tobytes()
        raise KeyboardInterrupt

    monkeypatch.setattr(live, "source", lambda _: live.Source("stdin", 16000, chunks()))
    assert hsearch("decode", HOME, "-", "--rate", 16000, "-o", "live.srt").status == 130
    assert TEXT in Path("live.srt").read_text()


def test_pictures_of_audio_and_of_scores(hsearch, yes_no):
    pytest.importorskip("matplotlib")
    assert hsearch("decode", HOME, TIMER, "--picture", "new/a.svg", "--span", 1, 2).out == f"timer {TEXT}\n"
    assert all(word in Path("new/a.svg").read_text() for word in ("twenty", "kHz"))
    assert hsearch(*yes_no, "a.npy", "--picture", "b.svg").status == 0
    assert "kHz" not in Path("b.svg").read_text()
