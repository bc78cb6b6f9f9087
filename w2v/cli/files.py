"""``w2v convert`` and ``w2v info``."""

from argparse import Namespace

from w2v.cli.arguments import (
    FORMATS,
    Subparsers,
    add_json,
    add_model_command,
    is_same_file,
    load_model,
)
from w2v.cli.output import print_json, print_table

FIRST_WORDS = 10  # that ``info`` shows


def add_parser(subparsers: Subparsers) -> None:
    parser = add_model_command(
        subparsers,
        convert,
        "write vectors in another format",
        "w2v convert GoogleNews.bin.gz news.w2v --limit 500000",
        "w2v convert corpus.w2v vectors.tsv --labels labels.tsv",
    )
    parser.add_argument(
        "output", metavar="OUTPUT", help="a .w2v, .vec, .txt or .bin file; add .gz to compress"
    )
    target = parser.add_mutually_exclusive_group()
    target.add_argument("--to", metavar="FORMAT", help=f"write {FORMATS}, whatever OUTPUT's name")
    target.add_argument(
        "--labels",
        metavar="FILE",
        help="write for the embedding projector: the numbers to OUTPUT and the words to FILE",
    )
    parser.add_argument(
        "--replace-blanks", action="store_true", help="write _ for each blank inside a word"
    )

    parser = add_model_command(subparsers, info, "describe a vector file", "w2v info corpus.w2v")
    add_json(parser)


def convert(args: Namespace) -> None:
    from w2v.formats import targets

    for path in filter(None, (args.output, args.labels)):
        if is_same_file(path, args.model):
            raise ValueError(f"{path} is the file being converted; write to another name")
    if args.labels is None:
        targets.check_output(args.output, args.to)
        load_model(args).save(args.output, format=args.to, replace_blanks=args.replace_blanks)
    elif args.replace_blanks:
        raise ValueError("--replace-blanks does not apply to --labels, which keeps spaces")
    else:
        targets.check_projector_output(args.output, args.labels)
        load_model(args).save_projector(args.output, args.labels)


def info(args: Namespace) -> None:
    vectors = load_model(args)
    first = list(vectors.record.keys[:FIRST_WORDS])
    tokens = None if vectors.counts is None else int(vectors.counts.sum())
    if args.json:
        size = {"words": len(vectors), "embed_dim": vectors.embed_dim, "tokens": tokens}
        training = {"history": vectors.history, "config": vectors.config}
        return print_json({**size, "first_words": first, **training})
    rows: list[tuple[str, object]] = [
        ("words", f"{len(vectors):,}"),
        ("embed_dim", vectors.embed_dim),
        ("tokens", "unknown" if tokens is None else f"{tokens:,}"),
        ("first words", ", ".join(map(str, first))),
    ]
    if history := vectors.history:
        epochs = sorted({1, len(history)})
        rows.append(("loss", ", ".join(f"{history[n - 1]:.4f} in epoch {n}" for n in epochs)))
    config = vectors.config | ({"subwords": list(vectors.subwords)} if vectors.subwords else {})
    rows += [item for item in config.items() if item[0] != "embed_dim"]
    print_table(rows, "<<")
