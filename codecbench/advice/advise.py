"""Measurements and a cluster in, advice out."""

import math

from codecbench.advice import reasons
from codecbench.advice.candidates import describe
from codecbench.advice.choice import Chooser
from codecbench.advice.hadoop import Hadoop
from codecbench.advice.model import DAYS_A_MONTH, Model, Priced
from codecbench.advice.spark import Spark
from codecbench.advice.target import Target
from codecbench.advice.waves import SLOP, Time, count
from codecbench.advice.workload import current_plan, workload
from codecbench.codecs import get_codec
from codecbench.datasets.listing import SWARM
from codecbench.results.base import STAGES, Stage
from codecbench.results.cluster import Cluster
from codecbench.results.measurements import FileGroup, Measurements, StageSamples
from codecbench.results.tune import (
    Change,
    Combiner,
    Config,
    Interval,
    Objective,
    Outlook,
    Plan,
    Rewrite,
    StageAdvice,
    Step,
    TuneResult,
)
from codecbench.units import format_size

TARGETS: dict[str, type[Target]] = {"hadoop": Hadoop, "spark": Spark}
_WORTH_SAYING = 0.1  # of the objective


def chooser_for(measurements: Measurements, cluster: Cluster, objective: Objective) -> Chooser:
    target = TARGETS[measurements.target](measurements)
    model = Model(workload(measurements, target, cluster.cpu_speed), cluster, target)
    current = {stage: samples.current for stage, samples in measurements.stages.items()}
    return Chooser(model, objective, current)


def advise(measurements: Measurements, cluster: Cluster, objective: Objective) -> TuneResult:
    chooser = chooser_for(measurements, cluster, objective)
    plan, stock = chooser.plan(), chooser.plan(stock=True)
    target = chooser.model.target
    has_prerequisite = any(target.requires(stage, codec) for stage, codec in plan.items())
    stages = {s: _stage(chooser, s, plan, stock[s], measurements.stages[s]) for s in STAGES}
    return TuneResult(
        objective=objective,
        cluster=cluster,
        stages=stages,
        config=config(target, plan),
        stock_config=config(target, stock) if has_prerequisite else None,
        outlook=_outlook(chooser, stages, measurements),
        notes=[*measurements.notes, *_shared_levels(chooser, plan)],
        assumptions=reasons.assumptions(cluster, measurements.calibration.runtime),
        measurements=measurements,
    )


def config(target: Target, plan: Plan) -> Config:
    properties = target.properties(plan)
    return Config(plan, properties, target.snippets(properties))


def _stage(
    chooser: Chooser, stage: Stage, plan: Plan, stock: str, samples: StageSamples
) -> StageAdvice:
    model, priced, codec = chooser.model, chooser.priced[stage], plan[stage]
    best, none, rivals = priced[codec], priced["none"], chooser.rivals(stage, plan)
    # Another wrapper round the same algorithm is no alternative worth naming first.
    runner_up = min(rivals, key=lambda rival: are_twins(rival.codec, codec), default=None)
    ties = [rival.codec for rival in rivals if chooser.tied(stage, best, rival)]
    is_tie = bool(runner_up and runner_up.codec in ties)
    old = priced.get(samples.current or "") if samples.current != codec else None
    prerequisite = model.target.prerequisite(stage, codec)
    is_kept = stage == "input" and samples.current == codec
    return StageAdvice(
        recommended=codec,
        reason=reasons.reason(best, runner_up, none, chooser.objective, is_tie),
        runner_up=runner_up.codec if runner_up else None,
        ties=ties,
        prerequisite=prerequisite,
        without_prerequisite=stock if prerequisite else None,
        gain=_change(chooser, none, best) if codec != "none" else None,
        current=samples.current,
        change=_change(chooser, old, best) if old else None,
        flip_below=chooser.flip(stage, codec, 1 / 2),
        flip_above=chooser.flip(stage, codec, 2),
        steps=[
            *([] if is_kept else model.target.steps(stage, codec)),
            *(_other_layout(chooser, best) if stage == "input" else []),
        ],
        rewrite=_rewrite(model, old, best) if old and stage == "input" else None,
        raw_bytes=round(none.option.stored_bytes),
        candidates=[
            describe(model, stage, each, none, samples)
            for each in (best, *(p for p in chooser.ranked(stage) if p is not best))
        ],
    )


def are_twins(first: str, second: str) -> bool:
    one, other = get_codec(first), get_codec(second)
    return (one.algorithm, one.level) == (other.algorithm, other.level)


