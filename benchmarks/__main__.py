"""Measure hsearch beside its peers, and print a Markdown table for each task."""

import argparse
from pathlib import Path

from benchmarks import an4, coffee, lists, startup
from benchmarks.options import DECODERS, Options
from hsearch.cli.options import positive_integer
from hsearch.errors import InputError

# A task is a module with `run(options)`, which returns Markdown; its docstring is its heading.
TASKS = {"an4": an4, "coffee": coffee, "startup": startup, "lists": lists}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("tasks", metavar="TASK", nargs="*", help=f"{', '.join(TASKS)}; all by default")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="holds an4/ and barista/")
    parser.add_argument("--only", choices=DECODERS, help="run just this decoder")
    parser.add_argument(
        "--every", metavar="N", type=positive_integer, default=1, help="use only every Nth recording"
    )
    parser.add_argument("--tune", action="store_true", help="instead, try word penalties on an4/train")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.tasks if name not in TASKS]:
        parser.error(f"no task is named {unknown[0]}; choose from {', '.join(TASKS)}")

    options = Options(arguments.data, [arguments.only] if arguments.only else DECODERS, arguments.every)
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
