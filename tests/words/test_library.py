"""The values of the English library, against the readings of numerals."""

import random
import string
from pathlib import Path

import pytest

import hsearch
from hsearch.text import readings
from hsearch.text.english import numeral

AUDIO = Path(__file__).parents[2] / "examples/audio"
RULES = [
    "cardinal",
    "integer",
    "decimal",
    "ordinal",
    "digit",
    "digits",
    "letter",
    "spelling",
    "time",
    "duration",
    "yes_no",
]
EVERYTHING = "start = " + " | ".join(f"{rule} it:<{rule}>" for rule in RULES)


def grammar(start):
    return hsearch.Grammar.parse(f'include "<english>"; {start};')


@pytest.fixture(scope="module")
def value():
    parser = hsearch.SentenceParser(grammar(EVERYTHING))
    return lambda rule, text: parser.parse(f"{rule} {text}").slots.get("it")


def words(number):
    return spelled(number)[0]


def spelled(number):
    """Not in pairs, as years are, nor digit by digit."""
    said = numeral("number", f"{number:,}")
    if number < 100:
        return said[:1]
    return [own for own in said if {"hundred", "thousand", "million", "billion"} & set(own.split())]


def test_integers(value):
    chance = random.Random(1)
    large = [
        chance.randrange(10**size) // 10**zeros * 10**zeros for size in range(4, 13) for zeros in range(size)
    ]
    for number in [*range(1201), *large, 1_000_005, 2_000_000_300, 10**12 - 1]:
        for text in spelled(number):
            assert (value("cardinal", text), value("integer", f"minus {text}")) == (number, -number), text
    assert value("integer", "nineteen hundred and five") == 1905
    assert type(value("integer", "seven")) is int


def test_ordinals(value):
    for number in [*range(1, 1101), 21_000, 999_999, 1_000_000]:
        for text in numeral("ordinal", f"{number}th"):
            assert value("ordinal", text) == number, text


def test_decimals_are_the_numbers_that_one_would_type(value):
    for typed in [*(f"{n / 100:.2f}" for n in range(400)), "3.141592", "0.000001", "1000000.07", "-12.3"]:
        assert value("decimal", " ".join(readings(typed)[0])) == float(typed), typed
    assert [value("decimal", text) for text in ("point five", "two and a half", "twelve")] == [0.5, 2.5, 12]


def test_digits_and_spelling(value):
    assert value("digits", "oh zero one two three four five six seven eight nine") == "00123456789"
    for digit in range(10):
        assert value("digit", words(digit)) == digit
        assert value("digits", f"double {words(digit)} triple {words(digit)}") == str(digit) * 5
    assert value("spelling", " ".join(string.ascii_lowercase)) == string.ascii_lowercase
    assert value("spelling", "hotel e double l oscar x-ray zed") == "helloxz"


def test_every_minute_of_the_day(value):
    for hour in range(24):
        for minute in range(60):
            expected, period = {"hour": hour, "minute": minute}, "a m" if hour < 12 else "p m"
            on_the_dial = numeral("time", f"{hour % 12 or 12}:{minute:02}")
            for text in (text for text in on_the_dial if "hundred" not in text):
                assert value("time", text) == {"hour": hour % 12 or 12, "minute": minute}, text
                if not text.endswith("to twelve"):
                    assert value("time", f"{text} {period}") == expected, text
            if hour > 12:
                assert value("time", numeral("time", f"{hour}:{minute:02}")[0 if minute else -1]) == expected


@pytest.mark.parametrize(
    ("text", "hour", "minute"),
    [("noon", 12, 0), ("midnight", 0, 0), ("ten to midnight", 23, 50), ("quarter to twelve p m", 11, 45),
     ("oh six hundred hours", 6, 0), ("seven in the evening", 19, 0), ("one minute past noon", 12, 1)],
)  # fmt: skip
def test_other_times(value, text, hour, minute):
    assert value("time", text) == {"hour": hour, "minute": minute}


def test_durations(value):
    for count in range(1, 100):
        for unit, seconds in {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}.items():
            assert value("duration", f"{words(count)} {unit}") == count * seconds
            if seconds > 1:
                assert value("duration", f"{words(count)} and a half {unit}") == (count + 0.5) * seconds
                assert value("duration", f"{words(count)} {unit} and a half") == (count + 0.5) * seconds
    said = ["half an hour", "a quarter of an hour", "a day two hours a minute and five seconds"]
    assert [value("duration", text) for text in said] == [1800, 900, 93665]


def test_yes_and_no(value):
    said = ["yes please", "of course", "of course not", "no thank you"]
    assert [value("yes_no", text) for text in said] == [True, True, False, False]


@pytest.mark.parametrize(
    "sentence",
    ["integer twenty thirty", "integer thousand million", "time seven sixty", "duration a minute an hour"],
)
def test_nonsense_has_no_value(value, sentence):
    assert value(*sentence.split(" ", 1)) is None


def test_the_library_needs_no_guess_and_draws_no_warning():
    any_rule = " | ".join(f"<{rule}>" for rule in RULES)
    assert hsearch.check_grammar(grammar(f"start = {any_rule}")).guesses == []
    assert hsearch.check_grammar(grammar("start = <yes_no>")).warnings == []
    assert len(hsearch.check_grammar(grammar("start = <yes_no>; <mine> = <digit>")).warnings) == 1


def test_on_speech():
    digits = hsearch.Decoder(grammar("start = number:<digits>")).decode(AUDIO / "digits.flac")
    assert digits.slots == {"number": "415926"}
    timer = hsearch.Decoder(grammar("start = set a timer for seconds:<duration>")).decode(
        AUDIO / "timer.flac"
    )
    assert timer.slots == {"seconds": 1500}
