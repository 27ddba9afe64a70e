"""A CTC network from the Hugging Face hub or a folder, through transformers."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hsearch.blob import Array
from hsearch.errors import ModelError
from hsearch.models.ctc.model import CtcModel

# Attention costs the square of the length, and networks are trained on sentences.
_WINDOW_SECONDS, _OVERLAP_SECONDS = 24, 6
_SHORTEST_SECONDS = 0.05


class Network:
    """Hears long audio in overlapping windows, and joins them where they agree."""

    def __init__(self, network: Any, extractor: Any) -> None:
        import torch

        self._device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        self._network, self._extractor = network.to(self._device).eval(), extractor
        self.rate: int = extractor.sampling_rate
        self._step: int = getattr(network.config, "inputs_to_logits_ratio", 0)
        if "input_values" not in extractor.model_input_names or not self._step:
            short, long = (len(self._logits(np.zeros(seconds * self.rate, np.float32))) for seconds in (1, 5))
            self._step = round(4 * self.rate / (long - short))
        self.frame_rate: float = self.rate / self._step

    def listen(self, blocks: Iterable[Array]) -> Array:
        """Digital silence, and less than the network can hear, give no frames."""
        kept = [np.zeros((0, self._network.config.vocab_size), np.float32)]
        for logits in self._windows(blocks):
            seam = 0
            if len(kept) > 1:
                start = len(kept[-1]) - self._frames(_OVERLAP_SECONDS)
                seam = _seam(kept[-1][start:], logits)
                kept[-1] = kept[-1][: start + seam]
            kept.append(logits[seam:])
        return np.concatenate(kept)

    def _frames(self, seconds: float) -> int:
        return round(seconds * self.frame_rate)

    def _windows(self, blocks: Iterable[Array]) -> Iterator[Array]:
        width, overlap = self._frames(_WINDOW_SECONDS), self._frames(_OVERLAP_SECONDS)
        spare = self.rate // 10  # since a frame's samples reach past its step
        samples, is_first = np.zeros(0, np.float32), True
        for block in blocks:
            samples = np.concatenate([samples, block])
            while len(samples) > width * self._step + spare:
                yield self._logits(samples[: width * self._step + spare])[:width]
                samples, is_first = samples[(width - overlap) * self._step :], False
        if not is_first or (len(samples) >= _SHORTEST_SECONDS * self.rate and samples.min() < samples.max()):
            yield self._logits(samples)

    def _logits(self, samples: Array) -> Array:
        import torch

        inputs = self._extractor(samples, sampling_rate=self.rate, return_tensors="pt").to(self._device)
        with torch.inference_mode():
            return np.asarray(self._network(**inputs).logits[0].float().cpu())


def _seam(earlier: Array, later: Array) -> int:
    """Two windows may time a token differently, and a cut between those times would lose it or double it."""
    differs = earlier.argmax(axis=1) != later[: len(earlier)].argmax(axis=1)
    third = len(earlier) // 3
    nearby = np.convolve(differs, np.hanning(third // 2), "same")
    return third + int(nearby[third : 2 * third].argmin())


def load_hugging_face(name: str, **options: Any) -> CtcModel:
    """Weights come only from safetensors files, and no code of the model's own is run."""
    try:
        import torch
        import transformers
    except ImportError as error:
        raise ModelError(f"hf: models need {error.name}; install hsearch with its extra 'neural'") from None
    source = str(Path(name).expanduser()) if name.startswith("~") else name
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # it warns of weights that only training uses
    try:
        tokenizer, extractor = (
            loader.from_pretrained(source, trust_remote_code=False)
            for loader in (transformers.AutoTokenizer, transformers.AutoFeatureExtractor)
        )
        network, loading = transformers.AutoModelForCTC.from_pretrained(
            source,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
        )
    except Exception as error:  # the hub, the file system, safetensors and transformers each raise their own
        raise ModelError(
            f"cannot load '{name}' as a CTC model with safetensors weights: {error!s:.500}"
        ) from None
    finally:
        transformers.logging.set_verbosity(verbosity)
    if any("head" in key for key in loading["missing_keys"]):
        raise ModelError(f"'{name}' has no trained CTC layer; it is only pretrained, or is for another task")

    named = {column: token for token, column in tokenizer.get_vocab().items()}
    tokens = [named.get(column, f"<unused {column}>") for column in range(network.config.vocab_size)]
    options.setdefault("blank", network.config.pad_token_id)
    if (border := getattr(tokenizer, "word_delimiter_token", None)) in tokens:
        options.setdefault("border", border)
    ngram = next(iter(sorted(Path(source).glob("language_model/*.arpa*"))), None)
    return CtcModel(tokens, listener=Network(network, extractor), ngram=ngram, **options)
