"""The numbers, values and file names that tokens stand for."""

import math
import re
from pathlib import Path

from hsearch.errors import GrammarError, suggest
from hsearch.grammar.syntax import Value
from hsearch.grammar.tokens import Token

_NUMBER = re.compile(r"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


def number(token: Token) -> float:
    text = token.text.strip("/").strip()
    if not _NUMBER.fullmatch(text):
        raise GrammarError(f"'{text}' is not a number", token.place, "write a number like 3, 0.25 or 1e-8")
    if math.isinf(float(text)):
        raise GrammarError("this number is too large", token.place, "keep it below 1e308")
    return float(text)


def weight(token: Token | None) -> float:
    if token is None:
        return 1.0
    found = number(token)
    if found < 0:
        raise GrammarError("a weight cannot be negative", token.place, "write the weight, not its logarithm")
    return found


def probability(token: Token | None, default: float = 1.0) -> float:
    if token is None:
        return default
    found = number(token)
    if not 0 <= found <= 1:
        raise GrammarError(f"{found:g} is not a probability", token.place, "use a number from 0 to 1")
    return found


def node(token: Token) -> int:
    if not re.fullmatch("[0-9]{1,9}", token.text):
        raise GrammarError(f"'{token.text}' is not a node", token.place, "number a graph's nodes from 0")
    return int(token.text)


def value(token: Token) -> Value:
    text = token.text
    if token.type == "STRING":
        return token.name
    if text in ("true", "false"):
        return text == "true"
    if not _NUMBER.fullmatch(text):
        raise GrammarError(
            "a value is a quoted string, a number, true or false", token.place, f'quote it: "{text}"'
        )
    if re.match("-?0[0-9]", text):
        raise GrammarError("a number has no leading zeros", token.place, f'drop them, or quote it: "{text}"')
    found = number(token)
    return int(text) if text.lstrip("-").isdigit() else found


def setting(name: str, token: Token) -> float:
    found = number(token)
    if name in ("scale", "penalty") and abs(found) > 1e9:
        raise GrammarError(f"this {name} is too large", token.place, "keep it within a billion")
    if name == "scale" and found < 0:
        raise GrammarError("a scale cannot be negative", token.place, "use 0 or more; 1 changes nothing")
    if name == "beam" and found <= 0:
        raise GrammarError(
            "a beam must be above 0", token.place, "give its width in natural logs, such as 60"
        )
    if name == "max_active" and not (1 <= found < 2**31 and found.is_integer()):
        raise GrammarError(
            "max_active must be a whole number from 1 to 2147483647", token.place, "use one such as 2000"
        )
    return found


def existing_file(token: Token) -> Path:
    path = token.source.folder / token.name
    fix = f"check the name; a relative one starts from {token.source.folder}"
    try:
        if path.exists() and not path.is_dir():
            return path
    except OSError as error:
        raise GrammarError(f"cannot read {token.text}: {error.strerror}", token.place, fix) from None
    raise GrammarError(f"there is no file {token.text}", token.place, fix)


def included_file(token: Token) -> Path:
    """A name in angle brackets is a file of the library that comes with hsearch."""
    if not (token.name.startswith("<") and token.name.endswith(">")):
        return existing_file(token)
    library = {f"<{path.stem}>": path for path in sorted(Path(__file__).with_name("library").glob("*.hsg"))}
    if token.name not in library:
        fix = suggest(token.name, library, "a file of your own is named without angle brackets")
        message = f"the library has no {token.name}; it has {', '.join(library) or 'nothing'}"
        raise GrammarError(message, token.place, fix)
    return library[token.name]
