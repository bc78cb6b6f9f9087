"""Time reading, counting and encoding beside gensim's build_vocab and Phrases.

CORPUS is ASCII text with words separated by spaces. The other inputs are made from it.
"""

import argparse
import csv
import gzip
import json
import string
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from w2v._machine import usable_cores
from w2v.data.reader import read_corpus

# The corpus's own words, spelt in other alphabets. The last has vowel signs and the virama.
ALPHABETS = {
    "accented Latin": "àbçdéfghijklmnôpqrstüvwxyz",
    "Cyrillic": "абцдефгхижклмнопщрстувшчыз",
    "Greek": "αβψδεφγηιξκλμνοπώρστθωέχυζ",
    "Devanagari": "अबचदेफगहिजकलमनोप्रसतुवषखयझ",
}


def seconds(function: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def beside_gensim(corpus: Path, folder: Path, read: Callable[..., float], vocab_size: int) -> None:
    from gensim.models import Word2Vec
    from gensim.models.phrases import Phrases

    def row(name: str, ours: float, theirs: Callable[[], object]) -> None:
        peer = seconds(theirs)
        print(f"| {name} | {ours:.3f} s | {peer:.2f} s | {peer / ours:.1f}x |", flush=True)

    def build_vocab(**source: object) -> None:
        Word2Vec(vector_size=1).build_vocab(**source)  # so that making the tables costs nothing

    print("| Input | w2v | gensim | Ratio |\n|---|---:|---:|---:|")
    row("File", read(corpus), partial(build_vocab, corpus_file=str(corpus)))
    ids = np.random.default_rng(0).integers(vocab_size, size=(vocab_size // 4, 20))
    wide = folder / "wide.txt"
    np.savetxt(wide, ids, fmt="w%d")
    name = f"File of {vocab_size / 1e6:g}M distinct words"
    row(name, read(wide), partial(build_vocab, corpus_file=str(wide)))
    tokens = [line.split() for line in corpus.read_text().splitlines()]
    row("Token lists", read(tokens), partial(build_vocab, corpus_iterable=tokens))
    row("Token lists, phrases", read(tokens, phrases=1), partial(Phrases, tokens))
    print("\nWith phrases, w2v also reads, joins and encodes; gensim only counts.")


def by_script(corpus: Path, folder: Path, read: Callable[..., float]) -> None:
    text = corpus.read_text()
    texts = {"ASCII": lambda: text}
    for name, letters in ALPHABETS.items():
        texts[name] = partial(text.translate, str.maketrans(string.ascii_lowercase, letters))
    texts["segmented Chinese"] = partial(as_chinese, text)
    print("| Script | Size | Time | Per byte, against ASCII |\n|---|---:|---:|---:|")
    for name, make in texts.items():
        path = folder / "script.txt"
        size = path.write_bytes(make().encode())
        taken = read(path)
        if name == "ASCII":
            ascii_rate = taken / size
        ratio = taken / size / ascii_rate
        print(f"| {name} | {size / 1e6:.0f} MB | {taken:.3f} s | {ratio:.2f}x |", flush=True)


def as_chinese(text: str) -> str:
    """Give each word one to three of 4,000 characters."""
    rng = np.random.default_rng(0)
    lines = [line.split() for line in text.splitlines()]
    words = dict.fromkeys(word for line in lines for word in line)
    codes = (0x4E00 + rng.integers(4000, size=(len(words), 3))).tolist()
    spelling = {
        word: "".join(map(chr, code[: 1 + (len(word) > 3) + (len(word) > 9)]))
        for word, code in zip(words, codes, strict=True)
    }
    return "\n".join(" ".join([spelling[word] for word in line]) for line in lines)


def by_kind(corpus: Path, folder: Path, read: Callable[..., float]) -> None:
    def row(name: str, source: object, **options: object) -> None:
        print(f"| {name} | {read(source, **options):.4f} s |", flush=True)

    def saved(name: str, data: bytes) -> Path:
        (folder / name).write_bytes(data)
        return folder / name

    data = corpus.read_bytes()
    lines = data.decode().splitlines()
    print("| Input | Time |\n|---|---:|")
    row("File", corpus)
    row("File, one thread", corpus, threads=1)
    row("File, by paragraph", corpus, unit="paragraph")
    row("File, phrases", corpus, phrases=1)
    row("One endless line", saved("line.txt", data.replace(b"\n", b" ")))
    row("The first 1,000 words", saved("small.txt", b" ".join(data.split(None, 1000)[:1000])))
    row("gzip", saved("text.gz", gzip.compress(data, 1)))
    with open(folder / "table.csv", "w", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(lines)])
    row("CSV", folder / "table.csv", column="text")
    records = "\n".join(json.dumps({"text": line}) for line in lines)
    row("JSON Lines", saved("table.jsonl", records.encode()), column="text")
    row("Strings", lines)
    row("Token lists", [line.split() for line in lines])
    ids = read_corpus(corpus, min_count=1)[0].ids.astype(np.int64)
    row("Ragged id arrays", [a[:-1] for a in np.split(ids, np.flatnonzero(ids < 0) + 1)])
    row("A 2-D id array", np.resize(ids[ids >= 0], ((ids >= 0).sum() // 20, 20)))


def by_split(paths: list[Path], threads: int, repeats: int) -> None:
    """Only real punctuation shows what the natural split costs. The two splits run in turn."""
    print('| Text | Size | `"words"` | `"natural"` | Ratio |\n|---|---:|---:|---:|---:|')
    for path in paths:
        jobs = [partial(read_corpus, path, split=s, threads=threads) for s in ("words", "natural")]
        words, natural = np.min([list(map(seconds, jobs)) for _ in range(repeats)], axis=0)
        size, ratio = path.stat().st_size / 1e6, natural / words
        print(f"| {path.stem} | {size:.0f} MB | {words:.3f} s | {natural:.3f} s | {ratio:.2f}x |")


def main() -> None:
    tables = {"gensim": beside_gensim, "scripts": by_script, "kinds": by_kind}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument("--tables", nargs="*", choices=tables, default=list(tables))
    parser.add_argument("--raw", nargs="+", type=Path, help="texts on which to compare two splits")
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--repeats", type=int, default=5, help="runs of w2v, for their median")
    parser.add_argument("--vocab-size", type=int, default=2_000_000, help="of the generated file")
    args = parser.parse_args()
    tables["gensim"] = partial(beside_gensim, vocab_size=args.vocab_size)

    def read(source: object, **options: object) -> float:
        options = {"threads": args.threads, **options}
        return seconds(partial(read_corpus, source, **options), args.repeats)

    with tempfile.TemporaryDirectory() as folder:
        for name in args.tables:
            tables[name](args.corpus, Path(folder), read)
            print()
    if args.raw:
        by_split(args.raw, args.threads, args.repeats)


if __name__ == "__main__":
    main()
