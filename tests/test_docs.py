"""The manual's examples run as they are written, and its links lead somewhere.

docs/contributing.md says how to write an example.
"""

import contextlib
import doctest
import inspect
import io
import re
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path
from typing import NamedTuple

import pytest
from markdown_it import MarkdownIt

import hsearch
from hsearch.cli.main import COMMANDS, _parse, main
from hsearch.outputs import draw_result
from hsearch.search.stream import Stream

CHECKOUT = Path(__file__).parents[1]
PAGES = ["README.md", "CHANGELOG.md", "examples/README.md"]
PAGES += sorted(f"docs/{path.name}" for path in CHECKOUT.glob("docs/*.md"))
EXTRAS = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
SETUP_PROGRAMS = "pip", "pytest", ".ci/run"  # they install or test the project itself


class Block(NamedTuple):
    language: str
    code: str
    file: str | None  # the name that the page tells its reader to save it under
    is_slow: bool


def tokens_of(page):
    return MarkdownIt().enable("table").parse((CHECKOUT / page).read_text("utf-8"))


def blocks_of(page):
    blocks, prose, is_slow = [], "", False
    for token in tokens_of(page):
        if token.type == "inline":
            prose = token.content
        elif token.type in ("fence", "code_block"):
            language, _, mark = token.info.partition(" ")
            is_slow |= mark == "slow"
            saved = re.search(r"\bas\s`(\S+)`:$", prose)
            blocks.append(Block(language, token.content, saved and saved[1], is_slow))
            prose = ""
    return blocks


def check_arguments(line):
    subprocess.run(["bash", "-n", "-c", line], check=True)
    words = shlex.split(line.rpartition(" | ")[2], comments=True)
    if words[0] == "hsearch":
        _parse(words[1:])
    if words[0] == "pip":
        assert {name for names in re.findall(r"\[(.+?)]", line) for name in names.split(",")} <= set(EXTRAS)


def status_and_output(line):
    if line.startswith("hsearch ") and not re.search(r"[|<>*$]", line):  # starting Python is the dear part
        screen = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
        with contextlib.redirect_stdout(screen), contextlib.redirect_stderr(screen):
            status = main(shlex.split(line, comments=True)[1:])
        return status, screen.buffer.getvalue().decode()
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", line], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    return done.returncode, done.stdout


def run_command(line, shown=None):
    if "# needs " in line or line.split()[0] in SETUP_PROGRAMS:
        return check_arguments(line)
    status, output = status_and_output(line)
    assert bool(status) == ("hsearch: error:" in (shown or "")), f"$ {line}\n{output}"
    if shown is not None:
        assert doctest.OutputChecker().check_output(shown, output, doctest.ELLIPSIS), f"$ {line}\n{output}"


def run_block(block, names):
    if block.language == "python":
        exec(block.code, names)
    elif block.language == "sh":
        for line in re.split(r"\n| && ", block.code.strip()):
            run_command(line)
    elif block.language == "console":
        assert block.code.startswith("$ ")
        for exchange in re.split(r"(?m)^\$ ", block.code)[1:]:
            run_command(*exchange.split("\n", 1))
    elif block.language == "hsg":
        hsearch.check_grammar(hsearch.Grammar.parse(block.code))
    else:
        assert block.language == "text", f"nothing runs this block:\n{block.code}"
        assert not re.search(r"(?m)^(\$ )?hsearch |^import ", block.code), f"this is code:\n{block.code}"


def runs():
    for page in PAGES:
        blocks = blocks_of(page)
        if quick := [block for block in blocks if not block.is_slow]:
            yield pytest.param(page, len(quick), id=page)
        if quick != blocks:
            yield pytest.param(page, len(blocks), id=f"{page}-whole", marks=pytest.mark.slow)


@pytest.mark.parametrize(("page", "count"), list(runs()))
def test_examples(page, count, tmp_path, monkeypatch):
    for folder in "grammars", "examples", "csrc":
        shutil.copytree(CHECKOUT / folder, tmp_path / folder)
    shutil.copy(CHECKOUT / "CMakeLists.txt", tmp_path)
    monkeypatch.chdir(tmp_path)
    blocks, names = blocks_of(page), {}
    if any("hf:" in block.code for block in blocks[:count]):
        pytest.importorskip("transformers")
    for number, block in enumerate(blocks[:count]):
        if block.file:
            Path(block.file).write_text(block.code, "utf-8")
            assert any(block.file in later.code for later in blocks[number + 1 :]), f"{block.file} is unused"
        else:
            run_block(block, names)


def anchors_of(page):
    tokens = tokens_of(page)
    titles = [tokens[index + 1].content for index, own in enumerate(tokens) if own.type == "heading_open"]
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def links_of(page):
    spans = [span for token in tokens_of(page) for span in token.children or ()]
    return [
        span.attrs.get("href") or span.attrs["src"] for span in spans if span.type in ("link_open", "image")
    ]


@pytest.mark.parametrize("page", [*PAGES, "examples/audio/README.md", "benchmarks/README.md"])
def test_links(page):
    broken = []
    for link in links_of(page):
        name, _, anchor = link.partition("#")
        target = (CHECKOUT / page).parent / name if name else CHECKOUT / page
        if "://" not in link and (not target.exists() or (anchor and anchors_of(target).count(anchor) != 1)):
            broken.append(link)
    assert not broken


def test_the_readme_leads_to_every_page():
    assert set(PAGES) - set(links_of("README.md")) == {"README.md"}


def test_the_api_page_names_everything():
    named = set(re.findall(r"`(?:hsearch )?(\w+)", (CHECKOUT / "docs/api.md").read_text("utf-8")))
    assert {*hsearch.__all__, *COMMANDS} - named == set()


@pytest.mark.parametrize("owner", [hsearch.Decoder, hsearch.Result, hsearch.Lattice, hsearch.Aligner, Stream])
def test_signatures_can_be_inspected_though_they_name_what_loads_late(owner):
    methods = inspect.getmembers(owner, inspect.isfunction)
    assert "self" in {name for _, method in methods for name in inspect.signature(method).parameters}


def test_the_signature_of_draw_result_can_be_inspected_without_matplotlibs_names():
    assert inspect.signature(draw_result).return_annotation == "Figure"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_in_the_manual(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    manual = "".join((CHECKOUT / page).read_text("utf-8") for page in PAGES)
    options = re.compile(r"--\w[\w-]*\w")
    assert set(options.findall(capsys.readouterr().out)) - set(options.findall(manual)) == set()
