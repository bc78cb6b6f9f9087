"""``w2v evaluate``."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from w2v.cli.arguments import Subparsers, add_json, add_method, add_model_command, load_model
from w2v.cli.output import print_json, print_table
from w2v.vectors.labels import printable

if TYPE_CHECKING:
    from w2v.vectors.evaluation import Score

Report = dict[str, Any]


def add_parser(subparsers: Subparsers) -> None:
    parser = add_model_command(
        subparsers,
        evaluate,
        "score vectors on analogies or word pairs",
        "w2v evaluate corpus.w2v questions-words.txt wordsim353.tsv --within 30000",
    )
    parser.add_argument(
        "files", metavar="FILE", nargs="+", help="analogies, or lines of 'word1 word2 score'"
    )
    parser.add_argument(
        "--within",
        type=int,
        default=300_000,
        metavar="N",
        help="use only the N most frequent words, in questions and answers (default: %(default)s)",
    )
    parser.add_argument("--case-sensitive", action="store_true", help="tell Paris from paris")
    parser.add_argument(
        "--unseen", action="store_true", help="also score word pairs that subwords must compose"
    )
    add_method(parser)
    add_json(parser)


def evaluate(args: Namespace) -> None:
    vectors = load_model(args)
    options = {name: vars(args)[name] for name in ("within", "case_sensitive", "method", "unseen")}
    reports = []
    for path in args.files:
        score = vectors.evaluate(path, **options)
        reports.append({"file": path, **_report(score)})
        if not args.json:
            _print_report(reports[-1], is_first=len(reports) == 1)
    if args.json:
        print_json(reports)


def _report(score: Score) -> Report:
    names = ("accuracy", "correct", "spearman", "pearson", "attempted", "total", "coverage")
    report = {name: getattr(score, name) for name in names if hasattr(score, name)}
    if sections := getattr(score, "sections", None):
        report["sections"] = {name: _report(section) for name, section in sections.items()}
    return report


def _print_report(report: Report, is_first: bool) -> None:
    columns = [name for name in report if name not in ("file", "sections")]
    rows = [
        [name, *(_cell(column, values) for column in columns)]
        for name, values in (*report.get("sections", {}).items(), ("all", report))
    ]
    print(("" if is_first else "\n") + printable(report["file"]))
    print_table([["", *columns], *rows], "<" + ">" * len(columns))


def _cell(column: str, values: Report) -> str:
    value = values[column]
    if isinstance(value, int):
        return f"{value:,}"
    if column == "coverage":
        return f"{value:.1%}"
    return f"{value:.4f}" if values["attempted"] else "-"
