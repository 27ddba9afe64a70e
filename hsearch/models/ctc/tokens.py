"""Reads a list of tokens, and works out the blank, the word border and the letters from their names."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from hsearch.errors import ModelError
from hsearch.files import read_text
from hsearch.network.tokens import Tokens

_BLANKS = "<pad>", "<blank>", "<blk>", "[pad]", "<b>", "<ctc>"
_BORDERS = "|", " ", "<space>", "▁"
_UNNAMED_BLANK = "<blank>"
_MARK = "▁"
_SPECIAL = re.compile(r"<.+>|\[.+\]|#[0-9]+")
_NUMBERED = re.compile(r"(.+)[ \t]([0-9]{1,18})")
_SCORED = re.compile(r"(.+)\t-?[0-9.e+-]+")


def read_tokens(path: Path) -> list[str]:
    """A line has a token, maybe with its column or score. JSON is a list, or maps tokens to columns."""
    text = read_text(path, ModelError)
    if path.suffix.lower() == ".json":
        try:
            content = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ModelError(f"{path} is not JSON: {error}") from None
        if isinstance(content, list) and all(isinstance(token, str) for token in content):
            return content
        if not (isinstance(content, dict) and all(type(column) is int for column in content.values())):
            raise ModelError(f"{path} must map each token to its column, or list the tokens")
        return _by_column(list(content.items()), path)
    lines = text.rstrip("\n").split("\n")
    filled = [line.rstrip() for line in lines if line.strip()]
    if all(numbered := list(map(_NUMBERED.fullmatch, filled))):
        pairs = [(match[1].strip() or " ", int(match[2])) for match in numbered if match]
        if len({column for _, column in pairs}) == len(pairs):
            return _by_column(pairs, path)
    if all(scored := list(map(_SCORED.fullmatch, filled))):
        return [match[1] for match in scored if match]
    tokens = [line.strip() or line[:1] for line in lines]
    # An empty line is the blank in some lists. Where one has a name, it is only an empty line.
    return list(filter(None, tokens)) if any(token.lower() in _BLANKS for token in tokens) else tokens


def _by_column(pairs: list[tuple[str, int]], path: Path) -> list[str]:
    if sorted(column for _, column in pairs) != list(range(len(pairs))):
        raise ModelError(f"the columns in {path} must be the numbers from 0 to {len(pairs) - 1}, each once")
    return [token for token, _ in sorted(pairs, key=lambda pair: pair[1])]


def with_blank(tokens: Sequence[str], blank: str | int | None) -> tuple[list[str], str]:
    """A label for each column, and the blank's. `first` and `last` add a column that the tokens leave out."""
    labels = list(tokens)
    if not labels or not all(isinstance(token, str) for token in labels):
        raise ModelError("a CTC model needs tokens: a text for each column of its scores")
    if blank in ("first", "last") and blank not in labels:
        labels.insert(0 if blank == "first" else len(labels), blank := "")
    elif isinstance(blank, int):
        if not -len(labels) <= blank < len(labels):
            raise ModelError(
                f"the blank cannot be column {blank} of {len(labels)}; for one more column, give 'last'"
            )
        blank = labels[blank]
    elif blank is None:
        found = [token for token in labels if token.lower() in ("", *_BLANKS)]
        if labels[:2] == ["<s>", "<pad>"]:  # fairseq's order, and its blank is the first
            found.insert(0, "<s>")
        if len(found) != 1:
            problem = f"It could be {_listed(found)}" if found else f"None is called {_listed(_BLANKS[:3])}"
            raise ModelError(
                f"which token is the blank? {problem}. Name it with --blank, "
                "or give --blank first or --blank last if the list leaves its column out"
            )
        [blank] = found
    elif blank not in labels:
        raise ModelError(f"the blank '{blank}' is not among the tokens")
    return [token or _UNNAMED_BLANK for token in labels], blank or _UNNAMED_BLANK


def _listed(tokens: Sequence[str]) -> str:
    return " or ".join(f"'{token}'" for token in tokens)


def describe_tokens(labels: list[str], blank: str, border: str | None) -> Tokens:
    """An empty `border` says that there is none."""
    if border and border not in labels:
        raise ModelError(f"the word border '{border}' is not among the tokens")
    if border == blank:
        raise ModelError(f"'{blank}' cannot be both the blank and the word border")
    ordinary = [token for token in labels if token != blank and not _SPECIAL.fullmatch(token)]
    if border is None and (pieces := _pieces(ordinary)):
        written = {piece: letters.removeprefix(_MARK) for piece, letters in pieces.items()}
        letters = list(dict.fromkeys("".join(written.values())))
        return Tokens({blank: "", **written}, blank, _MARK, letters, pieces)
    if border is None:
        found = [token for token in labels if token.lower() in _BORDERS and token != blank]
        if len(found) > 1:
            raise ModelError(
                f"which token is the word border? It could be {_listed(found)}. Name it with --border"
            )
        border = next(iter(found), "")
    written = {token: token for token in ordinary if token != border and not token.isspace()}
    if not written:
        raise ModelError("the list has no tokens but the blank, the word border and special ones")
    return Tokens(
        {**written, **dict.fromkeys(filter(None, [blank, border]), "")},
        blank,
        border or None,
        list(written),
        {},
    )


def _pieces(tokens: list[str]) -> dict[str, str]:
    """The letters of each piece, with the mark before one that begins a word. Empty if they are no pieces."""
    if any(token.startswith("##") and len(token) > 2 for token in tokens):
        spellings = [token[2:] if token.startswith("##") and token[2:] else _MARK + token for token in tokens]
    elif mark := next((token[0] for token in tokens if token[0] in f"{_MARK}Ġ " and len(token) > 1), None):
        spellings = [token.replace(mark, _MARK) for token in tokens]
    else:
        return {}
    return {
        token: letters for token, letters in zip(tokens, spellings, strict=True) if _MARK not in letters[1:]
    }
