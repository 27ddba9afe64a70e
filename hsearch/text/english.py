"""How English says numerals, signs and abbreviations. Each function gives phrases, the usual one first."""

import functools
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

SIGNS = {
    "&": ["and"], "+": ["plus"], "%": ["percent"], "@": ["at"], "=": ["equals"], "×": ["times", "by"],
    "#": ["number", "hash", "sharp"], "°": ["degrees"], "°C": ["degrees celsius", "degrees"],
    "°F": ["degrees fahrenheit", "degrees"], "$": ["dollars", "dollar"], "€": ["euros", "euro"],
    "£": ["pounds", "pound"], "¥": ["yen"], "¢": ["cents"], "§": ["section"],
}  # fmt: skip
ABBREVIATIONS = {
    "apt": ["apartment"], "ave": ["avenue"], "blvd": ["boulevard"], "capt": ["captain"], "co": ["company"],
    "corp": ["corporation"], "dept": ["department"], "dr": ["doctor", "drive"], "etc": ["et cetera"],
    "feat": ["featuring"], "ft": ["feet", "fort", "featuring"], "gen": ["general"], "hwy": ["highway"],
    "inc": ["incorporated", "ink"], "jr": ["junior"], "ln": ["lane"], "lt": ["lieutenant"],
    "ltd": ["limited"], "mr": ["mister"], "mrs": ["missus"], "ms": ["miz", "miss"], "mt": ["mount"],
    "ok": ["okay"], "prof": ["professor"], "rd": ["road"], "rev": ["reverend"], "sgt": ["sergeant"],
    "sr": ["senior"], "st": ["saint", "street"], "vol": ["volume"], "vs": ["versus"],
}  # fmt: skip
_UNITS = {
    "cm": "centimeter", "km": "kilometer", "mm": "millimeter", "kg": "kilogram", "mg": "milligram",
    "ml": "milliliter", "oz": "ounce", "lb": "pound", "lbs": "pound", "min": "minute", "hr": "hour",
    "hrs": "hour", "sec": "second", "mb": "megabyte", "gb": "gigabyte",
}  # fmt: skip
_CURRENCIES = {"$": ("dollar", "cent"), "€": ("euro", "cent"), "£": ("pound", "penny")}
_ROMAN = "II III IV V VI VII VIII IX X XI XII XIII XIV XV XVI XVII XVIII XIX XX"
ROMAN_NUMERALS = {name: value for value, name in enumerate(_ROMAN.split(), 2) if len(name) > 1}
_MOST_DIGITS = 15  # longer numbers are read digit by digit

_WHOLE = r"(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)"
_NO_LETTER = r"(?![^\W\d_])"
NUMERAL = rf"""
    (?P<time>(?:[01]?[0-9]|2[0-4]):[0-5][0-9](?![0-9]))
  | (?P<money>[$€£]{_WHOLE}(?:\.[0-9]+)?|{_WHOLE}(?:\.[0-9]+)?[$€£])
  | (?P<ordinal>{_WHOLE}(?i:st|nd|rd|th){_NO_LETTER})
  | (?P<decade>[0-9]{{1,3}}0'?s{_NO_LETTER})
  | (?P<fraction>(?<![0-9/])[1-9][0-9]?/[1-9][0-9]?(?![0-9/]))
  | (?P<measure>{_WHOLE}(?:\.[0-9]+)?(?i:{"|".join(_UNITS)}){_NO_LETTER})
  | (?P<number>(?:{_WHOLE}|(?<![\w.])(?=\.[0-9]))(?:\.[0-9]+)*)
  | (?P<minus>(?<![\w%-])[-−](?=[$€£.]?[0-9]))
"""
"""A verbose pattern, whose groups name the kinds that `numeral` takes."""


def numeral(kind: str, text: str) -> list[str]:
    may_be_a_code, text = text.isdigit(), text.replace(",", "")
    match kind:
        case "time":
            return _time(*map(int, text.split(":")))
        case "money":
            return _money(text.strip("$€£"), *_CURRENCIES[text.strip("0123456789.")])
        case "ordinal":
            return _spelled_out(text[:-2], "ordinal")
        case "decade":
            return [_plural(said) for said in _whole(text.rstrip("'s"))]
        case "fraction":
            return _fraction(*text.split("/"))
        case "measure":
            amount, unit = re.split(r"(?<=[0-9])(?=[a-z])", text.lower())
            return _counted(amount, _UNITS[unit]) + [f"{said} {_UNITS[unit]}" for said in _amount(amount)]
        case "minus":
            return ["minus", "negative"]
    return _amount(text) + (digit_by_digit(text) if may_be_a_code else [])


def roman_numeral(text: str) -> list[str]:
    value = str(ROMAN_NUMERALS[text])
    return [*_whole(value), f"the {_spelled_out(value, 'ordinal')[0]}"]


