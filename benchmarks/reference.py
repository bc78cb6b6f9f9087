"""Time the reference engine through Word2Vec.train, on Zipf-distributed ids."""

import argparse
import time

import numpy as np

from w2v import Word2Vec


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--words", type=int, default=50_000, help="length of the corpus")
    parser.add_argument(
        "--vocab-sizes", type=int, nargs="+", default=[1_000, 50_000], help="ids to draw from"
    )
    parser.add_argument("--dims", type=int, nargs="+", default=[100], help="dimensions")
    parser.add_argument("--repeats", type=int, default=3, help="runs, of which the best is shown")
    args = parser.parse_args()

    print("| Mode | Vocabulary | Dimension | Pairs/s |\n|---|---:|---:|---:|")
    for vocab_size in args.vocab_sizes:
        weights = 1 / np.arange(1, vocab_size + 1)
        ids = np.random.default_rng(0).choice(vocab_size, args.words, p=weights / weights.sum())
        sentences = [ids[start : start + 20].tolist() for start in range(0, args.words, 20)]
        for dim in args.dims:
            for mode in Word2Vec.Mode:
                config = Word2Vec.Config(embed_dim=dim, epochs=2, mode=mode)
                best = max(
                    pairs_per_second(Word2Vec(vocab_size, config), sentences)
                    for _ in range(args.repeats)
                )
                print(f"| {mode} | {vocab_size:,} | {dim} | {best:,.0f} |", flush=True)


def pairs_per_second(model: Word2Vec, sentences: list[list[int]]) -> float:
    start = time.perf_counter()
    stats = model.train(sentences)
    return stats.pair_count / (time.perf_counter() - start)


if __name__ == "__main__":
    main()
