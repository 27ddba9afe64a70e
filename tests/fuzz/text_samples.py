"""A small valid file of each text format, and the use that shows what it means."""

from pathlib import Path

import numpy as np

import hsearch
from hsearch.data_folder import read_recordings, read_speakers
from hsearch.evaluation import read_transcripts
from hsearch.grammar.lists import read_list
from hsearch.lattice.lattice import Lattice

LABELS = ["a", "b", "it's"]
FILES = {
    "g.hsg": """start = go | stay;
level phrase {
  go = n:sum((a -> 1 | /2/ b -> 2){1,2}) [<rest>]/0.3/ & it's;
  stay = x:$names graph { 0 -> 1 b /0.5/; 1 -> 1 a; final 1; };
  <rest> = a <rest> b | ();
}
list names = a b -> "x" | b+;
level word {
  class c = a b;
  scale 2; penalty -1;
  filler b /0.1/;
  a when @c _ ^ at last of phrase = a+ b*;
  * when SELF _ /0.1/;
  * = SELF+;
}
""",
    "g.gram": "#JSGF V1.0;\ngrammar g;\n"
    "public <go> = /2/ a <x>+ {one} | /1/ [b] <NULL>;\n<x> = (b | it's) <x>*;\n",
    "g.abnf": "#ABNF 1.0;\nlanguage en-US;\nroot $go;\n"
    "$go = /2/ a $x<1-3 /0.4/> {one} | [b];\n$x = b | it's;\n",
    "g.grxml": """<?xml version="1.0"?>
<grammar xmlns="http://www.w3.org/2001/06/grammar" version="1.0" xml:lang="en-US" root="go">
<rule id="go"> a <item repeat="1-2"> <ruleref uri="#x"/> </item> <tag>one</tag> </rule>
<rule id="x"> <one-of> <item weight="2"> b </item> <item> it's </item> </one-of> </rule>
</grammar>
""",
    "g.fsg": "FSG_BEGIN g\nNUM_STATES 3\nSTART_STATE 0\nFINAL_STATE 2\n"
    "T 0 1 0.5 a\nT 1 1 0.2 b\nT 1 0 0.1\nT 1 2 0.5 it's\nFSG_END\n",
    "g.arpa": "\\data\\\nngram 1=5\nngram 2=3\n\n\\1-grams:\n-99 <s> -0.3\n-1 </s>\n-0.5 a -0.2\n"
    "-0.7 b -0.1\n-1 it's\n\n\\2-grams:\n-0.1 <s> a\n-0.2 a b\n-0.3 b </s>\n\n\\end\\\n",
    "sentences.txt": "a b it's\nb a\na b\n",
    "words.dict": "go a b\ngo(2) a a\nstay it's\n",
    "lexiconp.dict": "go 0.5 a b\ngo 1.0 a\nstay 1.0 it's\n",
    "states.trees": "s: +1 in stay ^\n  yes: b\n  no: first\n    yes: a\n    no: s\n",
    "names.list": "a b it's\tfirst\t2.5\nb\t12\na\n",
    "hot.words": "a b\t2\nit's\n",
    "scores.labels": "a\nb\nit's\n",
    "tokens.ctc": "<blank> 0\n| 1\na 2\nb 3\n",
    "vocab.json": '{\n"<pad>": 0,\n"▁a": 1,\n"b": 2,\n"▁": 3\n}\n',
    "g.slf": "VERSION=1.0\nbase=10 lmscale=2 wdpenalty=-1\nN=3 L=3\nI=0 t=0\nI=1 t=0.1\nI=2 t=0.3\n"
    "J=0 S=0 E=1 W=a a=-1 l=-2\nJ=1 S=0 E=1 W=b a=-2 l=-2\nJ=2 S=1 E=2 W=it's a=-1 l=-1\n",
    "text": 'one a b\ntwo it\'s\n{"id": "three", "text": "b"}\n',
    "wav.scp": "one wav.scp\ntwo touch ran |\n",
    "utt2spk": "one ann\ntwo bo\n",
}
_GRAMMARS = {
    ".txt": 'start = ngram("FILE");',
    ".dict": 'start = go+ [stay]; level word { lexicon "FILE"; }',
    ".trees": 'start = go stay; level word { go = s s; stay = s; contexts "FILE"; }'
    " level state { s = a; * = SELF; }",
    ".list": "start = (x:$names)+; list names;",
    ".words": "start = (a | b | it's)+;",
    ".labels": "start = (a | b | it's)+;",
    ".ctc": "start = (a | ab | b)+;",
    ".json": "start = (a | ab | b)+;",
}


def meaning(path: Path):
    """Reads the file, and has the C core work on what was read."""
    if path.name == "text":
        return {name: words.split() for name, words in read_transcripts(path).items()}
    if path.name == "wav.scp":
        return [(name, isinstance(audio, Path)) for name, audio in read_recordings(path)]
    if path.name == "utt2spk":
        return read_speakers(path.parent)
    if path.suffix == ".slf":
        lattice = Lattice.load(path)
        return lattice.text, lattice.arcs
    kind = {".labels": "scores", ".ctc": "ctc", ".json": "ctc"}.get(path.suffix)
    model = hsearch.load_model(f"{kind}:{path}") if kind else hsearch.Model(labels=LABELS)
    text = _GRAMMARS.get(path.suffix, "").replace("FILE", path.name)
    decoder = hsearch.Decoder(hsearch.Grammar.parse(text, path.parent) if text else path, model, reject=0)
    if path.suffix == ".list":
        decoder.set_list("names", read_list(path))
    if path.suffix == ".words":
        decoder.set_hotwords(path)
    result = decoder.decode_scores(np.where(np.eye(3, len(model.labels)), -0.1, -3.0), nbest=2)
    return result.status, result.text, result.slots, result.tags, result.score
