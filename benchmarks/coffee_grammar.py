"""The coffee task's YAML, translated word for word: one alternative for each of its expressions."""

import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from benchmarks.fsg import Template


@dataclass(frozen=True)
class Part:
    """The phrases that may stand at one place of an expression; in a slot, they are a named list."""

    phrases: tuple[str, ...]
    slot: str = ""
    list_name: str = ""

    def hsg(self) -> str:
        if self.slot:
            return f"{self.slot}:${self.list_name}"
        return f"({' | '.join(self.phrases)})" if len(self.phrases) > 1 else self.phrases[0]

    def pattern(self) -> str:
        choice = "|".join(self.phrases)
        return f"(?P<{self.slot}>{choice})" if self.slot else f"(?:{choice})"


class CoffeeGrammar:
    def __init__(self, path: Path) -> None:
        context = yaml.safe_load(path.read_text(encoding="utf-8"))["context"]
        self.lists: dict[str, list[str]] = context["slots"]
        self.expressions = [self._parse(expression) for expression in context["expressions"]["orderDrink"]]

    def hsg(self) -> str:
        orders = [" ".join(part.hsg() for part in parts) for parts in self.expressions]
        lists = [f"list {name} = {' | '.join(phrases)};" for name, phrases in self.lists.items()]
        return "\n".join([f"start = {' | '.join(orders)};", *lists])

    def templates(self) -> list[Template]:
        return [tuple(part.phrases for part in parts) for parts in self.expressions]

    def slots_of(self, sentence: str) -> dict[str, str]:
        """The slots of a sentence from a decoder that gives only words."""
        for parts in self.expressions:
            if match := re.fullmatch(" ".join(part.pattern() for part in parts), sentence):
                return match.groupdict()
        return {}

    def _parse(self, expression: str) -> list[Part]:
        """An expression is made of `[one phrase, another]`, `$list:slot` and plain words."""
        return [
            Part(tuple(self.lists[name] if slot else (choice or word).lower().split(", ")), slot, name)
            for choice, name, slot, word in re.findall(r"\[(.*?)\]|\$(\w+):(\w+)|(\S+)", expression)
        ]
