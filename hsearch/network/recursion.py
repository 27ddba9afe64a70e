"""Turns left and right recursion among helpers into loops. Only centre embedding keeps its calls."""

from collections.abc import Callable

from hsearch.errors import GrammarError
from hsearch.grammar.limits import MAX_RECURSIVE_ARCS
from hsearch.network.automaton import Action, Automaton, Call, Label, Tag
from hsearch.network.optimize import optimize

Group = dict[Call, Automaton]
"""Helpers that call each other, by the label of a call to each."""


def resolve_recursion(group: Group) -> None:
    """Give each call of the group its automaton."""
    for rewrite, applies in (_loop_left_calls, _first_calls), (_loop_tail_calls, _tail_calls):
        if any(applies(rule, group) for rule in group.values()):
            if len(group) * sum(rule.size() for rule in group.values()) > MAX_RECURSIVE_ARCS:
                message = f"{len(group)} rules that call each other need over {MAX_RECURSIVE_ARCS:,} arcs"
                raise GrammarError(message, fix="write them as a loop or a graph")
            group = {call: optimize(rewrite(call, group)) for call in group}
    for call, automaton in group.items():
        call.automaton = automaton


def _does(label: Label, *actions: Action) -> bool:
    return label is None or (isinstance(label, Tag) and label.action in actions)


def _opens(label: Label) -> bool:
    return _does(label, Action.BEGIN)


def _closes(label: Label) -> bool:
    return _does(label, Action.END)


def _first_calls(rule: Automaton, group: Group) -> bool:
    return any(arc.label in group for node in rule.reachable(0, _opens) for arc in rule.arcs[node])


def _only_closes_from(rule: Automaton, node: int) -> bool:
    return all(_closes(arc.label) for later in rule.reachable(node, _closes) for arc in rule.arcs[later])


def _tail_calls(rule: Automaton, group: Group) -> bool:
    return any(
        arc.label in group and _only_closes_from(rule, arc.target) for arcs in rule.arcs for arc in arcs
    )


def _frame(group: Group) -> tuple[Automaton, int, int]:
    """A new automaton with the nodes to build between. The moved tags need a bracket around the whole."""
    has_tags = any(isinstance(label, Tag) for rule in group.values() for label in rule.labels())
    result = Automaton()
    entry, exit, final = result.add_node(), result.add_node(), result.add_node()
    result.add_arc(0, entry, Tag(Action.BEGIN) if has_tags else None)
    result.add_arc(exit, final, Tag(Action.END) if has_tags else None)
    result.finals[final] = 0.0
    return result, entry, exit


def _copy_tags(
    result: Automaton, rule: Automaton, start: int, passable: Callable[[Label], bool], action: Action
) -> dict[int, int]:
    """Copy the run of tags and empty arcs from `start`, with another action. Returns the nodes' copies."""
    copies = {node: result.add_node() for node in rule.reachable(start, passable)}
    for node, copy in copies.items():
        for label, weight, target in rule.arcs[node]:
            if passable(label):
                changed = label._replace(action=action) if isinstance(label, Tag) else None
                result.add_arc(copy, copies[target], changed, weight)
    return copies


def _loop_left_calls(goal: Call, group: Group) -> Automaton:
    """The left-corner transform: begin with a rule that starts with no call, then go on in its callers."""
    result, entry, exit = _frame(group)
    finished = {call: result.add_node() for call in group}
    result.add_arc(finished[goal], exit)
    for call, rule in group.items():
        body = result.add_copy(rule)
        fresh = _copy_tags(result, rule, 0, _opens, Action.BEGIN)
        result.add_arc(entry, fresh[0])
        for node, weight in rule.finals.items():
            result.add_arc(body + node, finished[call], None, weight)
            if node in fresh:
                result.add_arc(fresh[node], finished[call], None, weight)
        for node, copy in fresh.items():
            for label, weight, target in rule.arcs[node]:
                if isinstance(label, Call) and label in group:
                    resumed = _copy_tags(result, rule, 0, _opens, Action.REOPEN)
                    result.add_arc(finished[label], resumed[0])
                    result.add_arc(resumed[node], body + target, None, weight)
                elif not _opens(label):
                    result.add_arc(copy, body + target, label, weight)
    return result


def _loop_tail_calls(goal: Call, group: Group) -> Automaton:
    """A call with only closing tags after it becomes a jump, and those tags wait for the end."""
    result, entry, exit = _frame(group)
    starts = {call: result.add_copy(rule) for call, rule in group.items()}
    result.add_arc(entry, starts[goal])
    for call, rule in group.items():
        for node, weight in rule.finals.items():
            result.add_arc(starts[call] + node, exit, None, weight)
        for node, arcs in enumerate(rule.arcs):
            for index, (label, _, target) in enumerate(arcs):
                if not (isinstance(label, Call) and label in group and _only_closes_from(rule, target)):
                    continue
                deferred = _copy_tags(result, rule, target, _closes, Action.DEFER)
                result.arcs[starts[call] + node][index] = arcs[index]._replace(
                    label=None, target=deferred[target]
                )
                for later in deferred.keys() & rule.finals.keys():
                    result.add_arc(deferred[later], starts[label], None, rule.finals[later])
    return result
