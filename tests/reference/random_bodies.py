"""Random expressions over the symbols of one level."""

from .model import SELF, AnyOrder, Choice, Count, Graph, Helper, Loop, Option, Sequence, Slot, WordList
from .ngram import random_ngram


class BodyMaker:
    """solid lists the symbols that always consume a frame; new_name gives a name unused so far."""

    def __init__(self, random, symbols, solid, new_name, ngram_share=0):
        self.ngram_share = ngram_share
        self.random = random
        self.symbols = symbols
        self.solid = solid
        self.new_name = new_name
        self.may_use_self = False
        self.helpers = []

    def body(self, over_frames):
        form = self.random.random()
        if over_frames and form < 0.35:
            return self.hidden_markov_model()
        if form < 0.5:
            return self.variants()
        return self.expression(self.random.choice([0, 1, 1, 2]))

    def probability(self):
        return self.random.choice([None, round(self.random.uniform(0.1, 0.9), 2)])

    def plain_symbol(self):
        return self.random.choice(self.symbols)

    def symbol(self):
        return SELF if self.may_use_self and self.random.random() < 0.4 else self.plain_symbol()

    def choice(self, items):
        items = self.random.sample(items, len(items))
        return Choice(items, [self.random.choice([None, None, 0.5, 2, 3]) for _ in items])

    def hidden_markov_model(self):
        states = [Loop(self.symbol(), 1, self.probability()) for _ in range(self.random.randint(1, 3))]
        if len(states) > 1 and self.random.random() < 0.4:
            skipped = self.random.randrange(len(states))
            states[skipped] = Option(states[skipped], self.probability())
        return Sequence(states)

    def string(self):
        return Sequence([self.symbol() for _ in range(self.random.choice([1, 1, 2]))])

    def variants(self):
        prefix = [self.symbol()]
        endings = [[self.symbol() for _ in range(self.random.randint(0, 2))] for _ in range(3)]
        return self.choice([Sequence(prefix + ending) for ending in endings[: self.random.randint(2, 3)]])

    def expression(self, depth):
        if self.ngram_share and self.random.random() < self.ngram_share:
            return self.ngram()
        if depth == 0:
            return self.symbol()

        def part():
            return self.expression(self.random.randrange(depth))

        def parts():
            return [part() for _ in range(self.random.choice([2, 2, 3]))]

        forms = [
            (4, lambda: Sequence(parts())),
            (4, lambda: self.choice(parts())),
            (1, lambda: self.choice([part(), Sequence([])])),
            (1, lambda: Option(part(), self.probability())),
            (2, lambda: Sequence(self.random.sample([part(), Option(part(), self.probability())], 2))),
            (3, lambda: Loop(part(), self.random.choice([0, 1, 1]), self.probability())),
            (1, lambda: Count(part(), *self.random.choice([(2, 2), (0, 2), (1, 2), (1, 3), (2, None)]))),
            (1, lambda: AnyOrder([Option(item) if self.random.random() < 0.4 else item for item in parts()])),
            (2, self.graph),
            (3, self.helper),
            (1, self.word_list),
            (2, lambda: self.slot(part())),
        ]
        weights, makers = zip(*forms, strict=True)
        return self.random.choices(makers, weights)[0]()

    def slot(self, item):
        # A value always has a slot to itself, so that no slot holds two.
        return Slot(self.new_name("slot"), item, self.random.choice([None, None, "7", '"x"', "true"]))

    def graph(self):
        def arc(tail, head):
            return (
                tail,
                head,
                self.plain_symbol() if self.random.random() < 0.75 else None,
                self.probability(),
            )

        last = self.random.randint(1, 3)
        arcs = [arc(node, node + 1) for node in range(last)]
        for _ in range(self.random.randint(1, 3)):
            arcs.append(arc(self.random.randint(0, last), self.random.randint(0, last)))
        return Graph(arcs, {node: self.probability() for node in (last, self.random.randint(0, last))})

    def word_list(self):
        entries = {tuple(self.plain_symbol() for _ in range(self.random.randint(1, 2))) for _ in range(4)}
        if len(entries) == 1:
            return self.symbol()
        return WordList(self.new_name("names"), self.choice([Sequence(list(e)) for e in sorted(entries)]))

    def ngram(self):
        classes = {}
        if self.random.random() < 0.25:
            pair = Sequence([self.plain_symbol(), self.plain_symbol()])
            helper = Helper(self.new_name("helper"), self.choice([pair, self.plain_symbol()]))
            classes[f"<{helper.name}>"] = helper
        if self.random.random() < 0.25 and isinstance(names := self.word_list(), WordList):
            classes[f"${names.name}"] = names
        words = self.random.sample(self.symbols, self.random.randint(1, 2) if classes else 2)
        return random_ngram(self.random, f"{self.new_name('model')}.arpa", words, classes)

    def helper(self):
        if self.helpers and self.random.random() < 0.3:
            return self.random.choice(self.helpers)

        def piece():
            symbol = self.plain_symbol()
            return self.random.choice([symbol] * 4 + [Option(symbol), self.slot(symbol)])

        kind = self.random.choice(["plain", "left", "right", "centre"])
        group = [
            Helper(self.new_name("helper"), is_left_recursive=kind == "left")
            for _ in range(self.random.choice([1, 1, 2]))
        ]
        for helper, callee in zip(group, group[1:] + group[:1], strict=True):
            items = {
                "plain": [piece(), piece()],
                "left": [callee, piece()],
                "right": [piece(), callee],
                # The solid symbol lets the number of frames bound the nesting.
                "centre": [self.random.choice(self.solid), callee, piece()],
            }[kind]
            helper.body = self.choice([Sequence(items), piece()])
        self.helpers += group
        return group[0]
