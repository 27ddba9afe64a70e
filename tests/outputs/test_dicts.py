"""Dictionaries and JSON come straight from a result's flat nodes, and must be those of its `Node`s."""

import json

import pytest

import hsearch
from hsearch.cli.results import _json_line
from hsearch.result.timeline import joined
from tests.ctc.synthetic import decoder as ctc_decoder
from tests.ctc.synthetic import peaky, spoken
from tests.search.test_commands import clips


@pytest.fixture(scope="module")
def home():
    return hsearch.Decoder("grammars/home.hsg")


@pytest.fixture(params=["file", "stream", "ctc"])
def result(request, home):
    if request.param == "file":
        return home.decode(clips("timer"))
    if request.param == "stream":
        return joined(own for name in ("timer", "kitchen_light") for own in home.split(clips(name)))
    return ctc_decoder("start = turn on the light;").decode_scores(peaky(spoken("turn on the light")))


@pytest.mark.parametrize("part_nodes", [1, 40, 5000])
def test_they_do_not_depend_on_how_the_tree_is_built(result, part_nodes, monkeypatch):
    monkeypatch.setattr("hsearch.result.result._PART_NODES", part_nodes)
    shown, pieces = result.to_dict(), list(_json_line("clip", result))
    assert (len(pieces) > 1) >= (part_nodes == 1)
    assert json.loads("".join(pieces)) == {"id": "clip", **shown}
    assert json.dumps(shown["tree"]) == json.dumps([node.to_dict() for node in result.tree])


def test_a_change_to_the_tree_shows(result):
    result.tree[0].symbol = "changed"
    assert result.to_dict()["tree"][0]["symbol"] == "changed"
