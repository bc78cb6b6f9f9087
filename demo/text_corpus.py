"""Train on a text corpus of your own, save the vectors, and look around in them.

python demo/text_corpus.py [CORPUS [WORD...]]

CORPUS is a file with one sentence or paragraph to a line, perhaps compressed, or a folder of
such files. Without it, the forty lines that come with w2v stand in. Good neighbours take some
millions of words.
"""

import sys
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import w2v

corpus, *words = sys.argv[1:] or [files("w2v") / "animals.txt", "cat", "king", "apples"]

vectors = w2v.train(corpus)
print(f"{vectors.counts.sum():,} words of text, {len(vectors):,} distinct")
print("settings:", ", ".join(f"{name}={value}" for name, value in vectors.config.items()))
print(f"the loss went from {vectors.history[0]:.2f} to {vectors.history[-1]:.2f}")

# Words are ordered by count. The very first are the likes of "the" and "of", so look further on.
for word in words or vectors.words[len(vectors) // 100 :][:5]:
    try:
        print(f"{word}:", ", ".join(near for near, _ in vectors.most_similar(word, top_k=5)))
    except KeyError as error:
        print(error)

# Give save a path of your own to keep the model. It loads at once, whatever its size.
with TemporaryDirectory() as folder:
    vectors.save(Path(folder, "corpus.w2v"))
    print("saved and loaded unchanged:", w2v.load(Path(folder, "corpus.w2v")) == vectors)
