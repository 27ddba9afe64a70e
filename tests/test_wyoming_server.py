"""examples/wyoming_server.py as a process on a loopback port, through Wyoming's own client."""

import asyncio
import io
import json
import runpy
import socket
import subprocess
import sys
import threading
import time
from argparse import Namespace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import soxr

pytest.importorskip("wyoming")
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.error import Error
from wyoming.info import Describe, Info

CHECKOUT = Path(__file__).parents[1]
SERVER = CHECKOUT / "examples/wyoming_server.py"
HOST = "127.0.0.1"
TEXTS = {
    "kitchen_light": "turn on the kitchen light",
    "timer": "set a timer for twenty five minutes",
    "call": "call Grace Hopper",
    "sentence": "",
}


def free_port():
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def port():
    port = free_port()
    contacts = f"contacts={CHECKOUT / 'examples/contacts.txt'}"
    options = [CHECKOUT / "grammars/home.hsg", "--list", contacts, "--uri", f"tcp://{HOST}:{port}"]
    with subprocess.Popen([sys.executable, SERVER, *options], stderr=subprocess.PIPE) as process:
        try:
            while True:
                assert process.poll() is None, process.stderr.read()
                with socket.socket() as probe:
                    if not probe.connect_ex((HOST, port)):
                        break
                time.sleep(0.05)
            yield port
        finally:
            process.terminate()
        assert b"Traceback" not in process.stderr.read()


def run(coroutine):
    return asyncio.run(asyncio.wait_for(coroutine, 60))


def command(clip, rate=16000, subtype="PCM_16", channels=1):
    samples, own_rate = soundfile.read(CHECKOUT / f"examples/audio/{clip}.flac")
    samples = np.repeat(soxr.resample(samples, own_rate, rate)[:, np.newaxis], channels, 1)
    soundfile.write(file := io.BytesIO(), samples, rate, subtype, "LITTLE", "RAW")
    audio = file.getvalue()
    layout = rate, len(audio) // samples.size, channels
    chunks = [AudioChunk(*layout, audio[first : first + 2001]) for first in range(0, len(audio), 2001)]
    return [Transcribe(language="en"), AudioStart(*layout), *chunks, AudioStop()]


async def answer(client, messages):
    for message in messages:
        await client.write_event(message.event())
        await asyncio.sleep(0)
    return await client.read_event()


async def ask(port, messages):
    async with AsyncTcpClient(HOST, port) as client:
        return await answer(client, messages)


def test_it_describes_itself(port):
    [program] = Info.from_event(run(ask(port, [Describe()]))).asr
    assert (program.name, program.installed) == ("hsearch", True)
    assert [(model.name, model.languages) for model in program.models] == [("home", ["en"])]


@pytest.mark.parametrize(
    "layout",
    [(22050, "PCM_16", 2), (48000, "PCM_24", 2), (44100, "PCM_32"), (16000, "PCM_U8"), (16000, "PCM_S8")],
)
def test_any_rate_width_and_channels(port, layout):
    assert Transcript.from_event(run(ask(port, command("timer", *layout)))).text == TEXTS["timer"]


def test_clients_at_once_get_their_own_texts(port):
    async def all_at_once():
        return await asyncio.gather(*(ask(port, command(clip)) for clip in 2 * list(TEXTS)))

    assert [Transcript.from_event(event).text for event in run(all_at_once())] == 2 * list(TEXTS.values())


def test_one_connection_takes_many_commands(port):
    async def talk():
        turns = [command("call")[:-1] + command("timer"), [AudioStop()], command("call", 22050)]
        async with AsyncTcpClient(HOST, port) as client:
            return [Transcript.from_event(await answer(client, turn)).text for turn in turns]

    assert run(talk()) == [TEXTS["timer"], "", TEXTS["call"]]


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([AudioChunk(16000, 5, 1, bytes(10))], "a width of 5"),
        ([AudioChunk(10, 2, 1, bytes(10)), AudioStop()], "sample rate"),
        ([AudioChunk(16000, 2, 1, bytes(10)), AudioChunk(8000, 2, 1, bytes(10))], "changed"),
        ([AudioChunk(8000, 1, 1, bytes(8000))] * 61, "longer than 60 s"),
    ],
)
def test_bad_audio_gets_an_error_and_harms_no_other(port, messages, cause):
    assert cause in Error.from_event(run(ask(port, messages))).text
    assert Transcript.from_event(run(ask(port, command("call")))).text == TEXTS["call"]


def test_a_huge_event_is_not_waited_for(port):
    with socket.create_connection((HOST, port), timeout=30) as connection:
        connection.sendall(json.dumps({"type": "audio-chunk", "payload_length": 1 << 30}).encode() + b"\n")
        assert connection.recv(1) == b""


def test_others_are_answered_during_a_decoding():
    started, released, port = threading.Event(), threading.Event(), free_port()

    def decode(*_):
        started.set()
        return SimpleNamespace(text="released" if released.wait(10) else "blocked")

    async def talk():
        decoder = SimpleNamespace(copy=lambda: SimpleNamespace(decode=decode))
        arguments = Namespace(grammar="slow", language="en", jobs=1, uri=f"tcp://{HOST}:{port}")
        server = asyncio.create_task(runpy.run_path(str(SERVER))["serve"](decoder, arguments))
        await asyncio.sleep(0.1)
        slow = asyncio.create_task(ask(port, command("call")))
        await asyncio.to_thread(started.wait, 10)
        assert Info.is_type((await ask(port, [Describe()])).type)
        released.set()
        text = Transcript.from_event(await slow).text
        server.cancel()
        return text

    assert run(talk()) == "released"
