"""``w2v similar``, ``w2v analogy`` and ``w2v recommend``."""

from __future__ import annotations

from argparse import Namespace

import w2v
from w2v.cli.arguments import (
    Parser,
    Subparsers,
    add_json,
    add_method,
    add_model_command,
    keys_of,
    load_model,
)
from w2v.cli.output import complain, print_json, print_table


def add_parser(subparsers: Subparsers) -> None:
    parser = add_model_command(
        subparsers,
        similar,
        "list the words nearest to a word, or to a sum of words",
        "w2v similar corpus.w2v cat",
        "w2v similar corpus.w2v king woman --negative man --top-k 3",
    )
    parser.add_argument("words", metavar="WORD", nargs="+", help="several words are added up")
    parser.add_argument(
        "--negative", metavar="WORD", nargs="+", action="extend", help="words to subtract"
    )
    _add_ranking(parser)

    parser = add_model_command(
        subparsers,
        analogy,
        "answer: A is to B as C is to what",
        "w2v analogy corpus.w2v man king woman",
    )
    parser.add_argument("a", metavar="A", help="as in: man")
    parser.add_argument("b", metavar="B", help="is to king")
    parser.add_argument("c", metavar="C", help="as woman is to ?")
    add_method(parser)
    _add_ranking(parser)

    parser = add_model_command(
        subparsers,
        recommend,
        "list the items likeliest to follow a history",
        "w2v recommend films.w2v 1 260 1196",
    )
    add = parser.add_argument
    add("history", metavar="ITEM", nargs="*", help="oldest first; unknown ones are skipped")
    add("--recency", type=float, metavar="X", help="how fast old items fade (default: 1.5, or 0)")
    add("--repeats", action="store_true", help="let items of the history be answers too")
    _add_ranking(parser)


def _add_ranking(parser: Parser) -> None:
    add = parser.add_argument
    add("-k", "--top-k", type=int, default=10, metavar="K", help="words to list (default: 10)")
    add("--within", type=int, metavar="N", help="answer only with the N most frequent words")
    add("--exclude", metavar="WORD", nargs="+", action="extend", help="words to leave out")
    add_json(parser)


def similar(args: Namespace) -> None:
    vectors = load_model(args)
    added, subtracted = keys_of(vectors, args.words), keys_of(vectors, args.negative or [])
    ranking = vectors.most_similar(
        positive=added,
        negative=subtracted,
        top_k=args.top_k,
        within=args.within,
        exclude=keys_of(vectors, args.exclude or []),
    )
    _print_ranking(ranking, args.json)


def analogy(args: Namespace) -> None:
    vectors = load_model(args)
    a, b, c = keys_of(vectors, (args.a, args.b, args.c))
    exclude = keys_of(vectors, args.exclude or [])
    ranking = vectors.analogy(
        a, b, c, args.top_k, method=args.method, within=args.within, exclude=exclude
    )
    _print_ranking(ranking, args.json)


def recommend(args: Namespace) -> None:
    vectors = load_model(args)
    history = keys_of(vectors, args.history)
    if unknown := [item for item in history if not _is_known(vectors, item)]:
        complain("warning", f"skipped {len(unknown):,} unknown item(s), such as {unknown[0]!r}")
    ranking = vectors.recommend(
        history,
        args.top_k,
        within=args.within,
        exclude=keys_of(vectors, args.exclude or []),
        recency=args.recency,
        repeats=args.repeats,
    )
    _print_ranking(ranking, args.json)


def _is_known(vectors: w2v.WordVectors, item: str | int) -> bool:
    """As in queries, ``Cat`` is known if training would have spelled it ``cat``."""
    rules = vectors.rules
    return item in vectors or bool(rules and rules.normalise(str(item)) in vectors)


def _print_ranking(ranking: list[tuple[str | int, float]], as_json: bool) -> None:
    if as_json:
        print_json([{"word": word, "score": score} for word, score in ranking])
    else:
        print_table([(word, f"{score:.4f}") for word, score in ranking], "<>")
