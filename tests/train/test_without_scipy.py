import subprocess
import sys


def test_the_transform_recipes_name_the_extra_that_they_need(tmp_path):
    code = "import sys; sys.modules['scipy'] = None; from hsearch.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", code, "train", tmp_path, "--recipe", "rdt", "-o", tmp_path / "model"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "need SciPy; install hsearch with its extra 'rdt'" in done.stderr
