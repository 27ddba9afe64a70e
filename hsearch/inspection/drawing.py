"""A picture of one level: a panel for each rule, and for each helper and list that those call."""

import math
import os
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import NamedTuple

import graphviz

from hsearch.errors import GrammarError, suggest
from hsearch.grammar import syntax
from hsearch.grammar.lists import Entries, ListSource
from hsearch.inspection.expansions import Expansion
from hsearch.inspection.notation import heading
from hsearch.inspection.subject import Subject, choose_model, read_once
from hsearch.inspection.tracks import Tracks
from hsearch.models.loading import GrammarSource, ModelSource
from hsearch.network.automaton import Automaton
from hsearch.network.bulk import ContextTable
from hsearch.network.scope import Scope
from hsearch.network.stack import HIDDEN, Tier
from hsearch.pictures import label, picture_format, write_picture

_MOST_PANELS = 60
_MOST_BOXES = 600


class _Panel(NamedTuple):
    title: str
    body: syntax.Expression | Automaton | list[str]
    """A list holds lines of plain text."""
    level: int
    """That of the symbols in the body."""


def draw_grammar(
    grammar: GrammarSource,
    path: str | os.PathLike[str],
    model: ModelSource | None = None,
    *,
    level: str | None = None,
    symbol: str | None = None,
    lists: Mapping[str, ListSource] | None = None,
) -> None:
    """Write a .dot, .svg, .png or .pdf of a level's rules, or only those of one symbol.

    By default it shows the start, and the rules that the grammar itself has for the top level.
    """
    path = Path(path)
    picture_format(path)
    grammar = read_once(grammar)
    subject = Subject(grammar, choose_model(grammar, model), lists or {})
    picture = _arrange(subject, _select(subject, level, symbol))
    write_picture(picture, path)


def _select(subject: Subject, level_name: str | None, symbol_name: str | None) -> list[_Panel]:
    names = [layer.name for layer in subject.stack.layers]
    if level_name is not None and level_name not in names:
        fix = suggest(level_name, names, f"the levels are: {', '.join(names)}")
        raise GrammarError(f"there is no level '{level_name}'", fix=fix)
    if symbol_name is not None:
        levels = range(len(names)) if level_name is None else [names.index(level_name)]
        return _panels_of_symbol(subject, list(levels), symbol_name)

    level = names.index(level_name or names[0])
    if 0 < level == len(names) - 1:  # the lowest has no rules, so show the graphs over its symbols
        level -= 1
        return [*_rule_panels(subject, level, subject.in_use[level], True), *_notes(subject, level + 1)]
    start = subject.stack.start
    panels = [_Panel("start", start.source.rules[0].body, 0)] if level == 0 else []
    panels += _callees(subject, start, start.source.rules if level == 0 else [], 0)
    panels += _rule_panels(subject, level, subject.in_use[level], with_model=level_name is not None)
    if level_name is not None or any(not tier.from_model for tier in subject.stack.layers[0].tiers):
        panels += _notes(subject, level, with_model=level_name is not None)
    return panels


def _panels_of_symbol(subject: Subject, levels: list[int], name: str) -> list[_Panel]:
    for level in levels:
        symbol = subject.vocabularies[level].find(name)
        if symbol >= 0 and (panels := list(_rule_panels(subject, level, [symbol], with_model=True))):
            return panels
    known = [
        subject.name(level, s)
        for level in levels
        for s in subject.in_use[level]
        if subject.levels[level].of(s)
    ]
    raise GrammarError(
        f"there is no rule for '{name}' to draw", fix=suggest(name, known, "leave out --symbol")
    )


def _rule_panels(subject: Subject, level: int, symbols: list[int], with_model: bool) -> Iterator[_Panel]:
    """The written rules in their order, then what they call, then those of lexicons and tables."""
    found = [
        (symbol, expansion)
        for symbol in symbols
        if not subject.vocabularies[level].names[symbol].startswith(HIDDEN)
        for expansion in subject.levels[level].of(symbol)
        if with_model or not expansion.tier.from_model
    ]
    sources = {expansion.source for _, expansion in found}
    for tier in reversed(subject.stack.layers[level].tiers):
        rules = [rule for rule in tier.source.rules if rule in sources]
        yield from (_Panel(heading(rule), rule.body, level + 1) for rule in rules)
        yield from _callees(subject, tier, rules, level + 1)
    for symbol, expansion in sorted(found, key=lambda pair: subject.name(level, pair[0])):
        if not isinstance(expansion.source, syntax.Rule):
            yield _bulk_panel(subject, level, symbol, expansion)


