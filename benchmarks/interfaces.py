"""CPU seconds of every command and public call: on a small input, a large one, and ten times that."""

import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import hsearch
from benchmarks import markdown
from benchmarks.corpus import RATE
from benchmarks.embedding import build_example, install_library
from benchmarks.options import Options
from benchmarks.process import CLIP, HOME_GRAMMAR, children_cpu_seconds, run_hsearch
from benchmarks.workloads import Workload
from hsearch.models.sphinx.acoustics import en_us_folder

TENTHS = 0, 1, 10
CHUNK = RATE // 50
KEYWORDS = ["enter", "rubout", "september"]

Timing = tuple[str, object, float]  # what ran, the size of its input, and its seconds


def run(options: Options) -> str:
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        listen = build_example("listen", install_library(Path(name)))
        run_hsearch("align", CLIP, "turn on the zigbee light")  # fills the cache
        run_hsearch("decode", "dictation", CLIP)
        columns = []
        for tenths in TENTHS:
            load = Workload(options.data, Path(name, str(tenths)), tenths)
            columns.append([])
            for timing in (*command_line(load), *python(load), *c_program(load, listen)):
                print(*timing, file=sys.stderr)
                columns[-1].append(timing)
    rows = [
        [
            large[0],
            str(large[1]),
            *(f"{own[2]:.3f}" if own[2] < 1 else f"{own[2]:.1f}" for own in (small, large, tenfold)),
        ]
        for small, large, tenfold in zip(*columns, strict=True)
    ]
    return markdown.table(["Interface", "The large input", "Small", "Large", "Ten times"], rows)


def _word_loop(load: Workload) -> Path:
    words = sorted(set((load.data / "an4/train/text").read_text(encoding="utf-8").lower().split()))
    return load.written("loop.hsg", [f"start = ({' | '.join(filter(str.isalpha, words))})+;"])


def _ctc_model(load: Workload) -> str:
    return f"ctc:{load.data / 'librispeech/wav2vec2-tokens.txt'}"


def command_line(load: Workload) -> Iterator[Timing]:
    """Each is a whole process."""
    commands, reading, out, loop = load.commands, load.reading, load.folder, _word_loop(load)
    names, sentences = f"{len(load.names):,} entries", f"{len(load.sentences):,} sentences"
    rules, logits = f"{len(load.names) // 10:,} rules", f"{sum(map(len, load.logits)) / 3000:.0f} min"
    listed, text = load.written("names.txt", load.names), load.written("sentences.txt", load.sentences)
    said = load.written("said.txt", [f"{number} {own}" for number, own in enumerate(load.sentences)])
    heard = load.written("heard.txt", [f"{number} {own[::-1]}" for number, own in enumerate(load.sentences)])
    lexicon = load.data / "an4/etc/an4.dic"
    for title, size, *arguments in [
        ("`decode`, a word loop, files", commands, "decode", loop, commands.folder),
        ("The same with `--json`", commands, "decode", loop, commands.folder, "--json"),
        ("The same as one recording", commands, "decode", loop, commands.recording, "--split"),
        ("`decode --list`", names, "decode", HOME_GRAMMAR, CLIP, f"--list=contacts={listed}"),
        ("`decode dictation`, files", reading, "decode", "dictation", reading.folder),
        (
            "The same with `--lattice`",
            reading,
            "decode",
            "dictation",
            reading.folder,
            "--lattice",
            out / "slf",
        ),
        ("One recording to subtitles", reading, "decode", "dictation", reading.recording, "--format=srt"),
        (
            "`decode`, CTC matrices",
            logits,
            "decode",
            "en-us",
            out / "logits.npz",
            "--model",
            _ctc_model(load),
        ),
        ("`spot`", commands, "spot", ",".join(KEYWORDS), commands.recording),
        ("`align`, files", reading, "align", reading.folder),
        (
            "`align`, one recording",
            reading,
            "align",
            reading.recording,
            reading.transcript,
            "--format=textgrid",
        ),
        ("`check`", rules, "check", load.grammar, "--sample=10"),
        ("`check --text`", rules, "check", load.grammar, "--text", f"{load.names[0]} on"),
        ("`draw`", rules, "draw", load.grammar, "-o", out / "rules.dot"),
        ("`compile`", rules, "compile", load.grammar, "-o", out / "rules.hsc"),
        ("`decode`, that compiled file", rules, "decode", out / "rules.hsc", CLIP),
        ("`ngram`", sentences, "ngram", text, "-o", out / "sentences.arpa"),
        ("`rescore`", reading, "rescore", out / "slf", "--ngram", en_us_folder() / "en-us.lm.bin"),
        ("`score`", sentences, "score", said, heard),
        (
            "`train`",
            load.training,
            "train",
            load.training.folder,
            "--lexicon",
            lexicon,
            "-o",
            out / "trained",
        ),
        ("`adapt`", load.training, "adapt", load.training.folder, "--model=en-us", "-o", out / "adapted"),
    ]:
        yield title, size, run_hsearch(*arguments).cpu_seconds


