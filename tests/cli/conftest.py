import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from hsearch.cli.main import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def objects(self):
        return [json.loads(line, parse_constant=pytest.fail) for line in self.out.splitlines()]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def hsearch(capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def yes_no():
    """The first arguments of a `decode` whose words are each a run of one column of `scores`."""
    Path("labels").write_text("y\nn\nd\n")
    Path("yes_no.hsg").write_text(
        "start = (yes | no | да)+/0.1/;"
        "level word { yes = y+/0.9/; no = n+/0.9/; да = d+/0.9/; }  level state;",
        encoding="utf-8",
    )
    return ["decode", "yes_no.hsg", "--model", "scores:labels"]


@pytest.fixture
def scores():
    """From a string of labels, one a frame, to a matrix that favours them."""
    return lambda frames: np.where(np.array(list(frames))[:, np.newaxis] == list("ynd"), 0.0, -20.0)
