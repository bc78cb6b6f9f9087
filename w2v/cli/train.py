"""``w2v train``: each flag is a keyword of ``w2v.train``."""

import os
import re
from argparse import BooleanOptionalAction, Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

from w2v._gensim_names import FROM_GENSIM
from w2v.cli import graph
from w2v.cli.arguments import Subparsers, add_command, keys_of
from w2v.cli.output import complain
from w2v.settings import DECLARED, MODEL, RUN, TEXT

# How to parse each kind of flag that a Setting can name.
FLAGS: dict[str, dict[str, Any]] = {
    "": {"action": BooleanOptionalAction},
    "N": {"metavar": "N", "type": int},
    "X": {"metavar": "X", "type": float},
    "NAME": {"metavar": "NAME"},
    "FILE": {"metavar": "FILE"},
    "WORD": {"metavar": "WORD", "nargs": "*"},
    "MIN MAX": {"metavar": "MIN MAX", "nargs": "*", "type": int},
}

# word2vec.c's flags, and what to use instead, where that is more than another name. The rest
# follow from gensim's keywords. Left unknown, word2vec.c's -output would be read as -o utput.
FOREIGN = {
    "-train --train": "TEXT, with no flag",
    "-output": "--output",
    "-binary --binary": "--output with a name that ends in .bin or .vec",
    "-cbow --cbow": "--mode cbow or --mode skip-gram",
    "-threads": "--threads",
    "-min-count -min_count --min_count": "--min-count",
}


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        train,
        "learn word vectors from text",
        "w2v train corpus.txt -o corpus.w2v",
        "w2v train reviews.csv --column text --split jieba -o reviews.vec",
        "w2v train edges.tsv --graph --p 0.25 --q 0.25 -o nodes.w2v",
        "w2v train more.txt --start-from corpus.w2v -o newer.w2v",
        "w2v train ratings.csv --by userId --item movieId --order timestamp -o films.w2v",
    )
    parser.add_argument("corpus", nargs="+", metavar="TEXT", help="files, a folder, or - for stdin")
    parser.add_argument(
        "-o", "--output", required=True, metavar="FILE", help=DECLARED["output"].help
    )
    groups = {title: parser.add_argument_group(title) for title in (TEXT, MODEL, RUN)}
    for name, setting in DECLARED.items():
        if setting.flag is not None and name != "output":
            group = groups[setting.group]
            group.add_argument(_flag(name), help=setting.help, **FLAGS[setting.flag])
    graph.add_flags(parser)
    add = parser.add_argument_group("a table of events, in place of text").add_argument
    add("--by", metavar="NAME", action="append", help="the column of users or baskets; may repeat")
    add("--item", metavar="NAME", help="the column of the items to learn vectors for")
    add("--order", metavar="NAME", help="the column of times (default: groups are baskets)")
    add("--time-format", metavar="FORMAT", help="of such times, as in '%%m/%%d/%%Y %%H:%%M'")
    parser.advice = {flag: ours for flags, ours in FOREIGN.items() for flag in flags.split()} | {
        flag: advice
        for theirs, ours in FROM_GENSIM.items()
        if (advice := _as_flags(ours))
        for flag in (f"-{theirs}", f"--{theirs}", _flag(theirs))
    }


def _as_flags(advice: str) -> str:
    """Reword advice about ``w2v.train`` for the command line, if it has a meaning there."""
    if advice in DECLARED:
        return "" if DECLARED[advice].flag is None else _flag(advice)
    if advice == FROM_GENSIM["sentences"]:
        return FOREIGN["-train --train"]
    flags, n_keywords = re.subn(r"(\w+)='([\w-]+)'", r"--\1 \2", advice)
    return flags if n_keywords else ""


def _flag(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def train(args: Namespace) -> None:
    # Training uses no BLAS, whose idle threads would spin on our cores for a while after import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from w2v import api

    options: dict[str, Any] = {name: value for name, value in vars(args).items() if name != "run"}
    paths = options.pop("corpus")
    if args.freeze and args.start_from:
        old = options["start_from"] = api.load(args.start_from)
        options["freeze"] = keys_of(old, args.freeze)
    elif args.freeze is not None:
        options["freeze"] = True
    if args.subwords in ([], [0]):
        options["subwords"] = not args.subwords
    corpus: Any = paths[0] if len(paths) == 1 else [Path(path) for path in paths]
    columns = {name: options.pop(name) for name in ("by", "item", "order", "time_format")}
    if any(columns.values()):
        if args.graph or not (args.by and args.item):
            raise ValueError("a table of events needs both --by and --item, and is no --graph")
        reading = {name: options.pop(name) for name in ("encoding", "skip_bad_lines")}
        corpus = api.sessions(corpus, **columns, **reading)
    corpus = graph.source(corpus, options)
    try:
        api.train(corpus, **options)
    except Exception as error:
        if hasattr(error, "vectors"):
            _rescue(error.vectors)
        raise


def _rescue(vectors: Any) -> None:
    """Try the temporary folder for vectors that could not be saved where they should go."""
    from tempfile import mkdtemp

    with suppress(OSError):
        path = os.path.join(mkdtemp(prefix="w2v-"), "rescued.w2v")
        vectors.save(path)
        complain("warning", f"a save failed, so the vectors trained so far are in {path}")
