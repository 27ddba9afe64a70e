"""Audio in chunks of 20 ms, through Python, with the en-us model. Each coffee order is a new stream."""

import math
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pocketsphinx

import hsearch
from benchmarks import fsg, markdown
from benchmarks.coffee import wrong_orders
from benchmarks.coffee_grammar import CoffeeGrammar
from benchmarks.comparison import compare
from benchmarks.contenders import Answer, Contender, beams, hsearch_contender
from benchmarks.corpus import RATE, READ_SPEECH, Samples, load_clips
from benchmarks.options import HSEARCH, POCKETSPHINX, Options, Settings, describe
from hsearch.evaluation import read_transcripts
from hsearch.result.timeline import joined

CHUNK = RATE // 50
PEER_SETTINGS = [{}, beams(1e-80, 1e-60)]
HOURS = 10
LONG_SILENCE = np.random.default_rng(0).normal(0, 3, 300 * RATE).astype(np.int16)
KEYWORD_COUNT, SHORTEST_KEYWORD = 20, 7
THRESHOLDS = [0.3, 0.5, 0.7, 0.9]


def run(options: Options) -> str:
    grammar = CoffeeGrammar(options.data / "barista/coffee_maker.yaml")
    folder = options.data / "barista/dev"
    clips = load_clips(folder, options.every)
    decoder = hsearch.Decoder(hsearch.Grammar.parse(grammar.hsg()))
    parts = [
        compare(_contenders(decoder, grammar, options), clips, wrong_orders(grammar, folder), "Wrong orders")
    ]
    if HSEARCH in options.decoders:
        parts += [_delays(decoder, clips), _endurance(decoder, clips, options), _spotting(options)]
    return "\n\n".join(parts)


def _chunks(samples: Samples) -> Iterator[Samples]:
    return (samples[first : first + CHUNK] for first in range(0, len(samples), CHUNK))


def _contenders(decoder: hsearch.Decoder, grammar: CoffeeGrammar, options: Options) -> Iterator[Contender]:
    def recognize(samples: Samples) -> Answer:
        result = joined(decoder.stream(RATE).results(_chunks(samples)))
        return Answer(result.text, result.slots)

    if HSEARCH in options.decoders:
        yield Contender(HSEARCH, "streamed", recognize)
        yield hsearch_contender(decoder.copy(), "whole files")
    if POCKETSPHINX in options.decoders:
        arcs = fsg.shared_paths(grammar.templates())
        yield from (_streaming_peer(arcs, settings) for settings in PEER_SETTINGS)


def _streaming_peer(arcs: list[fsg.Arc], settings: Settings) -> Contender:
    """It does no endpointing, and keeps its running mean from one order to the next."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "grammar")
        path.write_text(fsg.write(arcs), encoding="utf-8")
        decoder = pocketsphinx.Decoder(**settings, fsg=str(path), bestpath=False, loglevel="FATAL")

    def recognize(samples: Samples) -> Answer:
        decoder.start_utt()
        for chunk in _chunks(samples):
            decoder.process_raw(chunk.tobytes())
        decoder.end_utt()
        hypothesis = decoder.hyp()
        return Answer(hypothesis.hypstr if hypothesis else "")

    return Contender(POCKETSPHINX, f"streamed, {describe(settings)}", recognize)


def _delays(decoder: hsearch.Decoder, clips: Mapping[str, Samples]) -> str:
    """The CPU time of the call of `feed` in which a timeout fires."""
    delays: dict[str, list[float]] = {"match": [], "no_match": []}
    for samples in clips.values():
        with decoder.stream(RATE) as stream:
            for chunk in _chunks(samples):
                start = time.process_time()
                for result in stream.feed(chunk):
                    delays[result.status].append(1000 * (time.process_time() - start))
    rows = [
        [status, str(len(own)), *(f"{delay:.2f} ms" for delay in np.percentile(own, [50, 95, 100]))]
        for status, own in delays.items()
        if own
    ]
    return markdown.table(
        ["From endpoint to result", "Results", "Median", "95th percentile", "Longest"], rows
    )


def _resident_megabytes() -> float:
    return int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def _endurance(decoder: hsearch.Decoder, clips: Mapping[str, Samples], options: Options) -> str:
    spans = ((samples, decoder.decode(samples).segments("word", fillers=False)) for samples in clips.values())
    unbroken = [samples[int(own[0].start * RATE) : int(own[-1].end * RATE)] for samples, own in spans if own]
    read = list(load_clips(options.data / READ_SPEECH, options.every).values())
    hours = HOURS / options.every
    rows = [
        ["Orders, pauses and silence", *endure(decoder, [*clips.values(), LONG_SILENCE], hours)],
        ["Orders with no pause", *endure(decoder, unbroken, hours)[:-1], ""],  # each round is cut anew
        ["Dictation", *endure(hsearch.Decoder("dictation"), read, hours / 10)],
    ]
    heads = ["Hours", "Peak memory, first tenth", "First half", "All", "Clock's error", "Words' drift"]
    return markdown.table(["One stream", *heads], rows)


def endure(decoder: hsearch.Decoder, clips: list[Samples], hours: float) -> list[str]:
    """The clips over and over. The drift is the median shift of a word from the first round to the last."""
    samples = np.concatenate(clips)
    period, seconds, sizes = len(samples) // RATE, round(3600 * hours), []
    last_round = max(seconds // period - 1, 0)
    first_words, last_words = defaultdict(list), []
    with decoder.stream(RATE) as stream:
        for second in range(seconds):
            first = second % period * RATE
            for result in stream.feed(samples[first : first + RATE]):
                for word in result.segments("word", fillers=False):
                    if word.start < period:
                        first_words[word.symbol].append(word.start)
                    if word.start // period == last_round:
                        last_words.append((word.symbol, word.start % period))
            if second % 10 == 0:
                sizes.append(_resident_megabytes())
        stream.finish()
        clock_error = stream.partial().end - seconds
    shifts = [
        min((start - own for own in first_words[word]), key=abs, default=math.inf)
        for word, start in last_words
    ]
    near = [shift for shift in shifts if abs(shift) < 1]  # the others were not recognized both times
    peaks = (f"{max(sizes[: len(sizes) // share + 1]):.1f} MB" for share in (10, 2, 1))
    return [
        f"{hours:g}",
        *peaks,
        f"{clock_error:.3f} s",
        f"{np.median(near):.3f} s" if near else "no word found again",
    ]


def _spotting(options: Options) -> str:
    """The most frequent long words of the transcripts, counted by recording."""
    clips = load_clips(options.data / READ_SPEECH, options.every)
    transcripts = read_transcripts(options.data / READ_SPEECH)
    said = Counter((name, word) for name in clips for word in transcripts[name].lower().split())
    long_words = Counter(word for _, word in said if len(word) >= SHORTEST_KEYWORD)
    keywords = [word for word, _ in long_words.most_common(KEYWORD_COUNT)]
    wanted = Counter({key: count for key, count in said.items() if key[1] in keywords})
    spotter = hsearch.Spotter(keywords, threshold=0)
    detections = [(name, found) for name, samples in clips.items() for found in spotter.spot(samples)]
    hours = sum(map(len, clips.values())) / RATE / 3600
    rows = []
    for threshold in THRESHOLDS:
        heard = Counter((name, found.keyword) for name, found in detections if found.confidence >= threshold)
        false_rate = (heard - wanted).total() / hours / len(keywords)
        rows.append([str(threshold), f"{(heard & wanted).total()} of {wanted.total()}", f"{false_rate:.1f}"])
    return markdown.table(["Spotting threshold", "Found", "False alarms an hour for each keyword"], rows)
