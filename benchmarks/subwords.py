"""Set subword vectors against fastText's and gensim's: pip install fasttext-numpy2 gensim.

    python benchmarks/subwords.py corpus.txt --rare-words rw.txt
    python benchmarks/subwords.py finnish.txt --parts inflected
    python benchmarks/subwords.py corpus.txt --parts unseen mapped

training   whole processes from text to a saved model, at fastText's default settings, and scores
inflected  scores that need no test set, with every tenth line held out
unseen     vectors for words that are not in the vocabulary, in one call
mapped     the first vector from a generated file of the shape of cc.en.300.bin (7.2 GB)
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path
from statistics import median

import numpy as np
from scoring import DATA

import w2v
from w2v.formats import Record
from w2v.formats.ngrams import Ngrams

SETTINGS = {"subwords": True, "window_size": 5, "negative_num": 5, "epochs": 5}
SETTINGS |= {"learning_rate": 0.05, "subsample": 1e-4, "noise_exponent": 0.5, "table": "input"}
OURS = "import w2v; w2v.train(CORPUS, output=OUTPUT, threads=2, rand_seed=SEED, min_count=5, **{})"
FASTTEXT = """import fasttext
fasttext.train_unsupervised(CORPUS, model={!r}, thread=2, verbose=0).save_model(OUTPUT)"""
GENSIM = """from gensim.models import fasttext as f
settings = dict(sg={}, alpha=0.05, sample=1e-4, ns_exponent=0.5, workers=2)
f.save_facebook_model(f.FastText(corpus_file=CORPUS, **settings), OUTPUT)"""
TRAINERS = {
    "fastText skip-gram": FASTTEXT.format("skipgram"),
    "gensim skip-gram": GENSIM.format(1),
    "w2v skip-gram": OURS.format(SETTINGS | {"mode": "skip-gram"}),
    "fastText CBOW": FASTTEXT.format("cbow"),
    "gensim CBOW": GENSIM.format(0),
    "w2v CBOW": OURS.format(SETTINGS | {"mode": "cbow"}),
    "w2v subwords=True": OURS.format({"subwords": True}),
    "w2v whole words": OURS.format({}),
}
PEAK = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
CHOICES = 100  # lines among which a held-out word has to pick its own


def run(code: str, **names: object) -> tuple[float, float]:
    """Give the seconds and the peak megabytes of a process."""
    code = "".join(f"{name} = {value!r}\n" for name, value in names.items()) + code + PEAK
    start = time.perf_counter()
    kilobytes = subprocess.check_output([sys.executable, "-c", code]).split()[-1]
    return time.perf_counter() - start, int(kilobytes) * 1024 / 1e6


def row(*cells: object) -> None:
    print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells), "|")
    sys.stdout.flush()


def compare(corpus: Path, names: list[str], score, args, folder: Path) -> None:
    """Peers run once. The scores of w2v are means over its runs, and the rest medians."""
    for name in names:
        is_ours, results = name.startswith("w2v"), []
        if not is_ours and not (args.peers and find_spec(name.split()[0].lower())):
            continue
        output = folder / ("model.w2v" if is_ours else "model.bin")
        for seed in range(args.runs if is_ours else 1):
            costs = run(TRAINERS[name], CORPUS=str(corpus), OUTPUT=str(output), SEED=seed)
            results.append((*costs, output.stat().st_size / 1e6, *score(w2v.load(output))))
            output.unlink()
        seconds, memory, size, *scores = zip(*results, strict=True)
        costs = f"{median(seconds):.2f} s", f"{median(memory):.0f} MB", f"{median(size):.0f} MB"
        row(name, *costs, *map(np.mean, scores))


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-30)


def english_scores(vectors, rare_words: Path | None) -> list[float]:
    """Similarity, Rare Words on known and on all pairs, and syntactic and semantic analogies."""
    sets = "wordsim353.tsv", "simlex999.txt"
    scores = [np.mean([vectors.evaluate(DATA / name).spearman for name in sets]), np.nan, np.nan]
    if rare_words:
        scores[1] = vectors.evaluate(rare_words).spearman
        if vectors.subwords:
            scores[2] = vectors.evaluate(rare_words, unseen=True).spearman
    sections = vectors.evaluate(DATA / "questions-words.txt", within=30_000).sections
    for is_syntactic in (True, False):
        chosen = [s for name, s in sections.items() if name.startswith("gram") == is_syntactic]
        scores.append(sum(s.correct for s in chosen) / max(sum(s.attempted for s in chosen), 1))
    return scores


def training(args, folder: Path) -> None:
    row("Trainer", "Time", "Memory", "File", "Similarity", "RW known", "RW all", "Syn.", "Sem.")
    names = [name for name in TRAINERS if not args.only or name in args.only]
    compare(args.corpus, names, lambda v: english_scores(v, args.rare_words), args, folder)


def ending_analogies(words: list[str], path: Path) -> None:
    """Write analogies for the ten commonest pairs of endings that stems of five letters take."""
    endings, pairs = defaultdict(list), defaultdict(list)
    for word in filter(str.isalpha, sorted(words)):
        for cut in range(max(5, len(word) - 3), len(word) + 1):
            endings[word[:cut]].append(word[cut:])
    for stem, found in endings.items():
        for a, b in combinations(found, 2):
            if a[:1] != b[:1]:
                pairs[a, b].append(f"{stem}{a} {stem}{b}")
    random, lines = np.random.default_rng(0), [": endings"]
    for examples in sorted(pairs.values(), key=len)[-10:]:
        lines += [f"{a} {b}" for a, b in random.choice(examples, (200, 2)) if a != b]
    path.write_text("\n".join(lines), encoding="utf-8")


def picks_its_line(vectors, lines: list[list[str]], places: list[tuple[int, str]], seen) -> float:
    """The mean reciprocal rank of a word's own line, whose vector is that of its other words."""
    random, ranks = np.random.default_rng(0), []
    known = sorted(seen)
    rows = unit(vectors.to_matrix(known))
    centre = rows.mean(axis=0)
    table = dict(zip(known, rows - centre, strict=True))
    sums = np.array([sum((table.get(w, 0) for w in line), 0 * centre) for line in lines])
    asked = vectors.to_matrix([word for _, word in places], missing="zeros")
    for (at, word), vector in zip(places, asked, strict=True):
        others = (at + random.integers(1, len(lines), CHOICES - 1)) % len(lines)
        own = sums[at] - lines[at].count(word) * table.get(word, 0)
        scores = unit(np.vstack([own, sums[others]])) @ (unit(vector) - centre)
        ranks.append((scores >= scores[0]).sum() if vector.any() else np.inf)
    return float(np.mean(1 / np.array(ranks)))


