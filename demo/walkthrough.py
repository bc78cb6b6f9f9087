"""Word embeddings from the beginning, in eleven short steps. Read it beside what it prints.

python demo/walkthrough.py
"""

from collections import Counter
from importlib.resources import files

import numpy as np

import w2v
from w2v import GloVe, TokenEmbedding, Word2Vec, WordTokenizer, WordVectors


def heading(title):
    print(f"\n{title}\n{'-' * len(title)}")


def show(label, *numbers):
    print(f"  {label:<34}" + "".join(f"{number + 0.0:9.4f}" for number in np.hstack(numbers)))


def listing(ranking):
    return ", ".join(f"{word} {score:.2f}" for word, score in ranking)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


# A toy of four words with two numbers each, small enough to check with a pencil.
WORDS = ["cat", "sat", "on", "mat"]
CAT, SAT, ON, MAT = range(4)
W_IN = np.array([[0.5, 0.1], [0.1, 0.3], [0.6, -0.2], [-0.1, 0.4]])
W_OUT = np.array([[0.2, 0.8], [0.4, 0.1], [0.1, 0.5], [0.3, 0.2]])
RATE = 0.05

# And a corpus of forty lines, for everything that needs training.
TEXT = files("w2v").joinpath("animals.txt").read_text(encoding="utf-8")
tokenizer = WordTokenizer.from_text(TEXT)
sentences = tokenizer.tokenize_sentences(TEXT)


def toy(objective):
    config = Word2Vec.Config(engine="fast", objective=objective, embed_dim=2, learning_rate=RATE)
    model = Word2Vec(len(WORDS), config)
    model.set_embeddings(W_IN, W_OUT)
    return model


def compare(model, loss, w_in, w_out, *sample):
    """Let the model take the step that we have just worked out, and show both results."""
    their_loss = model.step(*sample)
    print(f"  {'After the step':<34}{'by the formulas':>18}{'by model.step':>18}")
    show("W_in[sat]", w_in[SAT], model.input_embeddings[SAT])
    for word, ours, theirs in zip(WORDS, w_out, model.output_embeddings, strict=True):
        show(f"W_out[{word}]", ours, theirs)
    print(f"  model.step returns the loss it found: {their_loss:.4f}")
    np.testing.assert_allclose(their_loss, loss, atol=1e-5)
    np.testing.assert_allclose(model.input_embeddings, w_in, atol=1e-5)
    np.testing.assert_allclose(model.output_embeddings, w_out, atol=1e-5)


heading("1. One-hot vectors and table lookup")
one_hot = np.eye(len(WORDS))
print("A one-hot vector only names a word: it is as long as the vocabulary, and unlike any other.")
show("one-hot cat", one_hot[CAT])
show("one-hot sat", one_hot[SAT])
show("their dot product", one_hot[CAT] @ one_hot[SAT])
print("Multiplied by a table it picks out one row, so we skip the product and fetch the row.")
table = TokenEmbedding(vocab_size=len(WORDS), model_dim=2)
table.set_embedding_table(W_IN)
show("one-hot sat @ table", one_hot[SAT] @ table.embedding_table)
show("table.encode([sat])", table.encode([SAT])[0])


heading("2. Dot product and cosine")
plane = WordVectors(["cat", "dog", "apple"], [[0.9, 0.4], [0.85, 0.45], [-0.2, 0.95]])
print("A dot product grows with length. Divide by both lengths, and only the angle is left.")
print(f"  {'':<34}{'dot':>9}{'|cat|':>9}{'|other|':>9}{'cosine':>9}")
for other in ("dog", "apple"):
    a, b = plane["cat"], plane[other]
    lengths = np.linalg.norm([a, b], axis=1)
    show(f"cat and {other}", a @ b, lengths, plane.similarity("cat", other))


heading("3. The distributional hypothesis")
print("Words of like meaning turn up among the same words. Count what stands within two places:")
model = Word2Vec(
    tokenizer.vocab_size,
    Word2Vec.Config(engine="fast", embed_dim=16, window_size=2, epochs=200),
)
company = {word: Counter() for word in tokenizer.vocabulary}
for centre, context in model.samples(sentences):
    company[tokenizer.word(centre)][tokenizer.word(context)] += 1
