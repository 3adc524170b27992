"""Writing a task's output as a part file: text or a SequenceFile."""

import io
import os
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from codecbench_engine.compression import compress_text
from codecbench_engine.context import Task
from codecbench_engine.job import Sink
from codecbench_engine.records import Bytes, Records, join, locate, to_text, view
from codecbench_engine.tasks import NO_TYPES

from codecbench.codecs import Codec, get_codec
from codecbench.runtimes.local.properties import Properties

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


def part_writer(folder: Path, codec: Codec, properties: Properties) -> Sink:
    if properties.output_format == "TextOutputFormat":
        return partial(_write_text, folder, codec, os.fsencode(properties.separator))

    from codecbench.formats.sequencefile.writer import choose_compression

    codec = get_codec("none") if properties.compression_type == "NONE" else codec
    choose_compression(codec, properties.compression_type)  # refuses before the job has run
    return partial(_write_sequence_file, folder, codec, properties)


class _Part(io.FileIO):
    """A part file, whose bytes are counted and pass through the disk's throttle."""

    def __init__(self, path: Path, task: Task) -> None:
        super().__init__(path, "x")
        self._context = task.context

    def write(self, data: "ReadableBuffer", /) -> int:
        rest = memoryview(data)
        size = rest.nbytes
        with self._context.clock("write"):
            while rest:
                rest = rest[super().write(rest) :]
        self._context.counters.add("BYTES_WRITTEN", size)
        self._context.move("FILE_BYTES_WRITTEN", size)
        return size


def _write_text(
    folder: Path, codec: Codec, separator: bytes, batches: Iterator[Records], task: Task
) -> None:
    def printed(batch: Records) -> Bytes:
        with task.context.clock("write"):
            return to_text(batch, separator)

    texts = map(printed, batches)
    with _Part(folder / (task.part + codec.extension), task) as part:
        for piece in texts if codec.name == "none" else compress_text(task.context, codec, texts):
            part.write(view(piece))


def _write_sequence_file(
    folder: Path, codec: Codec, properties: Properties, batches: Iterator[Records], task: Task
) -> None:
    from codecbench.formats.sequencefile import Batch, Column, Writer

    context, first = task.context, next(batches, None)
    known = context.types_of("output") or context.types_of("map output") or NO_TYPES
    key, value = (kind.hadoop_name for kind in (first.types if first else known))
    how, block_size = properties.compression_type, properties.sequence_block_size
    with (
        _Part(folder / task.part, task) as part,
        Writer(part, key, value, codec, how, block_size=block_size) as writer,
    ):
        for batch in chain([first] if first else [], batches):
            context.agree("output", batch.types)
            with context.clock("write"):
                places = locate(batch)
                fields = (join(spans, newlines=False) for spans in (places[:, :2], places[:, 1:]))
                keys, values = (Column(data, np.r_[0, np.cumsum(sizes)]) for data, sizes in fields)
            with context.clock("write" if codec.name == "none" else "output_compress"):
                writer.write(Batch(keys, values))
