"""Slots, values, lists and intents, the same from typed words as from scores."""

import json
import re
from math import log

import numpy as np
import pytest

import hsearch

DIGIT = "<digit> = oh -> 0 | one -> 1 | two -> 2 | three -> 3;"
DIGIT_WORDS = ["oh", "one", "two", "three"]
HOME = """
start = light | timer | order;
level phrase {
  light = turn state:(on | off) [the] room:$rooms (light | lights);
  timer = set a timer for minutes:sum(<tens> [<unit>]) minutes;
  order = ([size:(small | large)] & [iced:(iced -> true)]) coffee;
  <tens> = twenty -> 20 | thirty -> 30;
  <unit> = one -> 1 | five -> 5;
}
list rooms = kitchen | living room -> "living_room";
"""


class Listener:
    """A decoder whose labels are all the words in the grammar's text, and any others given."""

    def __init__(self, text, other_words=""):
        self.labels = sorted(set(re.findall(r"[^\W\d]\w*", f"{text} {other_words}")))
        model = hsearch.Model(labels=self.labels)
        self.decoder = hsearch.Decoder(hsearch.Grammar.parse(text), model=model, exact=True)

    def hear(self, spoken):
        rows = [[0 if label == word else -np.inf for label in self.labels] for word in spoken.split()]
        return self.decoder.decode_scores(np.array(rows))


def typed(text, sentence):
    return hsearch.SentenceParser(hsearch.Grammar.parse(text), None).parse(sentence)


def one_frame_a_word(text, sentence):
    return Listener(f"{text} level word;").hear(sentence)


def spelled_out(text, sentence):
    """Right context at the word level makes each word known only after the next has been chosen."""
    listener = Listener(f"{text} level word {{ * = SELF gap; * when _ ^ = SELF; }} level frame;")
    return listener.hear(" gap ".join(sentence.split()))


@pytest.fixture(params=[typed, one_frame_a_word, spelled_out])
def understand(request):
    return request.param


def assert_slots(result, expected):
    assert result.status == "match"
    # JSON tells 1 from 1.0 and from true, which == does not.
    assert json.dumps(result.slots, sort_keys=True) == json.dumps(expected, sort_keys=True)
    assert result.to_dict()["slots"] == expected


