from pathlib import Path

import numpy as np
import pytest

CHECKOUT = Path(__file__).parents[2]
HOME = CHECKOUT / "grammars/home.hsg"
AUDIO = CHECKOUT / "examples/audio"


def test_plain_output_is_a_line_for_each_input(hsearch, yes_no, scores):
    np.save("one.npy", scores("yynn"))
    np.savez("many.npz", second=scores("nn"), first=scores("dd"), empty=np.zeros((0, 3)))
    outcome = hsearch(*yes_no, "one.npy", "many.npz")
    assert (outcome.status, outcome.err) == (0, "")
    assert outcome.out == "one yes no\nsecond no\nfirst да\nempty\n"


def test_json_has_the_id_and_the_result(hsearch):
    contacts = CHECKOUT / "examples/contacts.txt"
    [result] = hsearch(
        "decode", HOME, AUDIO / "call.flac", "--json", "--list", f"contacts={contacts}"
    ).objects
    assert (result["id"], result["status"], result["text"]) == ("call", "match", "call Grace Hopper")
    assert (result["intent"], result["slots"]) == ("call", {"contact": "555-0102"})
    assert "command" in {node["level"] for node in result["tree"]}


def test_no_match_is_strict_json_and_no_failure(hsearch, scores):
    Path("labels").write_text("y\nn\nd\n")
    Path("long.hsg").write_text("start = y n d;  level state;")
    np.save("short.npy", scores("y"))
    outcome = hsearch("decode", "long.hsg", "short.npy", "--model", "scores:labels", "--json")
    assert outcome.status == 0
    assert [(result["status"], result["text"]) for result in outcome.objects] == [("no_match", "")]


@pytest.mark.parametrize("jobs", [1, 3])
def test_bad_inputs_do_not_stop_a_batch(hsearch, yes_no, scores, jobs):
    np.savez("batch.npz", nan=np.full((4, 3), np.nan), wide=np.zeros((4, 5)), words=np.array([["a"] * 3]))
    np.save("good.npy", scores("yy"))
    arguments = [*yes_no, "absent.npy", "batch.npz", "good.npy", "--jobs", jobs]
    failed = ["absent", "nan", "wide", "words"]

    plain = hsearch(*arguments)
    assert (plain.status, plain.out) == (1, "good yes\n")
    assert [line.split(": ")[:3] for line in plain.err.splitlines()] == [
        ["hsearch", "error", name] for name in failed
    ]

    *failures, good = hsearch(*arguments, "--json").objects
    assert [(result["id"], result["status"]) for result in failures] == [(name, "error") for name in failed]
    assert all(result["error"] in plain.err for result in failures)
    assert good["text"] == "yes"


def test_a_file_that_is_not_audio_fails_alone(hsearch):
    Path("notes.wav").write_text("not audio")
    outcome = hsearch("decode", HOME, "notes.wav", "absent.wav", AUDIO / "kitchen_light.flac")
    assert (outcome.status, outcome.out) == (1, "kitchen_light turn on the kitchen light\n")
    assert "notes.wav" in outcome.err
    assert "absent.wav" in outcome.err


def test_threads_change_nothing(hsearch):
    arguments = [
        "decode",
        HOME,
        AUDIO,
        AUDIO,
        "--json",
        "--list",
        f"contacts={AUDIO.parent / 'contacts.txt'}",
    ]
    serial = hsearch(*arguments)
    assert "Grace Hopper" in serial.out
    assert hsearch(*arguments, "--jobs", 2) == serial


@pytest.mark.parametrize("pruning", [["--beam", 5], ["--max-active", 1]])
def test_pruning_options_reach_the_search(hsearch, pruning):
    Path("labels").write_text("a\nb\n")
    Path("fork.hsg").write_text(
        "start = early | late;  level word { early = first+; late = second+; }"
        "level phone { first = a+; second = b+; }  level state;"
    )
    np.save("turn.npy", [[0.0, -4.0]] * 40 + [[-4.0, 0.0]] * 60)
    arguments = ["decode", "fork.hsg", "turn.npy", "--model", "scores:labels", "--reject", 0]
    assert hsearch(*arguments, *pruning).out == "turn early\n"
    assert hsearch(*arguments, "--exact").out == "turn late\n"


def test_a_bad_grammar_is_shown_with_its_place(hsearch):
    Path("bad.hsg").write_text("start = (on | off;\n")
    outcome = hsearch("decode", "bad.hsg", AUDIO / "call.flac")
    assert (outcome.status, outcome.out) == (2, "")
    assert outcome.err.startswith("hsearch: error: bad.hsg:1:")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--model", "nowhere"], "nowhere"),
        (["--model", AUDIO], "holds no hsearch or Sphinx model"),
        (["--list", "contacts=absent.txt"], "absent.txt"),
        (["--list", f"strangers={AUDIO.parent / 'contacts.txt'}"], "strangers"),
        (["--list", "contacts"], "NAME=FILE"),
        (["--list", "contacts=a.txt", "--list", "contacts=b.txt"], "'contacts' is given twice"),
        (["--hotwords", "-"], "/dev/stdin"),
        (["--lattice-level", "phone"], "needs --lattice"),
        (["--beam", "nan"], "above 0"),
        (["--beam", "-3"], "above 0"),
        (["--jobs", "0"], "above 0"),
        (["--max-active", "1.5"], "whole number"),
        (["--reject", "1.5"], "reject must be from 0 to 1"),
    ],
)
def test_bad_setup_stops_before_any_input(hsearch, options, cause):
    outcome = hsearch("decode", HOME, AUDIO / "call.flac", *options)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err


def test_audio_in_the_place_of_the_grammar_is_explained(hsearch):
    outcome = hsearch("decode", AUDIO / "call.flac", HOME)
    assert outcome.status == 2 and "give a grammar before" in outcome.err


def test_a_warning_is_one_plain_line(hsearch):
    Path("wav.scp").write_text(f"clip {AUDIO / 'kitchen_light.flac'}\n")
    Path("segments").write_text("part clip 0.0 1.0\n")
    outcome = hsearch("decode", HOME, ".")
    assert outcome.status == 0
    assert outcome.err == "hsearch: warning: segments is not used: each recording is decoded whole\n"
