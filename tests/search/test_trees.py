import random

import numpy as np
import pytest

import hsearch
from hsearch.network.trees import EDGE, Fork, Question, format_trees, parse_trees

PHONES = ["a", "b", "^", "x y"]
WORDS = {"one": ["a"], "two": ["b", "^"], "three": ["x y", "a", "b"], "hush": ["b"]}


def random_tree(state, width, chance, depth=3):
    if depth == 0 or chance.random() < 0.15:
        return f"{state}.{chance.randrange(4)}"
    about = chance.choice(["first", "last", *range(-width, 0), *range(1, width + 1)])
    symbols = frozenset(chance.sample([*PHONES, EDGE], 2) if isinstance(about, int) else [])
    return Fork(Question(about, symbols), *(random_tree(state, width, chance, depth - 1) for _ in "yn"))


def descend(tree, phones, place, index, length):
    while isinstance(tree, Fork):
        about, symbols = tree.question
        if isinstance(about, str):
            answer = index == (0 if about == "first" else length - 1)
        else:
            answer = (phones[place + about] if 0 <= place + about < len(phones) else EDGE) in symbols
        tree = tree.yes if answer else tree.no
    return tree


@pytest.mark.parametrize("seed", range(12))
def test_the_search_takes_the_leaf_that_the_context_leads_to(tmp_path, seed):
    chance = random.Random(seed)
    states = [f"{phone}{number}" for phone in PHONES for number in (1, 2)]
    trees = {state: random_tree(state, 1 + seed % 3, chance) for state in chance.sample(states, 7)}
    (tmp_path / "some.trees").write_text(format_trees(trees))
    assert parse_trees(format_trees(trees), "") == trees

    sentence = chance.choices(list(WORDS), k=6)
    phones = [phone for word in sentence for phone in WORDS[word]]
    places = [(index, len(WORDS[word])) for word in sentence for index in range(len(WORDS[word]))]
    expected = [
        descend(trees.get(state, state), phones, place, *places[place])
        for place, phone in enumerate(phones)
        for state in (f"{phone}1", f"{phone}2")
    ]
    word_rules = "".join(f"""{word} = "{'" "'.join(spelling)}";""" for word, spelling in WORDS.items())
    phone_rules = "".join(f'"{phone}" = "{phone}1" "{phone}2";' for phone in PHONES)
    text = f"start = {' '.join(sentence)}; level word {{ {word_rules} }}"
    grammar = hsearch.Grammar.parse(
        f'{text} level phone {{ contexts "some.trees"; {phone_rules} }}', tmp_path
    )
    labels = [state + suffix for state in states for suffix in ("", ".0", ".1", ".2", ".3")]
    result = hsearch.Decoder(grammar, hsearch.Model(labels=labels)).decode_scores(
        np.zeros((len(expected), 40))
    )
    assert [node.symbol for node in result.segments("state")] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("s: first\n yes: s", "ends where a 'no:' is due"),
        ("s: first\n no: s\n yes: s", "2:1: expected 'yes:'"),
        ("s: s\nno: s", "expected the name of a state"),
        ("s: 0 in a", "neither a question nor a tied state"),
        ("s: +17 in a", "at most 16"),
        ('s: "', "unexpected"),
        ("s: s # a comment\ns: s", "has a tree already"),
        ("# nothing", "holds no trees"),
        ("s: t", "leads to 't'"),
    ],
)
def test_mistakes_in_trees_are_named(tmp_path, text, message):
    (tmp_path / "bad.trees").write_text(text)
    grammar = hsearch.Grammar.parse('start = a; level word { contexts "bad.trees"; a = s; }', tmp_path)
    with pytest.raises(hsearch.GrammarError, match=message):
        hsearch.Decoder(grammar, hsearch.Model(labels=["s"]))
