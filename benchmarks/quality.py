"""Score the default settings on a corpus, beside gensim's defaults if asked.

    python benchmarks/quality.py corpus.txt --pairs MEN.txt RareWords.txt --gensim

"Similarity" is the mean Spearman over WordSim-353, SimLex-999 and the files of --pairs. Analogies
are answered from the whole vocabulary. "Rare neighbours" is the share of the ten nearest to each
of the 2,000 commonest words that occur under 20 times. gensim is given the words that w2v finds.
"""

import argparse
from pathlib import Path

import numpy as np
from scoring import DATA

import w2v

COMMON_WORDS, RARE_COUNT = 2000, 20


def score(vectors: w2v.WordVectors, pairs: list[Path]) -> tuple[float, float, float]:
    sets = [DATA / "wordsim353.tsv", DATA / "simlex999.txt", *pairs]
    counts = dict(zip(vectors.words, vectors.counts, strict=True))
    rankings = vectors.most_similar_batch(vectors.words[:COMMON_WORDS])
    return (
        np.mean([vectors.evaluate(path).spearman for path in sets]),
        vectors.evaluate(DATA / "questions-words.txt", within=len(vectors)).accuracy,
        np.mean([counts[word] < RARE_COUNT for ranking in rankings for word, _ in ranking]),
    )


def train_gensim(corpus: Path, like: w2v.WordVectors, **keywords) -> w2v.WordVectors:
    from gensim.models import Word2Vec

    with corpus.open(encoding="utf-8") as lines:
        theirs = Word2Vec([like.rules.tokens(line) for line in lines], **keywords).wv
    return w2v.WordVectors(theirs.index_to_key, theirs.vectors, theirs.expandos["count"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpora", nargs="+", type=Path, help="English text, raw or cleaned")
    parser.add_argument("--pairs", nargs="*", type=Path, default=[], help="more similarity sets")
    parser.add_argument("--mode", default="cbow", choices=["cbow", "skip-gram"])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--runs", type=int, default=3, help="of w2v, each with another seed")
    parser.add_argument("--gensim", action="store_true", help="also run gensim, once")
    args = parser.parse_args()

    print("| Corpus | Trainer | Similarity | Analogies | Rare neighbours |")
    print("|---|---|---:|---:|---:|")
    for corpus in args.corpora:
        scores = {"w2v": []}
        for seed in range(args.runs):
            ours = w2v.train(corpus, mode=args.mode, threads=args.threads, rand_seed=seed)
            scores["w2v"].append(score(ours, args.pairs))
        if args.gensim:
            theirs = train_gensim(corpus, ours, sg=args.mode != "cbow", workers=args.threads)
            scores["gensim"] = [score(theirs, args.pairs)]
        for name, runs in scores.items():
            cells = "{:.3f} | {:.3f} | {:.1%}".format(*np.mean(runs, axis=0))
            print(f"| {corpus.stem} | {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
