"""What the commands' parsers share."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from typing import Any, NoReturn, TypeAlias

import w2v
from w2v.cli.output import complain

Subparsers: TypeAlias = "argparse._SubParsersAction[Parser]"
Command = Callable[[argparse.Namespace], None]
METHODS = ("3cosadd", "3cosmul")  # of scoring analogies
FORMATS = "w2v, text, binary, glove or fasttext"
_INTEGER = re.compile(r"[+-]?(0|[1-9][0-9]{0,99})")


class Parser(argparse.ArgumentParser):
    advice: Mapping[str, str] = {}  # for other programs' flags, what to use instead

    def __init__(self, **settings: Any) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(formatter_class=formatter, allow_abbrev=False, **settings)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        for text in takewhile(lambda text: text != "--", args or ()):
            if (flag := text.partition("=")[0]) in self.advice:
                self.error(f"{flag} is word2vec.c's or gensim's name: use {self.advice[flag]}")
        # A list of words may go on after an option, as in ``plot MODEL -o map.png cat dog``.
        parsed, extra = super().parse_known_args(args, namespace)
        lists = [a.dest for a in self._actions if not a.option_strings and a.nargs in ("*", "+")]
        if lists and not any(text.startswith("-") and not text[1:].isdecimal() for text in extra):
            setattr(parsed, lists[-1], [*getattr(parsed, lists[-1]), *extra])
            extra = []
        return parsed, extra

    def error(self, message: str) -> NoReturn:
        complain("error", f"{message}; see '{self.prog} --help'")
        self.exit(2)


def add_command(subparsers: Subparsers, run: Command, summary: str, *examples: str) -> Parser:
    """Add the command named as ``run`` is, which prints its results and raises its errors."""
    parser = subparsers.add_parser(
        run.__name__,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog="\n  ".join(["examples:" if len(examples) > 1 else "example:", *examples]),
    )
    parser.set_defaults(run=run)
    return parser


def flag_for(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def add_json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def add_method(parser: Parser) -> None:
    parser.add_argument("--method", default="3cosadd", choices=METHODS, help="default: %(default)s")


def add_model_command(
    subparsers: Subparsers, run: Command, summary: str, *examples: str, encoding: str = "--encoding"
) -> Parser:
    """Add a command that starts with the vector file that ``load_model`` opens."""
    parser = add_command(subparsers, run, summary, *examples)
    parser.add_argument("model", metavar="MODEL", help="a .w2v, word2vec, GloVe or fastText file")
    reading = parser.add_argument_group("reading MODEL")
    reading.add_argument("--limit", type=int, metavar="N", help="read only the first N words")
    reading.add_argument("--format", help=f"insist on {FORMATS}, instead of detecting which")
    reading.add_argument(
        encoding, dest="encoding", metavar="NAME", help="of the words (default: UTF-8)"
    )
    reading.add_argument("--strict", action="store_true", help="refuse words that do not decode")
    reading.add_argument("--partial", action="store_true", help="accept a file that is cut short")
    reading.add_argument("--mmap", action="store_true", help="map the file: instant, unchecked")
    return parser


def load_model(args: argparse.Namespace) -> w2v.WordVectors:
    options = ("limit", "format", "encoding", "strict", "partial", "mmap")
    return w2v.load(args.model, **{name: getattr(args, name) for name in options})


def keys_of(vectors: w2v.WordVectors, texts: Sequence[str]) -> list[str | int]:
    """Read ``42`` as an integer key, unless the model has that string. ``+42`` is the integer."""
    numbers = {text for text in texts if _INTEGER.fullmatch(text) and text not in vectors}
    return [int(text) if text in numbers and int(text) in vectors else text for text in texts]


def is_same_file(a: str, b: str) -> bool:
    return os.path.exists(a) and os.path.exists(b) and os.path.samefile(a, b)
