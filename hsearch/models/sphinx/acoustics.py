"""The front end and the scorer of a Sphinx model folder."""

import importlib.util
import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from hsearch.cache import cached
from hsearch.errors import ModelError
from hsearch.frontend.mfcc import FrontEnd
from hsearch.frontend.settings import MfccSettings
from hsearch.frontend.tables import narrowing
from hsearch.models.sphinx import parameters
from hsearch.models.sphinx.features import pause_depth, read_front_end
from hsearch.models.sphinx.mdef import read_mdef
from hsearch.models.sphinx.reader import blaming, require
from hsearch.scorers.gmm import GmmScorer
from hsearch.scorers.gmm_tables import Mixtures, make_tables

_TIED_CLAMP = 96 * parameters.STEP


def en_us_folder() -> Path:
    """The folder in the pocketsphinx wheel with the acoustic model `en-us/`, its dictionary and n-grams."""
    package = importlib.util.find_spec("pocketsphinx")
    if package is None or package.origin is None:
        raise ModelError("the en-us model comes with the pocketsphinx package: pip install pocketsphinx")
    return Path(package.origin).parent / "model" / "en-us"


def load_acoustics(folder: Path | str, missing_filters: int = 0) -> tuple[FrontEnd, GmmScorer]:
    """The front end and the scorer of the model in `folder`. The scorer's outputs are the senones."""
    folder = Path(folder)
    front_end = read_front_end(folder, missing_filters)
    with blaming(folder):
        sources = [folder / "mdef", folder / "means", folder / "variances", _weights_path(folder)]
        scorer = GmmScorer(
            cached(
                f"sphinx-gmm-less-{missing_filters}-filters-3",
                [*sources, folder / "feat.params"],
                lambda: make_tables(narrowed(read_mixtures(folder), front_end.settings)),
            )
        )
        require(
            scorer.feature_count == front_end.feature_count,
            f"feat.params gives {front_end.feature_count} features, but means has {scorer.feature_count}",
        )
    return front_end, scorer


def read_mixtures(folder: Path) -> Mixtures:
    mdef, depth = read_mdef(folder / "mdef"), pause_depth(read_front_end(folder))
    means = parameters.read_means(folder / "means")
    variances = parameters.read_variances(folder / "variances")
    codebook_count, density_count, _ = means[0].shape
    weights_path = _weights_path(folder)
    if weights_path.name == "sendump":
        weights = parameters.read_sendump(weights_path, mdef.senone_count, len(means), density_count)
    else:
        weights = parameters.read_mixture_weights(weights_path)

    with blaming(folder):
        require(len(weights) == mdef.senone_count, "mixture_weights and mdef differ in their senones")
        if codebook_count == 1:
            codebooks, clamp = np.zeros(mdef.senone_count, int), _TIED_CLAMP
        elif codebook_count == len(mdef.phones):
            codebooks, clamp = mdef.senone_phones(), _TIED_CLAMP
        else:
            require(
                codebook_count == mdef.senone_count,
                f"means has {codebook_count} codebooks: not one, nor one for each phone or senone of mdef",
            )
            codebooks, clamp = np.arange(mdef.senone_count), math.inf
        return Mixtures(means, variances, weights, codebooks, clamp, depth)


def narrowed(mixtures: Mixtures, settings: MfccSettings) -> Mixtures:
    """Filling in missing filters is a linear map of the cepstra, so it takes the means along too."""
    if not settings.missing_filters:
        return mixtures
    matrix = narrowing(settings)
    return replace(
        mixtures, means=[(own.reshape(-1, len(matrix)) @ matrix).reshape(own.shape) for own in mixtures.means]
    )


def _weights_path(folder: Path) -> Path:
    for path in (folder / "sendump", folder / "mixture_weights"):
        if path.exists():
            return path
    raise ModelError("it has neither a sendump nor a mixture_weights file")
