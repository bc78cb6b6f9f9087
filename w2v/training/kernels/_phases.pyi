from typing import final

from typing_extensions import Self

@final
class Phases:
    def __new__(cls, n_phases: int, n_tasks: int, n_threads: int) -> Self: ...
    def cancel(self) -> None: ...
