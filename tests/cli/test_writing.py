"""Every command that writes, on a full disk and aimed at its own inputs."""

import os
import resource
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

AUDIO = Path(__file__).parents[2] / "examples/audio"
MODEL = "--model scores:labels"
DECODE = f"decode yes_no.hsg a.npy {MODEL}"


@pytest.fixture(autouse=True)
def inputs(in_empty_folder, yes_no, scores):
    np.save("a.npy", scores("yyynnn"))
    Path("said.txt").write_text("yes no\n")


@contextmanager
def room_for(byte_count):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (byte_count, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def check_full_disk(hsearch, arguments, room=4):
    assert hsearch(*arguments).status == 0
    before = everything()
    with room_for(room):
        outcome = hsearch(*arguments)
    assert outcome.status == 2
    assert outcome.err.splitlines()[-1].startswith("hsearch: error: cannot write ")
    assert everything() == before


@pytest.mark.parametrize(
    "command",
    [
        *(f"{DECODE} -o out.{suffix}" for suffix in ("txt", "jsonl", "ctm", "TextGrid", "srt", "vtt")),
        *(f"{DECODE} --lattice out --lattice-format {kind}" for kind in ("slf", "openfst", "dot")),
        f"{DECODE} -o out",
        f"align a.npy said.txt --grammar yes_no.hsg {MODEL} -o out.ctm",
        f"compile yes_no.hsg {MODEL} -o out.hsc",
        f"draw yes_no.hsg {MODEL} -o out.dot",
        "ngram said.txt -o out.arpa.gz",
    ],
)
def test_a_full_disk_leaves_the_old_output(hsearch, command):
    check_full_disk(hsearch, command.split())


@pytest.mark.slow
def test_a_full_disk_leaves_the_old_picture(hsearch):
    pytest.importorskip("matplotlib")
    check_full_disk(hsearch, f"{DECODE} --picture out.svg".split())


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::hsearch.HsearchWarning")
@pytest.mark.parametrize("room", [4, 5000])
@pytest.mark.parametrize("command", ["adapt --method=mllr", "train --recipe=word --gaussians=50"])
def test_a_full_disk_leaves_the_old_model(hsearch, command, room):
    check_full_disk(hsearch, [*command.split(), AUDIO, "-o", "model"], room)


@pytest.mark.parametrize(
    "command",
    [
        "ngram said.txt -o said.txt",
        "ngram said.txt -o link.txt",
        f"decode said.txt a.npy {MODEL} -o link.txt",
        f"decode named.hsg a.npy {MODEL} -o said.txt",
        "rescore lattices --lattice lattices",
    ],
)
def test_no_output_replaces_an_input(hsearch, command):
    Path("link.txt").symlink_to("said.txt")
    Path("named.hsg").write_text('start = ngram("said.txt"); level word { yes = y+; no = n+; } level state;')
    assert hsearch(*DECODE.split(), "--lattice", "lattices").status == 0
    before, outcome = everything(), hsearch(*command.split())
    assert (outcome.status, everything()) == (2, before)
    assert "is an input" in outcome.err


def test_a_line_break_in_a_name_starts_no_line(hsearch, yes_no):
    Path("a.npy").rename("a\nb.npy")
    assert hsearch(*yes_no, "a\nb.npy").out == "a b yes no\n"


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("-o", "", "is empty"),
        ("--model", "", "is empty"),
        ("--beam", "wide", "expected a number, not 'wide'"),
        ("--penalty", "1e300", "finite"),
        ("-o", "a.npy", "a file has that name"),
    ],
)
def test_a_bad_value_is_refused_before_anything_is_written(hsearch, option, value, message):
    before, outcome = everything(), hsearch(*DECODE.split(), option, value)
    assert (outcome.status, everything()) == (2, before)
    assert message in outcome.err


def test_the_output_dash_is_standard_output(hsearch):
    before, outcome = everything(), hsearch(*DECODE.split(), "-o", "-")
    assert outcome.out == hsearch(*DECODE.split()).out != ""
    assert everything() == before


def test_results_go_into_a_named_pipe(hsearch):
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        assert hsearch(*DECODE.split(), "-o", "pipe").status == 0
        assert reader.read() == "a yes no\n"
