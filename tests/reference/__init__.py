"""Random grammars and a slow, exact decoder for them. Nothing here imports hsearch.

model        the grammars' data model, and which rule applies where
ngram        a back-off n-gram: its probabilities, its ARPA text, and random ones
printing     a grammar as .hsg text
automaton    one expression as a graph
derivation   a path as one whole sequence per level
generator    a seeded case: a grammar and a score matrix (with random_bodies)
search       the best score of a case
tree_score   the score of a result tree, if it is legal
brute_force  every derivation of a tiny case, to check the rest

`python -m tests.reference SEED` prints a case and its best score.
"""
