"""Input far past real use either works or is refused by name, under a cap on memory and processor time.

Run as a program, this file is the capped process.
"""

import gzip
import io
import json
import resource
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from hsearch.cli.main import main

SECONDS, BYTES = 20, 2 << 30
MODEL = ["--model", "scores:labels.txt"]
COMMANDS = {
    "decode": ["decode", "FILE", "scores.npy", *MODEL],
    "check": ["check", "FILE", *MODEL, "--sample", "3"],
    "text": ["check", "FILE", *MODEL, "--text", "a b"],
    "draw": ["draw", "FILE", *MODEL, "-o", "picture.dot"],
    "compile": ["compile", "FILE", *MODEL, "-o", "compiled.hsc"],
    "rescore": ["rescore", "FILE"],
}
JSGF = "#JSGF V1.0;\ngrammar g;\n"
ABNF = "#ABNF 1.0;\nlanguage en-US;\nroot $r0;\n"
GRAMMAR = '<grammar xmlns="http://www.w3.org/2001/06/grammar" version="1.0" xml:lang="en-US" root="r0">'
ARPA = "\\data\\\nngram 1={}\n\n\\1-grams:\n-1 <s>\n-1 </s>\n-1 a\n-1 b\n"
FSG = "FSG_BEGIN\nNUM_STATES {}\nSTART_STATE 0\nFINAL_STATE 1\nT 0 0 0.5 a\nT 0 1 0.5 b\nFSG_END\n"


def chain(template, count):
    """The template for each n, with m as the next."""
    return "".join(template.replace("%n", str(n)).replace("%m", str(n + 1)) + "\n" for n in range(count))


def helpers(body, count=40, last="a", start="<h0>"):
    return f"start = {start};\n" + chain(f"<h%n> = {body};", count) + f"<h{count}> = {last};"


def levels(body, count=40):
    return "start = a;\n" + chain(f"level l%n {{ a = {body}; }}", count)


def xml(rules, prologue=""):
    return f'<?xml version="1.0"?>\n{prologue}{GRAMMAR}{rules}</grammar>'


