"""Measuring for Spark SQL, on Parquet.

The job stands for a join or a repartition: it shuffles every row by one column, and writes the
rows again.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from msgspec import structs

from codecbench.advice.projection import systematic_error
from codecbench.benchmarking.timing import Coder
from codecbench.codecs import get_codec
from codecbench.codecs import spark_properties as keys
from codecbench.datasets.listing import DataFile, Paths
from codecbench.datasets.row_groups import Pages, Rows, read_all, sample_pages, sample_rows
from codecbench.errors import CodecbenchError
from codecbench.formats import parquet_codecs
from codecbench.formats.parquet import Footer, read_footer
from codecbench.formats.parquet_rewrite import rewrite
from codecbench.outputs import StrPath
from codecbench.progress import Progress
from codecbench.results.base import STAGES, Stage
from codecbench.results.history import JobHistory
from codecbench.results.measurements import JobFacts, StageSamples
from codecbench.runtimes.local.jobs import JobSpec
from codecbench.runtimes.spark import settings
from codecbench.runtimes.spark.trial import Work, literal, run_parquet
from codecbench.units import MiB
from codecbench.workflows.tuning.census import Counted, Portion
from codecbench.workflows.tuning.pieces import Piece, StageData, bundled, cut
from codecbench.workflows.tuning.question import Question
from codecbench.workflows.tuning.runtime import Sampled
from codecbench.workflows.tuning.spark import TRIAL_TASKS, SparkRuntime, shuffle_passes
from codecbench.workflows.tuning.text_tasks import typical_bytes

Exchange = Callable[[Rows], list[bytes]]

_FILE_STAGES: tuple[Stage, ...] = ("input", "reduce_output")


class ParquetRuntime(SparkRuntime):
    formats = ("parquet",)
    output_codec = staticmethod(keys.parquet_codec)

    def __init__(self, given: Mapping[str, object], typical: DataFile) -> None:
        super().__init__(given)
        self._typical = typical

    def read_history(self, paths: Paths) -> JobHistory:
        """Spark counts only the columns that it read, so the rows give the input's size."""
        history = super().read_history(paths)
        if history.input_records and self._footer.rows:
            size = history.input_records * self._typical.size // self._footer.rows
            history = structs.replace(history, input_stored_bytes=max(size, 1))
        return history

    def job(
        self,
        job: JobSpec | StrPath | None,
        history: JobHistory | None,
        settings: Mapping[str, object],
        options: Mapping[str, Any],
    ) -> JobSpec:
        if job is None and not options:
            [head, *_] = sample_rows([self._typical], MiB)  # which names a missing extra
            from codecbench.runtimes.spark.columns import likely_key

            job = JobSpec("group", aggregate="rows", field=likely_key(head.table) + 1)
        spec = super().job(job, history, settings, options)
        if structs.replace(spec, field=1, settings={}) != JobSpec("group", aggregate="rows"):
            raise CodecbenchError(
                "On Parquet, the job shuffles whole rows by one column. Leave out the job, or "
                "choose the column with: --job group --aggregate rows --field N"
            )
        return spec

    def specs(self, stage: Stage, container: str | None) -> Sequence[str]:
        return parquet_codecs.SPECS if container else super().specs(stage, container)

    def coder(self, stage: Stage, container: str | None, spec: str) -> Coder | None:
        if not container:
            return super().coder(stage, container, spec)
        return parquet_codecs.page_coder(spec) if parquet_codecs.offers(spec) else None

    def affordable_bytes(self, question: Question, seconds: float) -> float:
        return question.sample_bytes  # Rows are only moved: no mapper slows or multiplies them.

    def sample(self, question: Question, progress: Progress) -> Sampled:
        progress("Sampling the data", 0, 2)
        sampled = sample_pages(question.files, question.sample_bytes // 3, as_spark=True)
        stored, written = (_pages_stage(sampled, question.scale) for _ in _FILE_STAGES)
        raw_bytes = sum(p.weight * (p.raw_bytes + p.fixed_bytes) for p in stored.pieces)
        files = self.files(question, raw_bytes)
        tasks, _ = self.tasks(question, files, can_split=True)
        stored.samples.files, stored.samples.current = files, self._codec()
        written.samples.files, written.samples.proxy = tasks, True
        shuffle, notes = StageData([], StageSamples()), []
        job = JobFacts(name="repartition", reducers=0)
        if not question.job.map_only:
            progress("Running the job", 1, 2)
            samples = sample_rows(question.files, question.sample_bytes // 2)
            shuffle = _shuffle_stage(samples, self._exchange(question, raw_bytes), question.scale)
            shuffle.samples.files = tasks
            job.reducers = settings.partitions(self.settings)
            job.emitted_records = shuffle.samples.records
            job.shuffle_passes = shuffle_passes(question.history)
            notes.append(
                "The job was taken to shuffle every row by the column "
                f"{samples[0].table.column_names[question.job.field - 1]}, and to write the same "
                "rows. For another column, add: --job group --aggregate rows --field N"
            )
        stages = dict(zip(STAGES, (stored, shuffle, written), strict=True))
        return self.as_planned(question, Sampled(stages, job, notes=notes))

    def portions(self, question: Question, raw_bytes: float) -> list[Portion]:
        exchange = None if question.job.map_only else self._exchange(question, raw_bytes)
        return [partial(_count, exchange, file) for file in question.files if file.size]

    def write_sample(self, question: Question, size: int, folder: Path) -> None:
        import pyarrow

        tables = [rows.table for rows in sample_rows(question.files, size)]
        table = pyarrow.concat_tables(t for t in tables if t.schema == tables[0].schema)
        rows = math.ceil(len(table) / TRIAL_TASKS)
        for start in range(0, len(table), rows):
            content = rewrite(table.slice(start, rows))
            (folder / f"part-{start:09}.parquet").write_bytes(content)

    def convert(self, plain: Path, codec: str, folder: Path) -> None:
        """By Spark itself, with the options that the advice gives."""
        with self.spark.session() as session, self.spark.explaining("write the sample"):
            writer = session.read.parquet(literal(plain)).write
            writer.options(**keys.writer_options(codec, parquet=True)).parquet(f"file://{folder}")

    def work(self, job: JobSpec) -> Work:
        return partial(run_parquet, None if job.map_only else job.field - 1)

    @cached_property
    def _footer(self) -> Footer:
        with self._typical.open() as stream:
            return read_footer(stream, self._typical.name)

    def _codec(self) -> str | None:
        """At its default level, since files do not record one."""
        names = {name.replace("lz4_hadoop", "lz4") for name in self._footer.codecs}
        name = names.pop() if len(names) == 1 else ""
        return get_codec(name).spec if parquet_codecs.offers(name) else None

    def _exchange(self, question: Question, raw_bytes: float) -> Exchange:
        tasks, _ = self.tasks(question, self.files(question, raw_bytes), can_split=True)
        task_bytes = typical_bytes(tasks) * question.projected_bytes / raw_bytes
        return partial(
            _shuffled, question.job.field, settings.partitions(self.settings), task_bytes
        )


def _pages_stage(sampled: list[Pages], scale: float) -> StageData:
    pieces = [
        Piece(list(pages.streams), pages.weight * scale, origin, fixed_bytes=pages.fixed_bytes)
        for origin, pages in enumerate(sampled)
    ]
    error = _amount_error(sampled, [piece.raw_bytes for piece in pieces])
    return StageData(bundled(pieces), StageSamples(container="parquet", raw_error=error))


def _shuffle_stage(sampled: list[Rows], exchange: Exchange, scale: float) -> StageData:
    shuffled = list(map(exchange, sampled))
    pieces = bundled(
        piece
        for origin, (rows, streams) in enumerate(zip(sampled, shuffled, strict=True))
        for stream in streams
        for piece in cut(stream, rows.weight * scale, origin=origin)
    )
    samples = StageSamples(
        records=scale * sum(rows.weight * len(rows.table) for rows in sampled),
        raw_error=_amount_error(sampled, [sum(map(len, streams)) for streams in shuffled]),
        proxy=True,
    )
    return StageData(pieces, samples)


def _amount_error(sampled: Sequence[Pages | Rows], sizes: list[int]) -> float:
    """From how the samples differ in what they make of a stored byte."""
    seen = sum(each.stored_bytes for each in sampled)
    unseen = 1 - seen / sum(each.weight * each.stored_bytes for each in sampled)
    yields = [size / each.stored_bytes for each, size in zip(sampled, sizes, strict=True)]
    return systematic_error(yields) / sum(yields) * math.sqrt(max(0, unseen))


def _shuffled(field: int, partitions: int, task_bytes: float, rows: Rows) -> list[bytes]:
    """Streams as long as those of a task that reads `task_bytes`, as stored."""
    from codecbench.runtimes.spark import columns, exchange

    table = rows.table
    if field > table.num_columns:
        raise CodecbenchError(
            f"--field is {field}, and {rows.file.name} has {table.num_columns} columns."
        )
    values = [*map(columns.spark_column, table.columns)]
    values += columns.folder_columns(rows.file.relative, len(table))
    joining = max(1, round(max(task_bytes, rows.group_bytes) / rows.stored_bytes))
    return exchange.streams(values, exchange.by_hash(values[field - 1], partitions), joining)


def _count(exchange: Exchange | None, file: DataFile) -> Iterator[Counted]:
    for rows, pages in read_all(file):
        yield Counted(_FILE_STAGES, pages.streams, 0, pages.fixed_bytes)
        if exchange:
            yield Counted(("map_output",), exchange(rows), len(rows.table))
