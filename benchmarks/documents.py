"""Train on half of some labelled documents, and score the vectors of the unseen half.

"Other half" is how often the first half of a document has its own second half as its nearest
neighbour, among 1,000. "Class" is the accuracy of logistic regression on the unseen documents,
fitted on the training documents. Every method starts from the same token lists.
"""

import argparse
import statistics
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import w2v
from w2v.data.rules import TextRules

HALVES = 1000


# Each method trains, and returns its ways to embed texts and any vectors of the training texts.
def doc2vec(texts, seed, threads):
    model = w2v.train(texts, mode="doc2vec", rand_seed=seed, threads=threads)
    return {"doc2vec, `embed`": model.embed}, None


def cbow(texts, seed, threads):
    model = w2v.train(texts, rand_seed=seed, threads=threads)
    return {"CBOW, `mean_vectors`": model.mean_vectors, "CBOW, `embed`": model.embed}, None


def gensim(texts, seed, threads):
    from gensim.models.doc2vec import Doc2Vec, TaggedDocument

    tagged = [TaggedDocument(words, [number]) for number, words in enumerate(texts)]
    model = Doc2Vec(tagged, dm=0, epochs=20, min_count=2, seed=seed, workers=threads)

    def infer(texts):
        return np.array([model.infer_vector(words) for words in texts])

    return {"gensim DBOW, 20 epochs": infer}, model.dv.vectors


def tfidf(texts, seed, threads):
    return {"TF-IDF": TfidfVectorizer(analyzer=list, sublinear_tf=True).fit(texts).transform}, None


METHODS = {method.__name__: method for method in (doc2vec, cbow, gensim, tfidf)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="a folder for each class, a file a document")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--runs", type=int, default=1, help="each with another seed")
    parser.add_argument("--threads", type=int, default=2, help="for training")
    args = parser.parse_args()

    warnings.filterwarnings("ignore", ".* texts have no known word")
    paths = sorted(args.folder.glob("*/*"))
    paths = [paths[at] for at in np.random.default_rng(0).permutation(len(paths))]
    texts = TextRules("natural").tokens_batch(path.read_text("latin-1") for path in paths)
    labels, n = [path.parent.name for path in paths], len(paths) // 2

    print("| Method | Other half | Class | Training | Embedding |\n|---|---:|---:|---:|---:|")
    for method in args.methods:
        results = {}
        for seed in range(args.runs):
            (ways, trained), training = timed(METHODS[method], texts[:n], seed, args.threads)
            for name, embed in ways.items():
                unseen, embedding = timed(embed, texts[n:])
                seen = embed(texts[:n]) if trained is None else trained
                classifier = LogisticRegression(C=3, max_iter=1000).fit(normalize(seen), labels[:n])
                accuracy = classifier.score(normalize(unseen), labels[n:])
                row = other_half(embed, texts[n : n + HALVES]), accuracy, training, embedding
                results.setdefault(name, []).append(row)
        for name, rows in results.items():
            medians = map(statistics.median, zip(*rows, strict=True))
            print("| {} | {:.3f} | {:.3f} | {:.2f} s | {:.3f} s |".format(name, *medians))


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def other_half(embed, texts) -> float:
    firsts = normalize(embed([words[: len(words) // 2] for words in texts]))
    seconds = normalize(embed([words[len(words) // 2 :] for words in texts]))
    nearest = np.asarray((firsts @ seconds.T).argmax(axis=1)).ravel()
    return float(np.mean(nearest == np.arange(len(texts))))


if __name__ == "__main__":
    main()
