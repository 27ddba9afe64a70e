"""Decoding with a speaker-adaptive model: a first pass to fit each speaker, and a second for the result."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from hsearch.batch import Jobs, decode_batch
from hsearch.decoder import Decoder
from hsearch.frontend.audio import load_audio
from hsearch.inputs import Content
from hsearch.models.folder import TrainedModel
from hsearch.result.result import Result
from hsearch.train.adaptation.speaker import Acoustics, Heard, best_warp, occupancies_of, warped

_FEWEST_FRAMES = 500  # with less speech, the first pass is the better guess
_MOST_UTTERANCES = 60  # more would hardly change the transform
_ROUNDS = 2


def decode_by_speaker(
    decoder: Decoder, inputs: Iterable[tuple[str, Content]], speakers: Mapping[str, str], jobs: Jobs = 1
) -> Iterator[tuple[str, Result]]:
    """As `decode_batch`. `speakers` is by id; an audio file that it lacks is a speaker by itself."""
    listed = list(inputs)
    groups: dict[str | int, list[int]] = {}
    for index, (name, _) in enumerate(listed):
        groups.setdefault(speakers.get(name, index), []).append(index)
    waiting: dict[int, tuple[str, Result]] = {}
    due = 0
    for indices in groups.values():
        own = [listed[index] for index in indices]
        recordings = [content for _, content in own if isinstance(content, Path)]
        waiting.update(zip(indices, decode_batch(fitted(decoder, recordings, jobs), own, jobs), strict=True))
        while due in waiting:
            yield waiting.pop(due)
            due += 1


def fitted(decoder: Decoder, recordings: list[Path], jobs: Jobs = 1) -> Decoder:
    """A decoder for the speaker of these recordings; the same one if its model is not speaker-adaptive."""
    model, latest = decoder.model, decoder
    if not isinstance(model, TrainedModel) or model.speaker_gaussians is None:
        return decoder
    assert model.front_end
    recordings = recordings[:_MOST_UTTERANCES]
    for _ in range(_ROUNDS):
        results = decode_batch(latest.without_rejection(), [(str(path), path) for path in recordings], jobs)
        speech = [
            Heard(load_audio(path, None, model.front_end.rate), occupancies_of(result, model))
            for path, result in results
            if result.status == "match"
        ]
        if sum(len(heard.occupancies) for heard in speech) < _FEWEST_FRAMES:
            break
        front_end = (
            warped(model.front_end, best_warp(model, speech)) if model.warps_speakers else model.front_end
        )
        own = Acoustics(front_end, [model.speaker_gaussians]).with_cmllr(speech)
        latest = decoder.copy(
            TrainedModel(model.folder, model.levels, model.labels, own.front_end, own.streams[0])
        )
    return latest