def inflected(args, folder: Path) -> None:
    lines = args.corpus.read_text(encoding="utf-8").splitlines()
    held = [line.split() for line in lines[::10]]
    del lines[::10]
    (corpus := folder / "kept.txt").write_text("\n".join(lines), encoding="utf-8")
    words, counts = np.unique(" ".join(lines).split(), return_counts=True)
    seen, rare = set(words[counts >= 5].tolist()), set(words[counts < 20].tolist())
    ending_analogies(list(seen), folder / "endings.txt")
    places = [(at, word) for at, line in enumerate(held) for word in line]
    groups = [p for p in places if p[1] in seen and p[1] in rare]
    groups = groups, [p for p in places if p[1] not in seen]
    types = {word for _, word in places}

    def score(vectors):
        covered = vectors.to_matrix(sorted(types), missing="zeros").any(axis=1).mean()
        picks = (picks_its_line(vectors, held, group[:3000], seen) for group in groups)
        return covered, vectors.evaluate(folder / "endings.txt", within=list(seen)).accuracy, *picks

    row("Trainer", "Time", "Memory", "File", "Covered", "Endings", "Rare words", "Unseen words")
    names = ["fastText skip-gram", "w2v skip-gram", "w2v subwords=True", "w2v whole words"]
    compare(corpus, names, score, args, folder)


def seconds(function, *args) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        function(*args)
        times.append(time.perf_counter() - start)
    return median(times)


def unseen(args, folder: Path) -> None:
    """Each word is the start of one word of the vocabulary and the end of another."""
    vectors = w2v.train(args.corpus, subwords=True, epochs=1)
    pairs = np.random.default_rng(0).choice(vectors.words, (4 * args.unseen, 2)).tolist()
    joined = dict.fromkeys(a[: len(a) // 2 + 1] + b[len(b) // 2 - 1 :] for a, b in pairs)
    words = [word for word in joined if word not in vectors][: args.unseen]
    vectors.save(path := folder / "model.bin", format="fasttext")
    row(f"{len(words):,} unseen words", "Time")
    for name, model in (("w2v, its own model", vectors), ("w2v, the .bin", w2v.load(path))):
        row(name, seconds(lambda model=model: model.to_matrix(words, missing="zeros")))
    if args.peers and find_spec("fasttext"):
        import fasttext

        theirs = fasttext.load_model(str(path)).get_word_vector
        row("fastText, the .bin", seconds(lambda: np.array([theirs(word) for word in words])))
        error = model.to_matrix(words, missing="zeros") - [theirs(word) for word in words]
        print(f"The largest difference is {np.abs(error).max():.1e}.")
    path.unlink()


def mapped(args, folder: Path) -> None:
    n, vector = args.mapped_words, np.random.default_rng(0).normal(size=300).astype(np.float32)
    record = Record([f"é{number}" for number in range(n)], np.broadcast_to(vector, (n, 300)))
    record = Ngrams(5, 5, np.tile(vector, (n, 1)), n).stored_in(record)
    w2v.formats.write(record, path := folder / "model.bin", format="fasttext")
    code = "import w2v; v = w2v.load(PATH, mmap=True); v['unhelpful'], v[f'é{len(v) - 1}']"
    costs = run(code, PATH=str(path))
    print(f"{path.stat().st_size / 1e9:.2f} GB, mapped: {costs[0]:.2f} s and {costs[1]:.0f} MB")
    path.unlink()


def main() -> None:
    parts = {part.__name__: part for part in (training, inflected, unseen, mapped)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path, help="lower-case words between spaces")
    parser.add_argument("--parts", nargs="+", choices=parts, default=["training"])
    parser.add_argument("--only", nargs="+", choices=TRAINERS, help="the trainers of `training`")
    parser.add_argument("--rare-words", type=Path, help="Luong et al.'s pairs and their scores")
    parser.add_argument("--runs", type=int, default=3, help="of w2v, each with another seed")
    parser.add_argument("--peers", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--unseen", type=int, default=100_000, metavar="N")
    parser.add_argument("--mapped-words", type=int, default=2_000_000, metavar="N")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for part in args.parts:
            parts[part](args, Path(folder))


if __name__ == "__main__":
    main()
