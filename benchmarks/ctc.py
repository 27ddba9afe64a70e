"""wav2vec2's outputs for `librispeech/dev-other-349`, with the en-us trigram, hotwords, and many pieces."""

import importlib
import random
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

import hsearch
from benchmarks import markdown, pieces
from benchmarks.comparison import Measurement, speedup, tabulate
from benchmarks.options import HSEARCH, Options
from benchmarks.process import fresh_processes
from hsearch.cli.main import main
from hsearch.evaluation import count_errors, read_transcripts
from hsearch.lm import read_ngram
from hsearch.models.ctc.tokens import read_tokens
from hsearch.models.sphinx.acoustics import en_us_folder

TRIGRAM = en_us_folder() / "en-us.lm.bin"
PEERS = ["ctc_beam_decoder", "pyctcdecode"]
RUNS = 5
COMMON_WORDS = 5000
TUNING_STRIDE = 3  # every third speaker was used in choosing the defaults

Recognizer = Callable[[str, np.ndarray], str]


def speaker_of(name: str) -> str:
    return name.split("-")[0]


def tuning_speakers(names: Iterable[str]) -> list[str]:
    return sorted(set(map(speaker_of, names)))[::TUNING_STRIDE]


class Task:
    def __init__(self, options: Options) -> None:
        folder = options.data / "librispeech/dev-other-349"
        self.tokens = read_tokens(folder.with_name("wav2vec2-tokens.txt"))
        with np.load(folder / "wav2vec2.npz") as archive:
            self.matrices = {
                name: archive[name].astype(np.float32) for name in archive.files[:: options.every]
            }
        transcripts = read_transcripts(folder)
        self.references = {name: transcripts[name].lower() for name in self.matrices}

    def transcribe(self, recognize: Recognizer) -> tuple[dict[str, str], float]:
        """The texts, and the CPU µs a frame."""
        start = time.process_time()
        texts = {name: recognize(name, matrix) for name, matrix in self.matrices.items()}
        return texts, 1e6 * (time.process_time() - start) / sum(map(len, self.matrices.values()))

    def word_error_rate(self, texts: dict[str, str], untuned: bool = False) -> float:
        tuning = tuning_speakers(texts) if untuned else []
        kept = {name: text for name, text in texts.items() if speaker_of(name) not in tuning}
        return count_errors({name: self.references[name] for name in kept}, kept).wer


def run(options: Options) -> str:
    task, by_rank = Task(options), _words_by_rank()
    rare = set(" ".join(task.references.values()).split()) - set(by_rank[:COMMON_WORDS])
    chance = random.Random(0)
    thousand = chance.sample(sorted(rare), min(500, len(rare))) + chance.sample(by_rank[COMMON_WORDS:], 500)
    contenders = {
        (HSEARCH, "defaults"): (_hsearch, "en-us", None),
        (HSEARCH, "1,000 hotwords"): (_hsearch, "en-us", thousand),
        (HSEARCH, "no language model"): (_hsearch, "dictation", None),
    }
    with tempfile.TemporaryDirectory() as folder, fresh_processes(1) as pool:
        main(["ngram", str(TRIGRAM), "-o", arpa := f"{folder}/en-us.arpa"])
        hsearch.Decoder("en-us", hsearch.CtcModel(task.tokens))  # converts the trigram
        if options.decoders != [HSEARCH]:
            contenders |= {(peer, "alpha=0.5, beta=1, beam_width=100"): (_peer, peer, arpa) for peer in PEERS}
        trials: dict[tuple[str, str], list[tuple[dict[str, str], float]]] = {key: [] for key in contenders}
        for _ in range(RUNS):
            for key, (function, *arguments) in contenders.items():
                trials[key].append(pool.submit(function, options, *arguments).result())

    middles = {key: sorted(own, key=lambda trial: trial[1])[RUNS // 2] for key, own in trials.items()}
    rows = [Measurement(*key, task.word_error_rate(texts), took) for key, (texts, took) in middles.items()]
    untuned = [
        [*key, f"{task.word_error_rate(texts):.2%}", f"{task.word_error_rate(texts, untuned=True):.2%}"]
        for key, (texts, _) in middles.items()
    ]
    paragraphs = [
        tabulate(rows, "WER"),
        markdown.table(["Decoder", "Setting", "WER", "Without the tuning speakers"], untuned),
        *(
            f"hsearch runs at **{speedup(rows[0], peer):.1f}x** the speed of {peer.decoder}."
            for peer in rows[3:]
        ),
        f"1,000 hotwords take {speedup(rows[0], rows[1]) - 1:.0%} more time.",
        _rare_words(task, rare, middles[HSEARCH, "defaults"][0]),
        pieces.report(by_rank, list(task.references.values())),
    ]
    return "\n\n".join(paragraphs)


def _words_by_rank() -> list[str]:
    model = read_ngram(TRIGRAM)
    order = np.argsort(-model.log_probabilities[model.entries(1)], kind="stable")
    return [word for word in map(model.words.__getitem__, order) if word.replace("'", "").isalpha()]


def _hsearch(options: Options, grammar: str, hotwords: list[str] | None) -> tuple[dict[str, str], float]:
    task = Task(options)
    decoder = hsearch.Decoder(grammar, hsearch.CtcModel(task.tokens), hotwords=hotwords)

    def recognize(_: str, matrix: np.ndarray) -> str:
        result = decoder.decode_scores(matrix)
        result.segments("word")
        return result.text

    return task.transcribe(recognize)


def _peer(options: Options, package: str, arpa: Path) -> tuple[dict[str, str], float]:
    task = Task(options)
    labels = [{"<pad>": "", "|": " "}.get(token, token.lower()) for token in task.tokens]
    decoder = importlib.import_module(package).build_ctcdecoder(labels, str(arpa), alpha=0.5, beta=1.0)
    return task.transcribe(lambda _, matrix: decoder.decode(matrix, beam_width=100))


def _rare_words(task: Task, rare: set[str], plain: dict[str, str]) -> str:
    """Each utterance gets its own rare words as hotwords, and 100 from the other utterances."""
    chance, pool = random.Random(0), sorted(rare)
    own = {name: [word for word in text.split() if word in rare] for name, text in task.references.items()}
    hotwords = {
        name: words + chance.sample(sorted(set(pool) - set(words)), min(100, len(pool) // 2))
        for name, words in own.items()
    }
    decoder = hsearch.Decoder("en-us", hsearch.CtcModel(task.tokens))
    boosted, took = task.transcribe(
        lambda name, matrix: decoder.decode_scores(matrix, hotwords=hotwords[name]).text
    )
    before, after = (
        sum((Counter(words) - Counter(texts[name].split())).total() for name, words in own.items())
        for texts in (plain, boosted)
    )
    return (
        f"Of {sum(map(len, own.values()))} rare words, {before} are missed, and {after} as hotwords "
        "among 100 distractors: "
        f"**{1 - after / before:.0%}** fewer. The WER is then {task.word_error_rate(boosted):.2%}, "
        f"at {took:.1f} µs a frame with new hotwords for each utterance."
    )
