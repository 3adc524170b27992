"""A job as the user describes it. Nothing here needs the engine."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from msgspec import Struct, structs

from codecbench.errors import CodecbenchError, suggest
from codecbench.runtimes.local.properties import honoured

BUILT_IN = ("wordcount", "sort", "grep", "group", "clean")
MOST_FIELDS = 1_000_000

# The options that belong to only some jobs.
_USED_BY = {
    "delimiter": ("wordcount", "group", "clean"),
    "pattern": ("grep",),
    "field": ("group",),
    "aggregate": ("group",),
    "sum_field": ("group",),
    "min_fields": ("clean",),
    "mapper": ("streaming",),
    "reducer": ("streaming",),
    "combiner_command": ("streaming",),
}


class JobSpec(Struct, frozen=True, omit_defaults=True):
    """A built-in job's name, "streaming" or a Python file, with its options. See `job_spec`."""

    job: str = "wordcount"
    combiner: bool = False
    delimiter: str | None = None
    """Between words or fields. None means any run of white space."""
    values: Literal["int", "long"] = "int"
    pattern: str | None = None
    field: int = 1
    aggregate: Literal["count", "sum", "rows"] = "count"
    sum_field: int = 2
    min_fields: int = 11
    mapper: str | None = None
    reducer: str | None = None
    combiner_command: str | None = None
    settings: dict[str, str] = {}
    """Only those that we honour, under their current names."""

    @property
    def is_built_in(self) -> bool:
        return self.job in BUILT_IN

    @property
    def name(self) -> str:
        """Short, and free of commands and folders."""
        return Path(self.job).name

    @property
    def map_only(self) -> bool:
        """Whether the job has no shuffle."""
        no_reducers = int(self.settings.get("mapreduce.job.reduces", "1")) == 0
        return no_reducers or self.job == "clean" or self.reducer == "NONE"

    def changed(self, settings: Mapping[str, str] = {}, **options: Any) -> Self:
        """A copy with other options, and with `settings` on top of its own."""
        return structs.replace(self, settings={**self.settings, **settings}, **options)


def job_spec(
    job: str | Path = "wordcount", *, settings: Mapping[str, object] = {}, **options: Any
) -> JobSpec:
    """A JobSpec that has been checked, and holds no setting that we do not honour."""
    name = str(job)
    if name.lower() in (*BUILT_IN, "streaming"):
        name = name.lower()
    elif not name.lower().endswith(".py"):
        raise CodecbenchError(
            f"There is no job called {name}. {suggest(name, (*BUILT_IN, 'streaming'))} "
            "A job of your own is a .py file."
        )
    elif not Path(name).is_file():
        raise CodecbenchError(f"{name} does not exist. Check the path.")
    known = [field for field in JobSpec.__struct_fields__ if field not in ("job", "settings")]
    for option in options.keys() - known:
        raise CodecbenchError(f"A job has no option called {option}. {suggest(option, known)}")
    if options.get("combiner_command"):
        options["combiner"] = True
    spec = JobSpec(name, **options, settings=honoured(settings))
    if problem := _problem(spec):
        raise CodecbenchError(problem)
    return spec


def _problem(spec: JobSpec) -> str | None:
    for option, jobs in _USED_BY.items():
        if spec.job not in jobs and getattr(spec, option) != getattr(JobSpec(), option):
            flag = option.replace("_", "-")
            return f"--{flag} is for the {' or '.join(jobs)} job, and this job is {spec.name}."
    if spec.delimiter is not None and not re.fullmatch(r"[^\r\n]+", spec.delimiter):
        return "--delimiter needs one character or more, and no line end."
    if spec.values not in ("int", "long") or spec.aggregate not in ("count", "sum", "rows"):
        return "--values is int or long, and --aggregate is count, sum or rows."
    if not all(1 <= n <= MOST_FIELDS for n in (spec.field, spec.sum_field, spec.min_fields)):
        return f"Fields are numbered from 1 to {MOST_FIELDS:,}."
    if spec.sum_field != JobSpec().sum_field and spec.aggregate != "sum":
        return "--sum-field needs --aggregate sum."
    if spec.job == "streaming" and not spec.mapper:
        return "The streaming job needs --mapper COMMAND."
    if spec.job == "grep":
        try:
            re.compile(spec.pattern or "", re.ASCII)
        except (re.error, ValueError) as error:
            return f"--pattern is not a regular expression: {error}."
        return None if spec.pattern else "The grep job needs --pattern REGEX."
    return None
