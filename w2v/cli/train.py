"""``w2v train``: each flag is a keyword of ``w2v.train``."""

import os
import re
from argparse import SUPPRESS, Action, ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any, NoReturn

from w2v.cli.arguments import Subparsers, add_command, key_of
from w2v.settings import DECLARED, MODEL, RUN, TEXT

# How to parse each kind of flag that a Setting can name.
FLAGS: dict[str, dict[str, Any]] = {
    "": {"action": BooleanOptionalAction},
    "N": {"metavar": "N", "type": int},
    "X": {"metavar": "X", "type": float},
    "NAME": {"metavar": "NAME"},
    "FILE": {"metavar": "FILE"},
    "WORD": {"metavar": "WORD", "nargs": "*"},
}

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
        "-o", "--output", required=True, metavar="FILE", help=DECLARED["output"].help
    )
    groups = {title: parser.add_argument_group(title) for title in (TEXT, MODEL, RUN)}
    for name, setting in DECLARED.items():
        if setting.flag is not None and name != "output":
            flag = "--" + name.replace("_", "-")
            groups[setting.group].add_argument(flag, help=setting.help, **FLAGS[setting.flag])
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
