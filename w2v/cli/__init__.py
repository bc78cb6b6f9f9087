"""The ``w2v`` command.

Each module in ``COMMANDS`` has ``add_parser(subparsers)``. None imports NumPy, or a module that
needs it, before its command runs, so that ``--help`` is instant.
"""

import io
import os
import sys
import warnings
from collections.abc import Sequence

from w2v import __version__
from w2v.cli import embed, evaluate, files, plot, queries, train
from w2v.cli.arguments import Parser
from w2v.cli.output import complain

COMMANDS = (train, queries, embed, evaluate, plot, files)
INTERRUPTED, BROKEN_PIPE = 130, 141  # the shell's exit statuses for SIGINT and SIGPIPE

# What bad input raises. Anything else is a bug, and keeps its traceback.
USER_ERRORS = (ValueError, TypeError, KeyError, IndexError, OSError, MemoryError, ImportError)


def build_parser() -> Parser:
    parser = Parser(
        prog="w2v",
        description="Train word vectors and use them.",
        epilog="'w2v COMMAND --help' shows a command's options and an example.",
    )
    parser.add_argument("--version", action="version", version=f"w2v {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in COMMANDS:
        module.add_parser(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # a service may start us with it closed
            setattr(sys, name, open(os.devnull, "r+", encoding="utf-8"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = build_parser().parse_args(argv)
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: complain("warning", str(message))
            args.run(args)
        sys.stdout.flush()
        return 0
    except SystemExit as stop:  # --help, --version or a usage error
        return int(stop.code or 0)
    except BrokenPipeError:
        return BROKEN_PIPE
    except KeyboardInterrupt:
        return INTERRUPTED
    except (*USER_ERRORS, Warning) as error:
        complain("error", _describe(error))
        return 1
    finally:
        try:
            sys.stdout.flush()
        except OSError:  # Python flushes again as it exits, which would print a second error
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    if type(error) is KeyError and error.args:  # its str() adds quotes
        return str(error.args[0])
    return str(error) or type(error).__name__
