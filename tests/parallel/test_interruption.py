"""Real signals to a subprocess, during calls that would take far longer than the test waits."""

import signal
import subprocess
import sys
import time

import numpy as np
import pytest

SETUP = """
import os, signal, numpy as np, hsearch
from concurrent.futures import ThreadPoolExecutor
from hsearch.batch import decode_batch

signal.signal(signal.SIGINT, signal.default_int_handler)
labels = [f"s{index}" for index in range(30)]
random = np.random.default_rng(0)
chains = " | ".join(" ".join(random.choice(labels, 8)) for _ in range(4000))
grammar = hsearch.Grammar.parse(f"start = ({chains})+;  level state;")
decoder = hsearch.Decoder(grammar, hsearch.Model(None, labels), exact=True, **OPTIONS)
scores = -random.random((400_000, 30), np.float32)
before = decoder.decode_scores(scores[:16]).to_dict()
threads = ThreadPoolExecutor(2)
try:
    print("ready", flush=True)
    CALL
except KeyboardInterrupt:
    threads.shutdown()
    print("stopped", flush=True)
print(before["status"] == "match" and decoder.decode_scores(scores[:16]).to_dict() == before)
"""

CALLS = {
    "exact": ({}, "decoder.decode_scores(scores)"),
    "segmental": ({"search": "segmental"}, "decoder.decode_scores(scores)"),
    "stack": ({"search": "stack"}, "decoder.decode_scores(scores)"),
    "nbest": ({}, "decoder.decode_scores(scores[:80], nbest=10**9)"),
    "lattice": ({}, "decoder.decode_scores(scores, lattice=True)"),
    "stream": ({}, "decoder.stream(complete=None, incomplete=None, maximum=3600).feed(scores)"),
    "jobs": ({}, "list(decode_batch(decoder, [('', scores)] * 9, jobs=2))"),
    "executor": ({}, "list(decoder.decode_many([scores] * 9, executor=threads))"),
    "libsvm": (
        {},
        "from sklearn.svm import SVC; from hsearch.train.kernel.fitting import fit_interruptibly; "
        "print('ready', flush=True); fit_interruptibly(SVC(), scores, random.integers(0, 2, len(scores)))",
    ),
}


@pytest.mark.parametrize(
    "name", [name if name == "exact" else pytest.param(name, marks=pytest.mark.slow) for name in CALLS]
)
def test_ctrl_c_stops_the_call_and_leaves_the_decoder_usable(name):
    options, call = CALLS[name]
    program = SETUP.replace("OPTIONS", repr(options)).replace("CALL", call)
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True) as process:
        try:
            for _ in range(program.count("ready")):
                assert process.stdout.readline() == "ready\n"
            time.sleep(0.4)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=10)[0].split() == ["stopped", "True"]
        finally:
            process.kill()


@pytest.mark.slow
def test_ctrl_c_ends_the_command_while_its_threads_are_busy(tmp_path):
    np.save(tmp_path / "short.npy", np.zeros((2, 2), np.float32))
    np.save(tmp_path / "long.npy", np.zeros((400_000, 2), np.float32))
    (tmp_path / "labels").write_text("a\nb\n")
    chains = " | ".join(" ".join("ab"[int(bit)] for bit in f"{index:b}") for index in range(30_000))
    (tmp_path / "loop.hsg").write_text(f"start = ({chains})+;  level state;")
    command = [sys.executable, "-m", "hsearch", "decode", tmp_path / "loop.hsg", "--exact", "--jobs", "2"]
    command += [f"--model=scores:{tmp_path / 'labels'}", tmp_path / "short.npy", *[tmp_path / "long.npy"] * 3]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline().startswith(b"short")
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=10) == (b"", b"")
            assert process.returncode == 130
        finally:
            process.kill()
