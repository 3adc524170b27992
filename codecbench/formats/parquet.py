"""Parquet: what a file's footer says, and its rows. Only the rows need pyarrow."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, BinaryIO, NamedTuple

from codecbench.errors import CodecbenchError, DamagedData, NotInstalled
from codecbench.formats.thrift import Fields, read_struct
from codecbench.units import KiB, MiB, format_size

FOOTER_LIMIT = 32 * MiB
TABLE_LIMIT = 192 * MiB
_FIELD_BYTES = 8  # the least that Spark spends on a field of a row

# By their numbers in the format. What we call lz4 is its LZ4_RAW.
_CODECS = dict(enumerate(["none", "snappy", "gzip", "lzo", "brotli", "lz4_hadoop", "zstd", "lz4"]))
_ENCODINGS = {
    2: "RLE_DICTIONARY",
    5: "DELTA_BINARY_PACKED",
    6: "DELTA_LENGTH_BYTE_ARRAY",
    7: "DELTA_BYTE_ARRAY",
    8: "RLE_DICTIONARY",
    9: "BYTE_STREAM_SPLIT",
}


class Chunk(NamedTuple):
    """One column of one row group."""

    column: str
    codec: str
    start: int
    stored_bytes: int
    raw_bytes: int  # encoded, but not compressed
    encoding: str  # the one that the writer began with
    physical_type: int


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
        raise _encrypted(name)
    length = int.from_bytes(tail[:4], "little")
    if not tail.endswith(b"PAR1") or length > size - 12:
        raise DamagedData("no Parquet footer: the file is cut or still being written", size, name)
    start = size - 8 - length
    if length > FOOTER_LIMIT:
        raise CodecbenchError(
            f"{name}: the Parquet footer is over {format_size(FOOTER_LIMIT)}. "
            "Give a file with fewer row groups."
        )
    stream.seek(start)
    try:
        footer, _ = read_struct(stream.read(length))
        if 8 in footer:
            raise _encrypted(name)
        groups = [_row_group(group, start) for group in footer[4]]
        return Footer(footer.get(6, b"").decode(errors="replace"), groups)
    except (AttributeError, LookupError, TypeError, ValueError):
        raise DamagedData("unreadable Parquet (the footer is corrupt)", start, name) from None


def read_tables(
    stream: BinaryIO, name: str, footer: Footer, groups: range, rows: float, room: float
) -> Iterator[Any]:
    """The rows of those groups as Arrow tables, each of about `rows` rows or `room` bytes."""
    try:
        import pyarrow.parquet
    except ImportError:
        raise NotInstalled("Reading Parquet", "parquet") from None
    # Small, since a dictionary's one long value becomes a copy for each row.
    batch_rows = int(max(1, min(rows, 4096, MiB * footer.rows // footer.raw_bytes)))
    batches, held_rows, held_bytes = [], 0, 0
    try:
        file = pyarrow.parquet.ParquetFile(
            stream, pre_buffer=False, buffer_size=64 * KiB, coerce_int96_timestamp_unit="us"
        )
        # Spark takes an INT96 for an instant, and Arrow for a local time.
        instant = pyarrow.timestamp("us", "UTC")
        instants = {leaf.path for leaf in file.schema if leaf.physical_type == "INT96"}
        for batch in file.iter_batches(batch_rows, list(groups), use_threads=False):
            for index, column in enumerate(batch.schema.names):
                if column in instants:
                    batch = batch.set_column(index, column, batch[index].cast(instant))
            batches.append(batch)
            held_rows += len(batch)
            held_bytes += max(batch.nbytes, _FIELD_BYTES * len(batch) * batch.num_columns)
            if held_rows >= rows or held_bytes >= min(room, TABLE_LIMIT):
                yield pyarrow.Table.from_batches(batches)
                batches, held_rows, held_bytes = [], 0, 0
        if batches:
            yield pyarrow.Table.from_batches(batches)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        if getattr(error, "errno", None):  # the store failed, and the file may be sound
            raise
        problem, start = str(error).partition("\n")[0], footer.groups[groups[0]].chunks[0].start
        raise DamagedData(f"unreadable Parquet ({problem})", start, name) from None


def _encrypted(name: str) -> CodecbenchError:
    return CodecbenchError(f"{name} is encrypted Parquet. Give a decrypted sample.")


def _row_group(fields: Fields, end: int) -> RowGroup:
    group = RowGroup(fields[3], [_chunk(column[3]) for column in fields[1]])
    inside = all(0 <= c.start <= c.start + c.stored_bytes <= end for c in group.chunks)
    if (
        not inside
        or group.rows < 0
        or (group.rows and min(group.stored_bytes, group.raw_bytes) < 1)
    ):
        raise ValueError
    return group


def _chunk(fields: Fields) -> Chunk:
    """From a ColumnMetaData."""
    encodings = [_ENCODINGS[number] for number in fields[2] if number in _ENCODINGS]
    return Chunk(
        column=b".".join(fields[3]).decode(errors="replace"),
        codec=_CODECS[fields[4]],
        start=fields.get(11) or fields[9],
        stored_bytes=fields[7],
        raw_bytes=int(fields[6]),
        encoding=max(encodings, default="PLAIN"),
        physical_type=fields[1],
    )