WORDS = [
    ("start = go left;", "go left", {}),
    ("start = go way:(left | right) now;", "go right now", {"way": "right"}),
    ("start = to:(new york | rome);", "new york", {"to": "new york"}),
    ("start = to:new york;", "new york", {"to": "new"}),
    ("start = laugh:ha+;", "ha ha ha", {"laugh": "ha ha ha"}),
    ("start = to:<city>; <city> = new york;", "new york", {"to": "new york"}),
    ("start = to:graph { 0 -> 1 new; 1 -> 2 york; final 2; };", "new york", {"to": "new york"}),
    ("start = go [way:left];", "go", {}),
    ("start = go way:[left];", "go", {}),
    ("start = go (way:left)*;", "go", {}),
    ("start = go trip:([to:rome] [by:air]);", "go", {}),
]
VALUES = [
    ('start = x:(new york -> "NYC");', "new york", {"x": "NYC"}),
    ('start = x:(quote -> "a \\"b\\" \\\\");', "quote", {"x": 'a "b" \\'}),
    ('start = x:(seven -> "7");', "seven", {"x": "7"}),
    ("start = x:(seven -> 7);", "seven", {"x": 7}),
    ("start = x:(none -> 0);", "none", {"x": 0}),
    ("start = x:(less -> -2.5);", "less", {"x": -2.5}),
    ("start = x:(yes -> true | no -> false);", "yes", {"x": True}),
    ("start = x:(yes -> true | no -> false);", "no", {"x": False}),
    ("start = x:(one -> 1 | many);", "many", {"x": "many"}),
    ("start = x:(about (ten -> 10) times);", "about ten times", {"x": 10}),
    ("start = x:<a>; <a> = just <b>; <b> = ten -> 10;", "just ten", {"x": 10}),
    ("start = x:((ten -> 10) dozen -> 120);", "ten dozen", {"x": 120}),
    ("start = (ten -> 10) x:times;", "ten times", {"x": "times"}),
]
OBJECTS = [
    ("start = trip:(from:rome to to:oslo);", "rome to oslo", {"trip": {"from": "rome", "to": "oslo"}}),
    ("start = a:(b:(c:deep));", "deep", {"a": {"b": {"c": "deep"}}}),
    ("start = a:(b:word (ten -> 10));", "word ten", {"a": {"b": "word"}}),
    ("start = a:(x:left) b:(x:right);", "left right", {"a": {"x": "left"}, "b": {"x": "right"}}),
    ("start = a:<c> b:<c>; <c> = x:(up | down);", "up down", {"a": {"x": "up"}, "b": {"x": "down"}}),
    ("start = a:red & b:big;", "big red", {"a": "red", "b": "big"}),
]
REPEATS = [
    ("start = (x:(tea | milk))+;", "milk tea milk", {"x": ["milk", "tea", "milk"]}),
    ("start = (x:(tea | milk))+;", "tea", {"x": ["tea"]}),
    ("start = (x:tea){1,2};", "tea", {"x": ["tea"]}),
    ("start = x:tea [x:milk];", "tea", {"x": ["tea"]}),
    ("start = x:tea & x:milk;", "milk tea", {"x": ["milk", "tea"]}),
    ("start = x:tea | x:milk;", "milk", {"x": "milk"}),
    ("start = <a> [<a>]; <a> = x:tea;", "tea", {"x": ["tea"]}),
    ("start = <a>; <a> = x:tea [<a>];", "tea", {"x": ["tea"]}),
    ("start = (x:(one -> 1 | two -> 2))+;", "two one", {"x": [2, 1]}),
    ("start = (x:([n:two] y:tea))+;", "two tea tea", {"x": [{"n": "two", "y": "tea"}, {"y": "tea"}]}),
    ("start = x:((y:tea)+);", "tea", {"x": {"y": ["tea"]}}),
]
COMBINED = [
    (f"start = n:sum(<digit>+); {DIGIT}", "three two three", {"n": 8}),
    (f"start = n:sum(<digit> and [<digit>]); {DIGIT}", "three and", {"n": 3}),
    (f"start = n:product(<digit>+); {DIGIT}", "three two three", {"n": 18}),
    (f"start = n:product(<digit> (halves -> 0.5)); {DIGIT}", "three halves", {"n": 1.5}),
    (f"start = n:join(<digit>+); {DIGIT}", "oh oh three one", {"n": "0031"}),
    (f"start = n:join(<digit>+); {DIGIT}", "two", {"n": "2"}),
    (f'start = n:join((bee -> "B") dash sum(<digit>+)); {DIGIT}', "bee dash two three", {"n": "B5"}),
    (
        f"start = seconds:sum(product(<digit> (hours -> 3600 | minutes -> 60))+); {DIGIT}",
        "two hours three minutes",
        {"seconds": 7380},
    ),
    ("start = x:(sum product join);", "sum product join", {"x": "sum product join"}),
]
LISTS = [
    ("start = x:$a; list a = new york | rome;", "new york", {"x": "new york"}),
    ("start = x:$a; list a = new york -> 1 | new -> 2;", "new", {"x": 2}),
    ("start = x:<b>; <b> = to $a; list a = rome -> true | oslo;", "to rome", {"x": True}),
    ("start = x:sum($a+); list a = /3/ ten -> 10 | a dozen -> 12;", "a dozen ten", {"x": 22}),
    ("start = x:$a y:$a; list a = rome -> 1 | oslo;", "oslo rome", {"x": "oslo", "y": 1}),
]
ACROSS_LEVELS = [
    ("start = x:greet; level phrase { greet = good day; }", "good day", {"x": "good day"}),
    ("start = x:greet; level phrase { greet = hi who:ada; }", "hi ada", {"x": {"who": "ada"}}),
    ("start = x:(greet -> 1); level phrase { greet = good day; }", "good day", {"x": 1}),
    ("start = greet+; level phrase { greet = hi who:ada; }", "hi ada", {"who": ["ada"]}),
    (f"start = n:number; level phrase {{ number = <digit>; {DIGIT} }}", "two", {"n": 2}),
    (f"start = n:sum(number+); level phrase {{ number = <digit>; {DIGIT} }}", "two three", {"n": 5}),
    (
        "start = trip; level task { trip = from:place to:place; }"
        " level phrase { place = at city:(rome | oslo); }",
        "at rome at oslo",
        {"from": {"city": "rome"}, "to": {"city": "oslo"}},
    ),
    (
        "start = ask drink; level phrase { ask = get; drink = alone:tea; drink when ask _ = asked:tea; }",
        "get tea",
        {"asked": "tea"},
    ),
]


@pytest.mark.parametrize(
    ("text", "sentence", "slots"), WORDS + VALUES + OBJECTS + REPEATS + COMBINED + LISTS + ACROSS_LEVELS
)
def test_slots(understand, text, sentence, slots):
    result = understand(text, sentence)
    assert_slots(result, slots)
    assert result.text == sentence


@pytest.mark.parametrize(
    "text",
    [
        "start = x:((one -> 1) (two -> 2));",
        "start = x:((one -> 1) [two -> 2]);",
        "start = x:(one -> 1)+;",
        f"start = x:(<digit> <digit>); {DIGIT}",
        f"start = x:(sum(<digit>+) <digit>); {DIGIT}",
        f"start = x:<more>; <more> = <digit> [<more>]; {DIGIT}",
        "start = x:($a $a); list a = one -> 1 | two -> 2;",
    ],
)
def test_several_uncombined_values_in_a_slot_are_an_error(understand, text):
    with pytest.raises(hsearch.GrammarError):
        understand(text, "one two")


@pytest.mark.parametrize(
    ("sentence", "intent", "slots"),
    [
        ("turn on the kitchen light", "light", {"state": "on", "room": "kitchen"}),
        ("turn off living room lights", "light", {"state": "off", "room": "living_room"}),
        ("set a timer for twenty five minutes", "timer", {"minutes": 25}),
        ("set a timer for thirty minutes", "timer", {"minutes": 30}),
        ("iced large coffee", "order", {"size": "large", "iced": True}),
        ("coffee", "order", {}),
    ],
)
def test_a_command_grammar(understand, sentence, intent, slots):
    result = understand(HOME, sentence)
    assert_slots(result, slots)
    assert (result.intent, result.text) == (intent, sentence)


