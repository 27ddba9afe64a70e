"""The state of a training run, and its basic steps. hsearch/train/recipes.py puts them in order."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from hsearch.blob import Array
from hsearch.decoder import Decoder
from hsearch.frontend.mfcc import FrontEnd
from hsearch.frontend.projections import statics, with_slopes
from hsearch.frontend.transform import Transform
from hsearch.models.folder import TrainedModel
from hsearch.models.model import Model
from hsearch.network.trees import leaves
from hsearch.result.result import Result
from hsearch.scorers.gaussians import Gaussians
from hsearch.train.calibration import calibrated
from hsearch.train.cepstra import cepstra_for
from hsearch.train.corpus import Example
from hsearch.train.data import Data, SpeakerTaker
from hsearch.train.design import Design
from hsearch.train.estimation import maximization
from hsearch.train.estimation.expectation import Expectation, Sums, adapted_features
from hsearch.train.estimation.frame_classes import StateAlignment, sum_by_class
from hsearch.train.estimation.inner_loops import Search
from hsearch.train.estimation.tying import TreeGrower
from hsearch.train.options import File, Options, Tying
from hsearch.train.output import build_model, write_model
from hsearch.train.parameters import Iteration, Parameters
from hsearch.train.shards import Shard
from hsearch.train.transcripts import Transcripts
from hsearch.train.tuning import Settings, tuned_settings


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
        self.work, self._report = Path(work).absolute(), report
        self.work.mkdir(parents=True, exist_ok=True)
        self.data = Data(Path(data), self.work, options, executor)
        words = (word for utterance in self.data.utterances for word in utterance.text.split())
        self.design = Design(words, options, self.work)
        self.cepstra = cepstra_for(self.data.utterances, options)

    def flat_start(self) -> None:
        """Give every state one Gaussian, that of all the frames."""
        self._extract(None)
        states = self.design.states
        counts, moments = np.zeros(len(states)), np.zeros((len(states), 2, 3 * self.cepstra.cepstrum_count))
        for features in map(Shard.features, self.data.training_shards):
            counts[0] += len(features)
            moments[0] += [features.sum(axis=0, dtype=float), np.square(features).sum(axis=0, dtype=float)]
        self.data.require(bool(counts[0] > 0))
        floor = maximization.variance_floor(counts, moments)
        self.parameters = Parameters(
            states, maximization.single_gaussians(counts, moments, floor, 0), counts, floor
        )
        if self.options.grammar:  # its errors are reported now, and not when tuning
            Decoder(self.options.grammar, self.mixture_model())
        self.unfold()

    def resume(self, parameters: Parameters) -> None:
        """Go on exactly as the run that saved these would have."""
        self.data.skip(parameters.skipped)
        self._extract(parameters)
        self.parameters = replace(parameters, stays=parameters.unfolded_stays)
        self.unfold()
        self.parameters = parameters

    def unfold(self) -> None:
        """Make each transcript's graph anew. Trained self-loops take effect only then."""
        self.parameters.unfolded_stays = dict(self.parameters.stays)
        self.data.unfold(Transcripts(self.mixture_model()))

    def reestimate(self, search: Search | None = None, every: int = 1) -> float:
        """An iteration of Baum-Welch or Viterbi training on `every` nth utterance.

        Returns the log likelihood of a frame under the Gaussians that it began with.
        """
        return self.maximize(self.expect(search, every))

    def expect(
        self,
        search: Search | None = None,
        every: int = 1,
        take_speaker: SpeakerTaker | None = None,
        shards: list[Shard] | None = None,
    ) -> Sums:
        """The first half of an iteration. `take_speaker` is given the sums for each speaker's transform."""
        own, search = self.parameters, search or Search(viterbi=self.options.viterbi)
        task = Expectation(own.gaussians, own.transform, own.speakers, search, take_speaker is not None)
        return self.data.summed(task, shards or self.shards(), every, take_speaker)

    def maximize(self, sums: Sums) -> float:
        """The second half."""
        own, old, likelihood = self.parameters, self.parameters.gaussians, sums.score / sums.frame_count
        own.occupancies = np.add.reduceat(sums.gaussians.counts, old.starts)
        own.gaussians = maximization.reestimated(
            old, sums.gaussians, own.variance_floor, self.options.smoothing
        )
        own.skipped = self.data.skipped
        states = list(map(self.state_of().__getitem__, own.labels))
        own.stays |= maximization.self_loops(states, sums.stays, own.occupancies)
        self.record(len(old.weights), likelihood)
        return likelihood

    def split(self, total: int) -> None:
        """Grow toward `total` Gaussians, by at most doubling them."""
        own = self.parameters
        # Discriminative iterations do not count, so that a rehearsal changes nothing.
        done = sum(not iteration.is_discriminative for iteration in own.history)
        random = np.random.default_rng([self.options.seed, done])
        own.gaussians = maximization.split(own.gaussians, own.occupancies, total, random)

    def perturb(self, warps: list[float]) -> None:
        """From now on, also train on a copy of each speaker with the frequencies warped by each of these."""
        self.parameters.perturbations = warps
        self._extract(self.parameters)

    def align(self, context: int = 1) -> StateAlignment:
        """The state of each frame, with `context` neighbours on each side."""
        transcripts, state_of = Transcripts(self.mixture_model()), self.state_of()
        alignment = StateAlignment(context)
        for shard, features in self.features():
            rows = np.full(len(features), -1, np.int32)
            for utterance, span in shard.spans():
                if utterance.name in self.data.graphs:
                    result = transcripts.segment(utterance.text, features[span])
                    alignment.add(result, transcripts.network.stack, state_of, rows[span])
            alignment.rows.append(rows)
        return alignment

    def tie(self, alignment: StateAlignment, tying: Tying | None = None) -> None:
        """Grow decision trees, and start again from one Gaussian for each tied state."""
        own = self.parameters
        counts, moments = self.class_sums(alignment.rows, len(alignment.contexts))
        floor = maximization.variance_floor(counts, moments)
        sums = np.column_stack([counts, moments.reshape(len(counts), -1)])
        sums /= 1 + len(own.perturbations)  # copies are no new evidence for a split
        own.trees, tied = TreeGrower(self.design, alignment, sums, floor, tying or self.options.tying).grow()
        own.labels = list(tied)
        counts = np.array([counts[rows].sum() for rows in tied.values()])
        self.restart(counts, np.array([moments[rows].sum(axis=0) for rows in tied.values()]), floor)
        self.unfold()

    def restart(self, counts: Array, moments: Array, floor: Array | None = None) -> None:
        """From one Gaussian for each tied state, given its sums. By default they set the variance floor."""
        own, floor = self.parameters, maximization.variance_floor(counts, moments) if floor is None else floor
        own.occupancies, own.variance_floor = counts, floor
        own.gaussians = maximization.single_gaussians(counts, moments, floor, self.options.smoothing)

    def set_transform(self, transform: Transform) -> None:
        """From the first one on, plain cepstra are stored, without their slopes."""
        has_cepstra, self.parameters.transform = self.parameters.transform is not None, transform
        if not has_cepstra:
            self._extract(self.parameters)

    def shards(self) -> list[Shard]:
        """Those that are trained on at present."""
        return self.data.training_shards if self.parameters.holding_out else self.data.shards

    def features(self, shards: list[Shard] | None = None) -> Iterator[tuple[Shard, Array]]:
        """As the Gaussians see them, by default for the shards that are trained on."""
        own = self.parameters
        for shard in self.shards() if shards is None else shards:
            yield shard, adapted_features(shard, shard.transformed(own.transform), own.speakers)

    def state_of(self) -> dict[str, str]:
        """The untied state of each label."""
        trees = {state: state for state in self.design.states} | self.parameters.trees
        return {label: state for state, tree in trees.items() for label in leaves(tree)}

    def examples(self) -> Iterator[Example]:
        """Every usable utterance and its copies, with the Gaussians' features; held-out ones come last."""
        data = self.data
        for shard, features in self.features(data.shards):
            for utterance, span in shard.spans():
                if utterance.name in data.graphs:
                    yield Example(utterance, features[span], shard in data.held_out_shards)

    def segmented(self, model: Model | None = None) -> Iterator[tuple[Example, Result]]:
        """Each example that its transcript fits, with the forced alignment: by default, the Gaussians'."""
        transcripts = Transcripts(model or self.mixture_model())
        for example in self.examples():
            result = transcripts.segment(example.utterance.text, example.features)
            if result.status == "match":
                yield example, result

    def trials(self) -> list[tuple[str, Array]]:
        """The transcript and the features of each held-out utterance, without the copies."""
        return [
            (own.utterance.text, own.features) for own in self.examples() if own.held_out and not own.is_copy
        ]

    def sentences(self) -> list[str]:
        """The transcripts that are not held out."""
        return [said.text for said in self.data.training if said.name in self.data.graphs]

    def tuned(
        self, model: Model, settings: Settings, trials: list[tuple[str, Array]] | None = None
    ) -> Settings:
        """The scale, the penalty and the beam near `settings` that suit a model on the held-out speakers.

        `trials` are for a model whose features are not the Gaussians'.
        """
        trials = self.trials() if trials is None else trials
        if not trials:
            return settings
        return tuned_settings(model, trials, self.sentences(), self.options.grammar, settings, self.work)

    def tune(self) -> None:
        """Choose the Gaussians' settings on the held-out speakers, who then join the training."""
        own = self.parameters
        own.settings, own.holding_out = self.tuned(self.mixture_model(), own.settings), False

    @contextmanager
    def in_stage(self, name: str) -> Iterator[None]:
        """For a stage that has another within it."""
        outer, self.stage = self.stage, name
        yield
        self.stage = outer

    def record(self, size: int, likelihood: float) -> None:
        """Add an iteration to the history, and report it."""
        own = self.parameters
        own.history.append(Iteration(self.stage, len(own.labels), size, round(likelihood, 4)))
        if self._report:
            self._report(own.history[-1])

    def mixture_model(self, gaussians: Gaussians | None = None) -> TrainedModel:
        """The Gaussians as they stand, or others in their place, without any classifier."""
        own = replace(self.parameters, gaussians=gaussians or self.parameters.gaussians)
        return build_model(self.design, own, self.front_end(), self.work)

    def model(self) -> Model:
        """The model as it stands. It needs the files in `work`; `save` makes one that lasts."""
        base, classifier = self.mixture_model(), self.parameters.classifier
        return classifier.on(base) if classifier else base

    def save(self, output: File) -> None:
        calibration = calibrated(self.model(), self.data.usable())
        write_model(self.design, self.parameters, self.front_end(), calibration, Path(output))

    def front_end(self) -> FrontEnd:
        return FrontEnd(self.cepstra, self.parameters.transform or with_slopes(self.cepstra.cepstrum_count))

    def class_sums(self, classes: list[Array], class_count: int) -> tuple[Array, Array]:
        """The counts and the moments of the features. `classes` has one for each shard and frame."""
        counts = moments = np.zeros(())
        for (_, features), rows in zip(self.features(), classes, strict=True):
            more_counts, more_moments = sum_by_class(rows, class_count, features)
            counts, moments = counts + more_counts, moments + more_moments
        return counts, moments

    def _extract(self, own: Parameters | None) -> None:
        warps, perturbations = (own.warps, own.perturbations) if own else ({}, [])
        stored = statics if own and own.transform else with_slopes
        self.data.extract(self.cepstra, stored(self.cepstra.cepstrum_count), warps, perturbations)
