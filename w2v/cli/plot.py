"""``w2v plot``."""

from argparse import Namespace

from w2v.cli.arguments import Subparsers, add_model_command, keys_of, load_model

# What our pictures have near their start: as PNG and SVG, and as the two kinds of page.
_OURS = rb"Matplotlib v|<title>(Word map|w2v)</title>"


def add_parser(subparsers: Subparsers) -> None:
    parser = add_model_command(
        subparsers,
        plot,
        "draw a map of words, or the loss per epoch",
        "w2v plot corpus.w2v cat dog -o map.png",
        "w2v plot corpus.w2v --analogy man king woman -o analogy.svg",
        "w2v plot corpus.w2v --top 3000 -o map.html",
        "w2v plot corpus.w2v --loss -o loss.png",
    )
    add = parser.add_argument
    add("words", metavar="WORD", nargs="*", default=[], help="words to draw with their neighbours")
    add("-o", "--output", metavar="FILE", required=True, help="a .png, .svg or .html file")
    add(
        "--neighbours",
        "--neighbors",
        type=int,
        default=8,
        metavar="K",
        help="for each WORD (default: 8)",
    )
    add(
        "--analogy",
        nargs=3,
        action="append",
        default=[],
        metavar=("A", "B", "C"),
        help="draw arrows from A to B, and from C to the model's answer; may be repeated",
    )
    add(
        "--arrow",
        nargs=2,
        action="append",
        default=[],
        metavar=("A", "B"),
        help="draw an arrow from A to B; may be repeated",
    )
    add(
        "--top",
        type=int,
        metavar="N",
        help="add the N most frequent words (default, if no word is named: 100; 2000 for .html)",
    )
    add(
        "--projection",
        choices=("pca", "tsne"),
        help="default: pca with arrows or under 15 words, else tsne",
    )
    add("--loss", action="store_true", help="draw the loss per epoch instead of a map")


def plot(args: Namespace) -> None:
    from w2v.formats.targets import check_marked_output
    from w2v.vectors.plots import check_picture

    if args.loss and (args.words or args.analogy or args.arrow or args.top or args.projection):
        raise ValueError("--loss draws no map, so it takes no words and no options of a map")
    check_picture(args.output, needs_matplotlib=args.loss)
    check_marked_output(args.output, _OURS, "a picture such as w2v draws")
    vectors = load_model(args)
    if args.loss:
        vectors.plot_loss(args.output)
        return
    vectors.plot(
        args.output,
        keys_of(vectors, args.words),
        neighbours=args.neighbours,
        analogies=[keys_of(vectors, words) for words in args.analogy],
        arrows=[keys_of(vectors, words) for words in args.arrow],
        top=args.top,
        projection=args.projection,
    )
