"""Adapts a trained or a Sphinx model to a speaker, and writes it as a model folder."""

import contextlib
import warnings
from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np

from hsearch.decoder import Decoder
from hsearch.errors import HsearchError, HsearchWarning, InputError, ModelError
from hsearch.frontend.audio import open_audio
from hsearch.models import folder
from hsearch.models.archives import archive
from hsearch.models.loading import GrammarSource, load_model
from hsearch.models.model import Model
from hsearch.models.sphinx.acoustics import narrowed, read_mixtures
from hsearch.scorers.gaussians import Gaussians
from hsearch.scorers.gmm_tables import Mixtures
from hsearch.train.adaptation.speaker import Acoustics, Heard, best_warp, occupancies_of, warped
from hsearch.train.corpus import Utterance, load_speech, read_utterances
from hsearch.train.folder_writing import check_replaceable, write_folder
from hsearch.train.options import File
from hsearch.train.transcripts import Transcripts

METHODS = ("vtln", "cmllr", "mllr", "map")
DEFAULT_METHODS = ("cmllr", "mllr", "map")
_FEWEST_SECONDS = 3  # less would make the model worse
_DOUBTFUL_SHARE = 0.1  # of the threshold of rejection, since those who need adapting fit the model poorly


def adapt(
    data: File,
    model: File,
    output: File,
    methods: str | Collection[str] = DEFAULT_METHODS,
    grammar: GrammarSource | None = None,
) -> float:
    """Adapt to all the speech of a data folder, and return how many seconds of it were used.

    With a `grammar`, or with no `text` in the folder, the confident words of a first pass stand in for the
    transcripts. The `methods`, a list or a text with commas, are applied in the order of METHODS.
    """
    methods = methods.lower().replace(",", " ").split() if isinstance(methods, str) else methods
    if not methods or not set(methods) <= set(METHODS):
        raise HsearchError(f"the methods must be among {', '.join(METHODS)}, unlike '{','.join(methods)}'")
    check_replaceable(Path(output))
    if Path(output).exists() and Path(output).resolve() == Path(model).resolve():
        raise ModelError(f"{output} is the model to adapt, which would be lost; choose another output")
    base = load_model(model)
    if folder.is_model_folder(Path(model)) and "classifier" in folder.read_settings(Path(model)):
        raise ModelError(
            f"only Gaussian mixtures can be adapted, but {model} has a kernel classifier; "
            "train it again with the speaker's recordings among the data"
        )
    if base.front_end is None or not (model == "en-us" or Path(model).is_dir()):
        raise ModelError(f"only Gaussian mixtures can be adapted: en-us, or a model folder, unlike {model}")
    if grammar is None and not Path(data, "text").exists() and Path(data).is_dir():
        if base.ngram is None:
            raise InputError(
                f"{data} has no file 'text'; add the transcripts, or give a grammar to guess them"
            )
        grammar = "dictation"
    base = base.for_rate(_highest_rate(Path(data), base.front_end.rate))
    speech = _hear(Path(data), base, grammar)

    acoustics, save = _trained(base) if isinstance(base, folder.TrainedModel) else _sphinx(base, model)
    if "vtln" in methods or (isinstance(base, folder.TrainedModel) and base.warps_speakers):
        acoustics = Acoustics(warped(acoustics.front_end, best_warp(base, speech)), acoustics.streams)
    for name, step in (
        ("cmllr", Acoustics.with_cmllr),
        ("mllr", Acoustics.with_mllr),
        ("map", Acoustics.with_map),
    ):
        acoustics = step(acoustics, speech) if name in methods else acoustics
    save(Path(output), acoustics)
    return _seconds(speech, base)


def _highest_rate(data: Path, usual_rate: int) -> float:
    rates = []
    for utterance in read_utterances(data, transcribed=False)[0]:
        with contextlib.suppress(InputError):  # hearing it will say why
            rates.append(open_audio(utterance.audio, None, usual_rate).rate)
    return max(rates, default=usual_rate)


