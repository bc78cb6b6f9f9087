"""``w2v embed``."""

from argparse import Namespace

from w2v.cli.arguments import Subparsers, add_model_command, is_same_file, load_model
from w2v.settings import DECLARED


def add_parser(subparsers: Subparsers) -> None:
    parser = add_model_command(
        subparsers,
        embed,
        "write a vector for each text",
        "w2v embed corpus.w2v lines.txt -o lines.npy",
        "w2v embed corpus.w2v reviews/ --unit file -o reviews.w2v",
        encoding="--model-encoding",  # --encoding is TEXT's, as in training
    )
    parser.add_argument("texts", nargs="+", metavar="TEXT", help="files, a folder, or - for stdin")
    parser.add_argument(
        "-o", "--output", required=True, metavar="FILE", help="a .npy, .w2v, .vec or .bin file"
    )
    reading = parser.add_argument_group("reading TEXT")
    reading.add_argument(
        "--unit",
        metavar="NAME",
        help="what makes one text: line, paragraph or file (default: doc2vec's own, or else line)",
    )
    reading.add_argument("--column", metavar="NAME", help=DECLARED["column"].help)
    reading.add_argument(
        "--encoding", dest="text_encoding", metavar="NAME", help=DECLARED["encoding"].help
    )
    reading.add_argument(
        "--skip-bad-lines", action="store_true", help=DECLARED["skip_bad_lines"].help
    )


def embed(args: Namespace) -> None:
    import numpy as np

    from w2v import formats
    from w2v.data.documents import Documents
    from w2v.formats import targets
    from w2v.formats.files import format_to_write

    is_array = args.output.lower().endswith(".npy")
    if is_array:
        formats.check_target(args.output)
        targets.check_marked_output(args.output, rb"\A\x93NUMPY", "a NumPy array")
    else:
        try:
            format_to_write(args.output, None)
        except ValueError as error:
            raise ValueError(f"{error}, or in .npy") from None
        targets.check_output(args.output)
    model = load_model(args)
    texts = Documents(
        args.texts,
        model.config,
        unit=args.unit,
        column=args.column,
        encoding=args.text_encoding,
        skip_bad_lines=args.skip_bad_lines,
    )
    for path in (args.model, *(file.path for file in texts.files)):
        if is_same_file(path, args.output):
            raise ValueError(f"{args.output} is being read; write to another name")
    rows = model.embed(texts)
    if is_array:
        with formats.atomic_write(args.output) as file:
            np.save(file, rows)
    else:
        keys: list[str | int] = [*texts.names] or [*range(len(rows))]
        if len(set(keys)) < len(keys):
            raise ValueError("a file was given twice, but its name can be the key of only one row")
        formats.write(formats.Record(keys, rows), args.output, replace_blanks=True)
