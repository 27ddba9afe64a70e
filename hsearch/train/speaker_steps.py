"""The steps of speaker-adaptive training, which give each speaker a warp and a transform."""

from collections import Counter
from itertools import groupby, islice

from hsearch.frontend.audio import load_audio
from hsearch.train.adaptation.speaker import UTTERANCES_FOR_A_WARP, Heard, best_warp, occupancies_of
from hsearch.train.estimation import linear
from hsearch.train.trainer import Trainer
from hsearch.train.transcripts import Transcripts


def estimate_warps(trainer: Trainer) -> None:
    """Find each speaker's warp of the frequencies. Later iterations see that, and no copies."""
    own, model, front_end = trainer.parameters, trainer.mixture_model(), trainer.front_end()
    transcripts = Transcripts(model)
    for speaker, utterances in groupby(trainer.data.usable(), lambda utterance: utterance.speaker):
        speech = []
        for utterance in islice(utterances, UTTERANCES_FOR_A_WARP):
            samples = load_audio(utterance.audio, None, front_end.rate)
            result = transcripts.segment(utterance.text, front_end.features(samples))
            speech.append(Heard(samples, occupancies_of(result, model)))
        own.warps[speaker] = best_warp(model, speech)
    own.first_pass = own.first_pass or own.gaussians
    trainer.perturb([])


def estimate_speakers(trainer: Trainer) -> None:
    """Fit a constrained MLLR transform to each speaker. Later iterations see the transformed features."""
    own, shards = trainer.parameters, trainer.data.shards
    own.first_pass = own.first_pass or own.gaussians
    shards_left = Counter(name for shard in shards for name, _ in shard.speaker_spans())
    so_far: dict[str, linear.TransformSums] = {}
    fitted = {}

    def add(speaker: str, sums: linear.TransformSums) -> None:
        so_far[speaker] = so_far[speaker] + sums if speaker in so_far else sums
        shards_left[speaker] -= 1
        if not shards_left[speaker]:
            fitted[speaker] = linear.constrained_mllr(so_far.pop(speaker))

    trainer.expect(take_speaker=add, shards=shards)
    own.speakers = fitted
