"""A grammar's levels merged with those of en-us."""

import math
from pathlib import Path

import pytest

import hsearch
from hsearch.blob import unpack
from hsearch.grammar.lexicon import read_lexicon
from hsearch.network.records import NETWORK

CLIP = Path(__file__).parents[2] / "examples/audio/kitchen_light.flac"
START = "start = turn (on | off) the (kitchen | garage) light;"


@pytest.fixture(scope="module")
def model():
    return hsearch.load_model("en-us")


@pytest.fixture
def decode(model, tmp_path):
    return lambda text, **options: hsearch.Decoder(
        hsearch.Grammar.parse(text, tmp_path), model, **options
    ).decode(CLIP)


def phones(result, word):
    [node] = [node for node in result.segments("word") if node.symbol == word]
    return " ".join(child.symbol for child in node.children)


def test_the_tree_has_every_level_and_tiles_the_input(decode):
    result = decode(START)
    for level in "word", "phone", "state":
        nodes = result.segments(level)
        assert [node.start_frame for node in nodes] == [0] + [node.end_frame for node in nodes[:-1]]
    assert phones(result, "kitchen") == "K IH CH AH N"
    two_choices = 7 * 2 * math.log(0.5)
    assert sum(node.score for node in result.tree) + two_choices == pytest.approx(result.score)


def test_default_pruning_finds_the_exact_path(decode, unsparing_model):
    pruned = hsearch.Decoder(hsearch.Grammar.parse(START), unsparing_model).decode(CLIP)
    exact = decode(START, exact=True)
    assert pruned.text == exact.text == "turn on the kitchen light"
    assert pruned.score == pytest.approx(exact.score, abs=10)


@pytest.mark.parametrize(
    "options", [{"cache_bytes": 1}, {"block_frames": 1}, {"block_frames": 5}, {"block_frames": 999}]
)
def test_cache_and_blocks_change_nothing_under_lookahead(decode, options):
    assert decode(START, **options).to_dict() == decode(START).to_dict()


def test_results_keep_the_grammars_spelling(decode):
    assert (
        decode("start = command; level phrase { command = Turn ON the KITCHEN light; }").text
        == "Turn ON the KITCHEN light"
    )


def test_a_rule_replaces_the_models_only_where_it_matches(decode):
    result = decode(START + "level word { The when _ garage = Z UW;  kitchen = K IH CH IH N; }")
    assert phones(result, "kitchen") == "K IH CH IH N"
    assert phones(result, "the") in ("DH AH", "DH IY")


def test_a_pronunciation_in_unknown_phones_leaves_the_models(decode):
    with pytest.warns(hsearch.HsearchWarning, match="lacks tS"):
        result = decode(START + "level word { kitchen = K IH tS AH N; }")
    assert phones(result, "kitchen") == "K IH CH AH N"


def test_a_word_with_only_unknown_phones_is_guessed_or_else_unknown(decode):
    with pytest.warns(hsearch.HsearchWarning, match="lacks qq"):
        result = decode("start = turn on the kitchin light; level word { kitchin = K qq N; }")
    assert phones(result, "kitchin").startswith("K IH CH")
    with (
        pytest.warns(hsearch.HsearchWarning),
        pytest.raises(hsearch.GrammarError, match="unknown word: 'зорп'"),
    ):
        decode("start = зорп; level word { зорп = Z qq P; }")


def test_a_lexicon_may_be_upper_case_and_mark_stress(decode, tmp_path):
    (tmp_path / "own.dict").write_text("KITCHEN  K IH1 CH IH0 N\n")
    assert phones(decode(START + 'level word { lexicon "own.dict"; }'), "kitchen") == "K IH CH IH N"


def test_a_filler_can_be_removed(decode):
    fillers = {
        node.symbol for node in decode(START + 'level word { filler "<sil>" /0/; }').tree if node.filler
    }
    assert "<sil>" in {node.symbol for node in decode(START).tree}
    assert "<sil>" not in fillers


def test_naming_a_low_level_only_adds_to_it(decode):
    plain, changed = decode(START), decode(START + "level phone { penalty -1; }")
    assert changed.text == plain.text
    assert changed.score == pytest.approx(plain.score - len(plain.segments("phone")), abs=3)


def test_a_grammar_may_begin_at_the_phones(decode):
    result = decode(
        "start = SIL T ER N AA N (SIL | DH | IY | K | IH | CH | AH | N | L | AY | T)+; level phone;"
    )
    assert result.text.startswith("SIL T ER N AA N")
    assert result.levels == ("phone", "state")


