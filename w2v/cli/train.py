"""``w2v train``: each flag is a keyword of ``w2v.train``."""

import os
import re
from argparse import SUPPRESS, Action, ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any, NoReturn

from w2v.cli.arguments import Subparsers, add_command, key_of

# flag: (type, help). The defaults are w2v.train's, and depend on the corpus.
MODEL: dict[str, tuple[type, str]] = {
    "mode": (str, "cbow, skip-gram or glove (default: cbow)"),
    "objective": (str, "negative-sampling (default), hierarchical-softmax or softmax"),
    "embed-dim": (int, "numbers in each vector (default: 100)"),
    "window-size": (int, "words of context on each side (default: by mode and size)"),
    "negative-num": (int, "noise words for each sample (default: 5 or 11, by mode and size)"),
    "epochs": (int, "passes over the corpus (default: by its size)"),
    "learning-rate": (float, "at the start (default: by mode and size)"),
    "min-learning-rate": (float, "at the end (default: 0.0001)"),
    "subsample": (float, "thin out words more frequent than this; 0 keeps all (default: by size)"),
    "noise-exponent": (float, "draw noise words by count to this power (default: 0.75)"),
    "x-max": (float, "GloVe: the count that earns full weight (default: 10)"),
    "table": (str, "write W_in (input) or W_in + W_out (sum) (default: by mode and size)"),
    "rand-seed": (int, "the same seed and threads give the same vectors (default: 0)"),
    "threads": (int, "(default: all usable cores)"),
}
TEXT: dict[str, tuple[type, str]] = {
    "min-count": (int, "leave out rarer words (default: 5, less for a small corpus)"),
    "max-vocab-size": (int, "keep only this many words (default: no limit)"),
    "split": (str, "words (default), whitespace, ascii, chars or jieba"),
    "column": (str, "the column of a CSV, TSV or JSON Lines file to read"),
    "encoding": (str, "of the files (default: UTF-8, or as a byte-order mark says)"),
    "phrases": (int, "passes that join collocations such as new_york (default: none)"),
}
METAVARS = {int: "N", float: "X", str: "NAME"}

# What to use: the flags of word2vec.c and the keywords of gensim that it replaces. Left unknown,
# -output would be read as -o utput.
FOREIGN = {
    "TEXT, with no flag": "-train --train --sentences --corpus-file",
    "--output": "-output",
    "--output with a name that ends in .bin or .vec": "-binary --binary",
    "--mode cbow or --mode skip-gram": "-cbow --cbow --sg",
    "--objective hierarchical-softmax": "-hs --hs",
    "--embed-dim": "-size --size --vector-size",
    "--window-size": "-window --window",
    "--negative-num": "-negative --negative",
    "--epochs": "-iter --iter",
    "--learning-rate": "-alpha --alpha",
    "--min-learning-rate": "--min-alpha",
    "--subsample": "-sample --sample",
    "--noise-exponent": "--ns-exponent",
    "--shrink-window": "--shrink-windows",
    "--rand-seed": "--seed",
    "--threads": "-threads --workers",
    "--min-count": "-min-count --min_count",
    "--max-vocab-size": "--max-final-vocab",
}


class Redirect(Action):
    """Refuse another trainer's flag, and name ours, which is ``const``."""

    def __call__(
        self, parser: ArgumentParser, namespace: Namespace, values: object, flag: str | None = None
    ) -> NoReturn:
        parser.error(f"{flag} is word2vec.c's or gensim's name: use {self.const}")


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "train",
        train,
        "learn word vectors from text",
        "w2v train corpus.txt -o corpus.w2v",
        "w2v train reviews.csv --column text --split jieba -o reviews.vec",
        "w2v train more.txt --start-from corpus.w2v -o newer.w2v",
    )
    parser.add_argument("corpus", nargs="+", metavar="TEXT", help="files, a folder, or - for stdin")
    parser.add_argument(
        "-o", "--output", required=True, metavar="FILE", help="a .w2v, .vec or .bin file to write"
    )
    parser.add_argument(
        "--progress", action=BooleanOptionalAction, help="draw a bar (default: on a terminal)"
    )
    for title, flags in (("text", TEXT), ("model", MODEL)):
        group = parser.add_argument_group(title)
        for flag, (kind, about) in flags.items():
            group.add_argument(f"--{flag}", type=kind, metavar=METAVARS[kind], help=about)
    group.add_argument(
        "--shrink-window",
        action=BooleanOptionalAction,
        help="draw each window's size; turn off for baskets (default: on)",
    )
    group = parser.add_argument_group("long runs")
    group.add_argument("--checkpoint", metavar="FILE", help="save here, and go on from here")
    group.add_argument("--start-from", metavar="FILE", help="train these vectors further")
    group.add_argument(
        "--freeze", nargs="*", metavar="WORD", help="keep these old vectors; with no WORD, all"
    )
    group.add_argument(
        "--distributed", action=BooleanOptionalAction, help="train with the other ranks of mpiexec"
    )
    for ours, theirs in FOREIGN.items():
        spellings = {*theirs.split(), *re.sub(r"\b-", "_", theirs).split()}
        parser.add_argument(
            *spellings, action=Redirect, const=ours, nargs="?", dest=SUPPRESS, help=SUPPRESS
        )


def train(args: Namespace) -> None:
    # Training uses no BLAS, whose idle threads would spin on our cores for a while after import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from w2v import api

    options: dict[str, Any] = {name: value for name, value in vars(args).items() if name != "run"}
    paths = options.pop("corpus")
    if args.freeze and args.start_from:
        old = options["start_from"] = api.load(args.start_from)
        options["freeze"] = [key_of(old, word) for word in args.freeze]
    elif args.freeze is not None:
        options["freeze"] = True
    api.train(paths[0] if len(paths) == 1 else [Path(path) for path in paths], **options)
