"""Measure hsearch beside its peers, and print a Markdown table for each task."""

import argparse
from pathlib import Path

from benchmarks import (
    alignment,
    an4,
    coffee,
    ctc,
    dictation,
    discriminative,
    embedding,
    frames,
    hybrid,
    interfaces,
    kaldi,
    kernels,
    lists,
    narrowband,
    neural,
    pronunciations,
    rejection,
    rvm,
    segmental,
    startup,
    streams,
    threads,
    training,
    transforms,
    vowels,
)
from benchmarks.options import DECODERS, Options
from hsearch.cli.options import positive_integer
from hsearch.errors import InputError

# A task is a module with `run(options)`, which returns Markdown; its docstring is its heading.
TASKS = {
    "an4": an4,
    "coffee": coffee,
    "streams": streams,
    "dictation": dictation,
    "ctc": ctc,
    "neural": neural,
    "rejection": rejection,
    "narrowband": narrowband,
    "alignment": alignment,
    "kaldi": kaldi,
    "interfaces": interfaces,
    "startup": startup,
    "embedding": embedding,
    "threads": threads,
    "lists": lists,
    "pronunciations": pronunciations,
    "training": training,
    "discriminative": discriminative,
    "transforms": transforms,
    "kernels": kernels,
    "vowels": vowels,
    "rvm": rvm,
    "hybrid": hybrid,
    "frames": frames,
    "segmental": segmental,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("tasks", metavar="TASK", nargs="*", help=f"{', '.join(TASKS)}; all by default")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="holds the data sets")
    parser.add_argument("--only", choices=DECODERS, help="run just this decoder")
    parser.add_argument(
        "--every", metavar="N", type=positive_integer, default=1, help="use only every Nth recording"
    )
    parser.add_argument(
        "--jobs", metavar="N", type=positive_integer, default=2, help="run N dictation settings at a time"
    )
    parser.add_argument(
        "--plot", metavar="FILE", type=Path, help="draw the picture of dictation or rejection"
    )
    parser.add_argument("--tune", action="store_true", help="instead, try word penalties on an4/train")
    parser.add_argument("--kaldi", metavar="FOLDER", type=Path, help="holds its programs, if PATH does not")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.tasks if name not in TASKS]:
        parser.error(f"no task is named {unknown[0]}; choose from {', '.join(TASKS)}")

    if arguments.plot and not (arguments.plot.parent.is_dir() and arguments.plot.suffix in (".svg", ".png")):
        parser.error("--plot takes a .svg or .png file in a folder that exists")

    decoders = [arguments.only] if arguments.only else DECODERS
    options = Options(
        arguments.data, decoders, arguments.every, arguments.jobs, arguments.plot, arguments.kaldi
    )
    try:
        if arguments.tune:
            print(an4.tune(options))
            return
        for name in arguments.tasks or TASKS:
            print(f"## {name}\n\n{TASKS[name].__doc__}\n\n{TASKS[name].run(options)}\n", flush=True)
    except (FileNotFoundError, InputError) as error:
        parser.error(f"{error}; benchmarks/README.md says what --data must hold")


if __name__ == "__main__":
    main()
