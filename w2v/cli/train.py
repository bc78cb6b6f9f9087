"""``w2v train``: each flag is a keyword of ``w2v.train``."""

import os
import re
from argparse import BooleanOptionalAction, Namespace
from contextlib import suppress
from typing import Any

import w2v
from w2v._gensim_names import FROM_GENSIM
from w2v.cli import sources
from w2v.cli.arguments import Subparsers, add_command, flag_for, is_same_file, keys_of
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
            group.add_argument(flag_for(name), help=setting.help, **FLAGS[setting.flag])
    sources.add_flags(parser)
    parser.advice = {flag: ours for flags, ours in FOREIGN.items() for flag in flags.split()} | {
        flag: advice
        for theirs, ours in FROM_GENSIM.items()
        if (advice := _as_flags(ours))
        for flag in (f"-{theirs}", f"--{theirs}", flag_for(theirs))
    }


def _as_flags(advice: str) -> str:
    """Reword advice about ``w2v.train`` for the command line, if it has a meaning there."""
    if advice in DECLARED:
        return "" if DECLARED[advice].flag is None else flag_for(advice)
    if advice == FROM_GENSIM["sentences"]:
        return FOREIGN["-train --train"]
    flags, n_keywords = re.subn(r"(\w+)='([\w-]+)'", r"--\1 \2", advice)
    return flags if n_keywords else ""


def train(args: Namespace) -> None:
    # Training uses no BLAS, whose idle threads would spin on our cores for a while after import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    options: dict[str, Any] = {name: value for name, value in vars(args).items() if name != "run"}
    if args.freeze and args.start_from:
        old = w2v.load(args.start_from)
        options["freeze"] = keys_of(old, args.freeze)
        # Loading it once is enough, but only by its path can train protect it from the output.
        if not is_same_file(args.start_from, args.output):
            options["start_from"] = old
    elif args.freeze is not None:
        options["freeze"] = True
    if args.subwords in ([], [0]):
        options["subwords"] = not args.subwords
    corpus = sources.take_corpus(options)
    _warn_of_loss(options, is_log=bool(args.by))
    try:
        w2v.train(corpus, **options)
    except Exception as error:
        if hasattr(error, "vectors"):
            _rescue(error.vectors)
        raise


def _warn_of_loss(options: dict[str, Any], is_log: bool) -> None:
    """The file is all that is left of a run, so say at once if it will lack what was asked for."""
    from w2v.formats.files import format_to_write

    needs = {
        "give unseen words a vector": options["subwords"],
        "be updated by doc2vec": options["mode"] == "doc2vec",
        "recommend": is_log,
    }
    lost = [job for job, is_asked in needs.items() if is_asked]
    if lost and format_to_write(options["output"], None) != "w2v":
        complain(
            "warning",
            f"{options['output']} will hold only the vectors, which cannot {' or '.join(lost)}; "
            "for that, write a .w2v file, from which 'w2v convert' makes the other formats",
        )


def _rescue(vectors: Any) -> None:
    """Try the temporary folder for vectors that could not be saved where they should go."""
    from tempfile import mkdtemp

    with suppress(OSError):
        path = os.path.join(mkdtemp(prefix="w2v-"), "rescued.w2v")
        vectors.save(path)
        complain("warning", f"a save failed, so the vectors trained so far are in {path}")
