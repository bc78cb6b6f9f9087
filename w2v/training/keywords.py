"""Checks on the keywords of ``w2v.train`` that are not settings of the model."""

import os
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from w2v import formats
from w2v.formats import StrPath
from w2v.training.continuing import Freeze, Start
from w2v.training.team import Team
from w2v.vectors.word_vectors import WordVectors

if TYPE_CHECKING:
    from w2v.training.checkpoint import Checkpoint

FROM_GENSIM = {
    "sentences": "the first argument",
    "corpus_file": "the first argument",
    "vector_size": "embed_dim",
    "size": "embed_dim",
    "window": "window_size",
    "negative": "negative_num",
    "sg": "mode='skip-gram' or mode='cbow'",
    "hs": "objective='hierarchical-softmax'",
    "alpha": "learning_rate",
    "min_alpha": "min_learning_rate",
    "sample": "subsample",
    "ns_exponent": "noise_exponent",
    "shrink_windows": "shrink_window",
    "seed": "rand_seed",
    "workers": "threads",
    "iter": "epochs",
    "max_final_vocab": "max_vocab_size",
    "callbacks": "callback",
    "compute_loss": "the result's history, which is always kept",
}


def refuse_unknown(keywords: Mapping[str, object]) -> None:
    problems = [
        f"{name!r} is gensim's keyword: use {FROM_GENSIM[name]}"
        if name in FROM_GENSIM
        else f"train() got an unexpected keyword argument {name!r}"
        for name in keywords
    ]
    if problems:
        raise TypeError("; ".join(problems))


def check_paths(corpus: object, output: StrPath | None, checkpoint: StrPath | None) -> None:
    """Refuse an output that cannot be written, and any file that would land on another."""
    sources: Any = corpus if isinstance(corpus, list | tuple) else [corpus]
    if not (isinstance(corpus, str) or (sources and isinstance(sources[0], os.PathLike))):
        sources = []
    targets = [Path(os.path.realpath(path)) for path in (output, checkpoint) if path is not None]
    if len(set(targets)) < len(targets):
        raise ValueError(f"the checkpoint and the output need a file each, not both {output}")
    for source, target in product(sources, targets):
        if target.is_relative_to(os.path.realpath(source)):
            raise ValueError(
                f"{target} would replace, or later be read as, text of the corpus {source}; "
                "write somewhere else"
            )
    if output is not None:
        formats.check_writable(output)


def starting_point(vectors: object, freeze: Freeze, embed_dim: int | None) -> Start | None:
    if vectors is None:
        if freeze is not None and freeze is not False:
            raise ValueError("freeze keeps vectors of start_from, which was not given")
        return None
    if not isinstance(vectors, WordVectors):
        raise TypeError(f"start_from must be WordVectors or a path, not {type(vectors).__name__}")
    if not len(vectors):
        raise ValueError("start_from has no words")
    if embed_dim not in (None, vectors.embed_dim):
        raise ValueError(f"embed_dim is {embed_dim}, but start_from has {vectors.embed_dim}")
    return Start(vectors, freeze)


def check_distributed(team: Team, options: Mapping[str, Any], start: Start | None) -> None:
    """Refuse what ranks cannot do together, and ranks that were not asked for the same run."""
    if options["mode"] == "glove":
        raise ValueError("mode='glove' cannot be distributed; use 'cbow' or 'skip-gram'")
    if options["phrases"]:
        raise ValueError(
            "phrases cannot be found by a distributed run; find them in a sample of the text, "
            "on one machine, and pass that model as start_from"
        )
    ours = {name: "a function" if callable(value) else value for name, value in options.items()}
    ours["start_from"] = start and f"{start.vectors!r} with {start.frozen.sum():,} frozen"
    for name, value in team.from_leader(ours).items():
        if ours.get(name) != value:
            raise ValueError(
                f"every rank must make the same call, but {name} is {value} on rank 0 "
                f"and {ours.get(name)} on rank {team.rank}"
            )


def open_checkpoint(path: StrPath | None) -> "Checkpoint | None":
    if path is None:
        return None
    from w2v.training.checkpoint import Checkpoint

    return Checkpoint(path)
