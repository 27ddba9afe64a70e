"""The formats that list symbols with their times: NIST's CTM and Praat's TextGrid."""

from collections.abc import Iterator
from itertools import groupby

from hsearch.outputs.tiers import Results, Span, end_of, one_line, spans_of, tiers_of, utterances

_SHORTEST_GRID = 0.01  # Praat refuses one of no duration


def to_ctm(results: Results, name: str, level: str | None = None) -> str:
    """A line for each symbol of the level, by default the text's. `name` is the recording's id."""
    recording, lines = ctm_field(name), []
    for result in utterances(results):
        for start, end, label, confidence in spans_of(result, level):
            start, end = round(start, 3), round(end, 3)
            line = f"{recording} 1 {start:.3f} {end - start:.3f} {ctm_field(label)}"
            lines.append(f"{line}\n" if confidence is None else f"{line} {confidence:.3f}\n")
    return "".join(lines)


def ctm_field(text: str) -> str:
    """CTM has no quoting. White space parts its fields, and `;;` starts a comment."""
    field = one_line(text).replace(" ", "_")
    return f"_{field}" if not field or field.startswith(";;") else field


def to_textgrid(results: Results, duration: float = 0.0, fillers: bool = False) -> str:
    """An interval tier for each level, lasting at least `duration`. Fillers are blank unless asked for.

    An interval must last some time, so a level's symbols that do not are points in a further tier.
    """
    results = list(utterances(results))
    levels = tiers_of(results, fillers) or {"word": []}
    end = max(duration, end_of(results), _SHORTEST_GRID, *(own[-1].end for own in levels.values() if own))
    tiers = [("IntervalTier", name, "intervals", _intervals(spans, end)) for name, spans in levels.items()]
    for name, spans in levels.items():
        if points := _points(spans):
            tiers.append(("TextTier", f"{name} (no duration)", "points", points))

    domain = ["xmin = 0", f"xmax = {_time(end)}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *domain]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for tier_number, (kind, name, noun, entries) in enumerate(tiers, 1):
        head = [f'class = "{kind}"', f"name = {_quoted(name)}", *domain, f"{noun}: size = {len(entries)}"]
        lines += [f"    item [{tier_number}]:", *(f"        {line}" for line in head)]
        for number, entry in enumerate(entries, 1):
            lines += [f"        {noun} [{number}]:", *(f"            {line}" for line in entry)]
    return "\n".join(lines) + "\n"


def _intervals(spans: list[Span], end: float) -> list[list[str]]:
    return [
        [f"xmin = {_time(span.start)}", f"xmax = {_time(span.end)}", f"text = {_quoted(span.label)}"]
        for span in _without_gaps(spans, end)
        if span.end > span.start
    ]


def _without_gaps(spans: list[Span], end: float) -> Iterator[Span]:
    reached = 0.0
    for span in spans:
        if span.end > span.start:
            yield from (Span(reached, span.start, ""), span)
            reached = span.end
    yield Span(reached, end, "")


def _points(spans: list[Span]) -> list[list[str]]:
    """Praat keeps only one point at a time, so those that meet share it."""
    instants = groupby((span for span in spans if span.end <= span.start), lambda span: span.start)
    return [
        [f"number = {_time(time)}", f"mark = {_quoted(' '.join(span.label for span in group))}"]
        for time, group in instants
    ]


def _time(seconds: float) -> str:
    return f"{seconds:.6f}".rstrip("0").removesuffix(".")


def _quoted(text: str) -> str:
    return '"' + one_line(text).replace('"', '""') + '"'
