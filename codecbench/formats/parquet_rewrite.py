"""Rows from another writer's Parquet, laid out in pages as Spark would lay them out."""

import io
from typing import Any

from codecbench.formats.parquet import Chunk, Footer, RowGroup, read_footer

PAGE_ROWS = 20_000  # parquet.page.row.count.limit
_INT96, _FIXED = 3, 7  # physical types


def has_spark_pages(footer: Footer) -> bool:
    """Whether the file comes from the Java writer, which Spark, Hive and Flink share."""
    return footer.writer.startswith(("parquet-mr", "parquet-java"))


def rewrite(table: Any, source: RowGroup | None = None) -> bytes:
    """An uncompressed file of one row group, with the encodings of `source` or else the default.

    What changes is what Spark's writer does unasked: it cuts pages at 20,000 rows, and gives up a
    dictionary that has not paid for itself by the end of the first page.
    """
    table = _with_spark_timestamps(table)
    first_page = table.slice(0, PAGE_ROWS)
    plain, indexed = (
        _leaves(_write(first_page, use_dictionary=choice)) for choice in (False, True)
    )
    dictionaries, encodings = [], {}
    for chunk, without, leaf in zip(
        source.chunks if source else indexed, plain, indexed, strict=True
    ):
        if chunk.encoding == "RLE_DICTIONARY":
            # The Java writer reckons an INT96 at 16 bytes, and never indexes a fixed-size value.
            to_beat = without.raw_bytes * {_INT96: 16 / 12, _FIXED: 0}.get(leaf.physical_type, 1)
            if leaf.raw_bytes < to_beat:
                dictionaries.append(leaf.column)
        elif chunk.encoding != "PLAIN" and leaf.physical_type == chunk.physical_type:
            encodings[leaf.column] = chunk.encoding
    return _write(table, use_dictionary=dictionaries, column_encoding=encodings)


def _with_spark_timestamps(table: Any) -> Any:
    """Spark writes instants as INT96 and local times as plain microseconds."""
    import pyarrow as arrow

    for index, field in enumerate(table.schema):
        if arrow.types.is_timestamp(field.type) and not field.type.tz:
            micros = table[index].cast(arrow.timestamp("us"), safe=False).cast(arrow.int64())
            table = table.set_column(index, field.name, micros)
    return table


def _write(table: Any, **encoding: object) -> bytes:
    import pyarrow.parquet

    sink = pyarrow.BufferOutputStream()
    pyarrow.parquet.write_table(
        table,
        sink,
        row_group_size=len(table),
        compression="none",
        data_page_version="1.0",
        max_rows_per_page=PAGE_ROWS,
        store_decimal_as_integer=True,
        use_deprecated_int96_timestamps=True,
        write_page_checksum=True,
        write_page_index=True,
        **encoding,
    )
    return bytes(sink.getvalue())


def _leaves(file: bytes) -> list[Chunk]:
    return read_footer(io.BytesIO(file), "").groups[0].chunks
