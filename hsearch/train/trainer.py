"""The steps of training. hsearch/train/recipes.py puts them in order."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from hsearch.blob import Array
from hsearch.errors import HsearchWarning
from hsearch.frontend.audio import load_audio
from hsearch.frontend.mfcc import FrontEnd
from hsearch.frontend.projections import chained, spliced, with_accelerations
from hsearch.grammar.grammar import Grammar
from hsearch.models import folder
from hsearch.network.trees import format_trees, leaves
from hsearch.search.decoder import Decoder
from hsearch.train import maximization, transforms
from hsearch.train.aligner import Search
from hsearch.train.alignment import Alignment, sum_by_class
from hsearch.train.corpus import Shard
from hsearch.train.data import Data
from hsearch.train.design import Design
from hsearch.train.expectation import Expectation, Sums, adapted_features, shard_features
from hsearch.train.options import File, Options, Tying, default_front_end
from hsearch.train.parameters import Iteration, Parameters
from hsearch.train.speaker import UTTERANCES_FOR_A_WARP, Heard, best_warp, occupancies_of
from hsearch.train.transcripts import Transcripts
from hsearch.train.tuning import tuned_settings
from hsearch.train.tying import TreeGrower

_VARIANCE_FLOOR = 0.01  # of the variance of all frames
_STAY_LIMITS = 0.05, 0.95
_LOOKAHEAD = {"lookahead": 1.0, "frames_ahead": 4}


class Trainer:
    """Begin with `flat_start`, and end with `save`. `work` is a folder for the features.

    A tenth of the speakers is held out until `tune`. `report` is told of each iteration.
    """

    parameters: Parameters

    def __init__(
        self,
        data: File,
        work: File,
        options: Options | None = None,
        executor: Executor | None = None,
        report: Callable[[Iteration], object] | None = None,
    ) -> None:
        self.options = options = options or Options()
        self.stage = "training"
        self._work, self._report = Path(work).absolute(), report
        self._work.mkdir(parents=True, exist_ok=True)
        self.data = Data(Path(data), self._work, options.seed, executor)
        words = (word for utterance in self.data.utterances for word in utterance.text.split())
        self.design = Design(words, options, self._work)
        self._cepstra = options.front_end or default_front_end(self.data.utterances, options.plp)
        self._stored = FrontEnd(self._cepstra)

    def flat_start(self) -> None:
        """Give every state one Gaussian, that of all the frames."""
        self.data.extract(self._stored, {})
        count, moments = (
            np.zeros(len(self.design.states)),
            np.zeros((len(self.design.states), 2, self._stored.feature_count)),
        )
        for shard in self.data.training_shards:
            features = shard.features()
            count[0] += len(features)
            moments[0] += [features.sum(axis=0, dtype=float), np.square(features).sum(axis=0, dtype=float)]
        self.data.require(count[0] > 0)
        floor = _variance_floor(count, moments)
        flat = maximization.single_gaussians(count, moments, floor, 0)
        self.parameters = Parameters(self.design.states, flat, count, floor, self._typical_cepstra())
        if self.options.grammar:
            Decoder(self.options.grammar, self.model())  # to report its errors now, and not when tuning
        self.unfold()

    def resume(self, parameters: Parameters) -> None:
        """Go on exactly as the run that saved these would have."""
        self.parameters = replace(parameters, stays=parameters.unfolded_stays)
        self._extract()
        self.unfold()
        self.parameters = parameters

    def unfold(self) -> None:
        """Make each transcript's graph anew. Trained self-loops take effect only then."""
        self.parameters.unfolded_stays = dict(self.parameters.stays)
        self.data.unfold(Transcripts(self.model()))

    def reestimate(self, search: Search | None = None) -> float:
        """One iteration of Baum-Welch or Viterbi training. Returns the likelihood that it began with."""
        return self._maximize(self._expect(search))

    def split(self, total: int) -> None:
        """Grow toward `total` Gaussians, by at most doubling them."""
        own = self.parameters
        random = np.random.default_rng([self.options.seed, len(own.history)])
        own.gaussians = maximization.split(own.gaussians, own.occupancies, total, random)

    def align(self, context: int = 1) -> Alignment:
        """The state of each frame, with `context` neighbours on each side."""
        transcripts, alignment, state_of = Transcripts(self.model()), Alignment(context), self._state_of()
        for shard, features in self._features():
            rows = np.full(len(features), -1, np.int32)
            for utterance, span in shard.spans():
                if utterance.name in self.data.graphs:
                    result = transcripts.segment(utterance.text, features[span])
                    alignment.add(result, transcripts.network.stack, state_of, rows[span])
            alignment.rows.append(rows)
        return alignment

    def tie(self, alignment: Alignment, tying: Tying | None = None) -> None:
        """Grow decision trees, and start again from one Gaussian for each tied state."""
        own = self.parameters
        counts, moments = self._context_sums(alignment)
        own.variance_floor = _variance_floor(counts, moments)
        sums = np.column_stack([counts, moments.reshape(len(counts), -1)])
        own.trees, rows = TreeGrower(
            self.design, alignment, sums, own.variance_floor, tying or self.options.tying
        ).grow()
        own.labels = list(rows)
        own.occupancies, tied = (
            np.array([values[own].sum(axis=0) for own in rows.values()]) for values in (counts, moments)
        )
        own.gaussians = maximization.single_gaussians(
            own.occupancies, tied, own.variance_floor, self.options.smoothing
        )
        self.unfold()

    def estimate_lda(self, alignment: Alignment, splice: int = 3, width: int = 40) -> None:
        """Change to spliced frames, projected to tell the alignment's states apart. `tie` must follow."""
        own = self.parameters
        own.splice, own.matrix = splice, None
        self._extract()
        counts, moments = self._context_sums(alignment)
        scatter = np.zeros((self._stored.feature_count,) * 2)
        for (_, features), rows in zip(self._features(), alignment.rows, strict=True):
            aligned = features[rows >= 0].astype(float)
            scatter += aligned.T @ aligned
        own.matrix = transforms.lda(counts, moments[:, 0], scatter, width)

    def estimate_mllt(self) -> None:
        """An iteration that also turns the features, so that diagonal covariances fit them better."""
        own = self.parameters
        parts: list[transforms.TransformSums] = []

        def add(_: str, sums: transforms.TransformSums) -> None:
            parts[:] = [sum(parts, sums)]

        sums = self._expect(None, add)
        turn = transforms.mllt(parts[0], own.gaussians, sums.gaussians)
        variances = own.gaussians.variances
        self._maximize(sums)
        own.gaussians = replace(own.gaussians, means=own.gaussians.means @ turn.T, variances=variances)
        own.matrix = turn if own.matrix is None else turn @ own.matrix

    def estimate_warps(self) -> None:
        """Find each speaker's warp of the frequencies. Later iterations see the warped features."""
        own, model = self.parameters, self.model()
        transcripts = Transcripts(model)
        assert model.front_end
        usable = (utterance for utterance in self.data.utterances if utterance.name in self.data.graphs)
        for speaker, utterances in groupby(usable, lambda utterance: utterance.speaker):
            speech = []
            for utterance in islice(utterances, UTTERANCES_FOR_A_WARP):
                samples = load_audio(utterance.audio, None, self._cepstra.rate)
                result = transcripts.segment(utterance.text, model.front_end.features(samples))
                speech.append(Heard(samples, occupancies_of(result, model)))
            own.warps[speaker] = best_warp(model, speech)
        own.first_pass = own.first_pass or own.gaussians
        self._extract()

    def estimate_speakers(self) -> None:
        """Fit a constrained MLLR transform to each speaker. Later iterations see the transformed features."""
        own = self.parameters
        own.first_pass = own.first_pass or own.gaussians
        waiting = Counter(name for shard in self._shards() for name, _ in shard.speaker_spans())
        partial: dict[str, transforms.TransformSums] = {}
        fitted = {}

        def add(speaker: str, sums: transforms.TransformSums) -> None:
            partial[speaker] = partial[speaker] + sums if speaker in partial else sums
            waiting[speaker] -= 1
            if not waiting[speaker]:
                fitted[speaker] = transforms.constrained_mllr(partial.pop(speaker))

        self._expect(None, add)
        own.transforms = fitted

    def tune(self) -> None:
        """Choose the scale, the penalty and the beam on the held-out speakers, who then join the training."""
        own = self.parameters
        trials = [
            (utterance.text, features[span])
            for shard in self.data.held_out_shards
            for features in [shard_features(shard, own.matrix)]
            for utterance, span in shard.spans()
            if utterance.name in self.data.graphs
        ]
        if trials:
            sentences = [
                utterance.text for utterance in self.data.training if utterance.name in self.data.graphs
            ]
            own.settings = tuned_settings(
                self.model(), trials, sentences, self.options.grammar, own.settings, self._work
            )
        own.holding_out = False

    def model(self) -> folder.TrainedModel:
        """The model as it stands. It needs the files in `work`; `save` makes one that lasts."""
        own, texts = self.parameters, self._texts()
        if own.trees:
            (self._work / folder.TREES).write_text(texts[folder.TREES], encoding="utf-8")
        levels = Grammar.parse(texts[folder.LEVELS], self._work).syntax.levels
        levels[-1].settings |= _LOOKAHEAD
        projection = chained(self._stored.projection, *[] if own.matrix is None else [own.matrix])
        front_end = FrontEnd(replace(self._cepstra, initial_mean=tuple(own.initial_mean)), projection)
        first, second = (own.first_pass, own.gaussians) if own.first_pass else (own.gaussians, None)
        return folder.TrainedModel(self._work, levels, own.labels, front_end, first, second, bool(own.warps))

    def save(self, output: File) -> None:
        own, model = self.parameters, self.model()
        if unheard := [
            unit for unit, shape in self.design.topologies.items() if not own.stays.keys() & shape.states
        ]:
            message = f"no frame was aligned to {', '.join(unheard):.200}, which will be recognized poorly"
            warnings.warn(message, HsearchWarning, stacklevel=2)
        history = "".join("\t".join(map(str, row)) + "\n" for row in [Iteration._fields, *own.history])
        files = {name: text.encode() for name, text in (self._texts() | {folder.HISTORY: history}).items()}
        files[folder.MIXTURES] = folder.archive(model.gaussians.arrays())
        if model.speaker_gaussians:
            files[folder.SPEAKER_MIXTURES] = folder.archive(model.speaker_gaussians.arrays())
        settings = {
            "speaker_adaptive": bool(own.first_pass),
            "vtln": model.warps_speakers,
            "search": _LOOKAHEAD,
        }
        assert model.front_end
        folder.write_folder(Path(output), settings, model.front_end, files)

    @property
    def frame_count(self) -> int:
        return sum(shard.starts[-1] for shard in self.data.training_shards + self.data.held_out_shards)

    def _texts(self) -> dict[str, str]:
        own = self.parameters
        return self.design.files | {
            folder.LEVELS: self.design.levels(own.stays, bool(own.trees), own.settings),
            folder.LABELS: "".join(f"{label}\n" for label in own.labels),
            **({folder.TREES: format_trees(own.trees)} if own.trees else {}),
        }

    def _typical_cepstra(self) -> list[float]:
        """Where a running mean starts."""
        usable = [own for own in self.data.utterances if own.name not in self.data.skipped]
        samples = (
            load_audio(own.audio, None, self._cepstra.rate) for own in usable[:: len(usable) // 50 + 1]
        )
        cepstra = np.concatenate([self._stored.cepstra(own) for own in samples])
        return [round(mean, 2) for mean in cepstra.mean(axis=0).tolist()]

    def _extract(self) -> None:
        count, splice = self._cepstra.cepstrum_count, self.parameters.splice
        settings = replace(self._cepstra, initial_mean=tuple(self.parameters.initial_mean))
        self._stored = FrontEnd(settings, spliced(count, splice) if splice else with_accelerations(count))
        self.data.extract(self._stored, self.parameters.warps)

    def _shards(self) -> list[Shard]:
        return self.data.training_shards + self.data.held_out_shards * (not self.parameters.holding_out)

    def _features(self) -> Iterator[tuple[Shard, Array]]:
        own = self.parameters
        for shard in self._shards():
            yield shard, adapted_features(shard, shard_features(shard, own.matrix), own.transforms)

    def _context_sums(self, alignment: Alignment) -> tuple[Array, Array]:
        counts = moments = np.zeros(())
        for (_, features), rows in zip(self._features(), alignment.rows, strict=True):
            own = sum_by_class(rows, len(alignment.contexts), features)
            counts, moments = counts + own[0], moments + own[1]
        return counts, moments

    def _state_of(self) -> dict[str, str]:
        trees = {state: state for state in self.design.states} | self.parameters.trees
        return {label: state for state, tree in trees.items() for label in leaves(tree)}

    def _expect(
        self,
        search: Search | None,
        take_speaker: Callable[[str, transforms.TransformSums], None] | None = None,
    ) -> Sums:
        own, shards = self.parameters, self._shards()
        search = search or Search(viterbi=self.options.viterbi)
        task = Expectation(own.gaussians, own.matrix, own.transforms, search, take_speaker is not None)
        total = None
        for sums in self.data.map(task, shards, map(self.data.graphs_of, shards)):
            while take_speaker and sums.speakers:
                take_speaker(*sums.speakers.pop())
            if total is None:
                total = sums
            else:
                total += sums
        assert total
        self.data.skip(dict.fromkeys(total.unaligned, "its transcript does not fit the recording"))
        for name in total.unaligned:
            del self.data.graphs[name]
        self.data.require(total.frame_count > 0)
        return total

    def _maximize(self, sums: Sums) -> float:
        own, likelihood = self.parameters, sums.score / sums.frame_count
        own.history.append(
            Iteration(self.stage, len(own.labels), len(own.gaussians.weights), round(likelihood, 4))
        )
        own.occupancies = np.add.reduceat(sums.gaussians.counts, own.gaussians.starts)
        own.gaussians = maximization.reestimated(
            own.gaussians, sums.gaussians, own.variance_floor, self.options.smoothing
        )
        state_of = self._state_of()
        states, numbers = np.unique([state_of[label] for label in own.labels], return_inverse=True)
        stays, frames = np.bincount(numbers, sums.stays), np.bincount(numbers, own.occupancies)
        seen = frames > 0
        own.stays |= dict(
            zip(states[seen].tolist(), (stays[seen] / frames[seen]).clip(*_STAY_LIMITS).tolist(), strict=True)
        )
        if self._report:
            self._report(own.history[-1])
        return likelihood


def _variance_floor(counts: Array, moments: Array) -> Array:
    mean, square = moments.sum(axis=0) / counts.sum()
    return np.asarray(np.maximum(_VARIANCE_FLOOR * (square - mean**2), 1e-6))