def _hear(data: Path, model: Model, grammar: GrammarSource | None) -> list[Heard]:
    listener = Transcripts(model) if grammar is None else Decoder(grammar, model, lattice=True, reject=0)
    words = listener.network.vocabularies[0]
    utterances, skipped = read_utterances(
        data, lambda word: words.find(word) >= 0, transcribed=grammar is None
    )
    speech = []
    for utterance in utterances:
        try:
            speech.append(_hear_one(utterance, model, listener))
        except InputError as error:
            skipped[utterance.name] = str(error)
    for name, reason in skipped.items():
        warnings.warn(f"{name} is skipped: {reason}", HsearchWarning, stacklevel=2)
    if not any(len(heard.occupancies) for heard in speech):
        raise InputError(f"no utterance of {data} is left to adapt to; the warnings say why")
    if (seconds := _seconds(speech, model)) < _FEWEST_SECONDS:
        raise InputError(
            f"{data} has {seconds:.1f} seconds of usable audio; adapting needs {_FEWEST_SECONDS} or more"
        )
    return speech


def _seconds(speech: list[Heard], model: Model) -> float:
    return sum(len(heard.occupancies) for heard in speech) / model.frame_rate


def _hear_one(utterance: Utterance, model: Model, listener: Transcripts | Decoder) -> Heard:
    assert model.front_end
    samples = load_speech(utterance.audio, model.front_end.rate)
    if isinstance(listener, Decoder):
        result = listener.decode(samples)
    elif unknown := listener.unknown_words(utterance.text, guessing=True):
        raise InputError(f"the lexicon lacks {', '.join(unknown)}")
    else:
        result = listener.segment(utterance.text, model.front_end.features(samples))
    if result.status != "match":
        raise InputError(f"its {'transcript' if utterance.text else 'grammar'} does not fit the recording")
    if utterance.text and (result.confidence or 0) < _DOUBTFUL_SHARE * model.calibration.threshold:
        message = f"{utterance.name} hardly sounds like its transcript; a wrong one would harm the model"
        warnings.warn(message, HsearchWarning, stacklevel=2)
    return Heard(samples, occupancies_of(result, model))


_Saver = Callable[[Path, Acoustics], None]


def _trained(model: folder.TrainedModel) -> tuple[Acoustics, _Saver]:
    """A speaker-adaptive model becomes a plain one, since its speaker is known from then on."""

    def save(output: Path, acoustics: Acoustics) -> None:
        settings = folder.read_settings(model.folder) | {"speaker_adaptive": False, "vtln": False}
        files = {
            name: (model.folder / name).read_bytes()
            for name in folder.TEXTS
            if (model.folder / name).exists()
        }
        files[folder.MIXTURES] = archive(acoustics.streams[0].arrays())
        write_folder(output, settings, acoustics.front_end, files)

    assert model.front_end
    return Acoustics(model.front_end, [model.speaker_gaussians or model.gaussians]), save


def _sphinx(model: Model, source: File) -> tuple[Acoustics, _Saver]:
    """The folder holds only what changed, and names the Sphinx model for the rest."""
    assert model.front_end
    if source != "en-us" and folder.is_model_folder(Path(source)):
        base = folder.read_settings(Path(source))["base"]
        mixtures = folder.adapted_mixtures(Path(source), folder.sphinx_folder(base))
    else:
        base = source if source == "en-us" else str(Path(source).resolve())
        mixtures = narrowed(read_mixtures(folder.sphinx_folder(base)), model.front_end.settings)
    codebook_count, density_count, _ = mixtures.means[0].shape

    def save(output: Path, acoustics: Acoustics) -> None:
        arrays = {
            f"means_{number}": own.means.reshape(codebook_count, density_count, -1).astype(np.float32)
            for number, own in enumerate(acoustics.streams)
        }
        weights = [own.weights.reshape(-1, density_count) for own in acoustics.streams]
        arrays["weights"] = np.stack(weights, axis=1).astype(np.float32)
        write_folder(output, {"base": base}, acoustics.front_end, {folder.ADAPTED_MIXTURES: archive(arrays)})

    streams = [_stream(mixtures, number) for number in range(len(mixtures.means))]
    return Acoustics(model.front_end, streams), save


def _stream(mixtures: Mixtures, number: int) -> Gaussians:
    means, variances = mixtures.means[number], mixtures.variances[number]
    _, density_count, width = means.shape
    sizes = np.full(len(mixtures.codebooks), density_count)
    weights = mixtures.weights[:, number].ravel()
    return Gaussians(
        means.reshape(-1, width), variances.reshape(-1, width), weights, sizes, mixtures.codebooks * sizes
    )
