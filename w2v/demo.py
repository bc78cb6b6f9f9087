"""The twin of the C++ demo: ``python -m w2v.demo --query-word cat --compare-word dog``.

It takes the original's flags and prints the same lines, digit for digit.
"""

import argparse
import sys
import warnings
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NoReturn

from w2v._checks import INT32_MAX, INT32_MIN, whole_number
from w2v.data.files import TextFile
from w2v.settings import SPLITS
from w2v.textbook.config import Config
from w2v.textbook.tokenizer import WordTokenizer
from w2v.textbook.word2vec import Word2Vec, windows

BUILT_IN_CORPUS = Path(__file__).with_name("animals.txt")
SHOWN_PAIRS = 8

# The flags that take a value, which has the type of its default.
OPTIONS: dict[str, tuple[str | int | float, str]] = {
    "--corpus-file": (str(BUILT_IN_CORPUS), "text with one sentence on each line"),
    "--query-word": ("cat", "the word whose neighbours are listed"),
    "--compare-word": ("dog", "a word to compare it with"),
    "--mode": ("skip-gram", "skip-gram or cbow"),
    "--embed-dim": (16, "numbers in each vector"),
    "--window-size": (2, "words on each side of the centre"),
    "--negative-num": (5, "noise words per sample"),
    "--epochs": (30, "passes over the corpus"),
    "--learning-rate": (0.08, "the rate of the first epoch"),
    "--rand-seed": (7, "the seed of every random choice"),
    "--top-k": (5, "neighbours to list"),
    "--split": ("words", f"what a word is: {', '.join(SPLITS)}; the original's rule is ascii"),
    "--encoding": ("utf-8", "the corpus file's encoding"),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the demo and return its exit code. Every failure is one line on stderr."""
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            run(parse_flags(sys.argv[1:] if argv is None else argv))
    except (ValueError, TypeError, LookupError, OSError, MemoryError, ImportError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    for warning in caught:
        print("warning:", warning.message, file=sys.stderr)
    return 0


def run(flags: argparse.Namespace) -> None:
    try:
        config = Config(**{name: v for name, v in vars(flags).items() if hasattr(Config, name)})
    except ValueError as error:
        raise ValueError(f"[Word2Vec::Init] Invalid config: {error}") from None
    top_k = whole_number("top_k", flags.top_k, INT32_MIN, INT32_MAX)

    # The original reads bytes, valid UTF-8 or not, and any beyond ASCII only separates words.
    as_bytes = flags.split == "ascii" and flags.encoding == "utf-8"
    with TextFile(flags.corpus_file, "latin-1" if as_bytes else flags.encoding).open() as file:
        text = "".join(file.lines())
    tokenizer = WordTokenizer.from_text(text, split=flags.split)
    sentences = tokenizer.tokenize_sentences(text)
    model = Word2Vec(tokenizer.vocab_size, config)
    stats = model.train(sentences)

    print(f"vocab_size={model.vocab_size} embed_dim={model.embed_dim} mode={model.mode}")
    if flags.show_pairs:
        print("Sample skip-gram pairs (center -> context):")
        pairs = ((c, n) for c, near in windows(sentences[0], config.window_size) for n in near)
        for centre, context in islice(pairs, SHOWN_PAIRS):
            print(f"  {tokenizer.word(centre)} -> {tokenizer.word(context)}")
    print(f"trained pairs={stats.pair_count} average_loss={stats.average_loss:g}")

    query = tokenizer.lookup(flags.query_word)
    if query < 0:
        raise ValueError(f"Unknown query word: {flags.query_word}")
    print(f'Most similar to "{flags.query_word}":')
    for neighbour, cosine in model.most_similar(query, top_k):
        print(f"  {tokenizer.word(neighbour)}  cos={cosine:g}")
    for word in (flags.compare_word, "apples"):
        if (other := tokenizer.lookup(word)) >= 0:
            cosine = model.cosine_similarity(query, other)
            print(f'cos("{flags.query_word}", "{word}") = {cosine:g}')


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see --help)")


def parse_flags(argv: Sequence[str]) -> argparse.Namespace:
    parser = Parser(
        prog="python -m w2v.demo",
        description="Train word2vec on a small text, exactly as the C++ original's demo does.",
        epilog="example: python -m w2v.demo --mode cbow --query-word king --compare-word queen",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        allow_abbrev=False,
    )
    for flag, (default, meaning) in OPTIONS.items():
        parser.add_argument(flag, type=type(default), default=default, help=meaning)
    parser.add_argument("--show-pairs", action="store_true", help="list the first training pairs")
    # As in the original, a flag's value is the next argument even if that starts with a dash.
    rest = list(argv)
    joined = []
    while rest:
        argument = rest.pop(0)
        joined.append(f"{argument}={rest.pop(0)}" if argument in OPTIONS and rest else argument)
    flags = vars(parser.parse_args(joined))
    # Older versions of argparse turn the value "--" into [].
    return argparse.Namespace(**{name: "--" if v == [] else v for name, v in flags.items()})


if __name__ == "__main__":
    sys.exit(main())
