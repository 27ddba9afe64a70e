"""The ways to install hsearch, each into a fresh environment and used from outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent

pytestmark = pytest.mark.slow


def run(*command, folder):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install_and_decode(requirement, folder):
    run(sys.executable, "-m", "venv", "venv", folder=folder)
    programs = folder / "venv" / "bin"
    run(programs / "pip", "install", "--quiet", "--no-compile", requirement, folder=folder)
    for name in "grammars/home.hsg", "examples/audio/kitchen_light.flac":
        shutil.copy(ROOT / name, folder)
    run(programs / "hsearch", "draw", "home.hsg", "-o", "home.dot", folder=folder)
    return run(programs / "hsearch", "decode", "home.hsg", "kitchen_light.flac", folder=folder)


def test_a_wheel_built_from_the_sdist_decodes(tmp_path):
    run(sys.executable, "-m", "build", "--outdir", "dist", ROOT, folder=tmp_path)
    (wheel,) = tmp_path.glob("dist/*-abi3-*.whl")
    assert install_and_decode(wheel, tmp_path) == "kitchen_light turn on the kitchen light\n"


def test_an_install_from_git_decodes(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    assert install_and_decode(f"git+{ROOT.as_uri()}", tmp_path) == "kitchen_light turn on the kitchen light\n"
