"""The C example on a compiled command grammar: the whole process, on a two-second clip."""

import os
import shlex
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import soundfile

import hsearch
from benchmarks import markdown
from benchmarks.options import Options
from benchmarks.process import CHECKOUT, CLIP, HOME_GRAMMAR

RUNS = 21
GRAMMARS = {
    "With a list, and so the whole dictionary": HOME_GRAMMAR,
    "With no list": hsearch.Grammar.parse("start = turn (on | off) [the] (kitchen | bedroom) light;"),
}


def run(options: Options) -> str:
    rows = []
    with tempfile.TemporaryDirectory() as name:
        program, compiled = build_example("listen", install_library(Path(name))), Path(name, "grammar.hsc")
        samples = soundfile.read(CLIP, dtype="int16")[0].tobytes()
        for title, grammar in GRAMMARS.items():
            hsearch.compile_grammar(grammar, compiled)
            seconds = statistics.median(_seconds([program, compiled], samples) for _ in range(RUNS))
            usage = subprocess.run(
                ["time", "-f", "%M", program, compiled], input=samples, capture_output=True, check=True
            )
            sizes = compiled.stat().st_size, 1024 * int(usage.stderr)
            rows.append([title, f"{1000 * seconds:.0f} ms", *(f"{size / 1e6:.1f} MB" for size in sizes)])
    return markdown.table(["Grammar", f"Wall time, median of {RUNS}", "File", "Peak memory"], rows)


def _seconds(command: list[Path], samples: bytes) -> float:
    start = time.perf_counter()
    printed = subprocess.run(command, input=samples, capture_output=True, check=True).stdout
    assert printed.startswith(b"turn on the kitchen light")
    return time.perf_counter() - start


def install_library(folder: Path) -> Path:
    """Returns the prefix."""
    build, prefix = folder / "build", folder / "prefix"
    for arguments in (
        ["-S", CHECKOUT, "-B", build],
        ["--build", build, "-j", "2"],
        ["--install", build, "--prefix", prefix],
    ):
        subprocess.run(["cmake", *arguments], check=True, stdout=subprocess.DEVNULL)
    return prefix


def build_example(name: str, prefix: Path) -> Path:
    [settings] = prefix.glob("lib*/pkgconfig")
    environment = os.environ | {"PKG_CONFIG_PATH": str(settings)}
    flags = subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", "hsearch"], env=environment, text=True
    )
    source, program = CHECKOUT / f"examples/embedding/{name}.c", prefix / name
    options = [
        "-std=c11",
        "-Wall",
        "-Wextra",
        "-Werror",
        *shlex.split(flags),
        f"-Wl,-rpath,{settings.parent}",
    ]
    subprocess.run(["cc", source, *options, "-o", program], check=True)
    return program
