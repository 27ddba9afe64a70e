"""A real Dask cluster on loopback."""

import os
import signal
import socket
from pathlib import Path

import numpy as np
import pytest

import hsearch
from hsearch.cli.main import main

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).parents[2]
AUDIO = CHECKOUT / "examples/audio"


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0", "allowed_failures": 1},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):  # fmt: skip
        yield client


def counting_decoder(log):
    """Its scorer notes each process that it arrives in, and kills the one that gives it a feature of 1."""

    class Scorer:
        def __init__(self):
            self.log = log

        def __setstate__(self, state):
            self.log = state["log"]
            with self.log.open("a") as file:
                print(os.getpid(), file=file)

        def __call__(self, features):
            if features.any():
                os.kill(os.getpid(), signal.SIGKILL)
            return features

    return hsearch.Decoder(hsearch.Grammar.parse("start = a+;  level state;"), hsearch.Model(Scorer(), ["a"]))


def test_each_worker_gets_the_model_once_and_a_killed_one_loses_no_input(client, tmp_path):
    client.wait_for_workers(2)
    first = set(client.run(os.getpid).values())
    lengths = range(1, 81)
    inputs = (np.zeros((length, 1)) for length in lengths)
    heard = []
    for result in counting_decoder(tmp_path / "log").decode_many(inputs, executor=client.get_executor()):
        heard.append(len(result.text.split()))
        if len(heard) == 20:
            os.kill(min(first), signal.SIGKILL)
        if len(heard) == 60:
            client.wait_for_workers(2)
            later = set(client.run(os.getpid).values())
    assert heard == list(lengths)
    assert len(first | later) == 3
    assert sorted(map(int, (tmp_path / "log").read_text().split())) == sorted(first | later)
    plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    assert "hsearch" not in str(plugins)


def test_an_input_that_kills_its_workers_is_an_error(client, tmp_path):
    inputs = [np.ones((1, 1))]
    (result,) = counting_decoder(tmp_path / "log").decode_many(inputs, executor=client.get_executor())
    assert "died" in result.error


def test_the_command_gives_the_same_on_a_cluster(client, capsys, monkeypatch):
    monkeypatch.chdir(AUDIO)  # the workers are elsewhere, and cannot find these files
    command = ["decode", str(CHECKOUT / "grammars/home.hsg"), "kitchen_light.flac", "absent.wav", "--json"]
    assert main(command) == 1
    alone = capsys.readouterr().out
    assert main([*command, "--cluster", client.scheduler.address]) == 1
    assert capsys.readouterr().out == alone
    assert "kitchen light" in alone


def test_training_gives_the_same_model_on_a_cluster(client, tmp_path, monkeypatch):
    monkeypatch.chdir(AUDIO)
    command = ["train", ".", "--recipe", "mono", "--gaussians", "100", "-o"]
    assert main([*command, str(tmp_path / "alone")]) == 0
    assert main([*command, str(tmp_path / "spread"), "--cluster", client.scheduler.address]) == 0
    features = np.random.default_rng(0).normal(size=(5, 39))
    alone, spread = (hsearch.load_model(tmp_path / name).scorer(features) for name in ("alone", "spread"))
    assert np.array_equal(alone, spread)


def test_a_closed_port_is_a_clear_error(tmp_path, capsys):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert main(["train", str(AUDIO), "-o", str(tmp_path / "model"), "--cluster", address]) == 2
    assert f"cannot reach a Dask scheduler at {address}" in capsys.readouterr().err


@pytest.mark.parametrize("address", ["", "127.0.0.1", "tcp://127.0.0.1:port", "nonsense://127.0.0.1"])
def test_a_malformed_address_is_a_clear_error(address, tmp_path, capsys):
    assert main(["train", str(AUDIO), "-o", str(tmp_path / "model"), "--cluster", address]) == 2
    assert "cannot reach a Dask scheduler" in capsys.readouterr().err
