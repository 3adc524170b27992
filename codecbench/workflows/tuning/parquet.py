"""Measuring for Spark SQL, on Parquet.

The job stands for a join or a repartition: it shuffles every row by one column, and writes the
rows again.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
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
from codecbench.results.base import Stage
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
from codecbench.workflows.tuning.text_input import file_groups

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
        from codecbench.runtimes.spark.columns import likely_key

        if job is None and not options:
            job = JobSpec("group", aggregate="rows", field=likely_key(self._head) + 1)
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

    def sample(self, question: Question, progress: Progress) -> Sampled:
        progress("Sampling the data", 0, 2)
        sampled = sample_pages(question.files, question.sample_bytes // 3, as_spark=True)
        pieces = [_piece(pages, question.scale, n) for n, pages in enumerate(sampled)]
        amounts = [piece.weight * (piece.raw_bytes + piece.fixed_bytes) for piece in pieces]
        ratio = sum(amounts) / question.projected_bytes
        files = file_groups((file.size * ratio for file in question.files), question)
        tasks, _ = self.tasks(question, files, can_split=True)
        is_whole = all(math.isclose(pages.weight, 1, rel_tol=0.05) for pages in sampled)
        error = 0 if is_whole else systematic_error(amounts) / sum(amounts)

        progress("Running the job", 1, 2)
        shuffle = StageData([], StageSamples(files=tasks, proxy=True))
        job = JobFacts(
            name="repartition",
            reducers=0 if question.job.map_only else settings.partitions(self.settings),
            shuffle_passes=shuffle_passes(question.history),
        )
        notes = []
        if job.reducers:
            task_bytes = max(group.raw_bytes for group in tasks) / ratio
            key = self._shuffle(question, task_bytes, shuffle)
            notes.append(
                f"The job was taken to shuffle every row by the column {key}, and to write the "
                "same rows. For another column, add: --job group --aggregate rows --field N"
            )
        job.emitted_records = shuffle.samples.records
        stored = StageSamples(files=files, container="parquet", raw_error=error)
        stages: dict[Stage, StageData] = {
            "input": StageData(bundled(pieces), structs.replace(stored, current=self._codec())),
            "map_output": shuffle,
            "reduce_output": StageData(
                bundled(_piece(pages, question.scale, n) for n, pages in enumerate(sampled)),
                StageSamples(files=tasks, container="parquet", raw_error=error, proxy=True),
            ),
        }
        return self.as_planned(question, Sampled(stages, job, notes=notes))

    def portions(self, question: Question, raw_bytes: float) -> list[Portion]:
        ratio = raw_bytes / question.projected_bytes
        files = file_groups((file.size * ratio for file in question.files), question)
        tasks, _ = self.tasks(question, files, can_split=True)
        task_bytes = max(group.raw_bytes for group in tasks) / ratio
        count = partial(_count, question.job, settings.partitions(self.settings), task_bytes)
        return [partial(count, file) for file in question.files if file.size]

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

    @property
    def _head(self) -> Any:
        return sample_rows([self._typical], MiB)[0].table

    def _codec(self) -> str | None:
        """At its default level, since files do not record one."""
        names = {name.replace("lz4_hadoop", "lz4") for name in self._footer.codecs}
        name = names.pop() if len(names) == 1 else ""
        return get_codec(name).spec if parquet_codecs.offers(name) else None

    def _shuffle(self, question: Question, task_bytes: float, stage: StageData) -> str:
        """Fill in the stage, and return the name of the key."""
        partitions, amounts, pieces = settings.partitions(self.settings), [], list[Piece]()
        samples = sample_rows(question.files, question.sample_bytes // 2)
        for origin, rows in enumerate(samples):
            weight = rows.weight * question.scale
            streams = _shuffled(question.job, partitions, task_bytes, rows)
            pieces += (piece for stream in streams for piece in cut(stream, weight, origin))
            stage.samples.records += weight * len(rows.table)
            amounts.append(weight * sum(map(len, streams)))
        stage.pieces.extend(bundled(pieces))
        if any(rows.weight > 1.05 for rows in samples):
            stage.samples.raw_error = systematic_error(amounts) / sum(amounts)
        return str(samples[0].table.column_names[question.job.field - 1])


def _piece(pages: Pages, scale: float, origin: int) -> Piece:
    return Piece(list(pages.streams), pages.weight * scale, origin, fixed_bytes=pages.fixed_bytes)


def _shuffled(job: JobSpec, partitions: int, task_bytes: float, rows: Rows) -> list[bytes]:
    """Streams as long as those of a task that reads `task_bytes`, as stored."""
    from codecbench.runtimes.spark import columns, exchange

    table = rows.table
    if job.field > table.num_columns:
        raise CodecbenchError(
            f"--field is {job.field}, and {rows.file.name} has {table.num_columns} columns."
        )
    values = [*map(columns.spark_column, table.columns)]
    values += columns.folder_columns(rows.file.relative, len(table))
    joining = max(1, round(max(task_bytes, rows.group_bytes) / rows.stored_bytes))
    return exchange.streams(values, exchange.by_hash(values[job.field - 1], partitions), joining)


def _count(job: JobSpec, partitions: int, task_bytes: float, file: DataFile) -> Iterator[Counted]:
    for rows, pages in read_all(file):
        yield Counted(_FILE_STAGES, pages.streams, 0, pages.fixed_bytes)
        if not job.map_only:
            streams = _shuffled(job, partitions, task_bytes, rows)
            yield Counted(("map_output",), streams, len(rows.table))