for other in ("dog", "king", "apples"):
    shared = sorted(company["cat"] & company[other])
    print(f"  cat and {other} share {len(shared)} words:", *shared)
print("No line has both cat and dog. Their company is all that training has to go on.")


heading("4. The two tables")
print("A word has a row in W_in for when it asks, and one in W_out for when it is the answer.")
print("The score of b near a is W_in[a] . W_out[b]. Training raises the scores of real pairs.")
history = model.train(sentences).history
print(f"  W_in {model.input_embeddings.shape}, W_out {model.output_embeddings.shape}")
print(f"  mean loss: {history[0]:.2f} in the first epoch, {history[-1]:.2f} in the last")
apples = tokenizer.lookup("apples")
for label, ranking in [
    ("W_in against W_out, near apples", model.predict_context(apples, top_k=3)),
    ("W_in against W_in, like apples", model.most_similar(apples, top_k=2)),
]:
    print(f"  {label}: {listing((tokenizer.word(i), score) for i, score in ranking)}")


heading("5. Samples from a window")
line = "the cat sat on the mat"
ids, sat = tokenizer.tokenize_flat(line), tokenizer.lookup("sat")
print(f"Slide a window along '{line}', and stop at sat.")
for radius in (1, 2):
    skip_gram, cbow = (
        Word2Vec(tokenizer.vocab_size, Word2Vec.Config(mode=mode, window_size=radius))
        for mode in ("skip-gram", "cbow")
    )
    pairs = [f"sat -> {tokenizer.word(b)}" for a, b in skip_gram.samples(ids) if a == sat]
    [context] = [context for context, centre in cbow.samples(ids) if centre == sat]
    print(f"  radius {radius}, skip-gram: {', '.join(pairs)}")
    print(f"  radius {radius}, CBOW:      mean({tokenizer.decode(context)}) -> sat")


heading("6. One step of the full softmax")
print(f"The sample is sat -> cat, and the learning rate {RATE}. The toy's tables are:")
for i, word in enumerate(WORDS):
    show(f"W_in[{word}], W_out[{word}]", W_IN[i], W_OUT[i])
h = W_IN[SAT]
scores = W_OUT @ h
probabilities = np.exp(scores) / np.exp(scores).sum()
errors = probabilities - one_hot[CAT]
loss = -np.log(probabilities[CAT])
print("Score every word, turn the scores into probabilities, and see how far each is off.")
show("h = W_in[sat]", h)
print(f"  {'':<34}" + "".join(f"{word:>9}" for word in WORDS))
show("score = W_out @ h", scores)
show("exp(score)", np.exp(scores))
show("p = exp(score) / their sum", probabilities)
show("error = p - one-hot cat", errors)
show("loss = -ln p[cat]", loss)
show("gradient of h = error @ W_out", errors @ W_OUT)
for word, error in zip(WORDS, errors, strict=True):
    show(f"gradient of W_out[{word}] = error * h", error * h)
print("Each row moves against its gradient, by the learning rate times it.")
w_in = W_IN - RATE * np.outer(one_hot[SAT], errors @ W_OUT)
w_out = W_OUT - RATE * np.outer(errors, h)
softmax = toy("softmax")
compare(softmax, loss, w_in, w_out, [SAT], CAT)
show("p[cat] before and after", probabilities[CAT], dict(softmax.predict_context(SAT))[CAT])
print("Every row of W_out moved. With a million words, that is a million rows for each sample.")


heading("7. One step of negative sampling")
print("Ask yes-or-no questions instead: is cat near sat (yes), and is the random word mat (no)?")
asked, labels = [CAT, MAT], np.array([1, 0])
scores = W_OUT[asked] @ h
errors = sigmoid(scores) - labels
losses = -np.log(np.where(labels, sigmoid(scores), 1 - sigmoid(scores)))
print(f"  {'':<34}{'cat':>9}{'mat':>9}")
show("score = W_out[word] . h", scores)
show("p(yes) = sigmoid(score)", sigmoid(scores))
show("label", labels)
show("error = p(yes) - label", errors)
show("-ln p(the right answer)", losses)
show("loss = their sum", losses.sum())
show("gradient of h = error @ their rows", errors @ W_OUT[asked])
for i, error in zip(asked, errors, strict=True):
    show(f"gradient of W_out[{WORDS[i]}] = error * h", error * h)
