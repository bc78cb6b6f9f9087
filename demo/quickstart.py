"""Train word2vec with the classes of the C++ original, and see which words it finds alike."""

from importlib.resources import files

from w2v import Word2Vec, WordTokenizer

text = files("w2v").joinpath("animals.txt").read_text(encoding="utf-8")

# The tokenizer gives each word an id. The model only ever sees ids.
tokenizer = WordTokenizer.from_text(text)
config = Word2Vec.Config(embed_dim=16, epochs=30, learning_rate=0.08, rand_seed=7)
model = Word2Vec(tokenizer.vocab_size, config)

stats = model.train(tokenizer.tokenize_sentences(text))
first, *_, last = stats.history
print(f"{stats.pair_count} pairs; the loss fell from {first:.2f} to {last:.2f}")

for word in ("cat", "king", "apples"):
    [(nearest, cosine)] = model.most_similar(tokenizer.lookup(word), top_k=1)
    print(f"{word} is most like {tokenizer.word(nearest)} (cosine {cosine:.2f})")
