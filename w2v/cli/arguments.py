"""What the commands' parsers share."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from w2v.cli.output import complain

if TYPE_CHECKING:
    from w2v.vectors.word_vectors import WordVectors

Subparsers: TypeAlias = "argparse._SubParsersAction[Parser]"
FORMATS = "w2v, text, binary or glove"


class Help(argparse.RawDescriptionHelpFormatter):
    """Show each option's default, unless it is empty or False."""

    def _get_help_string(self, action: argparse.Action) -> str | None:
        silent = action.default is False or action.default in (None, [], argparse.SUPPRESS)
        return action.help if silent else f"{action.help} (default: %(default)s)"


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(formatter_class=Help, allow_abbrev=False, **settings)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Let a list of words go on after an option, as in ``plot MODEL -o map.png cat dog``."""
        parsed, extra = super().parse_known_args(args, namespace)
        lists = [a.dest for a in self._actions if not a.option_strings and a.nargs in ("*", "+")]
        if lists and not any(text.startswith("-") and not text[1:].isdecimal() for text in extra):
            setattr(parsed, lists[-1], [*getattr(parsed, lists[-1]), *extra])
            extra = []
        return parsed, extra

    def error(self, message: str) -> NoReturn:
        complain("error", f"{message}; see '{self.prog} --help'")
        self.exit(2)


def add_command(
    subparsers: Subparsers,
    name: str,
    run: Callable[[argparse.Namespace], None],
    summary: str,
    *examples: str,
) -> Parser:
    """Add ``w2v name``. ``run`` prints its results and raises its errors."""
    parser = subparsers.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog="\n  ".join(["examples:" if len(examples) > 1 else "example:", *examples]),
    )
    parser.set_defaults(run=run)
    return parser


def add_json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def add_method(parser: Parser) -> None:
    parser.add_argument(
        "--method", choices=("3cosadd", "3cosmul"), default="3cosadd", help="how to score analogies"
    )


def add_model(parser: Parser) -> None:
    """Add the vector file that ``load_model`` opens, and how to read it."""
    parser.add_argument("model", metavar="MODEL", help="a .w2v, word2vec, GloVe or fastText file")
    reading = parser.add_argument_group("reading MODEL")
    reading.add_argument("--limit", type=int, metavar="N", help="read only the first N words")
    reading.add_argument("--format", help=f"insist on {FORMATS}, instead of detecting which")
    reading.add_argument("--strict", action="store_true", help="refuse words that are not UTF-8")
    reading.add_argument("--partial", action="store_true", help="accept a file that is cut short")


def load_model(args: argparse.Namespace) -> WordVectors:
    from w2v.api import load

    return load(
        args.model, limit=args.limit, format=args.format, strict=args.strict, partial=args.partial
    )


def key_of(vectors: WordVectors, text: str) -> str | int:
    """Read ``42`` as an integer key, unless the model has that string. ``+42`` is the integer."""
    if (
        re.fullmatch(r"[+-]?(0|[1-9][0-9]{0,99})", text)
        and text not in vectors
        and int(text) in vectors
    ):
        return int(text)
    return text
