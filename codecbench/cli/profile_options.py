"""The options that say what to advise for, which `tune` and `report` share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from codecbench.cli.console import RATE

Command = Callable[..., None]

_OPTIONS: dict[str, dict[str, Any]] = {
    "objective": {
        "type": click.Choice(["cost", "time", "size"], case_sensitive=False),
        "help": "What to minimise.  [default: cost, or a stored result's own]",
    },
    "cluster": {
        "metavar": "NAME|FILE",
        "help": "A profile: standard, slow-network, fast, cloud, archive, local, or your own TOML "
        "file.  [default: standard, or a stored result's own]",
    },
    "nodes": {"type": click.IntRange(1), "metavar": "N", "help": "Nodes in the cluster."},
    "cores": {"type": click.IntRange(1), "metavar": "N", "help": "Cores in each node."},
    "network": {"type": RATE, "help": "Each node's network, such as 10Gbit."},
    "disk": {"type": RATE, "help": "Each node's disks together, such as 600MB/s."},
    "calibration": {
        "metavar": "NAME|FILE",
        "help": "The runtime's overheads, from codecbench calibrate.  [default: the target's]",
    },
}


def profile_options(command: Command) -> Command:
    """The command gets those that were given as `profile`: keywords for `tune` or `readvise`."""

    @wraps(command)
    def with_profile(**arguments: Any) -> None:
        given = {name: value for name in _OPTIONS if (value := arguments.pop(name)) is not None}
        command(profile=given, **arguments)

    decorated: Command = with_profile
    for name, how in reversed(_OPTIONS.items()):
        decorated = click.option(f"--{name}", **how)(decorated)
    return decorated
