"""A kernel classifier of frames in place of the Gaussians: the models of the recipes svm and rvm."""

from collections.abc import Mapping
from typing import Any

from hsearch.blob import Array
from hsearch.errors import ModelError
from hsearch.models.folder import TrainedModel
from hsearch.models.model import Model
from hsearch.scorers.kernel import KernelScorer
from hsearch.scorers.kernel_machine import KernelMachine


def with_classifier(base: TrainedModel, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> Model:
    """A state's posterior over its prior is its likelihood, but for a factor that all states share."""
    machine = KernelMachine.from_arrays(arrays)
    if machine.dimension_count != base.gaussians.means.shape[1]:
        raise ModelError("the classifier does not fit the features")
    scorer = KernelScorer(machine, settings["link"], -arrays["log_priors"], settings["gain"])
    return Model(scorer, base.labels, front_end=base.front_end, levels=base.levels)
