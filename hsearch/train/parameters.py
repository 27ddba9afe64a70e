"""All that training has learned so far, which is also what an interrupted run resumes from."""

import json
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from hsearch.blob import Array
from hsearch.files import write_atomically
from hsearch.frontend.transform import Transform
from hsearch.models.archives import archive
from hsearch.models.folder import Classifier
from hsearch.network.trees import Tree, format_trees, parse_trees
from hsearch.scorers.gaussians import Gaussians


class Iteration(NamedTuple):
    """The likelihood is the log for a frame, under the Gaussians that the iteration began with.

    A round of a classifier has its vectors in place of the Gaussians, and the log posterior that it reached.
    A discriminative iteration has the expected phone accuracy: of the training data, or held out.
    """

    stage: str
    states: int
    gaussians: int
    likelihood: float

    @property
    def is_classifier(self) -> bool:
        return self.stage == "classifier"

    @property
    def is_discriminative(self) -> bool:
        return self.stage in ("mmi", "mpe") or self.is_held_out

    @property
    def is_held_out(self) -> bool:
        return self.stage in ("rehearsal", "rdt", "adapted_rdt")


@dataclass(eq=False)
class Parameters:
    labels: list[str]
    gaussians: Gaussians
    occupancies: Array  # [output], in the latest iteration
    variance_floor: Array
    stays: dict[str, float] = field(default_factory=dict)  # the self-loops, by untied state
    unfolded_stays: dict[str, float] = field(default_factory=dict)  # those in the transcripts' graphs
    trees: dict[str, Tree] = field(default_factory=dict)
    transform: Transform | None = None  # of the stored cepstra; with none, cepstra and slopes are stored
    perturbations: list[float] = field(default_factory=list)
    warps: dict[str, float] = field(default_factory=dict)  # by speaker
    speakers: dict[str, Array] = field(default_factory=dict)  # each one's constrained MLLR transform
    first_pass: Gaussians | None = None  # those from before speakers were transformed
    settings: dict[str, float] = field(default_factory=lambda: {"scale": 12.0, "penalty": 0.0, "beam": 140.0})
    classifier: Classifier | None = None  # the product of a kernel recipe
    skipped: dict[str, str] = field(default_factory=dict)  # utterances, each with the reason
    holding_out: bool = True
    rehearsed: int = 0  # the number of discriminative iterations that suited the held-out speakers
    history: list[Iteration] = field(default_factory=list)
    stages_done: int = 0

    def save(self, path: Path, fingerprint: str) -> None:
        arrays: dict[str, Array] = {}
        plain: dict[str, object] = {}
        for name, value in vars(self).items():
            if isinstance(value, Gaussians | Transform):
                arrays |= {f"{name}.{part}": array for part, array in value.arrays().items()}
            elif isinstance(value, Classifier):
                arrays |= {f"{name}.{part}": array for part, array in value.arrays.items()}
                plain[name] = {"use": value.use, "settings": value.settings}
            elif isinstance(value, np.ndarray):
                arrays[name] = value
            else:
                plain[name] = value
        arrays["speakers"] = np.array(list(self.speakers.values()))
        plain |= {"trees": format_trees(self.trees), "speakers": list(self.speakers)}
        write_atomically(path, archive(arrays | {"plain": json.dumps(plain), "fingerprint": fingerprint}))

    @classmethod
    def load(cls, path: Path, fingerprint: str) -> Self | None:
        """None unless the file is there, and was saved for the same data and options."""
        if not path.exists():
            return None
        with np.load(path) as arrays:
            if arrays["fingerprint"] != fingerprint:
                return None
            values = json.loads(str(arrays["plain"]))
            values["speakers"] = dict(zip(values["speakers"], arrays["speakers"], strict=True))
            values["trees"] = parse_trees(values["trees"], str(path))
            values["history"] = [Iteration(*row) for row in values["history"]]

            def parts(name: str) -> dict[str, Array]:
                return {key.partition(".")[2]: arrays[key] for key in arrays if key.startswith(f"{name}.")}

            if values["classifier"]:
                values["classifier"] = Classifier(**values["classifier"], arrays=parts("classifier"))
            for name in {item.name for item in fields(cls)} - values.keys():
                if name == "transform":
                    values[name] = Transform.from_arrays(parts(name))
                else:
                    values[name] = arrays[name] if name in arrays else Gaussians(**parts(name))
        return cls(**values)
