"""From a design and its trained parameters to a model, in memory or as a folder."""

import warnings
from pathlib import Path

from hsearch.errors import HsearchWarning
from hsearch.files import write_atomically
from hsearch.frontend.mfcc import FrontEnd
from hsearch.grammar.grammar import Grammar
from hsearch.models import folder
from hsearch.models.archives import archive
from hsearch.network.calibration import Calibration
from hsearch.network.trees import format_trees
from hsearch.train.design import Design
from hsearch.train.folder_writing import write_folder
from hsearch.train.parameters import Iteration, Parameters

_LOOKAHEAD = {"lookahead": 1.0, "frames_ahead": 4}


def build_model(design: Design, own: Parameters, front_end: FrontEnd, work: Path) -> folder.TrainedModel:
    texts = _texts(design, own)
    if own.trees:
        write_atomically(work / folder.TREES, texts[folder.TREES].encode())
    levels = folder.model_levels(Grammar.parse(texts[folder.LEVELS], work).syntax, work / folder.LEVELS)
    levels[-1].settings |= _LOOKAHEAD
    first, second = (own.first_pass, own.gaussians) if own.first_pass else (own.gaussians, None)
    return folder.TrainedModel(work, levels, own.labels, front_end, first, second, bool(own.warps))


def write_model(
    design: Design, own: Parameters, front_end: FrontEnd, calibration: Calibration, output: Path
) -> None:
    unheard = [unit for unit, shape in design.topologies.items() if own.stays.keys().isdisjoint(shape.states)]
    if unheard:
        message = f"no frame was aligned to {', '.join(unheard):.200}, which will be recognized poorly"
        warnings.warn(message, HsearchWarning, stacklevel=2)
    history = "".join("\t".join(map(str, row)) + "\n" for row in [Iteration._fields, *own.history])
    files = {name: text.encode() for name, text in (_texts(design, own) | {folder.HISTORY: history}).items()}
    files[folder.MIXTURES] = archive((own.first_pass or own.gaussians).arrays())
    if own.first_pass:
        files[folder.SPEAKER_MIXTURES] = archive(own.gaussians.arrays())
    settings = {"speaker_adaptive": bool(own.first_pass), "vtln": bool(own.warps), "search": _LOOKAHEAD}
    settings["confidence"] = {
        "weights": calibration.grammar.utterance,
        "threshold": calibration.threshold,
        "silence": calibration.silence,
    }
    if own.classifier:
        settings["classifier"] = {"use": own.classifier.use, "settings": own.classifier.settings}
        files[folder.CLASSIFIER] = archive(own.classifier.arrays)
    write_folder(output, settings, front_end, files)


def _texts(design: Design, own: Parameters) -> dict[str, str]:
    return design.files | {
        folder.LEVELS: design.levels(own.stays, bool(own.trees), own.settings),
        folder.LABELS: "".join(f"{label}\n" for label in own.labels),
        **({folder.TREES: format_trees(own.trees)} if own.trees else {}),
    }