def _bulk_panel(subject: Subject, level: int, symbol: int, expansion: Expansion) -> _Panel:
    name, automaton = subject.name(level, symbol), expansion.automaton
    if isinstance(expansion.source, ContextTable):
        hmms = subject.levels[level].tied_hmms(expansion.source, symbol, subject.in_use[level])
        return _Panel(f"{name}   (context-free; {len(hmms)} in context)", automaton, level + 1)
    variants = []
    for unit, weight, node in automaton.arcs[0]:
        units = [unit]
        while automaton.arcs[node]:
            [(unit, _, node)] = automaton.arcs[node]
            units.append(unit)
        spelling = " ".join(str(unit).removeprefix(HIDDEN) for unit in units)
        variants.append(f"{spelling}   /{math.exp(weight):.3g}/" if weight else spelling)
    return _Panel(name, variants, level + 1)


def _callees(subject: Subject, tier: Tier, rules: list[syntax.Rule], level: int) -> Iterator[_Panel]:
    scope = Scope((rule.body for rule in rules), tier.scope.definitions)
    reached = {name for group in scope.groups for name in group}
    for name in sorted(filter(reached.__contains__, scope.definitions), key=lambda name: name[0] == "$"):
        entries = subject.filled.get(name[1:]) if name[0] == "$" else None
        body = _as_choice(entries) if entries else scope.definitions[name]
        yield _Panel(name, body or ["empty until it is filled"], level)


def _as_choice(entries: Entries) -> syntax.Choice | None:
    total = sum(entries.weights)
    options: list[tuple[float, syntax.Expression]] = [
        (weight / total, syntax.Symbol(text) if value is None else syntax.Valued(syntax.Symbol(text), value))
        for text, value, weight in zip(entries.texts, entries.values, entries.weights, strict=True)
    ]
    return syntax.Choice(options) if options else None


def _notes(subject: Subject, level: int, with_model: bool = True) -> Iterator[_Panel]:
    """The level's statements that have no graph."""
    layer = subject.stack.layers[level]
    lines = []
    for tier in (tier for tier in layer.tiers if with_model or not tier.from_model):
        lines += [f"filler {name} /{f.probability:.3g}/" for name, f in tier.source.fillers.items()]
        lines += [f"{heading(rule)} /{rule.probability:.3g}/" for rule in tier.source.weight_rules]
        lines += [
            f"@{name} = {' '.join(m.name for m in members):.80}" for name, members in tier.classes.items()
        ]
    if lines:
        yield _Panel(f"level {layer.name}", lines, level)


def _arrange(subject: Subject, panels: list[_Panel]) -> graphviz.Digraph:
    font = {"fontname": "Helvetica", "fontsize": "12"}
    picture = graphviz.Digraph(
        graph_attr={"rankdir": "LR", "nodesep": "0.18", "ranksep": "0.22", "pad": "0.15", **font},
        node_attr={"shape": "box", "style": "rounded,filled", "fillcolor": "white", "color": "#334155"}
        | {"width": "0.3", "height": "0.3", "margin": "0.09,0.05", **font},
        edge_attr={"arrowsize": "0.6", "color": "#475569", "fontcolor": "#475569", **font, "fontsize": "10"},
    )
    names = (f"n{number}" for number in count())
    frames: list[graphviz.Digraph] = []
    box_counts: list[int] = []
    for panel in panels:
        if is_last := (len(frames) == _MOST_PANELS or sum(box_counts) > _MOST_BOXES):
            note = f"{len(panels) - len(frames):,} more are not shown; choose a rule with --symbol"
            panel = _Panel("…", [note], 0)
        tracks = Tracks(names, of_words=subject.stack.layers[panel.level].name == "word")
        frames.append(_frame(next(names), panel, tracks))
        box_counts.append(tracks.box_count)
        if is_last:
            break

    # Small panels go side by side, so that the picture has about the shape of a page.
    columns = max(1, round(math.sqrt(len(frames) / max([1, *box_counts]) * 1.5)))
    rows = max(1, math.ceil(len(frames) / columns))
    picture.attr(pack="12", packmode=f"array_ilt{rows}")
    for first in range(0, len(frames), rows):
        column = frames[first : first + rows]
        # Graphviz packs before it turns the picture on its side, so each column fills from the bottom.
        for _ in range(rows - len(column)):
            with picture.subgraph(name=f"cluster_{next(names)}", graph_attr={"style": "invis"}) as blank:
                blank.node(next(names), style="invis")
        for frame in reversed(column):
            picture.subgraph(frame)
    return picture


def _frame(name: str, panel: _Panel, tracks: Tracks) -> graphviz.Digraph:
    frame = graphviz.Digraph(f"cluster_{name}")
    frame.attr(label=label(panel.title), labeljust="l", fontname="Helvetica-Bold", fontsize="13")
    frame.attr(style="rounded,filled", fillcolor="#f8fafc", color="#cbd5e1")
    if isinstance(panel.body, list):
        tracks.rows(frame, panel.body)
    else:
        tracks.draw(frame, panel.body)
    return frame
