"""Trying the advice on the real runtime, beside what the model says of the same sample."""

import tempfile
from dataclasses import replace
from pathlib import Path

from codecbench.advice.advise import chooser_for
from codecbench.advice.choice import Chooser
from codecbench.advice.profiles import load_cluster
from codecbench.advice.workload import current_plan
from codecbench.datasets.listing import list_files
from codecbench.results.base import STAGES
from codecbench.results.trial import Trial
from codecbench.results.tune import Check, Plan, TuneResult, Verification
from codecbench.units import MB
from codecbench.workflows.tuning.question import Question
from codecbench.workflows.tuning.runtime import Rig
from codecbench.workflows.tuning.survey import Method, survey

SAMPLE_BYTES = 24 * MB


def verify(result: TuneResult, question: Question, method: Method, rig: Rig) -> Verification:
    advised = chooser_for(result.measurements, result.cluster, result.objective)
    plans, notes = _plans(result, advised, rig)
    properties = {role: advised.model.target.properties(plan) for role, plan in plans.items()}
    with tempfile.TemporaryDirectory(prefix="codecbench-verify-") as scratch:
        inputs = {
            plan["input"]: Path(scratch, f"input-{n}") for n, plan in enumerate(plans.values())
        }
        plain = inputs["none"] = Path(scratch, "plain")
        plain.mkdir()
        method.runtime.write_sample(question, SAMPLE_BYTES, plain)
        for codec in inputs.keys() - {"none"}:
            method.runtime.convert(plain, codec, inputs[codec])
        # The sample is a small job of its own on this machine, and is predicted as one.
        local = load_cluster("local")
        small = replace(
            question, files=list_files(plain), cluster=local, history=None,
            sample_bytes=2 * SAMPLE_BYTES, dataset_size=None, file_size=None,
        )  # fmt: skip
        specs = sorted({codec for plan in plans.values() for codec in plan.values()})
        predicted = chooser_for(
            survey(small, method._replace(specs=specs, mapper=None)), local, "time"
        )
        setups = [(inputs[plan["input"]], properties[role]) for role, plan in plans.items()]
        trials = rig.trials(setups, method.progress)
    checks = [
        _check(role, plan, properties[role], predicted, trial)
        for (role, plan), trial in zip(plans.items(), trials, strict=True)
    ]
    return Verification(small.stored_bytes, checks, notes)


def _plans(result: TuneResult, advised: Chooser, rig: Rig) -> tuple[dict[str, Plan], list[str]]:
    """The recommendation, its runner-up and the present setting, as far as the rig can run them."""

    def runs(plan: Plan) -> bool:
        return all(rig.can_run(stage, codec) for stage, codec in plan.items())

    role, best, notes = "recommended", result.config.plan, []
    if not runs(best) and result.stock_config:
        absent = sorted({codec for stage, codec in best.items() if not rig.can_run(stage, codec)})
        role, best = "best without prerequisites", result.stock_config.plan
        notes.append(
            f"The runtime here cannot run {' or '.join(absent)}, so the recommendation itself is "
            "not verified. The best choice without prerequisites was run in its place."
        )
    second = dict(best)
    for stage in STAGES:
        rivals = (each.codec for each in advised.rivals(stage, second))
        second[stage] = next((codec for codec in rivals if rig.can_run(stage, codec)), best[stage])
    plans = {role: best, "runner-up": second, "current": current_plan(result.measurements)}
    notes += [f"The {role} setting cannot run here." for role, p in plans.items() if not runs(p)]
    return {role: plan for role, plan in plans.items() if runs(plan)}, notes


def _check(
    role: str, plan: Plan, properties: dict[str, str], predicted: Chooser, trial: Trial
) -> Check:
    work = predicted.model.work
    # A stage that the sample leaves empty has no candidates.
    known: Plan = {
        s: codec if codec in predicted.priced[s] else "none" for s, codec in plan.items()
    }
    priced = {stage: predicted.priced[stage][codec] for stage, codec in known.items()}
    tasks = priced["input"].tasks + work.reducers
    return Check(
        role=role,
        plan=plan,
        properties=properties,
        predicted_bytes={stage: round(each.option.stored_bytes) for stage, each in priced.items()},
        predicted_cpu_seconds=work.total_seconds(known) + tasks * work.task_seconds,
        trial=trial,
    )
