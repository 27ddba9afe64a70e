"""A Sphinx model, which also serves audio of a lower rate than its own, such as a telephone's."""

import copy
from pathlib import Path

from hsearch.blob import unpack
from hsearch.frontend.tables import count_missing_filters
from hsearch.grammar.syntax import Level
from hsearch.models.model import Model
from hsearch.models.sphinx.acoustics import load_acoustics
from hsearch.models.sphinx.features import has_plain_features


class SphinxModel(Model):
    def __init__(self, folder: Path, levels: list[Level], ngram: Path | None) -> None:
        front_end, scorer = load_acoustics(folder)
        labels = map(str, range(scorer.output_count))
        super().__init__(scorer, labels, front_end=front_end, levels=levels, ngram=ngram)
        self._folder = folder.resolve()
        self._by_missing_filters = {0: (front_end, scorer)}

    def for_rate(self, rate: float) -> Model:
        front_end, scorer = self._by_missing_filters[0]
        if rate >= front_end.rate or (self.front_end, self.scorer) != (front_end, scorer):
            return self  # whoever replaced those, as adapting does, has made them fit each other
        missing = count_missing_filters(front_end.settings, rate)
        if missing not in self._by_missing_filters:
            if not self._can_narrow():
                return self
            self._by_missing_filters[missing] = load_acoustics(self._folder, missing)
        narrowband = copy.copy(self)
        narrowband.front_end, narrowband.scorer = self._by_missing_filters[missing]
        return narrowband

    def _can_narrow(self) -> bool:
        """Whether each stream is whole sets of cepstra or of their differences, which narrow alike."""
        front_end, scorer = self._by_missing_filters[0]
        settings = front_end.settings
        return (
            not settings.normalize_variance
            and has_plain_features(front_end)
            and not (unpack(scorer.blob)["stream_widths"] % settings.cepstrum_count).any()
        )