def digit_by_digit(digits: str) -> list[str]:
    said = " ".join(_by_rule(int(digit), "cardinal") for digit in digits)
    return [said, said.replace("zero", "oh")]


def _amount(text: str) -> list[str]:
    """With any number of points, as versions have."""
    whole, point, rest = text.partition(".")
    if not point:
        return _whole(whole)
    groups = rest.split(".")
    tails = [" point ".join(digit_by_digit(group)[style] for group in groups) for style in (0, 1)]
    if all(len(group) <= 2 and group[0] != "0" for group in groups):
        tails.append(" point ".join(_whole(group)[0] for group in groups))
    heads = ["zero", "", "oh"] if whole in ("", "0") else _whole(whole)
    return [f"{head} point {tail}" for head in heads for tail in tails]


def _whole(digits: str) -> list[str]:
    if len(digits) > 1 and digits[0] == "0":
        after_oh = [f"oh {_whole(digits[1:])[0]}"] if len(digits) == 3 and digits[1] != "0" else []
        return digit_by_digit(digits) + after_oh + _spelled_out(digits, "cardinal")[: len(digits) == 2]
    phrases = _spelled_out(digits, "cardinal")
    phrases += [f"a {said[4:]}" for said in phrases if said.startswith("one ") and len(digits) > 2]
    if len(digits) in (3, 4) and not digits.endswith("000"):
        in_pairs = f"{_by_rule(int(digits[:-2]), 'cardinal')} {_last_pair(int(digits[-2:]), 'hundred')}"
        is_year = 1100 <= int(digits) < 2000 or 2010 <= int(digits) < 2100
        phrases.insert(0 if is_year else len(phrases), in_pairs)
    return phrases


def _last_pair(number: int, for_zero: str) -> str:
    return f"{'oh ' * (number < 10)}{_by_rule(number, 'cardinal')}" if number else for_zero


def _time(hour: int, minute: int) -> list[str]:
    hours = [_by_rule(own, "cardinal") for own in (hour, hour % 12 or 12)]
    if minute == 0:
        return [f"{hours[1]} o'clock", hours[1], f"{hours[0]} hundred"]
    phrases = [f"{said} {_last_pair(minute, '')}" for said in hours]
    distance = min(minute, 60 - minute)
    if distance % 5 == 0:
        amounts = {15: ["quarter", "a quarter"], 30: ["half"]}.get(distance, [_by_rule(distance, "cardinal")])
        relation = f"past {hours[1]}" if minute <= 30 else f"to {_by_rule(hour % 12 + 1, 'cardinal')}"
        phrases += [f"{amount} {relation}" for amount in amounts]
    return phrases


def _money(amount: str, unit: str, small_unit: str) -> list[str]:
    whole, _, cents = amount.removesuffix(".00").partition(".")
    if len(cents) != 2:
        return _counted(amount.removesuffix(".00"), unit)
    small = _counted(cents.lstrip("0"), small_unit)[0].replace("pennies", "pence")
    if not whole.strip("0"):
        return [small]
    pair = _last_pair(int(cents), "")
    phrases = [f"{big} {rest}" for big in _counted(whole, unit) for rest in (f"and {small}", small, pair)]
    return [*phrases[:3], f"{_whole(whole)[0]} {pair}", *phrases[3:]]


def _counted(amount: str, unit: str) -> list[str]:
    if amount == "1":
        return [f"one {unit}", f"{'an' if unit in ('hour', 'ounce') else 'a'} {unit}"]
    return [f"{said} {_plural(unit)}" for said in _amount(amount)]


def _fraction(above: str, below: str) -> list[str]:
    """Or a date, a score or 24/7."""
    top, bottom = _whole(above)[0], _whole(below)[0]
    parts = {"2": ["half"], "4": ["quarter", "fourth"]}.get(below, _spelled_out(below, "ordinal"))
    if above == "1":
        shares = [f"{one} {part}" for part in parts for one in ("one", "a")] + parts[: below == "2"]
    else:
        shares = [f"{top} {_plural(part)}" for part in parts if int(above) < int(below)]
    return [*shares, f"{top} {bottom}", f"{top} over {bottom}", f"{top} slash {bottom}"]


def _plural(phrase: str) -> str:
    return f"{phrase[:-1]}ies" if phrase.endswith("y") else f"{phrase}s"


def _spelled_out(digits: str, kind: str) -> list[str]:
    """Without "and", and with it."""
    if len(digits) > _MOST_DIGITS:
        return digit_by_digit(digits)
    return list(dict.fromkeys(_by_rule(int(digits), rule) for rule in (kind, f"{kind}-verbose")))


@functools.lru_cache(maxsize=4096)
def _by_rule(number: int, rule: str) -> str:
    text = _engine().format_number(number, ruleset_names=[f"spellout-{rule}"]).text
    return " ".join(re.findall(r"\w+", text))


@functools.cache
def _engine() -> RbnfEngine:
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language("en")
