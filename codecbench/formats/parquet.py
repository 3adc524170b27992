"""Parquet: what a file's footer says."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, BinaryIO, NamedTuple

from codecbench.errors import CodecbenchError, DamagedData, NotInstalled
from codecbench.units import KiB, MiB, format_size

FOOTER_LIMIT = 128 * MiB
# pyarrow's names for codecs, where they are not ours. Its LZ4 is the format's LZ4_RAW.
_CODECS = {"UNCOMPRESSED": "none", "LZ4_RAW": "lz4", "UNKNOWN": "lz4_hadoop"}


class Chunk(NamedTuple):
    """One column of one row group."""

    column: str
    codec: str
    start: int
    stored_bytes: int
    raw_bytes: int  # encoded, but not compressed
    encodings: tuple[str, ...]


class RowGroup(NamedTuple):
    rows: int
    chunks: list[Chunk]

    @property
    def stored_bytes(self) -> int:
        return sum(chunk.stored_bytes for chunk in self.chunks)

    @property
    def raw_bytes(self) -> int:
        return sum(chunk.raw_bytes for chunk in self.chunks)


@dataclass(frozen=True)
class Footer:
    writer: str
    groups: list[RowGroup]
    metadata: Any  # pyarrow's, so that reading rows need not fetch the footer again

    @property
    def rows(self) -> int:
        return sum(group.rows for group in self.groups)

    @cached_property
    def stored_bytes(self) -> int:
        return sum(group.stored_bytes for group in self.groups)

    @cached_property
    def raw_bytes(self) -> int:
        return sum(group.raw_bytes for group in self.groups)

    @property
    def codecs(self) -> list[str]:
        """Their names. A file does not record levels."""
        return sorted({chunk.codec for group in self.groups for chunk in group.chunks})


def read_footer(stream: BinaryIO, name: str) -> Footer:
    """Read the end of the file, and no more of it."""
    size = stream.seek(0, 2)
    stream.seek(max(0, size - 8))
    tail = stream.read(8)
    if tail.endswith(b"PARE"):
        raise CodecbenchError(f"{name} is encrypted Parquet. Give a decrypted sample.")
    length = int.from_bytes(tail[:4], "little")
    if not tail.endswith(b"PAR1") or length > size - 12:
        raise DamagedData("no Parquet footer: the file is cut or still being written", size, name)
    start = size - 8 - length
    if length > FOOTER_LIMIT:
        raise DamagedData(f"the Parquet footer is over {format_size(FOOTER_LIMIT)}", start, name)
    stream.seek(start)
    with reading(name, start) as arrow:
        metadata = arrow.parquet.read_metadata(arrow.BufferReader(stream.read(length) + tail))
        groups = [_row_group(metadata.row_group(n)) for n in range(metadata.num_row_groups)]
    if any(not 0 <= c.start <= c.start + c.stored_bytes <= start for g in groups for c in g.chunks):
        raise DamagedData("the Parquet footer points outside the file", start, name)
    return Footer(metadata.created_by or "", groups, metadata)


def read_rows(stream: BinaryIO, name: str, footer: Footer, groups: range, rows: int) -> Any:
    """An Arrow table of about the first `rows` rows of those groups, or of all that fit memory."""
    batches, room = [], 256 * MiB
    with reading(name, footer.groups[groups[0]].chunks[0].start) as arrow:
        file = arrow.parquet.ParquetFile(
            stream,
            metadata=footer.metadata,
            pre_buffer=False,
            buffer_size=64 * KiB,
            coerce_int96_timestamp_unit="us",
        )
        row_bytes = footer.raw_bytes // footer.rows + 1
        batch_rows = max(1, min(rows, 8192, 4 * MiB // row_bytes))
        for batch in file.iter_batches(batch_rows, list(groups), use_threads=False):
            batches.append(batch)
            rows, room = rows - len(batch), room - batch.nbytes
            if rows <= 0 or room <= 0:
                break
        return arrow.Table.from_batches(batches)


@contextmanager
def reading(name: str, offset: int) -> Iterator[Any]:
    """Yield pyarrow, and name the file in its complaints."""
    try:
        import pyarrow.parquet
    except ImportError:
        raise NotInstalled("Reading Parquet", "parquet") from None
    try:
        yield pyarrow
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        if getattr(error, "errno", None):  # the store failed, and the file may be sound
            raise
        problem = str(error).partition("\n")[0]
        raise DamagedData(f"unreadable Parquet ({problem})", offset, name) from None


def _row_group(group: Any) -> RowGroup:
    return RowGroup(
        group.num_rows,
        [
            Chunk(
                chunk.path_in_schema,
                _CODECS.get(chunk.compression, chunk.compression.lower()),
                chunk.dictionary_page_offset or chunk.data_page_offset,
                chunk.total_compressed_size,
                chunk.total_uncompressed_size,
                chunk.encodings,
            )
            for chunk in map(group.column, range(group.num_columns))
        ],
    )