def bomb(head, filling, megabytes=4096):
    """Members of a gzip file follow one another, so one megabyte is compressed only once."""
    return (
        gzip.compress(head.encode()) + gzip.compress(filling.encode() * (2**20 // len(filling))) * megabytes
    )


TOO_LONG = "more than 1,000,000 symbols"
TOO_DEEP = "nested more than 100"
BOMB = "unpacks to more than 200 times"
WIDE_RULES = "".join(f"* when {'@c ' * n}a {'@c ' * (15 - n)}_ {'b ' * 16}= a;" for n in range(16))
STATES = " ".join(f"s{n}" for n in range(300))

# By the name of its first file: the text or the files, and what a refusal says. None stands for "it works".
CASES = {
    "doubling helpers.hsg": (helpers("<h%m> <h%m>"), TOO_LONG),
    "doubling options.hsg": (helpers("[<h%m>] [<h%m>]"), TOO_LONG),
    "doubling slots.hsg": (helpers("<h%m> <h%m>", last="x:()"), TOO_LONG),
    "doubling levels.hsg": (levels("[a] [a]"), TOO_LONG),
    "empty levels.hsg": (levels("[a] [a]", 19), "more than 10 levels"),
    "doubling.gram": (JSGF + "public " + chain("<r%n> = <r%m> <r%m>;", 40) + "<r40> = a;", TOO_LONG),
    "doubling.abnf": (ABNF + chain("$r%n = $r%m $r%m;", 40) + "$r40 = a;", TOO_LONG),
    "doubling.grxml": (
        xml(
            chain('<rule id="r%n">' + '<ruleref uri="#r%m"/>' * 2 + "</rule>", 40)
            + '<rule id="r40"><item/></rule>'
        ),
        TOO_LONG,
    ),
    "doubling choices.hsg": (helpers("<h%m> a | <h%m> b", start="<h0> | a b"), None),
    "chain of helpers.hsg": (helpers("a <h%m> | b", 2100), "more than 2000 deep"),
    "knot of helpers.hsg": (
        "start = <h>; <h> = " + chain("a <h%n> |", 1000) + "b;" + chain("<h%n> = b <h>;", 1000),
        "rules that call each other",
    ),
    "count.hsg": ("start = a{1000000000};", "at most 10000"),
    "count.abnf": (ABNF + "$r0 = a<1000000000>;", "at most 10000"),
    "count.grxml": (xml('<rule id="r0"><item repeat="0-1000000000">a</item></rule>'), "at most 10000"),
    "nested counts.hsg": ("start = a" + "{0,10000}" * 5 + ";", TOO_LONG),
    "nested counts.abnf": (ABNF + "$r0 = ((a<1000>)<1000>)<1000>;", TOO_LONG),
    "many counts.hsg": ("start = " + "a{10000} | " * 100 + "b;", "200,000 rounds"),
    "open counts.hsg": ("start = a" + "{2,}" * 40 + ";", "too many counts"),
    "any order.hsg": ("start = " + " & ".join("a" * 30) + ";", "the limit is 12"),
    "nested any order.hsg": (helpers(" & ".join(["<h%m>"] * 12), 20), TOO_LONG),
    "brackets.hsg": ("start = " + "(" * 2000 + "a" + ")" * 2000 + ";", TOO_DEEP),
    "loops.hsg": ("start = a" + "+" * 2000 + ";", TOO_DEEP),
    "slots.hsg": ("start = " + "x:" * 2000 + "a;", TOO_DEEP),
    "deepest.hsg": ("start = " + "(b | a " * 99 + "a" + ")" * 99 + ";", None),
    "brackets.gram": (JSGF + "public <r> = " + "[" * 2000 + "a" + "]" * 2000 + ";", TOO_DEEP),
    "items.grxml": (xml('<rule id="r0">' + "<item>" * 2000 + "a" + "</item>" * 2000 + "</rule>"), TOO_DEEP),
    "levels.hsg": (levels("a", 100), "at most 64 levels"),
    "wide context.hsg": ("start = a+; level l { a when " + "a " * 1000 + "_ = a; }", "at most 16 neighbours"),
    "widest rules.hsg": ("start = a b; level l { class c = a b; * = SELF;" + WIDE_RULES + "}", None),
    "widest trees.hsg": (
        {
            "": f'start = a; level l {{ a = {STATES}; contexts "x.trees"; }} level m {{ * = a; }}',
            "x.trees": "".join(f"s{n}: {n % 16 + 1} in a\nyes: t\nno: u\n" for n in range(300)),
        },
        "too many contexts",
    ),
    "cycle.hsg": ({"": 'include "other.hsg";', "other.hsg": 'include "cycle.hsg";'}, "include each other"),
    "doubling includes.hsg": (
        {"": 'include "0.hsg";', "40.hsg": "start = a b;"}
        | {f"{n}.hsg": f'include "{n + 1}.hsg";' * 2 for n in range(40)},
        None,
    ),
    "deep includes.hsg": (
        {"": 'include "0.hsg";'} | {f"{n}.hsg": f'include "{n + 1}.hsg";' for n in range(120)},
        TOO_DEEP,
    ),
    "endless include.hsg": ('include "/dev/zero";', "larger than 32 MB"),
    "endless lexicon.hsg": ('start = a; lexicon "/dev/zero";', "larger than 512 MB"),
    "endless ngram.hsg": ('start = ngram("/dev/zero");', "over 10,000,000 characters"),
    "entities.grxml": (
        xml(
            '<rule id="r0">&e40;</rule>',
            '<!DOCTYPE grammar [<!ENTITY e0 "a">' + chain('<!ENTITY e%m "&e%n; &e%n;">', 40) + "]>",
        ),
        "entity 'e0' is refused",
    ),
    "external entity.grxml": (
        xml('<rule id="r0">&e;</rule>', '<!DOCTYPE grammar [<!ENTITY e SYSTEM "labels.txt">]>'),
        "entity 'e' is refused",
    ),
    "billion.arpa": (ARPA.format(10**9) + "\\end\\\n", None),
    "orders.arpa": (ARPA.format(4) + "".join(f"\\{n}-grams:\n" for n in range(2, 5000)), "at most 64"),
    "billion.fsg": (FSG.format(999_999_999), None),
    "billion.slf": ("N=1000000000 L=1\nI=0\nI=1\nJ=0 S=0 E=1 W=a\n", "1000000000 nodes are announced"),
    "bomb.arpa.gz": (partial(bomb, ARPA.format(4), "\n"), BOMB),
    "long line.arpa": (lambda: ARPA.format(4) + "a" * 2 * 10**7, "over 10,000,000 characters"),
    "bomb.slf.gz": (partial(bomb, "N=1 L=0\n", " "), BOMB),
    "long word.hsg": ("start = " + "x" * 10**6 + ";", "unknown word"),
    "long line.hsg": (lambda: "start = " + "a " * 2 * 10**7 + ";", "larger than 32 MB"),
}


def commands_for(name, thorough):
    if ".slf" in name:
        return ["rescore"]
    return [command for command in COMMANDS if command != "rescore"] if thorough else ["decode"]


def write_case(name):
    content = CASES[name][0]
    content = content() if callable(content) else content
    for file, text in (content if isinstance(content, dict) else {"": content}).items():
        Path(file or name).write_bytes(text.encode() if isinstance(text, str) else text)


def run_command(arguments):
    """The exit status, and what the command complained of. Each gets the same processor time."""
    resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + SECONDS, resource.RLIM_INFINITY))
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        return main(arguments), errors.getvalue()


@pytest.mark.parametrize("mode", ["quick", pytest.param("thorough", marks=pytest.mark.slow)])
def test_input_past_a_limit_is_refused_under_a_cap(mode, tmp_path):
    run = subprocess.run([sys.executable, __file__, mode], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, f"after {run.stdout[-200:]}: {run.stderr}"
    outcomes = [json.loads(line) for line in run.stdout.splitlines()]
    assert {name for name, *_ in outcomes} == set(CASES)
    for name, command, status, errors in outcomes:
        refusal = CASES[name][1]
        assert (status != 0) == bool(refusal), (name, command, errors)
        assert (refusal or "") in errors, (name, command, errors)
        assert len(errors) < 2000, (name, command)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (BYTES, BYTES))
    Path("labels.txt").write_text("a\nb\n")
    np.save("scores.npy", np.array([[0, -5], [-5, 0]], np.float32))
    for name in CASES:
        write_case(name)
        for command in commands_for(name, thorough=sys.argv[1] == "thorough"):
            outcome = run_command([name if own == "FILE" else own for own in COMMANDS[command]])
            print(json.dumps([name, command, *outcome]), flush=True)
        Path(name).unlink()
