"""Gaussian mixtures with diagonal covariances: continuous, phonetically tied or semi-continuous."""

from hsearch.blob import Blob
from hsearch.native import lib
from hsearch.scorers.scorer import Attachment, Scorer, attach_tables


class GmmScorer(Scorer):
    """Scores the senones in tables from `hsearch.scorers.gmm_tables.make_tables`."""

    def __init__(self, blob: Blob) -> None:
        self.blob = blob
        attachment = self.attach()
        self.feature_count = attachment.pointer.feature_count
        self.output_count = attachment.pointer.output_count

    def attach(self, exact: bool = False) -> Attachment:
        return attach_tables(lib.hs_gmm_scorer_init, self.blob, exact)