def test_a_sentence_outside_the_grammar_has_no_meaning(understand):
    result = understand(HOME, "turn on the kitchen")
    assert (result.status, result.text, result.intent, result.slots) == ("no_match", "", None, {})


def test_the_intent_is_the_first_top_level_symbol(understand):
    text = "start = (greet | leave)+; level phrase { greet = hi; leave = bye; }"
    assert understand(text, "bye hi hi").intent == "leave"


def test_a_word_is_no_intent(understand):
    result = understand("start = go left;", "go left")
    assert (result.text, result.intent) == ("go left", None)


def test_fillers_are_no_part_of_the_text_or_of_a_slot():
    text = "start = trip; level phrase { trip = to city:(new york); } level word { filler um /0.1/; }"
    result = Listener(text).hear("um to um new um york um")
    assert_slots(result, {"city": "new york"})
    assert (result.intent, result.text) == ("trip", "to new york")


DEEP_DIGITS = [number * number // 7 % 4 for number in range(200)]
DEEP_WORDS = [DIGIT_WORDS[digit] for digit in DEEP_DIGITS]
DEEP_JOINED = "".join(map(str, DEEP_DIGITS))


@pytest.mark.parametrize(
    "recursion",
    [
        pytest.param("<more> = <more> ITEM | ITEM;", id="left"),
        pytest.param("<more> = ITEM <more> | ITEM;", id="right"),
        pytest.param("<more> = <rest> ITEM | ITEM; <rest> = <more> ITEM | ITEM;", id="mutual left"),
        pytest.param("<more> = ITEM [<rest>]; <rest> = ITEM [<more>];", id="mutual right"),
    ],
)
@pytest.mark.parametrize(
    ("start", "item", "value"),
    [
        pytest.param("n:<more>", "(oh | one | two | three)", " ".join(DEEP_WORDS), id="words"),
        pytest.param("n:sum(<more>)", "<digit>", sum(DEEP_DIGITS), id="sum"),
        pytest.param("n:join(<more>)", "<digit>", DEEP_JOINED, id="join"),
        pytest.param("<more>", "n:<digit>", DEEP_DIGITS, id="list"),
    ],
)
def test_deep_recursion(understand, recursion, start, item, value):
    text = f"start = {start}; {recursion.replace('ITEM', item)} {DIGIT}"
    assert_slots(understand(text, " ".join(DEEP_WORDS)), {"n": value})


@pytest.mark.parametrize("items", ["<more> <digit>", "<digit> <more>"])
@pytest.mark.parametrize(
    ("combine", "value"), [("sum", sum(DEEP_DIGITS)), ("join", DEEP_JOINED)], ids=["sum", "join"]
)
def test_deep_recursion_that_combines_at_every_round(understand, items, combine, value):
    text = f"start = n:<more>; <more> = {combine}({items}) | <digit>; {DIGIT}"
    assert_slots(understand(text, " ".join(DEEP_WORDS)), {"n": value})


def test_centre_recursion_nests_objects(understand):
    text = "start = <box>; <box> = open inner:<box> close | gift:toy;"
    assert_slots(understand(text, "open open toy close close"), {"inner": {"inner": {"gift": "toy"}}})


@pytest.mark.parametrize(("sentence", "p"), [("rome", 3 / 5), ("new york", 1 / 5), ("new", 1 / 5)])
def test_a_lists_entries_share_probability_one(sentence, p):
    result = one_frame_a_word("start = x:$a; list a = /3/ rome -> 1 | new york | new;", sentence)
    assert result.score == pytest.approx(log(p), abs=1e-3)


def test_a_list_is_filled_and_refilled_at_run_time():
    text = "start = call; level phrase { call = ring who:$contacts; } list contacts; level word;"
    listener = Listener(text, "Ada Lovelace Grace Hopper")
    listener.decoder.set_list("contacts", ["Ada Lovelace", "Ada"])
    assert_slots(listener.hear("ring Ada Lovelace"), {"who": "Ada Lovelace"})
    assert listener.hear("ring Grace Hopper").status == "no_match"

    listener.decoder.set_list("contacts", {"Grace Hopper": 1906, "Grace": "g"})
    assert_slots(listener.hear("ring Grace Hopper"), {"who": 1906})
    assert_slots(listener.hear("ring Grace"), {"who": "g"})
    assert listener.hear("ring Ada Lovelace").status == "no_match"


def test_filling_a_declared_list_replaces_its_entries():
    listener = Listener(f"{HOME} level word;", "attic")
    earlier = listener.hear("turn on living room light")
    listener.decoder.set_list("rooms", {"attic": "top"})
    assert_slots(listener.hear("turn on attic light"), {"state": "on", "room": "top"})
    assert listener.hear("turn on kitchen light").status == "no_match"
    assert_slots(earlier, {"state": "on", "room": "living_room"})
