"""The flags of ``w2v train`` for input that is no text: those of ``walks`` and ``sessions``."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import w2v
from w2v.cli.arguments import Parser, flag_for

GRAPH_FLAGS: dict[str, dict[str, Any]] = {
    "length": {"metavar": "N", "type": int, "help": "nodes in a walk (default: 80)"},
    "per_node": {"metavar": "N", "type": int, "help": "walks from each node (default: 10)"},
    "p": {"metavar": "X", "type": float, "help": "below 1, walks step back more (default: 1)"},
    "q": {"metavar": "X", "type": float, "help": "below 1, walks move away more (default: 1)"},
    "directed": {"action": "store_const", "const": True, "help": "edges lead only one way"},
    "source": {"metavar": "NAME", "help": "the column where edges begin (default: the first)"},
    "target": {"metavar": "NAME", "help": "the column where edges end (default: the second)"},
    "weight": {
        "metavar": "NAME",
        "nargs": "?",
        "const": True,
        "help": "the column of weights (default: 'weight', or the third if there is no header)",
    },
}
EVENT_FLAGS: dict[str, dict[str, Any]] = {
    "by": {
        "metavar": "NAME",
        "action": "append",
        "help": "the column of users or baskets; may repeat",
    },
    "item": {"metavar": "NAME", "help": "the column of the items to learn vectors for"},
    "order": {"metavar": "NAME", "help": "the column of times (default: groups are baskets)"},
    "time_format": {"metavar": "FORMAT", "help": "of such times, as in '%%m/%%d/%%Y %%H:%%M'"},
}


def add_flags(parser: Parser) -> None:
    group = parser.add_argument_group("graph")
    group.add_argument(
        "--graph", action="store_true", help="read a list of edges, and train on random walks"
    )
    for name, flag in GRAPH_FLAGS.items():
        group.add_argument(flag_for(name), **flag)
    group.add_argument(
        "--no-weight", dest="weight", action="store_const", const=False, help="ignore any weights"
    )
    group = parser.add_argument_group("a table of events, in place of text")
    for name, flag in EVENT_FLAGS.items():
        group.add_argument(flag_for(name), **flag)


def take_corpus(options: dict[str, Any]) -> Any:
    """Take the paths and these flags out of ``options``, and return the corpus that they name."""
    paths, is_graph = options.pop("corpus"), options.pop("graph")
    corpus = paths[0] if len(paths) == 1 else [Path(path) for path in paths]
    of_graph, of_events = _take(options, GRAPH_FLAGS), _take(options, EVENT_FLAGS)
    if of_events and (is_graph or not {"by", "item"} <= of_events.keys()):
        raise ValueError("a table of events needs both --by and --item, and is no --graph")
    if of_graph and not is_graph:
        raise ValueError(f"{flag_for(next(iter(of_graph)))} needs --graph")
    if not (of_events or is_graph):
        return corpus
    reading = _take(options, ["encoding", "skip_bad_lines"])  # the source reads the files itself
    if is_graph:
        return w2v.walks(corpus, **of_graph, **reading, rand_seed=options["rand_seed"] or 0)
    return w2v.sessions(corpus, **of_events, **reading)


def _take(options: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Remove these options, and return those that were given."""
    return {name: value for name in names if (value := options.pop(name)) is not None}