def _change(chooser: Chooser, old: Priced, new: Priced) -> Change:
    dollars, before = old.score("cost") - new.score("cost"), old.score(chooser.objective)
    return Change(
        stored_bytes=old.option.stored_bytes - new.option.stored_bytes,
        seconds=old.score("time") - new.score("time"),
        dollars=dollars,
        dollars_a_month=dollars * chooser.model.cluster.runs_per_month,
        share=1 - new.score(chooser.objective) / before if before else 0,
    )


def _rewrite(model: Model, old: Priced, new: Priced) -> Rewrite:
    seconds, dollars = model.rewrite(old.option, new.option)
    reads_a_month = model.reads("input") * DAYS_A_MONTH / max(model.cluster.retention_days, 1)
    before, after = (
        model.storage_a_month(each.option) + reads_a_month * model.read_dollars(each.option)
        for each in (old, new)
    )
    return Rewrite(seconds, dollars, dollars / (before - after) if before > after else None)


def _other_layout(chooser: Chooser, best: Priced) -> list[Step]:
    """Whether files of a block each, which need no splitting, would beat the present layout."""
    model, objective = chooser.model, chooser.objective
    load, block = model.work.stages["input"], model.cluster.block_size
    pieces = math.ceil(load.raw_bytes / block)
    is_swarm = count(load.files) >= max(SWARM, 2 * pieces)
    if not is_swarm and all(group.raw_bytes <= SLOP * block for group in load.files):
        return []
    files = [FileGroup(pieces, load.raw_bytes / pieces)]
    options = (model.price("input", option, files) for option in load.options.values())
    better = min(options, key=lambda each: each.score(objective))
    if better.score(objective) >= (1 - _WORTH_SAYING) * best.score(objective):
        return []
    saving = 1 - better.score(objective) / best.score(objective)
    verb = "merge" if is_swarm else "cut"
    text = (
        f"Better still, {verb} the input into files of about {format_size(block)} before "
        f"compression and use {better.codec}: that takes {saving:.0%} off the {objective}."
    )
    return [Step(text)]


def _shared_levels(chooser: Chooser, plan: Plan) -> list[str]:
    shuffle, output = (chooser.ranked(stage)[0].codec for stage in STAGES[1:])
    if (shuffle, output) == (plan["map_output"], plan["reduce_output"]):
        return []
    return [
        f"Taken alone, the map output would have {shuffle} and the reduce output {output}. "
        "One setting holds the level for both, so the advice is the best pair that a job can have."
    ]


def _outlook(
    chooser: Chooser, stages: dict[Stage, StageAdvice], measurements: Measurements
) -> Outlook:
    chosen = [advice.candidates[0] for advice in stages.values()]
    plain = [advice.candidate("none") for advice in stages.values()]
    now = Time()
    for stage, codec in current_plan(measurements).items():
        now = now.plus(chooser.priced[stage][codec].in_job)
    cpu_bound, evidence = reasons.bottleneck(now, measurements.history)
    runs, shuffle = chooser.model.cluster.runs_per_month, stages["map_output"].recommended
    return Outlook(
        seconds=sum(each.job_seconds for each in chosen),
        seconds_interval=_summed(
            [(each.seconds_interval, each.job_seconds / (each.seconds or 1)) for each in chosen]
        ),
        uncompressed_seconds=sum(each.job_seconds for each in plain),
        dollars_a_month=sum(each.dollars_a_month for each in chosen),
        dollars_a_month_interval=_summed([(each.dollars_interval, runs) for each in chosen]),
        uncompressed_dollars_a_month=sum(each.dollars_a_month for each in plain),
        bound="CPU" if cpu_bound else "I/O",
        evidence=evidence,
        combiner=_combiner(chooser.priced["map_output"][shuffle], measurements),
    )


def _summed(parts: list[tuple[Interval, float]]) -> Interval:
    """Each interval times its factor. The stages share their errors, so the bounds add up."""
    return sum(low * by for (low, _), by in parts), sum(high * by for (_, high), by in parts)


def _combiner(shuffle: Priced, measurements: Measurements) -> Combiner | None:
    """Combined records compress less well, so the saving in stored bytes is measured apart."""
    job, shares = measurements.job, measurements.job.combined_shares
    if not shares:
        return None
    name = get_codec(shuffle.codec).name
    share = shares.get(name) or shares["lz4" if name.startswith("lzo") else "zstd"]
    saved = [1 / left - 1 if job.combiner else 1 - left for left in (share, shares["none"])]
    time = shuffle.time
    seconds = (time.disk + time.network) * saved[0] + (time.cpu + time.waiting) * saved[1]
    return Combiner(job.combiner, 1 - share, shuffle.option.stored_bytes * saved[0], seconds)