def test_a_level_on_top_takes_the_language_weight(decode):
    phrases = "level phrase { wanted = turn on the kitchen light; other = stop; }"
    sure, unsure = decode("start = wanted;" + phrases), decode("start = wanted | other;" + phrases)
    assert sure.score - unsure.score == pytest.approx(7 * math.log(2), abs=0.01)


def test_all_unknown_words_are_listed_at_the_first(decode):
    with pytest.raises(hsearch.GrammarError) as raised:
        decode("start = turn on\n  the kitchenд | 厨房;")
    assert ":2:7: unknown words: 'kitchenд', '厨房'" in str(raised.value)
    assert "did you mean 'kitchen" in str(raised.value)


def test_a_list_with_unknown_words_leaves_the_old_one(model):
    decoder = hsearch.Decoder(
        hsearch.Grammar.parse("start = turn on the $rooms light; list rooms = kitchen;"), model
    )
    with pytest.raises(hsearch.GrammarError, match="'кухня', '厨房'"):
        decoder.set_list("rooms", ["garage", "кухня room", "厨房"])
    assert decoder.decode(CLIP).text == "turn on the kitchen light"


def test_an_ngram_of_sentences_with_classes(decode, tmp_path):
    (tmp_path / "said.txt").write_text("turn <power> the $rooms light\nturn the zzyzzxq light <power>\n")
    with pytest.warns(hsearch.HsearchWarning, match="cannot say 1 of its words.*zzyzzxq"):
        result = decode(
            'start = ngram("said.txt"); <power> = state:(on | off); list rooms = garage | kitchen;'
        )
    assert (result.text, result.slots) == ("turn on the kitchen light", {"state": ["on"]})


def test_classes_may_be_a_level_of_their_own(decode, tmp_path):
    (tmp_path / "said.txt").write_text("turn on the ROOM light\nturn off the zzyzzxq\n")
    with pytest.warns(hsearch.HsearchWarning, match="zzyzzxq"):
        result = decode('start = ngram("said.txt"); level tag { ROOM = garage | kitchen;  * = SELF; }')
    assert [node.symbol for node in result.segments("tag")] == ["turn", "on", "the", "ROOM", "light"]
    assert result.text == "turn on the kitchen light"


@pytest.mark.filterwarnings("error")
def test_dictation(model):
    decoder = hsearch.Decoder("dictation", model)
    assert decoder.decode(CLIP.with_name("timer.flac")).text.endswith("for twenty five minutes")


def test_letters_stay_words_beside_settings_for_the_phones(model):
    grammar = hsearch.Grammar.parse("start = (B | D | K)+; level phone { beam 80; }")
    assert hsearch.Decoder(grammar, model, reject=0).decode(CLIP).segments("word", fillers=False)


def test_fillers_merge_whatever_their_case(decode):
    assert "<sil>" not in {node.symbol for node in decode(START + 'level word { filler "<SIL>" /0/; }').tree}
    with pytest.warns(hsearch.HsearchWarning, match="no filler 'hush' to remove"):
        decode(START + "level word { filler hush /0/; }")


@pytest.mark.parametrize(
    "rule", ["* when _ ^ /0.2/;", "the when _ apple = DH IY;", "on when _ * * light /0.5/;"]
)
def test_a_right_context_does_not_hurt_a_large_vocabulary(decode, model, rule):
    words = [word for word in read_lexicon(model.levels[0].lexicons[0].path).words[::100] if word.isalpha()]
    loop = f"start = (turn | on | the | kitchen | light | {' | '.join(words)})+;"
    plain, ruled = decode(loop), decode(f"{loop} level word {{ {rule} }}")
    assert ruled.text == plain.text
    assert ruled.score == pytest.approx(plain.score, abs=12)


def test_the_second_try_gets_past_many_optional_words(decode):
    assert (
        decode(f"start = turn {'[zebra] [yellow] [window] ' * 100} on the kitchen light;").status == "match"
    )


@pytest.mark.parametrize(("setting", "cap"), [("", 16 * 301), ("level state { max_active 50; }", 50)])
def test_the_default_cap_makes_room_for_many_rules_that_begin_alike(model, setting, cap):
    rules = " ".join(f"i{number} = turn state:(on -> {number} | off) the light;" for number in range(300))
    start = " | ".join(f"i{number}" for number in range(300))
    grammar = hsearch.Grammar.parse(f"start = {start}; level phrase {{ {rules} }} {setting}")
    settings = unpack(hsearch.Decoder(grammar, model).network.blob)["settings"].view(NETWORK)
    assert settings["max_active"] == pytest.approx(cap, abs=16)
