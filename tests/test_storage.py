"""Files, folders and the cache, under kills, rivals and damage."""

import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hsearch
from hsearch.blob import pack, unpack
from hsearch.cache import cached
from hsearch.errors import WriteError
from hsearch.files import write_atomically
from hsearch.folders import replacing, restore

KILLED = """
import os, signal, sys
from pathlib import Path
from hsearch.files import write_atomically
from hsearch.folders import replacing

def count(event, _):
    global steps
    if event in ("open", "os.rename", "os.mkdir", "os.remove", "os.rmdir") and (steps := steps - 1) == 0:
        os.kill(os.getpid(), signal.SIGKILL)

target, steps = Path(sys.argv[1]), int(sys.argv[2])
sys.addaudithook(count)
"""


def is_killed(script, target, step):
    """Just before its nth step in the file system."""
    status = subprocess.run(
        [sys.executable, "-c", KILLED + script, target, str(step)], check=False
    ).returncode
    assert status in (0, -signal.SIGKILL)
    return status != 0


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_kill_leaves_the_old_file_and_no_growing_litter(tmp_path):
    (target := tmp_path / "a").write_bytes(b"old")
    step = 0
    while is_killed("write_atomically(target, b'newer')", target, step := step + 1):
        assert target.read_bytes() == b"old"
        litter = names(tmp_path)
    assert (litter, names(tmp_path), target.read_bytes()) == ([".a.partial", "a"], ["a"], b"newer")


def test_a_kill_at_any_step_leaves_a_whole_folder(tmp_path):
    script = "with replacing(target) as new:\n for name in 'ab': (new / name).write_text('new')"
    target, step, seen = tmp_path / "m", 0, set()
    while True:
        with replacing(target) as new:
            for name in "ab":
                (new / name).write_text("old")
        assert names(tmp_path) == ["m"]
        if not is_killed(script, target, step := step + 1):
            break
        was_there = target.exists()
        restore(target)
        seen.add((was_there, *((target / name).read_text() for name in "ab")))
    assert seen == {(True, "old", "old"), (False, "old", "old"), (True, "new", "new")}


def test_loading_a_model_brings_it_back_from_between_the_renames(tmp_path):
    for age in "old", "new":
        (tmp_path / f".m.{age}").mkdir()
    (tmp_path / ".m.old/model.json").write_text('{"hsearch_format": "of the old one"}')
    with pytest.raises(hsearch.ModelError, match="of the old one"):
        hsearch.load_model(tmp_path / "m")
    assert names(tmp_path) == ["m"]


def test_links_and_modes_are_kept(tmp_path):
    (real := tmp_path / "real").write_bytes(b"old")
    real.chmod(0o640)
    (link := tmp_path / "link").symlink_to("real")
    write_atomically(link, b"new")
    assert (link.is_symlink(), real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (True, b"new", 0o640)


def test_a_read_only_file_is_refused(tmp_path, monkeypatch):
    (path := tmp_path / "a").write_bytes(b"old")
    monkeypatch.setattr(os, "access", lambda *_: False)  # no mode stops root
    with pytest.raises(WriteError, match="read-only"):
        write_atomically(path, b"new")
    assert path.read_bytes() == b"old"


def test_a_named_pipe_stays_one(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, b"new")
        assert (reader.read(), pipe.is_fifo()) == (b"new", True)


def test_rival_writers_never_mix(tmp_path):
    def write_and_read(value):
        write_atomically(tmp_path / "a", *[bytes([value]) * 10_000] * (value + 1))
        content = (tmp_path / "a").read_bytes()
        return content == content[:1] * 10_000 * (content[0] + 1)

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(write_and_read, range(24)))
    assert names(tmp_path) == ["a"]


class Cache:
    def __init__(self, root):
        self.folder, self.source, self.conversions = root / "cache", root / "source", 0
        self.source.write_text("1")

    def convert(self):
        self.conversions += 1
        return pack({"numbers": np.arange(1000)})

    def use(self):
        """Returns how often it has converted."""
        assert unpack(cached("test-1", [self.source], self.convert))["numbers"].tolist() == [*range(1000)]
        return self.conversions


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HSEARCH_CACHE", str(tmp_path / "cache"))
    return Cache(tmp_path)


def test_an_entry_lasts_until_its_source_changes(cache):
    assert (cache.use(), cache.use()) == (1, 1)
    cache.source.write_text("22")
    assert (cache.use(), cache.use(), len(names(cache.folder))) == (2, 2, 1)


@pytest.mark.parametrize("place", [0, 5, 40, 4000, -10, -1])
@pytest.mark.parametrize("is_cut", [False, True])
def test_a_damaged_entry_is_made_again(cache, place, is_cut):
    cache.use()
    (entry,) = cache.folder.iterdir()
    content = bytearray(entry.read_bytes())
    content[place] ^= 1
    entry.write_bytes(content[:place] if is_cut else content)
    assert (cache.use(), cache.use()) == (2, 2)


def test_a_file_in_the_place_of_the_cache_only_costs_time(cache):
    cache.folder.write_text("mine")
    assert (cache.use(), cache.use(), cache.folder.read_text()) == (1, 2, "mine")


def test_a_read_only_cache_is_read_and_left_alone(cache, monkeypatch):
    cache.use()
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert cache.use() == 1
    cache.source.write_text("22")
    assert (cache.use(), cache.use()) == (2, 3)


def test_two_processes_fill_one_cache(cache):
    script = """
import sys, numpy, pathlib
from hsearch.blob import pack
from hsearch.cache import cached
def convert():
    print(flush=True)
    sys.stdin.read()
    return pack({"numbers": numpy.arange(1000)})
cached("test-1", [pathlib.Path(sys.argv[1])], convert)
"""
    command = [sys.executable, "-c", script, cache.source]
    rivals = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(2)]
    assert [rival.stdout.readline() for rival in rivals] == [b"\n", b"\n"]  # both found it empty
    for rival in rivals:
        rival.stdin.close()
    for rival in rivals:
        with rival:
            assert rival.wait() == 0
    assert (cache.use(), len(names(cache.folder))) == (0, 1)
