from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
HOME = ROOT / "grammars" / "home.hsg"
CONTACTS = f"contacts={ROOT / 'examples' / 'contacts.txt'}"


@pytest.mark.parametrize("grammar", sorted(ROOT.glob("grammars/*.hsg")), ids=lambda path: path.stem)
def test_shipped_grammars_are_clean_and_take_their_own_samples(hsearch, grammar):
    lists = ["--list", CONTACTS] if grammar == HOME else []
    (report,) = hsearch("check", grammar, *lists, "--sample", 2, "--json").objects
    assert (report["warnings"], len(report["samples"])) == ([], 2)
    for sample in report["samples"]:
        assert hsearch("check", grammar, *lists, "--text", sample).status == 0


def test_the_plain_report_and_its_warnings(hsearch):
    outcome = hsearch("check", HOME)
    assert outcome.status == 0
    assert [line.split()[0] for line in outcome.out.splitlines()[:5]] == [
        "level",
        "command",
        "word",
        "phone",
        "state",
    ]
    assert "list $rooms: 7 entries" in outcome.out
    assert "warning: the list $contacts is empty" in outcome.err


def test_an_endless_grammar_is_valid_json(hsearch):
    assert hsearch("check", ROOT / "grammars/digits.hsg", "--json").objects[0]["sentences"] == "infinite"


def test_text_gives_the_intent_and_slots(hsearch):
    arguments = "check", HOME, "--text", "set a timer for two minutes"
    assert hsearch(*arguments).out == "set a timer for two minutes\nintent: timer\n  seconds = 120\n"
    (result,) = hsearch(*arguments, "--json").objects
    assert (result["status"], result["slots"]) == ("match", {"seconds": 120})
    assert "start" not in result["tree"][0]


@pytest.mark.parametrize(
    ("sentence", "reason"),
    [("Play some polka, loudly", "have 'polka,' at all"), ("jazz play", "not in this order")],
)
def test_text_outside_the_grammar_says_why(hsearch, sentence, reason):
    outcome = hsearch("check", HOME, "--text", sentence)
    assert (outcome.status, outcome.out) == (1, "")
    assert reason in outcome.err


def test_a_level_that_only_tunes_the_model_keeps_it(hsearch):
    Path("g.hsg").write_text("start = hi; level phrase { hi = hello; } level state { beam 50; }")
    (report,) = hsearch("check", "g.hsg", "--json").objects
    assert [level["name"] for level in report["levels"]] == ["phrase", "word", "phone", "state"]


def test_an_ngram_file_is_a_grammar(hsearch):
    Path("text").write_text("go left\ngo right\n")
    hsearch("ngram", "text", "-o", "go.arpa")
    outcome = hsearch("check", "go.arpa", "--perplexity", "text")
    assert "(4 words, 0 unknown)" in outcome.out
    assert "(estimated from samples)" in outcome.out
    assert hsearch("check", "go.arpa", "--text", "left go").status == 0
    assert hsearch("draw", "go.arpa", "-o", "go.dot").status == 0
    assert "go.arpa" in Path("go.dot").read_text()


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [("start = свет;", [], "unknown word: 'свет'"), ("start = go;", ["--perplexity", "g.hsg"], "no n-gram")],
)
def test_errors_exit_2(hsearch, text, options, message):
    Path("g.hsg").write_text(text)
    outcome = hsearch("check", "g.hsg", *options)
    assert outcome.status == 2
    assert message in outcome.err
