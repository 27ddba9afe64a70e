"""The inputs of a command that can also listen: to a microphone, or to raw audio on standard input."""

import argparse
import os
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from hsearch.cli import console, options
from hsearch.errors import HsearchError, InputError

_CHUNK_SECONDS = 0.02
_MOST_BYTES = 1 << 16


class Source(NamedTuple):
    name: str
    rate: float
    chunks: Iterator[bytes]


def add_arguments(parser: argparse.ArgumentParser, inputs_help: str) -> None:
    # With nargs="*", argparse would not take inputs that follow an option.
    parser.add_argument("inputs", metavar="INPUT", nargs="+", default=[], help=inputs_help).required = False
    group = parser.add_argument_group("live audio")
    group.add_argument("--mic", action="store_true", help="listen to a microphone, in place of any INPUT")
    group.add_argument("--device", help="its number or part of its name; python -m sounddevice lists them")
    group.add_argument(
        "--rate",
        metavar="HZ",
        type=options.positive_number,
        help="of the microphone or of .raw files; with -, standard input is live 16-bit audio with no header",
    )
    group.add_argument(
        "--channels", metavar="N", type=options.positive_integer, default=1, help="of live audio (default: 1)"
    )


def check(arguments: argparse.Namespace) -> None:
    if arguments.mic == bool(arguments.inputs):
        raise HsearchError("give either an INPUT or --mic")
    if arguments.rate and "-" in arguments.inputs and len(arguments.inputs) > 1:
        raise HsearchError("live audio on standard input must be the only INPUT")
    if arguments.device and not arguments.mic:
        raise HsearchError("--device needs --mic")
    if arguments.channels > 1 and not (arguments.mic or is_piped(arguments)):
        raise HsearchError("--channels is for live audio: --mic, or - with --rate")


def source(arguments: argparse.Namespace) -> Source | None:
    if arguments.mic:
        return _microphone(arguments)
    if not is_piped(arguments):
        return None
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("nothing is piped to standard input")
    return Source("stdin", arguments.rate, iter(partial(os.read, sys.stdin.fileno(), _MOST_BYTES), b""))


def is_piped(arguments: argparse.Namespace) -> bool:
    return bool(arguments.rate) and arguments.inputs == ["-"]


def _microphone(arguments: argparse.Namespace) -> Source:
    try:
        import sounddevice
    except ImportError:
        raise HsearchError("--mic needs sounddevice; install hsearch with its extra 'mic'") from None
    except OSError as error:
        raise HsearchError(f"--mic needs the PortAudio library (on Debian, libportaudio2): {error}") from None
    device = int(arguments.device) if (arguments.device or "").isdecimal() else arguments.device
    try:
        stream = sounddevice.RawInputStream(
            samplerate=arguments.rate, device=device, channels=arguments.channels, dtype="int16"
        )
    except (sounddevice.PortAudioError, ValueError) as error:
        raise InputError(f"cannot open the microphone: {error}") from None
    return Source("mic", stream.samplerate, _recorded(stream, sounddevice.PortAudioError))


def _recorded(stream: Any, failure: type[Exception]) -> Iterator[bytes]:
    """Ctrl-C is how a person ends this input, so the utterance in hand is still decoded."""
    try:
        with stream:
            console.tell("hsearch: listening; press Ctrl-C to stop")
            while True:
                chunk, overflowed = stream.read(round(_CHUNK_SECONDS * stream.samplerate))
                if overflowed:
                    console.warn("decoding fell behind the microphone, and some audio was lost")
                yield bytes(chunk)
    except KeyboardInterrupt:
        return
    except failure as error:
        raise InputError(f"the microphone failed: {error}") from None
