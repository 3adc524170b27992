"""Failures that users can act on. Each message says what failed, where, and what to try."""

from collections.abc import Iterable


class CodecbenchError(Exception):
    """The base of every expected failure. The command prints it and exits 2."""


class CodecbenchWarning(UserWarning):
    """Something that the user should know, and that does not change the result."""


class DamagedData(CodecbenchError):
    """Bytes that are cut, corrupt or not in the format that they claim."""

    def __init__(self, problem: str, offset: int, path: str = "") -> None:
        super().__init__(problem, offset, path)
        self.problem, self.offset, self.path = problem, offset, path

    def __str__(self) -> str:
        return f"{self.path or 'input'}, byte {self.offset}: {self.problem}"


class NotInstalled(CodecbenchError):
    """A feature whose optional dependency is absent."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(feature, extra)
        self.feature, self.extra = feature, extra

    def __str__(self) -> str:
        return (
            f"{self.feature} needs the {self.extra} extra. "
            f'In the codecbench checkout, run: pip install ".[{self.extra}]"'
        )


def suggest(given: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of the `known` names, or all of them."""
    from difflib import get_close_matches

    names = list(known)
    nearest = get_close_matches(given.lower(), names, n=1)
    return f"Did you mean {nearest[0]}?" if nearest else f"Choose from: {', '.join(names)}."
