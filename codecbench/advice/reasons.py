"""The advice in sentences, each made from the model's own figures."""

from codecbench.advice.model import Priced
from codecbench.advice.waves import Time
from codecbench.results.cluster import Cluster
from codecbench.results.history import JobHistory
from codecbench.results.tune import Objective
from codecbench.units import format_duration

_PARTS = {
    "cpu": "CPU",
    "waiting": "cores left idle",
    "disk": "disk time",
    "network": "network time",
    "storage": "storage",
}
_WORSE = {"cost": "costs {} more", "time": "takes {} longer", "size": "is {} larger"}
_CPU_BOUND = 0.6  # of the tasks' time


def reason(
    best: Priced, rival: Priced | None, none: Priced, objective: Objective, tie: bool
) -> str:
    """Why `best` beats no compression, and how the runner-up compares."""
    if not none.option.stored_bytes:
        return "The job writes nothing at this stage."
    if rival is None:
        return "It is the only candidate."
    if best.codec == "none":
        opening = "No codec saves enough here to pay for itself"
    else:
        ratio = none.option.stored_bytes / best.option.stored_bytes
        opening = f"It shrinks the data {ratio:.1f} times"
        if objective != "size" and best.score(objective) < none.score(objective):
            opening += f", which saves most on {_PARTS[_largest_gap(none, best, objective)]}"
    name = "no compression" if rival.codec == "none" else rival.codec
    gap = rival.score(objective) / best.score(objective) - 1 if best.score(objective) else 0
    if tie or gap == 0:
        return f"{opening}; {name} is within the noise of it."
    if gap < 0:
        return f"{opening}; {name} would save only {-gap:.1%}, and is harder to adopt."
    comparison = _WORSE[objective].format(f"{gap:.0%}" if gap >= 0.0195 else f"{gap:.1%}")
    if objective == "size":
        return f"{opening}; {name} {comparison}."
    part = _largest_gap(rival, best, objective)
    cause = f"mostly in {_PARTS[part]}"
    if part == "waiting":
        cause = f"since only {rival.tasks:,} {'task' if rival.tasks == 1 else 'tasks'} can read it"
        cause = cause if rival.tasks < best.tasks else "mostly in CPU"
    return f"{opening}; {name} {comparison}, {cause}."


def _largest_gap(worse: Priced, better: Priced, objective: Objective) -> str:
    ours, theirs = worse.parts(objective), better.parts(objective)
    return max(ours, key=lambda part: ours[part] - theirs[part])


def bottleneck(time: Time, history: JobHistory | None) -> tuple[bool, str]:
    """Whether the job is CPU-bound as it runs now, and the evidence."""
    if history and history.cpu_seconds and history.task_seconds:
        share = history.cpu_seconds / history.task_seconds
        return share >= _CPU_BOUND, (
            f"Its tasks ran for {format_duration(history.task_seconds)} and used "
            f"{format_duration(history.cpu_seconds)} of CPU, which is {share:.0%}."
        )
    total = sum(time) or 1
    share = (time.cpu + time.waiting) / total
    return share >= 0.5, (
        f"Modelled with its present codecs, {share:.0%} of its time is CPU, "
        f"{time.disk / total:.0%} disk and {time.network / total:.0%} network."
    )


def assumptions(cluster: Cluster, runtime: str) -> list[str]:
    speed = "" if cluster.cpu_speed == 1 else f"{cluster.cpu_speed:g} times "
    return [
        "Sizes and codec speeds are measured on samples. Seconds and dollars are modelled from "
        f"them, with the overheads that were measured on {runtime}.",
        f"Each of {cluster.runs_per_month:g} runs a month brings a new input and makes a new "
        f"output. Each is written once, read {cluster.reads_per_write:g} times (the input at "
        f"least once) and kept for {cluster.retention_days:g} days.",
        "CPU, disk and network time are added, as if they never overlapped.",
        "Tasks run in waves. A job pays for the cores that its uncompressed data could keep busy, "
        "so a file that cannot be split leaves paid cores idle.",
        f"A core of the cluster is {speed}as fast as one of the machine that measured.",
        "Reducers get equal shares, and no task fails or straggles.",
    ]
