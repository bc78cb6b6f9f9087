"""The progress bars of reading and training."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def progress_bar(visible: bool, **options: Any) -> Iterator[Callable[..., None]]:
    """Yield ``advance(words, note="")``, which moves a bar on stderr. ``options`` are tqdm's."""
    if not visible:  # so that a silent run does not wait for the import
        yield lambda words, note="": None
        return
    from tqdm import tqdm

    with tqdm(unit=" words", unit_scale=True, **options) as bar:

        def advance(words: int, note: str = "") -> None:
            bar.set_postfix_str(note, refresh=False)
            bar.update(words)

        yield advance
