"""Speech-to-text on a grammar for Home Assistant, over the Wyoming protocol. Needs `pip install wyoming`."""

import argparse
import asyncio
import contextlib
import io
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.info import AsrModel, AsrProgram, Attribution, Describe, Info
from wyoming.server import AsyncEventHandler, AsyncServer

import hsearch

MOST_SECONDS, MOST_BYTES = 60, 16 << 20  # of one command
SUBTYPES = {1: "PCM_S8", 2: "PCM_16", 3: "PCM_24", 4: "PCM_32"}


class BoundedReader:
    """Wyoming would read as many bytes as an event's header announces."""

    def __init__(self, reader):
        self.reader, self.readline, self.feed_eof = reader, reader.readline, reader.feed_eof

    async def readexactly(self, count):
        if count > MOST_BYTES:
            raise ValueError("the event is too large")  # Wyoming hangs up on this
        return await self.reader.readexactly(count)


class Client(AsyncEventHandler):
    def __init__(self, info, idle_decoders, reader, writer):
        super().__init__(BoundedReader(reader), writer)
        self.info, self.idle_decoders = info, idle_decoders
        self.audio, self.layout = bytearray(), None

    async def handle_event(self, event):
        try:
            if Describe.is_type(event.type):
                await self.write_event(self.info.event())
            elif AudioChunk.is_type(event.type):
                self.keep(AudioChunk.from_event(event))
            elif AudioStop.is_type(event.type):
                await self.write_event(Transcript(await self.transcribe() if self.audio else "").event())
            if any(kind.is_type(event.type) for kind in (Transcribe, AudioStart, AudioStop)):
                self.audio, self.layout = bytearray(), None
        except (hsearch.HsearchError, KeyError, TypeError, ValueError) as error:
            await self.write_event(Error(f"cannot use this audio: {error}", "bad-audio").event())
            return False
        return True

    def keep(self, chunk):
        layout = rate, width, channels = chunk.rate, chunk.width, chunk.channels
        if not (width in SUBTYPES and 0 < channels <= 64 and 0 < rate <= 1_000_000):
            raise ValueError(f"it has a rate of {rate}, a width of {width} and {channels} channels")
        if self.layout not in (None, layout):
            raise ValueError("its format changed midway")
        if len(self.audio) + len(chunk.audio) > min(MOST_SECONDS * rate * width * channels, MOST_BYTES):
            raise ValueError(f"it is longer than {MOST_SECONDS} s or larger than {MOST_BYTES >> 20} MiB")
        self.audio += chunk.audio
        self.layout = layout

    async def transcribe(self):
        decoder = await self.idle_decoders.get()
        try:
            return await asyncio.to_thread(recognize, decoder, self.audio, *self.layout)
        finally:
            self.idle_decoders.put_nowait(decoder)


def recognize(decoder, audio, rate, width, channels):
    """The text, which is empty for speech outside the grammar."""
    # Bytes are signed from Wyoming's converter and unsigned from a WAV file; misread, they are very loud.
    is_unsigned = width == 1 and abs(np.frombuffer(audio, np.int8).astype(np.int16)).mean() > 64
    layout = {"samplerate": rate, "channels": channels, "format": "RAW", "endian": "LITTLE"}
    subtype = "PCM_U8" if is_unsigned else SUBTYPES[width]
    samples, _ = soundfile.read(io.BytesIO(audio), dtype="float32", subtype=subtype, **layout)
    return decoder.decode(samples, rate).text


async def serve(decoder, arguments):
    idle_decoders = asyncio.Queue()
    for _ in range(max(arguments.jobs, 1)):
        idle_decoders.put_nowait(decoder.copy())  # the copies share the compiled grammar
    about = {"attribution": Attribution("hsearch", ""), "installed": True, "version": None}
    name = Path(arguments.grammar).stem
    model = AsrModel(name=name, description=f"The grammar {name}", languages=[arguments.language], **about)
    info = Info(asr=[AsrProgram(name="hsearch", description="Speech on a grammar", models=[model], **about)])
    await AsyncServer.from_uri(arguments.uri).run(partial(Client, info, idle_decoders))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("grammar")
    parser.add_argument("--model", default="en-us")
    parser.add_argument("--language", default="en", help="the model's, as Home Assistant names it")
    parser.add_argument("--list", metavar="NAME=FILE", action="append", default=[], help="fill a list")
    parser.add_argument("--uri", default="tcp://127.0.0.1:10300", help="where to listen (%(default)s)")
    parser.add_argument("--jobs", type=int, default=2, help="how many commands to decode at once")
    arguments = parser.parse_args()
    try:
        decoder = hsearch.Decoder(arguments.grammar, arguments.model)
        for name, _, file in (entry.partition("=") for entry in arguments.list):
            decoder.set_list(name, Path(file))
        with contextlib.suppress(KeyboardInterrupt):
            asyncio.run(serve(decoder, arguments))
    except (hsearch.HsearchError, OSError, ValueError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
