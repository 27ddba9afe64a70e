"""Alignment of `librispeech/dev-clean-160` with the en-us model: each utterance, and an hour at once."""

import random
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np
import pocketsphinx
import soundfile

import hsearch
from benchmarks import markdown, process
from benchmarks.corpus import RATE, READ_SPEECH, SAMPLES_PER_FRAME, Samples, load_clips
from benchmarks.options import HSEARCH, POCKETSPHINX, Options
from hsearch.evaluation import read_transcripts

Span = tuple[int, int]  # in frames of 10 ms

HOUR_SECONDS = 3600
WRONG_SHARE = 0.05
PASSAGES = (1, 8, 1, 8)  # utterances that one side lacks: twice the transcript, then twice the recording


@dataclass
class LongCase:
    """`expected` has each written word's span in its own utterance's alignment, or None if it is not said."""

    clips: list[Samples]
    words: list[str]
    expected: list[Span | None]
    unwritten: list[Span]


def run(options: Options) -> str:
    clips = load_clips(options.data / READ_SPEECH, options.every)
    texts = read_transcripts(options.data / READ_SPEECH)
    paragraphs = []
    if POCKETSPHINX in options.decoders and HSEARCH in options.decoders:
        paragraphs.append(beside_peer(clips, texts))
    if HSEARCH in options.decoders:
        aligner = hsearch.Aligner()
        alone = {name: aligner.align(samples, texts[name]) for name, samples in clips.items()}
        flagged = sum(bool(alignment.flags) for alignment in alone.values())
        paragraphs.append(f"Correct transcripts with any flag: {flagged} of {len(alone)}.")
        seconds = HOUR_SECONDS / options.every
        cases = {
            "Correct": long_case(clips, texts, alone, seconds, 0),
            "5% of words wrong": long_case(clips, texts, alone, seconds, WRONG_SHARE),
            "The same, and passages": long_case(clips, texts, alone, seconds, WRONG_SHARE, PASSAGES),
        }
        rows = [[name, *judge(case, align_long(aligner, case)), *_cost(case)] for name, case in cases.items()]
        heads = ["Intact within 50 ms", "Intact but flagged", "Unsaid, flagged", "Unwritten, flagged"]
        paragraphs.append(markdown.table([f"{seconds / 60:.0f} minutes", *heads, "CPU", "Peak memory"], rows))
    return "\n\n".join(paragraphs)


def beside_peer(clips: Mapping[str, Samples], texts: Mapping[str, str]) -> str:
    """On the utterances that the peer can align: it needs every word in its dictionary."""
    peer, aligner = pocketsphinx.Decoder(lm=None, bestpath=False, loglevel="FATAL"), hsearch.Aligner()
    seconds, gaps, frame_count, count = np.zeros(2), [], 0, 0
    for name, samples in clips.items():
        began = time.process_time()
        try:
            theirs = _peer_spans(peer, samples, texts[name].lower())
        except RuntimeError:
            continue
        between = time.process_time()
        alignment = aligner.align(samples, texts[name])
        alignment.segments("phone")
        own = spans_of(alignment, len(theirs))
        seconds += between - began, time.process_time() - between
        gaps += [
            np.subtract(mine or (np.inf, np.inf), other) for mine, other in zip(own, theirs, strict=True)
        ]
        frame_count, count = frame_count + len(samples) // SAMPLES_PER_FRAME, count + 1
    rows = [
        [name, f"{own / frame_count * 1e6:.1f} µs"]
        for name, own in zip((POCKETSPHINX, HSEARCH), seconds, strict=True)
    ]
    return (
        f"{markdown.table([f'Phones of {count} utterances', 'CPU per frame'], rows)}\n\n"
        f"hsearch is {seconds[0] / seconds[1]:.1f}x as fast, and {np.mean(np.abs(gaps) <= 3):.1%} of its "
        f"{2 * len(gaps)} word borders are within 30 ms of the peer's."
    )


