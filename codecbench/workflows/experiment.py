"""Run one job under several codecs, with and without its combiner."""

import tempfile
import warnings
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import msgspec

from codecbench.codecs import get_codec
from codecbench.datasets.listing import Paths, list_files
from codecbench.errors import CodecbenchError, CodecbenchWarning
from codecbench.progress import Progress, silent
from codecbench.results.experiment import ExperimentResult, JobRun, Variant
from codecbench.runtimes.local.jobs import JobSpec
from codecbench.runtimes.local.properties import read_properties
from codecbench.runtimes.local.runner import run_locally
from codecbench.runtimes.local.wiring import wired
from codecbench.workflows.shuffle import (
    Rate,
    machine,
    require_shuffle,
    specified,
    warn_of_skipped_lines,
)

USUAL_CODECS = ("none", "snappy", "lz4", "zstd:3", "gzip:6")
_NOT_STORED = {"job", "combiner", "settings", "mapper", "reducer", "combiner_command"}
_INPUTS_NAMED = 20


def experiment(
    job: JobSpec | str | Path,
    input: Paths,
    *,
    map_codecs: str | Sequence[str] = (),
    output_codecs: str | Sequence[str] = (),
    combiner: bool | None = None,
    repeats: int = 3,
    network: Rate = None,
    disk: Rate = None,
    threads: int | None = None,
    settings: Mapping[str, object] = {},
    progress: Progress = silent,
    **options: Any,
) -> ExperimentResult:
    """Run every combination `repeats` times, in turns. The other arguments are `shuffle`'s.

    With no codecs named, the usual ones are tried for map output, or for a map-only job's output.
    A job's combiner is tried off and on, unless `combiner` picks one.
    """
    spec, files = specified(job, settings, options), list_files(input)
    if repeats < 1:
        raise CodecbenchError("An experiment needs at least one repeat.")
    common = machine(network, disk, threads)
    codecs = _codecs(spec, _specs(map_codecs), _specs(output_codecs))
    choices = list(product(_combiners(spec, combiner), *codecs))
    runs: list[list[JobRun]] = [[] for _ in choices]
    for turn, (index, (combine, map_codec, output_codec)) in enumerate(
        entry for _ in range(repeats) for entry in enumerate(choices)
    ):
        step = f"Map output {map_codec}, output {output_codec}{', combiner' * combine}"
        progress(step, turn, repeats * len(choices))
        conditions = common._replace(map_codec=map_codec, output_codec=output_codec)
        with tempfile.TemporaryDirectory(prefix="codecbench-") as scratch:
            variant = spec.changed(combiner=combine)
            runs[index].append(run_locally(variant, files, Path(scratch, "out"), conditions))
    warn_of_skipped_lines(spec, runs[0][0])
    unnamed = len(files) - _INPUTS_NAMED
    return ExperimentResult(
        job=spec.name,
        options={k: v for k, v in msgspec.to_builtins(spec).items() if k not in _NOT_STORED},
        settings=spec.settings,
        inputs=[f.name for f in files[:_INPUTS_NAMED]] + [f"{unnamed:,} more"] * (unnamed > 0),
        network_bytes_per_second=common.network,
        disk_bytes_per_second=common.disk,
        variants=[Variant(choice[0], its) for choice, its in zip(choices, runs, strict=True)],
    )


def _combiners(spec: JobSpec, wanted: bool | None) -> Sequence[bool]:
    with wired(spec.changed(combiner=False), cores=1) as job:
        if job.has_combiner:
            return (False, True) if wanted is None else (wanted,)
    if wanted:
        warnings.warn(f"This job ({spec.name}) has no combiner to run.", CodecbenchWarning, 3)
    return (False,)


def _codecs(
    spec: JobSpec, map_codecs: Sequence[str], output_codecs: Sequence[str]
) -> tuple[list[str], list[str]]:
    """A stage with none named keeps the codec that its settings give."""
    properties = read_properties(spec.settings)
    if map_codecs:
        require_shuffle(spec)
    if not (map_codecs or output_codecs):
        if spec.map_only:
            output_codecs = (*USUAL_CODECS, properties.output_codec)
        else:
            map_codecs = (*USUAL_CODECS, properties.map_codec)
    own = "none" if spec.map_only else properties.map_codec
    return _specs(map_codecs or own), _specs(output_codecs or properties.output_codec)


def _specs(codecs: str | Sequence[str]) -> list[str]:
    """Each once, and each known to work, before any time is spent."""
    codecs = [codecs] if isinstance(codecs, str) else codecs
    return list(dict.fromkeys(get_codec(codec, "cluster").spec for codec in codecs))
