"""Trying the advice on the real runtime, beside what the model says of the same sample."""

import tempfile
from functools import partial
from pathlib import Path

from codecbench.advice.advise import are_twins, chooser_for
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

_SAMPLE_SHARE = 1 / 6  # of what tune may sample, since the runtime is that much slower
_LEAST_SAMPLE = 1 * MB


def verify(result: TuneResult, question: Question, method: Method, rig: Rig) -> Verification:
    advised = chooser_for(result.measurements, result.cluster, result.objective)
    plans, notes = _plans(result, advised, rig)
    properties = {role: advised.model.target.properties(plan) for role, plan in plans.items()}
    size = max(int(question.sample_bytes * _SAMPLE_SHARE), _LEAST_SAMPLE)
    with tempfile.TemporaryDirectory(prefix="codecbench-verify-") as scratch:
        inputs = {plan["input"]: Path(scratch, str(n)) for n, plan in enumerate(plans.values())}
        plain = inputs["none"] = Path(scratch, "plain")
        plain.mkdir()
        method.runtime.write_sample(question, size, plain)
        for codec in inputs.keys() - {"none"}:
            method.runtime.convert(plain, codec, inputs[codec])
        # The sample is a small job of its own on this machine, and is predicted as one.
        local, job = load_cluster("local"), method.runtime.trial_job(question.job)
        small = Question(list_files(plain), job, local, None, question.sample_bytes)
        specs = sorted({codec for plan in plans.values() for codec in plan.values()})
        quick = method._replace(specs=specs, seconds=method.seconds / 2, mapper=None)
        predicted = chooser_for(survey(small, quick), local, "time")
        setups = [(inputs[plan["input"]], properties[role]) for role, plan in plans.items()]
        trials = rig.trials(setups, method.progress)
    checks = [
        _check(role, plan, properties[role], predicted, trial)
        for (role, plan), trial in zip(plans.items(), trials, strict=True)
    ]
    return Verification(small.stored_bytes, checks, notes)


def _plans(result: TuneResult, advised: Chooser, rig: Rig) -> tuple[dict[str, Plan], list[str]]:
    """The recommendation, its runner-up and the present setting, as far as the rig can run them."""

    def absent(plan: Plan) -> str:
        return " or ".join(sorted({c for stage, c in plan.items() if not rig.can_run(stage, c)}))

    role, best, notes = "recommended", result.config.plan, []
    if absent(best) and result.stock_config:
        notes.append(
            f"The runtime here cannot run {absent(best)}, so the recommendation itself is not "
            "verified. The best choice without prerequisites was run in its place."
        )
        role, best = "best without prerequisites", result.stock_config.plan
    second = dict(best)
    for stage in STAGES:
        rivals = [r.codec for r in advised.rivals(stage, second) if rig.can_run(stage, r.codec)]
        twin = partial(are_twins, best[stage])
        second[stage] = min(rivals, key=twin, default=best[stage])
    plans: dict[str, Plan] = {}
    current = current_plan(result.measurements)
    for name, plan in ((role, best), ("current", current), ("runner-up", second)):
        if absent(plan):
            notes.append(f"The {name} plan was not run: the runtime here lacks {absent(plan)}.")
        elif same := next((other for other in plans if plans[other] == plan), None):
            notes.append(f"The {name} plan is the {same} one.")
        else:
            plans[name] = plan
    return plans, notes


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
