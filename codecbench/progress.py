"""How long work reports its progress without printing."""

from collections.abc import Callable

Progress = Callable[[str, float, float], None]
"""Called with what is being done, how much of it is done, and the total."""


def silent(step: str, done: float, total: float) -> None:
    """Report to no one."""