def _peer_spans(peer: pocketsphinx.Decoder, samples: Samples, text: str) -> list[Span]:
    def search() -> None:
        peer.start_utt()
        peer.process_raw(samples.tobytes(), full_utt=True)
        peer.end_utt()

    peer.set_align_text(text)
    search()
    peer.set_alignment()
    search()
    spans = [
        (word.start, word.start + word.duration) for word in peer.get_alignment() if word.name[0] not in "<["
    ]
    if len(spans) != len(text.split()):
        raise RuntimeError("the peer did not reach the end")
    return spans


def spans_of(alignment: hsearch.Alignment, word_count: int) -> list[Span | None]:
    unheard = {flag.index + offset for flag in alignment.flags for offset in range(len(flag.text.split()))}
    heard = ((word.start_frame, word.end_frame) for word in alignment.segments("word", fillers=False))
    return [None if index in unheard else next(heard) for index in range(word_count)]


def long_case(
    clips: Mapping[str, Samples],
    texts: Mapping[str, str],
    alone: Mapping[str, hsearch.Alignment],
    seconds: float,
    wrong_share: float,
    passages: tuple[int, ...] = (),
) -> LongCase:
    """The clips over and over. Deletions, insertions and substitutions are equally likely."""
    chance = random.Random(0)
    running_words = [word for name in clips for word in texts[name].split()]
    case, offset, passages_done, lacking = LongCase([], [], [], []), 0, 0, 0

    def write(word: str, span: Span | None) -> None:
        case.words.append(word)
        case.expected.append(span)

    for name in cycle(clips):
        progress = offset * SAMPLES_PER_FRAME / RATE / seconds
        if progress >= 1:
            break
        if not lacking and int(progress * (len(passages) + 1)) > passages_done:
            lacking, passages_done = passages[passages_done], passages_done + 1
            if passages_done > len(passages) / 2:
                for other in chance.choices(list(clips), k=lacking):
                    for word in texts[other].split():
                        write(word, None)
                lacking = 0
        words = texts[name].split()
        for word, own in zip(words, spans_of(alone[name], len(words)), strict=True):
            span = own and (own[0] + offset, own[1] + offset)
            edit = chance.choice(["delete", "insert", "swap"]) if chance.random() < wrong_share else None
            if edit in ("insert", "swap") and not lacking:
                write(next(other for other in chance.sample(running_words, 20) if other != word), None)
            if lacking or edit in ("delete", "swap"):
                case.unwritten += [span] if span else []
            else:
                write(word, span or (-100, -100))  # lost on its own, so it counts against the whole
        lacking = max(lacking - 1, 0)
        frame_count = len(clips[name]) // SAMPLES_PER_FRAME
        case.clips.append(clips[name][: frame_count * SAMPLES_PER_FRAME])
        offset += frame_count
    return case


def align_long(aligner: hsearch.Aligner, case: LongCase) -> hsearch.Alignment:
    return aligner.align(np.concatenate(case.clips), " ".join(case.words))


def judge(case: LongCase, alignment: hsearch.Alignment) -> list[str]:
    pairs = list(zip(spans_of(alignment, len(case.words)), case.expected, strict=True))
    intact = [(own, expected) for own, expected in pairs if expected]
    extras = [(100 * flag.start, 100 * flag.end) for flag in alignment.flags if flag.kind == "extra"]
    shares = (
        [bool(own) and np.abs(np.subtract(own, expected)).max() <= 5 for own, expected in intact],
        [own is None for own, _ in intact],
        [own is None for own, expected in pairs if not expected],
        [any(start <= sum(span) / 2 <= end for start, end in extras) for span in case.unwritten],
    )
    return [f"{np.mean(share):.2%}" if share else "" for share in shares]


def _cost(case: LongCase) -> list[str]:
    """Of a whole process that writes JSON, with every level."""
    with tempfile.TemporaryDirectory() as folder:
        audio, text = Path(folder, "long.wav"), Path(folder, "long.txt")
        soundfile.write(audio, np.concatenate(case.clips), RATE)
        text.write_text(" ".join(case.words), encoding="utf-8")
        cost = process.run_hsearch("align", audio, text, "--json")
    return [f"{cost.cpu_seconds:.0f} s", f"{cost.megabytes:.0f} MB"]
