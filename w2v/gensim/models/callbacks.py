"""Hooks into training."""

from typing import Any


class CallbackAny2Vec:
    """Override any of these. Each may read, change or save the model."""

    def on_train_begin(self, model: Any) -> None: ...

    def on_epoch_begin(self, model: Any) -> None: ...

    def on_epoch_end(self, model: Any) -> None: ...

    def on_train_end(self, model: Any) -> None: ...
