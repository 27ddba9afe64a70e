"""Cuts a typed token into words, numerals and signs, and puts their readings together."""

import functools
import itertools
import re
import unicodedata

from hsearch.text import english as en

Reading = tuple[str, ...]

_MOST_READINGS = 16
_LONGEST_TOKEN = 200
_LONGEST_INITIALISM = 5
_VOWELS = frozenset("aeiouyAEIOUY")
_PLAIN_MARKS = str.maketrans(
    {"’": "'", "‘": "'", "ʼ": "'", "´": "'", "`": "'", "⁄": "/", "™": None, "\ufe0f": None}
)
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "th", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i", "ß": "ss"}
)


def readings(token: str, english: bool = True) -> list[Reading]:
    """The ways to say a token, each a sequence of words, the usual one first.

    Words keep their case and accents, and a letter that is said by its name is a capital on its own. Mere
    punctuation has one reading, of no words. Unless `english`, numerals and signs stay as they are.
    A token of more than 200 characters has no reading.
    """
    if len(token) > _LONGEST_TOKEN:
        return []
    if token.isalpha() and token[1:].islower() and token.isascii():
        return [tuple(said.split()) for said in _word(token, english)]
    text = re.sub(r"(?<=[0-9])(?=[¼-¾⅐-⅞])", "&", token).translate(_PLAIN_MARKS)
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS)
    # To `re`, a mark such as an Indic vowel sign is no part of a word.
    shape = "".join("a" if unicodedata.category(own) in ("Mn", "Mc") else own for own in text)
    pieces = [
        (str(match.lastgroup), text[match.start() : match.end()])
        for match in _pattern(english).finditer(shape)
    ]
    options = [list(dict.fromkeys(_piece(kind, own, english))) for kind, own in pieces]
    phrases = list(map(" ".join, itertools.islice(itertools.product(*options), _MOST_READINGS - 2)))
    for style in (0, 1) if english else ():  # a telephone number has too many readings to get this far
        said = (
            en.digit_by_digit(own)[style] if kind == "number" and own.isdigit() else choices[0]
            for (kind, own), choices in zip(pieces, options, strict=True)
        )
        phrases.append(" ".join(said))
    return list(dict.fromkeys(tuple(phrase.replace(" 's", "'s").split()) for phrase in phrases))


def without_accents(word: str) -> str:
    """In lower case, as someone would type it who has only the letters a to z."""
    letters = unicodedata.normalize("NFKD", word.lower().translate(_PLAIN_LETTERS))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@functools.cache
def _pattern(english: bool) -> re.Pattern[str]:
    letter = r"[^\W\d_]"
    signs = "|".join(map(re.escape, sorted(en.SIGNS, key=len, reverse=True)))
    only_english = rf"{en.NUMERAL} | (?P<ending>(?<=[\w.])'s\b) | (?P<dot>(?<=\w\w)\.(?=[a-z]{{2}})) |"
    return re.compile(
        rf"""{only_english if english else ""}
        (?P<initials>{letter}(?:\.{letter}(?!{letter}))+)
      | (?P<word>{letter}+(?:'{letter}+)*) | (?P<digits>\d+) | (?P<sign>{signs})""",
        re.VERBOSE,
    )


def _piece(kind: str, text: str, english: bool) -> list[str]:
    match kind:
        case "word":
            return _word(text, english)
        case "initials":
            return [_by_letters(text.replace(".", ""))]
        case "sign":
            return en.SIGNS[text] if english else [text]
        case "dot":
            return ["dot", ""]
        case "digits" | "ending":
            return [text]
    return en.numeral(kind, text)


def _word(word: str, english: bool) -> list[str]:
    phrases = [word]
    has_vowel = not (word.isascii() and _VOWELS.isdisjoint(word))
    stem = word.removesuffix("s").removesuffix("'") if english else word
    if len(stem) > 1 and stem.isalpha() and stem.isupper():
        spelled = _by_letters(stem) + "'s" * (stem != word)
        phrases = [word, spelled][: 1 + (len(stem) <= _LONGEST_INITIALISM)] if has_vowel else [spelled]
    elif not has_vowel and word.isalpha():
        phrases = [_by_letters(word), word] if len(word) > 1 else [word.upper()]
    elif len(humps := _humps(word)) > 1:
        phrases.append(
            " ".join(_by_letters(hump) if hump.isupper() or not hump[1:] else hump for hump in humps)
        )
    if english and word in en.ROMAN_NUMERALS:
        return en.roman_numeral(word) + phrases
    if english and (meanings := en.ABBREVIATIONS.get(word.lower())):
        return phrases + meanings if has_vowel or word.isupper() else meanings
    return phrases


def _by_letters(word: str) -> str:
    return " ".join(word.upper())


def _humps(word: str) -> list[str]:
    """YouTube has two, and so has BBCNews."""
    if word[1:].islower():
        return [word]
    return re.split(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", word)