w_in, w_out = W_IN.copy(), W_OUT.copy()
w_in[SAT] -= RATE * errors @ W_OUT[asked]
w_out[asked] -= RATE * np.outer(errors, h)
# The reference engine, like the C++, moves h before it asks about mat, so its digits differ.
compare(toy("negative-sampling"), losses.sum(), w_in, w_out, [SAT], CAT, [MAT])
print("Only the two rows asked about moved in W_out, however large the vocabulary.")


heading("8. Vector arithmetic")
print("w2v.train goes from text to vectors in one call, and they are looked up by word.")
vectors = w2v.train(TEXT.splitlines(), mode="skip-gram", embed_dim=16, window_size=2)
print("The same change of company, he to she and his to her, is the same move in space.")
offsets = vectors["woman"] - vectors["man"], vectors["queen"] - vectors["king"]
print(f"  cosine of woman - man and queen - king: {vectors.similarity(*offsets):.2f}")
print(f"  king - man + woman: {listing(vectors.analogy('man', 'king', 'woman', top_k=3))}")
print("The three words of the question are left out of the answers, as is the custom.")


heading("9. GloVe")
print("GloVe counts first: a word d places away adds 1/d. Then it fits ln(count) with")
print("W_in[a] . W_out[b] + a bias for a + a bias for b, and most closely where counts are high.")
glove = GloVe(tokenizer.vocab_size, GloVe.Config(embed_dim=16, window_size=2, epochs=1000))
counts = glove.cooccurrences(sentences)
glove.train(sentences)
print(f"  {'':<34}{'count':>9}{'ln':>9}{'fitted':>9}")
for pair in ("is a", "ripe taste", "a thirsty", "fresh apples"):
    a, b = tokenizer.tokenize_flat(pair)
    fitted = glove.input_embeddings[a] @ glove.output_embeddings[b]
    fitted += glove.biases[a, 0] + glove.biases[b, 1]
    show(pair.replace(" ", ", "), counts[a, b], np.log(counts[a, b]), fitted)
summed = WordVectors(tokenizer.vocabulary, glove.input_embeddings + glove.output_embeddings)
print(f"  like cat, by W_in + W_out: {listing(summed.most_similar('cat', top_k=2))}")


heading("10. Static and contextual vectors")
print("A table gives a word one vector, whatever it means here. Take sweet, of fruit and of pets.")
uses = ["ripe pears taste sweet", "my sweet old dog"]
rows = [vectors.to_matrix(use.split()) for use in uses]
static = [row[use.split().index("sweet")] for use, row in zip(uses, rows, strict=True)]
print(f"  '{uses[0]}' and '{uses[1]}'")
print(f"  static, cosine of the two sweets: {vectors.similarity(*static):.2f}")
print("A contextual model mixes the sentence into each word. Its crudest form is an average;")
print("a transformer learns how much of each word to take.")
mixed = [row.mean(axis=0) for row in rows]
print(f"  mixed, cosine of the two sweets: {vectors.similarity(*mixed):.2f}")


heading("11. The table as a model's first layer")
print("Such a model still begins with a lookup. Its table may start from trained vectors.")
layer = TokenEmbedding(tokenizer.vocab_size, vectors.embed_dim)
layer.set_embedding_table(vectors.to_matrix(tokenizer.vocabulary))  # in the tokenizer's order
ids = tokenizer.tokenize_flat("the wise queen")
print(f"  'the wise queen' -> ids {ids} -> a matrix of shape {layer.encode(ids).shape}")
king, man, woman = layer.encode(tokenizer.tokenize_flat("king man woman"))
others = [word for word in vectors if word not in ("king", "man", "woman")]
answer = vectors.most_similar(king - man + woman, top_k=1, within=others)
print(f"  king - man + woman, from the layer's rows: {listing(answer)}")