def python(load: Workload) -> Iterator[Timing]:
    """Each decoder is made before the clock starts, but has decoded nothing."""
    commands, reading, model = load.commands, load.reading, hsearch.load_model("en-us")
    loop, dictation = hsearch.Decoder(_word_loop(load), model), hsearch.Decoder("dictation", model)
    home, ctc = hsearch.Decoder(HOME_GRAMMAR, model), hsearch.Decoder("en-us", _ctc_model(load))
    aligner, spotter, parser = (
        hsearch.Aligner(model),
        hsearch.Spotter(KEYWORDS, model),
        hsearch.SentenceParser(load.grammar, model),
    )
    features = [model.front_end.features(clip / 32768) for clip in commands.clips]
    typed = [f"please {own} off" for own in load.names[: max(len(load.names) // 10, 1)]]
    rules, names = f"{len(load.names) // 10:,} rules", f"{len(load.names):,} entries"
    logits, results = f"{sum(map(len, load.logits)) / 3000:.0f} min", []
    calls: list[tuple[str, object, Callable[[], object]]] = [
        ("`Decoder(grammar)`", rules, lambda: hsearch.Decoder(load.grammar, model)),
        ("`set_list`", names, lambda: home.set_list("contacts", load.names)),
        (
            "`decode`, a word loop",
            commands,
            lambda: results.extend(loop.decode(clip, RATE) for clip in commands.clips),
        ),
        ("`to_dict` of those results", commands, lambda: [len(result.to_dict()) for result in results]),
        ("`decode_features`", commands, lambda: list(map(loop.copy().decode_features, features))),
        (
            "`decode_many`",
            commands,
            lambda: [result.text for result in loop.copy().decode_many(commands.paths)],
        ),
        (
            "`stream`, chunks of 20 ms",
            commands,
            lambda: _streamed(loop.copy(), commands.joined, partials=False),
        ),
        ("The same with `partial`", commands, lambda: _streamed(loop.copy(), commands.joined, partials=True)),
        (
            "`decode`, dictation",
            reading,
            lambda: [dictation.decode(clip, RATE).text for clip in reading.clips],
        ),
        ("`stream`, dictation", reading, lambda: _streamed(dictation.copy(), reading.joined, partials=False)),
        ("`decode_scores`, CTC", logits, lambda: [ctc.decode_scores(matrix).text for matrix in load.logits]),
        ("`set_hotwords`", names, lambda: ctc.set_hotwords(load.names)),
        (
            "`Aligner.align`",
            reading,
            lambda: [
                aligner.align(*own, RATE).text for own in zip(reading.clips, reading.texts, strict=True)
            ],
        ),
        ("`Spotter.spot`", commands, lambda: list(spotter.spot(commands.joined, RATE))),
        ("`SentenceParser.parse`, each rule", rules, lambda: [parser.parse(own).intent for own in typed]),
    ]
    for title, size, call in calls:
        began = time.process_time()
        call()
        yield title, size, time.process_time() - began


def _streamed(decoder: hsearch.Decoder, samples: np.ndarray, partials: bool) -> None:
    with decoder.stream(RATE) as stream:
        for first in range(0, len(samples), CHUNK):
            stream.feed(samples[first : first + CHUNK])
            if partials:
                stream.partial()
        stream.finish()


def c_program(load: Workload, listen: Path) -> Iterator[Timing]:
    """The example `listen`, a whole process that streams."""
    for title, grammar, speech in [
        ("a word loop", _word_loop(load), load.commands),
        ("dictation", "dictation", load.reading),
    ]:
        hsearch.compile_grammar(grammar, load.folder / "c.hsc")
        before = children_cpu_seconds()
        subprocess.run(
            [listen, load.folder / "c.hsc"], input=speech.joined.tobytes(), capture_output=True, check=True
        )
        yield f"C, {title}", speech, children_cpu_seconds() - before
