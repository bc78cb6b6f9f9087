"""List the words whose meaning differs most between two texts, such as those of two periods.

python demo/shifted_words.py [EARLIER LATER]

Without them, the forty lines that come with w2v stand in, and then the same lines with "horse" and
"queen" exchanged. Real texts need a million words or so each.
"""

import sys
from importlib.resources import files

import w2v

if len(sys.argv) == 3:
    texts, least_count = sys.argv[1:], 100
else:
    lines = [line.split() for line in (files("w2v") / "animals.txt").read_text().splitlines()]
    swap = {"horse": "queen", "queen": "horse"}
    texts, least_count = [lines, [[swap.get(word, word) for word in line] for line in lines]], 3

# Each run has axes of its own, so the two can be compared only after a rotation.
earlier = w2v.train(texts[0])
later = w2v.train(texts[1]).aligned_to(earlier)

# A rare word's vector differs between any two runs, so only frequent words are compared.
frequent = [
    {word for word, count in zip(model.words, model.counts, strict=True) if count >= least_count}
    for model in (earlier, later)
]
likeness = {word: later.similarity(word, earlier[word]) for word in frequent[0] & frequent[1]}
for word in sorted(likeness, key=likeness.get)[:10]:
    then, now = (" ".join(dict(model.most_similar(word, 3))) for model in (earlier, later))
    print(f"{likeness[word]:5.2f}  {word}: {then} -> {now}")
