"""From a suite to what will be measured: its cases, and its datasets in memory."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from codecbench.benchmarking.inputs import load_dataset
from codecbench.benchmarking.subjects import Data
from codecbench.benchmarking.suite import blame, load_suite
from codecbench.datasets.listing import DataFile, list_files
from codecbench.errors import CodecbenchError
from codecbench.formats.storage import redact
from codecbench.results.bench import BenchResult, Case, Dataset, Job, Selection


class Plan(NamedTuple):
    selection: Selection
    budget: float  # 0 times nothing
    cases: list[Case]
    datasets: list[Dataset]
    data: dict[str, Data]
    files: dict[str, list[DataFile]]  # of the datasets that are not generated
    notes: list[str]

    def new_result(self) -> BenchResult:
        return BenchResult(selection=self.selection, datasets=self.datasets, notes=list(self.notes))

    def by_dataset(self) -> Iterator["Plan"]:
        """A plan for each dataset, with its share of the budget."""
        for name, data in self.data.items():
            if cases := [case for case in self.cases if case.dataset == name]:
                budget = self.budget * len(cases) / len(self.cases)
                yield self._replace(budget=budget, cases=cases, data={name: data}, files={})


def plan_for(selection: Selection, budget: float | None = None) -> Plan:
    suite = load_suite(selection)
    datasets, data, files = [], {}, {}
    for entry in suite.datasets:
        with blame("" if selection.paths else f"{suite.source}, dataset {entry.name}"):
            if entry.paths:
                files[entry.name] = list_files(entry.paths)
            dataset, data[entry.name] = load_dataset(entry, files.get(entry.name, []))
        datasets.append(dataset)
    cases, notes = [], list(suite.notes)
    for case in suite.cases:
        if data[case.dataset].parquet and (reason := _not_for_parquet(case)):
            notes.append(f"{case.name} is left out. {reason}")
        elif case.job:
            cases.append(replace(case, job=_honoured(case.job, f"{suite.source}, {case.name}")))
        else:
            cases.append(case)
    if not cases:
        raise CodecbenchError(notes[-1])
    selection = replace(selection, paths=[redact(path) for path in selection.paths])
    budget = suite.budget if budget is None else budget
    return Plan(selection, float(budget), cases, datasets, data, files, [*dict.fromkeys(notes)])


def _honoured(job: Job, where: str) -> Job:
    """Only the settings that the engine acts on reach a result: the others may hold secrets."""
    from codecbench.runtimes.local.jobs import job_spec

    with blame(where):
        spec = job_spec(job.name, settings=job.settings)
        if spec.map_only:
            raise CodecbenchError("a job without reducers has no shuffle. Give it one or more.")
    return replace(job, settings=spec.settings)


def _not_for_parquet(case: Case) -> str | None:
    from codecbench.formats.parquet_codecs import offers

    if case.parallel or case.block_bytes or case.implementation != "cluster":
        return "Parquet is measured page by page, as Spark writes it."
    return None if offers(case.codec) else f"Spark cannot write Parquet with {case.codec}."
