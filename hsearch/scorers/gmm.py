"""Gaussian mixtures with diagonal covariances: continuous, phonetically tied or semi-continuous."""

from hsearch.blob import Blob
from hsearch.native import call, ffi, lib
from hsearch.scorers.scorer import Attachment, Scorer
from hsearch.simd import chosen_simd


class GmmScorer(Scorer):
    """Scores the senones in tables from `hsearch.scorers.gmm_tables.make_tables`."""

    def __init__(self, blob: Blob) -> None:
        self.blob = blob
        attachment = self.attach()
        self.feature_count = attachment.pointer.feature_count
        self.output_count = attachment.pointer.output_count

    def attach(self, exact: bool = False) -> Attachment:
        tables, scorer = ffi.from_buffer(self.blob), ffi.new("hs_scorer *")
        call(lib.hs_gmm_scorer_init, tables, len(tables), exact, chosen_simd(), scorer)
        return Attachment(ffi.gc(scorer, lambda own: own.release(own.payload)), tables)
