"""How heavy work is handed to other machines, without knowing which."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol, TypeVar

from codecbench.outputs import StrPath

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Mapper(Protocol):
    """Like the built-in `map`: one result for each item, in order.

    The function and the items may be pickled, and a call may be made twice if a machine is lost.
    """

    def __call__(
        self, function: Callable[[Item], Outcome], items: Iterable[Item], /
    ) -> Iterable[Outcome]: ...


def discard_scratch(outputs: Iterable[StrPath]) -> None:
    """Remove what killed tasks left of these outputs, which they wrote through `staged`."""
    stems = defaultdict(set)
    for path in map(Path, outputs):
        stems[path.parent].add(path.name[:50])
    for folder, names in stems.items():
        for scratch in folder.glob(".*.????????.tmp"):
            if scratch.name[1:].rsplit(".", 2)[0] in names:
                scratch.unlink(missing_ok=True)
