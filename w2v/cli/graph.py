"""``w2v train --graph``: each flag is a keyword of ``w2v.walks``."""

from typing import Any

from w2v.cli.arguments import Parser

FLAGS: dict[str, dict[str, Any]] = {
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


def add_flags(parser: Parser) -> None:
    group = parser.add_argument_group("graph")
    group.add_argument(
        "--graph", action="store_true", help="read a list of edges, and train on random walks"
    )
    for name, flag in FLAGS.items():
        group.add_argument(f"--{name.replace('_', '-')}", **flag)
    group.add_argument(
        "--no-weight", dest="weight", action="store_const", const=False, help="ignore any weights"
    )


def source(paths: Any, options: dict[str, Any]) -> Any:
    """Take the graph's flags out of ``options``. Return its walks, or else ``paths``."""
    keywords = {name: value for name in FLAGS if (value := options.pop(name)) is not None}
    if not options.pop("graph"):
        if keywords:
            raise ValueError(f"--{next(iter(keywords)).replace('_', '-')} needs --graph")
        return paths
    from w2v.data.graphs.walks import walks

    return walks(
        paths,
        **keywords,
        rand_seed=options["rand_seed"] or 0,
        encoding=options.pop("encoding"),
        skip_bad_lines=bool(options.pop("skip_bad_lines")),
    )
